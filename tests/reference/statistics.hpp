#pragma once

// Reference implementations of the steps in <ferry/statistics.hpp>, as scalar loops in long double.
// Each `image` is a host image with its planes stacked vertically. An empty `mask` selects every
// pixel.

#include <ferry/statistics.hpp>

#include "support/checks.hpp"

namespace ferry::test {

/// Checks that `actual` holds the statistics of `image` within their documented errors, and that it
/// has exactly the optional members that `options` requests.
[[nodiscard]] assertion_result check_statistics(const std::vector<channel_statistics>& actual,
                                                const format& pixel_format, const cv::Mat& image,
                                                const cv::Mat& mask = {},
                                                const statistics_options& options = {});

/// Checks that `actual` equals the histogram of `image` with the bins and range of `options`.
[[nodiscard]] assertion_result check_histogram(const std::vector<bin_counts>& actual,
                                               const format& pixel_format, const cv::Mat& image,
                                               const cv::Mat& mask = {},
                                               const histogram_options& options = {});

/// Returns the unrounded BT.601 luma of a BGR or BGRA image.
[[nodiscard]] cv::Mat1d compute_gray_values(const cv::Mat& image);

/// Returns the expected result of equalize() for a mono, BGR or BGRA image.
[[nodiscard]] cv::Mat apply_equalization(const cv::Mat& image, const cv::Mat& mask = {});

/// Returns the expected result of grey_world() for a BGR or BGRA image.
[[nodiscard]] cv::Mat apply_gray_world(const cv::Mat& image, const cv::Mat& mask = {});

}  // namespace ferry::test
