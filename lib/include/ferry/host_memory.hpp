#pragma once

/// @file
/// Allocation of `cv::Mat`s in pinned or shareable host memory.

#include <cstddef>

#include <opencv2/core/mat.hpp>

#include <ferry/device.hpp>

namespace ferry {

/// Allocates a continuous `cv::Mat` in the host memory that `device` accesses fastest: pinned
/// memory for a discrete GPU, and shareable memory for a device with unified memory.
///
/// The memory comes from a pool, is aligned to 4096 bytes, and may outlive `device`. The pixels are
/// uninitialized. Throws if the allocation would exceed device_options::host_budget.
[[nodiscard]] cv::Mat host_mat(const ferry::device& device, cv::Size size, int type);

/// Returns an empty `cv::Mat` that allocates from the same pool whenever OpenCV resizes it, as
/// `cv::imdecode` and `cv::VideoCapture::read` do. It falls back to pageable memory if the budget
/// is exhausted or `device` has been destroyed.
[[nodiscard]] cv::Mat host_mat(const ferry::device& device);

/// Returns true if the pixels of `image` are in the host_mat() pool of `device`.
[[nodiscard]] bool is_host_memory(const ferry::device& device, const cv::Mat& image);

}  // namespace ferry
