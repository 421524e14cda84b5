#include "graph/yuv_encoding.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace ferry::detail {
namespace {

struct luma_weights {
    double red;
    double blue;
};

/// Indexed by `yuv_matrix`.
constexpr std::array<luma_weights, 5> weights_by_matrix{
    {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}, {0.212, 0.087}, {0.30, 0.11}}};

}  // namespace

yuv_encoding::yuv_encoding(const format& pixel_format)
    : red_weight{weights_by_matrix.at(std::to_underlying(pixel_format.matrix)).red},
      blue_weight{weights_by_matrix.at(std::to_underlying(pixel_format.matrix)).blue} {
    const int bit_depth = pixel_format.get_bit_depth();
    const bool uses_high_bits = pixel_format.get_plane_count() == 2 && bit_depth > 8;
    code_step = std::ldexp(1.0, uses_high_bits ? 16 - bit_depth : 0);
    max_code = std::ldexp(1.0, bit_depth) - 1;
    const double byte_step = std::ldexp(code_step, bit_depth - 8);
    const bool is_full_range = pixel_format.range == yuv_range::full;
    luma_zero = is_full_range ? 0 : 16 * byte_step;
    luma_span = is_full_range ? max_code * code_step : 219 * byte_step;
    chroma_zero = 128 * byte_step;
    chroma_span = is_full_range ? max_code * code_step : 224 * byte_step;
}

cv::Matx34d yuv_encoding::get_matrix_from_bgr(double white) const {
    const cv::Vec3d luma{blue_weight, 1 - red_weight - blue_weight, red_weight};
    const cv::Vec3d y = luma * (luma_span / white);
    const cv::Vec3d u = (cv::Vec3d{1, 0, 0} - luma) * (chroma_span / white / 2 / (1 - blue_weight));
    const cv::Vec3d v = (cv::Vec3d{0, 0, 1} - luma) * (chroma_span / white / 2 / (1 - red_weight));
    return {y[0], y[1], y[2], luma_zero,    //
            u[0], u[1], u[2], chroma_zero,  //
            v[0], v[1], v[2], chroma_zero};
}

cv::Point2d get_chroma_origin(const format& yuv_format) {
    // Indexed by `chroma_siting`: the position in a block of 2x2 pixels.
    constexpr std::array columns{0.5, 0.0, 0.5, 0.0, 0.5, 0.0, 0.5};
    constexpr std::array rows{0.5, 0.5, 0.5, 0.0, 0.0, 1.0, 1.0};
    const auto index = std::to_underlying(yuv_format.siting);
    const cv::Size block = yuv_format.get_size_alignment();
    return {columns.at(index) * (block.width - 1), rows.at(index) * (block.height - 1)};
}

}  // namespace ferry::detail
