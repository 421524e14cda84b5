#pragma once

/// @file
/// Reductions that measure an image, and corrections that are based on such measurements.
///
/// A reduction fuses with the steps before it, so the measured image is never stored. It measures
/// each value as the format would store it: rounded and saturated for integers, and unchanged for
/// floats. It excludes NaN, the missing readings of a depth image, the color of points, and the
/// pixels where its mask is 0.
///
/// A mask is a mono8 frame with the size of the step's input; an empty frame means no mask. Its
/// pixels are not copied: each run reads their current values, so another plan can write them.

#include <cstdint>
#include <optional>
#include <vector>

#include <ferry/step.hpp>

namespace ferry {

/// The options of statistics(). Each result that is disabled saves time.
struct statistics_options {
    bool deviation = true;  ///< Whether to compute the standard deviation.
    bool extremes = true;   ///< Whether to find the minimum and the maximum.
    frame mask{};           ///< If it is not empty, pixels where it is 0 are excluded.
};

/// Computes the count, sum and mean of each channel, and the results that `options` enables. It
/// must be the last step. The plan's output is then a few bytes, which read_statistics() decodes.
[[nodiscard]] step statistics(const statistics_options& options = {});

/// The minimum or maximum of a channel.
struct extreme {
    double value = 0;  ///< The value, in the scale of the image.
    cv::Point at;      ///< The position of its first occurrence in row-major order.

    /// Compares the values and the positions.
    bool operator==(const extreme&) const = default;
};

/// The statistics of one channel.
///
/// For integer formats, the count, the sum and the extremes are exact at any image size, and the
/// other results have double precision. For float formats, the error of the sum and of the mean is
/// at most 1e-6 of the sum and of the mean of the absolute values. The error of the deviation is at
/// most 1e-5 of the deviation plus 1e-6 of the mean, provided that the sum of squares fits a float.
struct channel_statistics {
    std::uint64_t count = 0;  ///< The number of measured values.
    long double sum = 0;      ///< The sum of the measured values.
    double mean = 0;          ///< `sum / count`, which is NaN if `count` is 0.
    /// The standard deviation, as by cv::meanStdDev. It is empty if disabled or if `count` is 0.
    std::optional<double> deviation;
    std::optional<extreme> minimum;  ///< Empty if extremes are disabled or if `count` is 0.
    std::optional<extreme> maximum;  ///< Empty if extremes are disabled or if `count` is 0.
};

/// Decodes the `output` of a plan that ends in statistics(), and returns one entry for each
/// channel. Throws for any other image.
[[nodiscard]] std::vector<channel_statistics> read_statistics(const cv::Mat& output);
/// Downloads `output`, which blocks, and decodes it.
[[nodiscard]] std::vector<channel_statistics> read_statistics(const frame& output);

/// The maximum of histogram_options::bins.
inline constexpr int max_bins = 65536;

/// The half-open interval [`low`, `high`).
struct value_range {
    double low = 0;   ///< The inclusive lower bound.
    double high = 0;  ///< The exclusive upper bound.
};

/// The options of histogram().
struct histogram_options {
    /// The number of bins, from 1 to `max_bins`.
    int bins = 256;
    /// The interval that the bins span. Values outside it are excluded. The default is [0, 256) for
    /// 8 bits, [0, 65536) for 16 bits, and [0, 1] for floats; with that default, read_histogram()
    /// throws if any float was outside it. A depth32f input has no default.
    std::optional<value_range> range{};
    /// If it is not empty, pixels where it is 0 are excluded.
    frame mask{};
};

/// Counts the values of each channel in bins of equal width. A float within
/// image_spec::rounding_error below the edge of a bin counts as equal to that edge. It must be the
/// last step. Decode the plan's output with read_histogram().
[[nodiscard]] step histogram(const histogram_options& options = {});

/// The histogram of one channel, in ascending order of the bins.
using bin_counts = std::vector<std::uint64_t>;

/// Decodes the `output` of a plan that ends in histogram(), and returns one entry for each channel.
/// Throws if `output` has another type or shape, or if floats were outside the default range.
[[nodiscard]] std::vector<bin_counts> read_histogram(const cv::Mat& output);
/// Downloads `output`, which blocks, and decodes it.
[[nodiscard]] std::vector<bin_counts> read_histogram(const frame& output);

/// Equalizes the histogram of an 8-bit or 16-bit mono or color image, with the formula of
/// cv::equalizeHist. For a color image it equalizes the gray value, and adds the change of that
/// value to each color channel.
///
/// `mask` selects the pixels that are measured, but all pixels change. Transparent pixels with
/// straight alpha are not measured. The step can be anywhere in a pipeline. It adds one pass, and
/// does not synchronize with the host.
[[nodiscard]] step equalize(const frame& mask = {});

/// Applies gray-world white balance: scales each color channel so that its mean becomes the mean of
/// the three channel means. A channel whose mean is not positive is unchanged. `mask`, alpha and
/// the additional pass are as for equalize().
[[nodiscard]] step grey_world(const frame& mask = {});

}  // namespace ferry
