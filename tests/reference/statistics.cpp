#include "reference/statistics.hpp"

#include <format>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "reference/formats.hpp"

namespace ferry::test {
namespace {

/// The values of one channel with their positions, in row-major order.
using sample_list = std::vector<extreme>;

/// Returns each channel of `image` as a CV_64F matrix.
std::vector<cv::Mat> split_channels(const format& pixel_format, const cv::Mat& image) {
    cv::Mat values;
    image.convertTo(values, CV_64F);
    std::vector<cv::Mat> channels;
    if (pixel_format.planar) {
        const int row_count = image.rows / pixel_format.channels();
        for (int top = 0; top < image.rows; top += row_count) {
            channels.push_back(values.rowRange(top, top + row_count));
        }
    } else {
        cv::split(values, channels);
    }
    return channels;
}

cv::Mat merge_channels(int depth, const std::vector<cv::Mat>& channels) {
    cv::Mat image;
    cv::merge(channels, image);
    image.convertTo(image, depth);
    return image;
}

/// Returns the samples of each channel that `mask` selects, without NaNs and missing depths.
std::vector<sample_list> collect_samples(const format& pixel_format, const cv::Mat& image,
                                         const cv::Mat& mask) {
    std::vector<sample_list> channels;
    for (const cv::Mat& channel : split_channels(pixel_format, image)) {
        sample_list& samples = channels.emplace_back();
        for (int y = 0; y < channel.rows; ++y) {
            for (int x = 0; x < channel.cols; ++x) {
                const double value = channel.at<double>(y, x);
                const bool is_missing =
                    std::isnan(value) || (pixel_format.order == layout::depth && value == 0);
                if (!is_missing && (mask.data == nullptr || mask.at<uchar>(y, x) != 0)) {
                    samples.push_back({value, {x, y}});
                }
            }
        }
    }
    return channels;
}

template <class Function>
long double sum_terms(const sample_list& samples, Function get_term) {
    long double sum = 0;
    for (const extreme& sample : samples) {
        sum += get_term(static_cast<long double>(sample.value));
    }
    return sum;
}

channel_statistics compute_statistics(const sample_list& samples) {
    if (samples.empty()) {
        return {0, 0, NAN, {}, {}, {}};
    }
    const auto count = static_cast<long double>(samples.size());
    const long double sum = sum_terms(samples, std::identity{});
    const long double mean = sum / count;
    const long double squared_deviations =
        sum_terms(samples, [mean](long double value) { return (value - mean) * (value - mean); });
    return {samples.size(),
            sum,
            static_cast<double>(mean),
            static_cast<double>(std::sqrt(squared_deviations / count)),
            *std::ranges::min_element(samples, {}, &extreme::value),
            *std::ranges::max_element(samples, {}, &extreme::value)};
}

bool is_integer(const format& pixel_format) {
    return pixel_format.depth == CV_8U || pixel_format.depth == CV_16U;
}

bin_counts compute_histogram(const sample_list& samples, const format& pixel_format,
                             const histogram_options& options) {
    const auto [low, high] = options.range.value_or(
        value_range{0, is_integer(pixel_format) ? get_max_value(pixel_format.depth) + 1 : 1});
    bin_counts bins(options.bins);
    for (const extreme& sample : samples) {
        const long double value = sample.value;
        if (value >= low && value < high) {
            ++bins.at(static_cast<std::size_t>((value - low) * options.bins / (high - low)));
        } else if (value == high && !options.range) {
            ++bins.back();
        }
    }
    return bins;
}

bool is_near(long double actual, long double expected, long double tolerance) {
    if (std::isnan(expected)) {
        return std::isnan(actual);
    }
    return std::isinf(expected) ? actual == expected : std::abs(actual - expected) <= tolerance;
}

/// Returns whether `actual` is within the documented errors of `expected`. `is_exact` selects the
/// errors of integer formats, and `absolute_sum` is the sum of the samples' absolute values.
bool is_within_error(const channel_statistics& actual, const channel_statistics& expected,
                     bool is_exact, long double absolute_sum) {
    constexpr double rounding_error = 1e-14;
    const double deviation = expected.deviation.value_or(0);
    return actual.count == expected.count && actual.minimum == expected.minimum &&
           actual.maximum == expected.maximum &&
           is_near(actual.sum, expected.sum, is_exact ? 0 : 1e-6 * absolute_sum) &&
           is_near(actual.mean, expected.mean,
                   (is_exact ? rounding_error : 1e-6) * absolute_sum / expected.count) &&
           actual.deviation.has_value() == expected.deviation.has_value() &&
           (!expected.deviation ||
            is_near(*actual.deviation, deviation,
                    is_exact ? rounding_error * deviation
                             : 1e-5 * deviation + 1e-6 * std::abs(expected.mean)));
}

std::string format_statistics(const channel_statistics& channel) {
    std::ostringstream text;
    text << std::setprecision(17) << "count " << channel.count << ", sum " << channel.sum
         << ", mean " << channel.mean;
    if (channel.deviation) {
        text << ", deviation " << *channel.deviation;
    }
    for (const std::optional<extreme>& extremum : {channel.minimum, channel.maximum}) {
        if (extremum) {
            text << ", " << extremum->value << " at " << extremum->at;
        }
    }
    return text.str();
}

/// Describes the first difference between two histograms, or returns nullopt if they are equal.
std::optional<std::string> find_bin_mismatch(const bin_counts& actual, const bin_counts& expected) {
    if (actual.size() != expected.size()) {
        return std::format("{} bins, expected {}", actual.size(), expected.size());
    }
    const auto [actual_bin, expected_bin] = std::ranges::mismatch(actual, expected);
    if (expected_bin == expected.end()) {
        return std::nullopt;
    }
    return std::format("count {} in bin {} of {}, expected {}", *actual_bin,
                       expected_bin - expected.begin(), expected.size(), *expected_bin);
}

/// Checks that `actual` has one result per channel of `image`, and calls
/// `find_mismatch(result, samples)` for each. That returns a description of the error, or nullopt.
template <class Result, class Function>
assertion_result check_each_channel(const std::vector<Result>& actual, const format& pixel_format,
                                    const cv::Mat& image, const cv::Mat& mask,
                                    Function find_mismatch) {
    const std::vector<sample_list> channels = collect_samples(pixel_format, image, mask);
    assertion_result failure{false};
    failure.message() << pixel_format.image_size(image.size()) << ' ' << pixel_format.name()
                      << ": ";
    if (actual.size() != channels.size()) {
        failure.message() << actual.size() << " channels, expected " << channels.size();
        return failure;
    }
    for (std::size_t index = 0; index < channels.size(); ++index) {
        if (const auto mismatch = find_mismatch(actual[index], channels[index])) {
            failure.message() << "channel " << index << " has " << *mismatch;
            return failure;
        }
    }
    return true;
}

}  // namespace

assertion_result check_statistics(const std::vector<channel_statistics>& actual,
                                  const format& pixel_format, const cv::Mat& image,
                                  const cv::Mat& mask, const statistics_options& options) {
    const auto find_mismatch = [&](const channel_statistics& result,
                                   const sample_list& samples) -> std::optional<std::string> {
        channel_statistics expected = compute_statistics(samples);
        if (!options.deviation) {
            expected.deviation.reset();
        }
        if (!options.extremes) {
            expected.minimum = expected.maximum = std::nullopt;
        }
        const long double absolute_sum =
            sum_terms(samples, [](long double value) { return std::abs(value); });
        if (is_within_error(result, expected, is_integer(pixel_format), absolute_sum)) {
            return std::nullopt;
        }
        return format_statistics(result) + "; expected " + format_statistics(expected);
    };
    return check_each_channel(actual, pixel_format, image, mask, find_mismatch);
}

assertion_result check_histogram(const std::vector<bin_counts>& actual, const format& pixel_format,
                                 const cv::Mat& image, const cv::Mat& mask,
                                 const histogram_options& options) {
    const auto find_mismatch = [&](const bin_counts& result, const sample_list& samples) {
        return find_bin_mismatch(result, compute_histogram(samples, pixel_format, options));
    };
    return check_each_channel(actual, pixel_format, image, mask, find_mismatch);
}

cv::Mat1d compute_gray_values(const cv::Mat& image) {
    const std::vector<cv::Mat> bgr = split_channels(format::of(image.type()), image);
    return cv::Mat{0.114 * bgr[0] + 0.587 * bgr[1] + 0.299 * bgr[2]};
}

cv::Mat apply_equalization(const cv::Mat& image, const cv::Mat& mask) {
    std::vector<cv::Mat> channels = split_channels(format::of(image.type()), image);
    const cv::Mat1d gray =
        image.channels() == 1 ? cv::Mat1d{channels[0]} : compute_gray_values(image);
    const format mono{layout::mono, image.depth()};
    const double max_value = get_max_value(image.depth());
    const sample_list levels =
        collect_samples(mono, merge_channels(image.depth(), {gray}), mask).front();
    const channel_statistics summary = compute_statistics(levels);
    if (levels.empty() || summary.minimum->value == summary.maximum->value) {
        return image.clone();
    }
    bin_counts cumulative = compute_histogram(levels, mono, {.bins = cvRound(max_value) + 1});
    cumulative[cvRound(summary.minimum->value)] = 0;
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());

    cv::Mat1d offsets = gray.clone();
    for (double& value : offsets) {
        value = max_value * cumulative[cvRound(value)] / cumulative.back() - value;
    }
    for (int channel = 0; channel < std::min(image.channels(), 3); ++channel) {
        channels[channel] += offsets;
    }
    return merge_channels(image.depth(), channels);
}

cv::Mat apply_gray_world(const cv::Mat& image, const cv::Mat& mask) {
    const format pixel_format = format::of(image.type());
    const std::vector<sample_list> samples = collect_samples(pixel_format, image, mask);
    std::array<double, 3> means{};
    for (int channel = 0; channel < 3; ++channel) {
        means[channel] = compute_statistics(samples[channel]).mean;
    }
    const double gray = (means[0] + means[1] + means[2]) / 3;
    std::vector<cv::Mat> channels = split_channels(pixel_format, image);
    for (int channel = 0; channel < 3; ++channel) {
        channels[channel] *= means[channel] > 0 ? gray / means[channel] : 1;
    }
    return merge_channels(image.depth(), channels);
}

}  // namespace ferry::test
