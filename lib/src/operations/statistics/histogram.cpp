// histogram() and equalize(): the host code for histogram.cl.

#include <cmath>
#include <cstring>
#include <limits>

#include <ferry/statistics.hpp>
#include <ferry/transfer.hpp>

#include "operations/channel_layout.hpp"
#include "operations/float_parameters.hpp"
#include "operations/macro_definitions.hpp"
#include "operations/stage_factory.hpp"
#include "operations/statistics/histogram.cl.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;

namespace {

/// Each pixel holds the low and the high word of a 64-bit count.
constexpr format counts_format{layout::pair, CV_32S};

/// Marks an additional last column, which counts the floats outside the default range.
constexpr std::uint64_t outlier_flag = std::uint64_t{1} << 63U;

/// Returns the reduction that counts values. `output` has a row for each channel, and a column for
/// each bin and for outliers, if those are counted. If `is_equalization`, the result is a lookup
/// table for the next stage instead of the counts.
stage make_counting_stage(const image_spec& output, int bin_count, const frame& mask,
                          bool is_equalization) {
    const int channels = output.size.height;
    const std::size_t counter_count = output.size.area();
    constexpr std::size_t max_local_counters = 4096;
    return {
        .type = stage::kind::reduction,
        .output = output,
        .code = detail::format_macro_definitions(
            {{"BIN_COUNT", bin_count},
             {"COLUMN_COUNT", output.size.width},
             {"HISTOGRAM_CHANNELS", channels},
             {"USE_LOCAL_COUNTERS", counter_count <= max_local_counters},
             {"IS_EQUALIZATION", is_equalization}}),
        .library = std::string{embedded::histogram_cl},
        .reduction = {
            .mask = mask,
            .common_bytes = counter_count * sizeof(cl_ulong),
            .single_item_scratch_bytes =
                counter_count > max_local_counters ? (counter_count + 1) * sizeof(cl_uint) : 0,
            .finish_group_count = is_equalization ? 1 : 1 + static_cast<int>(counter_count / 256),
            .outputs_table = is_equalization}};
}

/// Returns the smallest float that is not less than `value`.
float round_up_to_float(long double value) {
    const auto nearest = static_cast<float>(value);
    return nearest < value ? std::nextafter(nearest, INFINITY) : nearest;
}

/// Returns true if float arithmetic computes each bin index exactly. That requires a bin width that
/// is a power of two, and a `range` that starts at 0, or at a small integer if `has_integers`.
bool is_binning_exact(value_range range, int bin_count, bool has_integers) {
    int exponent = 0;
    const bool has_integer_start =
        range.low == std::round(range.low) && std::abs(range.low) < 0x1p22;
    return std::frexp((range.high - range.low) / bin_count, &exponent) == 0.5 &&
           (range.low == 0 || (has_integers && has_integer_start));
}

stage make_histogram_stage(const image_spec& input, const histogram_options& options) {
    const double white = detail::get_white_level(input.format.depth);
    const bool has_integers = white > 1;
    if (!options.range && !has_integers && input.format.order == layout::depth) {
        fail("histogram_options::range is not set; depths in metres need a range, such as 0 to 10");
    }
    const value_range range = options.range.value_or(value_range{0, has_integers ? white + 1 : 1});
    const int bin_count = options.bins;
    const int channels = detail::get_numeric_channel_count(input.format);
    // A float that is below an edge only by rounding error belongs to the bin above that edge.
    const double tolerance = has_integers ? 0 : input.rounding_error;
    const auto get_edge = [&](int bin) {
        const long double exact =
            range.low + (static_cast<long double>(range.high) - range.low) * bin / bin_count;
        return round_up_to_float(exact - std::abs(exact) * tolerance);
    };
    const bool counts_outliers = !options.range && !has_integers;
    const float upper_bound = counts_outliers
                                  ? std::nextafter(static_cast<float>(1 + tolerance), 2.0F)
                                  : get_edge(bin_count);
    const bool needs_edge_check =
        tolerance > 0 || !is_binning_exact(range, bin_count, has_integers);

    stage reduction =
        make_counting_stage({counts_format, {bin_count + (counts_outliers ? 1 : 0), channels}},
                            bin_count, options.mask, false);
    cv::Mat_<float> edges(1, needs_edge_check ? bin_count + 1 : 1, upper_bound);
    for (int bin = 0; bin < edges.cols - 1; ++bin) {
        edges(bin) = get_edge(bin);
    }
    reduction.table = edges;
    // The start of the range is split into two floats, whose sum has twice the precision.
    const double rounded_low = static_cast<float>(range.low);
    const std::array scale{rounded_low, range.low - rounded_low,
                           bin_count / (range.high - range.low)};
    reduction.parameters = {
        {"scale", detail::to_finite_floats("the start and the bins per unit of range", scale)},
        {"bounds", {get_edge(0), upper_bound}},
        {"needs_edge_check", {needs_edge_check ? 1.0F : 0.0F}}};
    return reduction;
}

/// Returns the OpenCL C expression for the integer gray level of the saturated pixel `p`.
std::string make_gray_level_expression(const format& pixel_format) {
    return std::format("CONVERT(int, {} + 0.5f)",
                       detail::make_channel_expression(pixel_format.order, "p", 'y'));
}

}  // namespace

