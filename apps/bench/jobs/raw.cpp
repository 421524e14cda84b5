// Jobs on raw images, and color spaces. The peers always demosaic bilinearly.

#include <cmath>

#include <ferry/point_steps.hpp>
#include <ferry/raw.hpp>

#include "bench/jobs/cpp_baselines.hpp"
#include "bench/jobs/families.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

constexpr double black_code = 256;
constexpr double white_code = 4095;

/// Returns the 8-bit sRGB encodings of `entry_count` equally spaced intensities.
cv::Mat make_srgb_table(int entry_count) {
    cv::Mat1b table(1, entry_count);
    for (int index = 0; index < entry_count; ++index) {
        const double value = index / (entry_count - 1.0);
        table(index) = cv::saturate_cast<uchar>(
            255 * (value <= 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055));
    }
    return table;
}

/// Returns 12-bit codes that no gain below 2 saturates, packed for CSI-2 if `is_packed`.
cv::Mat encode_sensor_codes(bool is_packed, const cv::Mat& words) {
    cv::Mat codes;
    words.convertTo(codes, CV_16U, (white_code - black_code) / 65535 / 2, black_code);
    if (!is_packed) {
        return codes;
    }
    cv::Mat3b blocks(codes.rows, codes.cols / 2);
    std::ranges::transform(
        cv::Mat_<cv::Vec2w>(codes.reshape(2)), blocks.begin(), [](const cv::Vec2w& pair) {
            return cv::Vec3b(
                cv::Vec3i{pair[0] / 16, pair[1] / 16, pair[0] % 16 + pair[1] % 16 * 16});
        });
    return blocks.reshape(1);
}

/// The peers fold the black level and the white balance into their color matrix.
workload prepare_raw_to_srgb(const image_spec& input) {
    const cv::Vec3d gains{1.9, 1, 1.5};
    const cv::Matx33d matrix{1.2, -0.1, -0.1, -0.1, 1.2, -0.1, -0.1, -0.1, 1.2};
    const cv::Matx34d subtraction{1, 0, 0, -black_code, 0, 1, 0, -black_code, 0, 0, 1, -black_code};
    const library_call encode{
        .on_mat =
            [](operands<cv::Mat>& io) { look_up_words(io.inputs[0], io.tables[0], io.output); },
        .npp = {"lookup"},
        .tables = {make_srgb_table(65536)}};
    std::vector calls{
        make_color_call(cv::COLOR_BayerBG2RGB),
        make_transform_call(
            matrix * cv::Matx33d::diag(gains * (65535 / (white_code - black_code))) * subtraction),
        encode};
    if (input.format.is_packed()) {
        calls.insert(calls.begin(),
                     {[](operands<cv::Mat>& io) { unpack_12_bits(io.inputs[0], io.output); }});
    }
    return {.steps = {black_level(black_code), white_balance({gains[0], gains[1], gains[2]}),
                      demosaic(), colour_matrix(matrix), linear_to_srgb(), convert(format::rgb8)},
            .baselines = {calls},
            .make_source = std::bind_front(encode_sensor_codes, input.format.is_packed()),
            .max_rms_error = loose_tolerance,
            .max_error = 255,
            .margin = 2};
}

workload prepare_demosaic(demosaic_method method) {
    return {.steps = {demosaic(method), convert(format::rgb8)},
            .baselines = {make_color_call(cv::COLOR_BayerBG2RGB)},
            .max_rms_error = loose_tolerance,
            .max_error = 255,
            .margin = 2};
}

/// The peers multiply by an image of gains, which they enlarge only once.
workload prepare_lens_shading(const image_spec& input) {
    cv::Mat1f grid(13, 17);
    cv::RNG{}.fill(grid, cv::RNG::UNIFORM, 1, 1.2);
    const cv::Matx23d to_grid{(grid.cols - 1.0) / input.size.width,  0, 0, 0,
                              (grid.rows - 1.0) / input.size.height, 0};
    constexpr double unit_gain = 4096;
    cv::Mat gains;
    cv::warpAffine(grid, gains, to_grid, input.size, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                   cv::BORDER_REPLICATE);
    gains.convertTo(gains, CV_16U, unit_gain);
    const auto run = [](auto& io) {
        cv::multiply(io.inputs[0], io.tables[0], io.output, 1 / unit_gain);
    };
    return {{lens_shading(grid)},
            {make_call(run, {"multiply-image", {std::log2(unit_gain)}}, {gains})}};
}

/// Hues of 0 and 179 are adjacent, but count as a large error.
workload prepare_to_hsv(const image_spec& /*input*/) {
    return {.steps = {convert(format::hsv8)},
            .baselines = {make_color_call(cv::COLOR_BGR2HSV)},
            .max_rms_error = loose_tolerance,
            .max_error = 179};
}

}  // namespace

std::vector<job> make_raw_jobs() {
    return {
        {"raw-to-srgb", prepare_raw_to_srgb, format::named("bayer_rggb12")},
        {"raw-to-srgb-packed", prepare_raw_to_srgb, format::named("bayer_rggb12_csi2p")},
        {"demosaic-malvar", prepare_demosaic(demosaic_method::malvar), format::bayer_rggb8},
        {"demosaic-menon", prepare_demosaic(demosaic_method::menon), format::bayer_rggb8},
        {"lens-shading", prepare_lens_shading, format::mono16},
        {"to-srgb", workload{{linear_to_srgb()}, {make_lookup_call(make_srgb_table(256))}}},
        {"to-hsv", prepare_to_hsv},
        {"to-lab", workload{{convert(format::lab8)}, {make_color_call(cv::COLOR_BGR2Lab)}}},
    };
}

}  // namespace ferry::apps::bench
