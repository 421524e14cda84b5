#pragma once

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry::detail {

/// Returns true if some byte belongs to a pixel of both `first` and `second`. Adjacent regions of
/// one image share none, although their rows interleave in memory.
[[nodiscard]] bool share_pixels(const frame& first, const frame& second);
[[nodiscard]] bool share_pixels(const cv::Mat& first, const cv::Mat& second);

}  // namespace ferry::detail