step histogram(const histogram_options& options) {
    if (options.bins < 1 || options.bins > max_bins) {
        fail("histogram_options::bins must be from 1 to {}, got {}", max_bins, options.bins);
    }
    if (const auto& range = options.range;
        range && (range->low >= range->high ||
                  !std::isfinite(round_up_to_float(range->high - range->low)))) {
        fail("histogram_options::range must be finite with low < high, got {} to {}", range->low,
             range->high);
    }
    return detail::make_single_stage_step(
        "histogram", [=](const image_spec& input) { return make_histogram_stage(input, options); });
}

std::vector<bin_counts> read_histogram(const cv::Mat& output) {
    if (output.type() != counts_format.mat_type() || output.empty() || output.dims != 2 ||
        output.rows > 4) {
        fail(
            "output is a {}x{} {} image, expected the result of histogram(): 1 to 4 rows of "
            "CV_32SC2",
            output.cols, output.rows, cv::typeToString(output.type()));
    }
    std::vector<bin_counts> channels(output.rows, bin_counts(output.cols));
    for (int row = 0; row < output.rows; ++row) {
        std::memcpy(channels[row].data(), output.ptr(row), output.cols * output.elemSize());
        if (const std::uint64_t last_count = channels[row].back(); last_count > outlier_flag) {
            fail(
                "channel {} has {} values outside the default range of 0 to 1; set "
                "histogram_options::range",
                row, last_count - outlier_flag);
        } else if (last_count == outlier_flag) {
            channels[row].pop_back();
        }
    }
    return channels;
}

std::vector<bin_counts> read_histogram(const frame& output) {
    return read_histogram(download(output));
}

step equalize(const frame& mask) {
    return {"equalize", [=](const image_spec& input) {
                const format& pixel_format = input.format;
                if (detail::get_channel_letters(pixel_format.order).empty() ||
                    (pixel_format.depth != CV_8U && pixel_format.depth != CV_16U)) {
                    fail("the input must be a gray or color image of 8 or 16 bits");
                }
                const int level_count =
                    static_cast<int>(detail::get_white_level(pixel_format.depth)) + 1;
                stage reduction = make_counting_stage({format::mono32f, {level_count, 1}},
                                                      level_count, mask, true);
                reduction.code += std::format("#define get_gray_level(p) {}\n",
                                              make_gray_level_expression(pixel_format));
                if (pixel_format == format::mono8) {
                    return std::vector{
                        std::move(reduction),
                        stage{.output = input,
                              .code = "    c[0] = lookup_byte((global const uchar*)table, "
                                      "round_to_byte(c[0], ferry_is_integral), true);",
                              .keeps_range = true,
                              .arithmetic = stage::arithmetic_class::integer_function}};
                }
                const std::string correction_code = std::format(
                    R"(
    p = ferry_is_integral ? p : round_to_depth(saturate(p, {0}), {0});
    const whole level = {1};
    const real shift = {3} - CONVERT(float, level);
    EACH_CHANNEL(i, {2}) c[i] += shift;)",
                    pixel_format.depth, make_gray_level_expression(pixel_format),
                    detail::get_color_channel_count(pixel_format),
                    level_count == 256 ? "gather_byte((global const uchar*)table, level)"
                                       : "gather(table, level)");
                return std::vector{std::move(reduction),
                                   stage{.output = input, .code = correction_code}};
            }};
}

}  // namespace ferry
