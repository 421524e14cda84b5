#pragma once

// The cameras that the jobs use, and OpenCV's `CV_32FC2` remap tables for them.

#include <opencv2/core/mat.hpp>

#include <ferry/warps.hpp>

namespace ferry::apps::bench {

/// Has barrel distortion that moves the corners by 2% of their radius.
[[nodiscard]] camera make_mild_lens(cv::Size size);
/// Has barrel distortion that moves the corners by 20% of their radius.
[[nodiscard]] camera make_strong_lens(cv::Size size);
[[nodiscard]] camera make_fisheye_lens(cv::Size size);

/// `pixel_to_ray` transforms a pixel of the map to a direction in the axes of `lens`.
[[nodiscard]] cv::Mat make_lens_map(const camera& lens, const cv::Matx33d& pixel_to_ray,
                                    cv::Size size);
/// The map undistorts, and resizes the result to `size`.
[[nodiscard]] cv::Mat make_undistortion_map(const camera& lens, cv::Size size);
[[nodiscard]] cv::Mat make_rectification_map(const camera& lens, const rectification& view);

/// Returns the transform from the pixels of a resized image to those of the original.
[[nodiscard]] cv::Matx33d make_inverse_resize(cv::Size original_size, cv::Size new_size);

/// Returns the contents of a YAML calibration file.
[[nodiscard]] std::string format_calibration(const camera& lens);

}  // namespace ferry::apps::bench
