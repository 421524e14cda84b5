#pragma once

#include <string_view>
#include <vector>

#include <opencv2/core.hpp>

namespace ferry::apps::image_io {

/// Returns an image whose channel i is the channel `indices[i]` of `pixels`.
[[nodiscard]] cv::Mat select_channels(const cv::Mat& pixels, const std::vector<int>& indices);

/// Converts between RGB(A) and BGR(A). Returns an image of fewer channels unchanged.
[[nodiscard]] cv::Mat swap_red_and_blue(const cv::Mat& pixels);

/// Whether the first three channels are equal in every pixel.
[[nodiscard]] bool is_gray(const cv::Mat& pixels);

/// Unpacks samples of 1 to 16 `bits`, most significant bit first, to CV_8U or CV_16U. Rows are
/// padded to multiples of `row_alignment` bytes. Throws if `bytes` is too short.
[[nodiscard]] cv::Mat unpack_samples(std::string_view bytes, cv::Size size, int channel_count,
                                     int bits, int row_alignment = 1);

/// Scales CV_8U or CV_16U samples in place so that `white` becomes the type's maximum. Throws if a
/// sample exceeds `white`.
void scale_to_full_range(cv::Mat& pixels, unsigned white);

/// Looks up CV_8U `indices` in up to 256 BGR colors. Returns gray if all the colors are gray.
[[nodiscard]] cv::Mat apply_palette(const cv::Mat& indices, std::vector<cv::Vec3b> palette);

/// Convert BGRA between straight and premultiplied alpha. Division leaves the color of fully
/// transparent pixels unchanged.
[[nodiscard]] cv::Mat multiply_by_alpha(const cv::Mat& pixels);
[[nodiscard]] cv::Mat divide_by_alpha(const cv::Mat& pixels);

/// The memory of a continuous image.
[[nodiscard]] std::string_view view_bytes(const cv::Mat& pixels);

}  // namespace ferry::apps::image_io
