// statistics() and grey_world(): the host code for statistics.cl.

#include <bit>
#include <cmath>
#include <cstring>

#include <boost/multiprecision/cpp_int.hpp>

#include <ferry/statistics.hpp>
#include <ferry/transfer.hpp>

#include "operations/channel_layout.hpp"
#include "operations/macro_definitions.hpp"
#include "operations/stage_factory.hpp"
#include "operations/statistics/statistics.cl.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

/// The result for one channel. It must match `channel_record` in statistics.cl, which describes
/// the members. Each sum is an integer, or for float formats two floats that must be added.
struct channel_record {
    static constexpr std::uint32_t expected_magic = 0x73746174;  // "stat" in ASCII.
    enum flag : std::uint8_t { has_deviation = 1, has_extremes = 2, has_floats = 4 };

    std::uint64_t count;
    std::uint64_t sum;
    std::array<std::uint64_t, 2> square_sums;
    std::array<std::uint64_t, 2> locations;
    std::array<float, 2> minima;
    std::uint32_t flags;
    std::uint32_t magic;
};

constexpr format record_format{layout::mono, CV_32S};
constexpr int record_word_count = sizeof(channel_record) / sizeof(std::uint32_t);

/// Returns the reduction. Its output has one `channel_record` in each row, or if `is_gray_world`,
/// three gains for the next stage.
stage make_statistics_stage(const image_spec& input, const statistics_options& options,
                            bool is_gray_world) {
    const int channels = is_gray_world ? 3 : detail::get_numeric_channel_count(input.format);
    const int flags =
        (options.deviation ? channel_record::has_deviation : 0) |
        (options.extremes ? channel_record::has_extremes : 0) |
        (detail::get_white_level(input.format.depth) == 1 ? channel_record::has_floats : 0);
    return {.type = stage::kind::reduction,
            .output = is_gray_world ? image_spec{format::mono32f, {channels, 1}}
                                    : image_spec{record_format, {record_word_count, channels}},
            .code = detail::format_macro_definitions(
                {{"MEASURED_CHANNELS", channels},
                 {"HAS_DEVIATION", options.deviation},
                 {"HAS_EXTREMES", options.extremes},
                 {"IS_GRAY_WORLD", is_gray_world},
                 {"RECORD_FLAGS", flags},
                 {"RECORD_MAGIC", channel_record::expected_magic}}),
            .library = std::string{embedded::statistics_cl},
            .reduction = {.mask = options.mask,
                          .group_bytes = channels * sizeof(channel_record),
                          .outputs_table = is_gray_world}};
}

long double decode_compensated_sum(std::uint64_t packed) {
    const auto [sum, compensation] = std::bit_cast<std::array<float, 2>>(packed);
    return static_cast<long double>(sum) + compensation;
}

long double compute_variance(const channel_record& record) {
    const auto count = static_cast<long double>(record.count);
    if ((record.flags & channel_record::has_floats) != 0) {
        const long double mean = decode_compensated_sum(record.sum) / count;
        const long double variance =
            decode_compensated_sum(record.square_sums[0]) / count - mean * mean;
        return variance < 0 ? 0 : variance;
    }
    using boost::multiprecision::uint128_t;
    const uint128_t square_sum = record.square_sums[0] + (uint128_t{record.square_sums[1]} << 16U);
    const uint128_t numerator = square_sum * record.count - uint128_t{record.sum} * record.sum;
    return numerator.convert_to<long double>() / (count * count);
}

cv::Point decode_location(std::uint64_t packed) {
    return {static_cast<int>(packed & 0xffffffffU), static_cast<int>(packed >> 32U)};
}

channel_statistics decode_record(const channel_record& record) {
    channel_statistics result;
    result.count = record.count;
    result.sum = (record.flags & channel_record::has_floats) != 0
                     ? decode_compensated_sum(record.sum)
                     : record.sum;
    result.mean = static_cast<double>(result.sum / record.count);
    if (record.count > 0 && (record.flags & channel_record::has_deviation) != 0) {
        result.deviation = static_cast<double>(std::sqrt(compute_variance(record)));
    }
    if (record.count > 0 && (record.flags & channel_record::has_extremes) != 0) {
        result.minimum = extreme{record.minima[0], decode_location(record.locations[0])};
        result.maximum = extreme{-record.minima[1], decode_location(record.locations[1])};
    }
    return result;
}

}  // namespace

step statistics(const statistics_options& options) {
    return detail::make_single_stage_step("statistics", [=](const image_spec& input) {
        return make_statistics_stage(input, options, false);
    });
}

std::vector<channel_statistics> read_statistics(const cv::Mat& output) {
    if (output.type() != record_format.mat_type() || output.cols != record_word_count ||
        output.rows > 4) {
        detail::fail(
            "output is a {}x{} {} image, expected the result of statistics(): 1 to 4 rows of {} "
            "CV_32SC1 elements",
            output.cols, output.rows, cv::typeToString(output.type()), record_word_count);
    }
    std::vector<channel_statistics> channels;
    for (int row = 0; row < output.rows; ++row) {
        channel_record record{};
        std::memcpy(&record, output.ptr(row), sizeof record);
        if (record.magic != channel_record::expected_magic) {
            detail::fail(
                "output is not the result of statistics(): row {} ends in {:#x}, expected {:#x}",
                row, record.magic, channel_record::expected_magic);
        }
        channels.push_back(decode_record(record));
    }
    return channels;
}

std::vector<channel_statistics> read_statistics(const frame& output) {
    return read_statistics(download(output));
}

step grey_world(const frame& mask) {
    return {"grey_world", [=](const image_spec& input) {
                if (detail::get_channel_letters(input.format.order).size() < 3) {
                    detail::fail("the input must be an RGB or BGR image");
                }
                return std::vector{
                    make_statistics_stage(
                        input, {.deviation = false, .extremes = false, .mask = mask}, true),
                    stage{.output = input, .code = "    EACH_CHANNEL(i, 3) c[i] *= table[i];"}};
            }};
}

}  // namespace ferry
