#pragma once

// The checks on the frames of points that device_camera, depth_camera and compact() receive.

#include <ferry/camera.hpp>
#include <ferry/point_list.hpp>

namespace ferry::detail {

/// Throws unless `actual` has a single plane with the `cv::Mat` type of `expected`. The channel
/// layout may differ, since `upload()` treats `cv::Vec3f` as BGR by default.
void require_type(const frame& actual, const format& expected);

/// Throws unless the two frames have the same size.
void require_same_size(const frame& first, const frame& second);

/// Throws if `input` and `output` are in the same OpenCL buffer.
void require_separate_buffers(const frame& input, const frame& output);

/// Throws unless `points` has the capacity for a cloud of `cloud_size`.
void require_capacity(const point_list& points, cv::Size cloud_size);

/// Returns the image size of `camera`. Throws if it is unknown.
[[nodiscard]] cv::Size get_calibrated_size(const ferry::camera& camera);

}  // namespace ferry::detail
