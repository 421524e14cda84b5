#pragma once

#include <filesystem>

#include <opencv2/core/mat.hpp>

#include <ferry/step.hpp>

#include "io/image/write_image.hpp"

namespace ferry::apps {

/// Converts RGB and RGBA to BGR and BGRA. Returns other layouts unchanged.
[[nodiscard]] cv::Mat to_opencv_order(const cv::Mat& pixels, layout order);

/// Throws a file_error unless `file` is writable and its format can hold an image of `spec` without
/// losing range or channels.
void require_writable_output(const std::filesystem::path& file, const image_spec& spec);

/// Writes `file` atomically; call require_writable_output() first. An image file gets its channels
/// in its own order. A .npy file gets the values unchanged, and ignores `options`. A depth image is
/// lossless whatever `options.quality` is.
void write_output(const std::filesystem::path& file, const cv::Mat& pixels,
                  const format& pixel_format, write_options options = {});

}  // namespace ferry::apps
