#include "graph/raw_decoding.hpp"

#include <algorithm>
#include <array>
#include <format>

namespace ferry::detail {
namespace {

/// Indexed by 2 * y + x of the red pixel.
constexpr std::array patterns{layout::bayer_rggb, layout::bayer_grbg, layout::bayer_gbrg,
                              layout::bayer_bggr};

}  // namespace

cv::Point get_red_position(layout pattern) {
    const auto index = static_cast<int>(std::ranges::find(patterns, pattern) - patterns.begin());
    return {index % 2, index / 2};
}

format get_unpacked_format(const format& stored, cv::Point origin) {
    format result{.order = stored.order,
                  .depth = stored.is_packed() ? CV_16U : stored.depth,
                  .bits = stored.bits};
    if (stored.is_bayer()) {
        const cv::Point red = get_red_position(stored.order) + origin;
        result.order = patterns.at(2 * (red.y & 1) + (red.x & 1));
    }
    return result;
}

stage make_mosaic_stencil(const image_spec& mosaic, const format& output_format, int radius,
                          std::string_view code) {
    // The coordinates of red pixels are odd after adding this offset.
    const cv::Point2f offset = cv::Point{1, 1} - get_red_position(mosaic.format.order);
    return {.type = stage::kind::stencil,
            .output = {output_format, mosaic.size, mosaic.camera},
            .code = std::format(R"(    const mask is_red_row = is_odd(y, parity_offset[1]);
    const mask is_green = is_odd(x, parity_offset[0]) != is_red_row;{})",
                                code),
            .parameters = {{"parity_offset", {offset.x, offset.y}}},
            .reads_position = true,
            .border = border::reflect_101,
            .reach = cv::Size{radius, radius}};
}

stage make_bilinear_demosaic_stage(const image_spec& mosaic) {
    stage result = make_mosaic_stencil(mosaic, {layout::bgr, mosaic.format.depth}, 1, R"(
    const real center = TAP(0, 0).c[0];
    const real horizontal = average(TAP(-1, 0).c[0], TAP(1, 0).c[0]);
    const real vertical = average(TAP(0, -1).c[0], TAP(0, 1).c[0]);
    const real diagonal = average(average(TAP(-1, -1).c[0], TAP(1, -1).c[0]),
                                  average(TAP(-1, 1).c[0], TAP(1, 1).c[0]));
    // Each row holds green and one more color; the third color lies in the adjacent rows.
    const real row_color = is_green ? horizontal : center;
    const real third_color = is_green ? vertical : diagonal;
    c[0] = is_red_row ? third_color : row_color;
    c[1] = is_green ? center : average(horizontal, vertical);
    c[2] = is_red_row ? row_color : third_color;)");
    result.keeps_range = true;
    result.arithmetic = stage::arithmetic_class::weighted_mean;
    return result;
}

stage make_code_scaling_stage(const image_spec& input, double max_code, bool is_in_range) {
    const std::string product = std::format("c[i] * {:.9e}f", 65535 / max_code);
    stage result{
        .output = input,
        .code = std::format("    EACH_CHANNEL(i, channels) c[i] = {};",
                            is_in_range ? product : "vmin(" + product + ", (real)(65535.0f))"),
        .keeps_range = true};
    result.output.rounding_error += 0x1p-23;
    return result;
}

}  // namespace ferry::detail
