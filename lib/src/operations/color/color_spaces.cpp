#include "operations/color/color_spaces.hpp"

#include <format>

#include <opencv2/core.hpp>

#include "memory/white_level.hpp"
#include "operations/float_parameters.hpp"

namespace ferry::detail {
namespace {

/// Returns the matrix from linear BGR to XYZ, relative to D65. Its primaries are those of BT.709.
cv::Matx33d get_xyz_matrix() {
    return cv::Matx33d::diag({1 / 0.950456, 1, 1 / 1.088754}) *
           cv::Matx33d{0.180423, 0.357580, 0.412453,  //
                       0.072169, 0.715160, 0.212671,  //
                       0.950227, 0.119193, 0.019334};
}

/// Returns the statements that convert `p` from the ranges of floats to those of `pixels`.
std::string_view get_range_encoding(const format& pixels) {
    if (pixels.depth != CV_8U) {
        return "";
    }
    // A hue that would round to 180 is 0.
    return pixels.order == layout::hsv ? R"(
    c[0] = c[0] < 359.0f ? 0.5f * c[0] : 0.0f;
    c[1] *= 255.0f, c[2] *= 255.0f;)"
                                       : "\n    c[0] *= 2.55f, c[1] += 128.0f, c[2] += 128.0f;";
}

/// The inverse of get_range_encoding().
std::string_view get_range_decoding(const format& pixels) {
    if (pixels.depth != CV_8U) {
        return "";
    }
    return pixels.order == layout::hsv
               ? "    c[0] *= 2.0f, c[1] *= 1.0f / 255, c[2] *= 1.0f / 255;\n"
               : "    c[0] *= 1.0f / 2.55f, c[1] -= 128.0f, c[2] -= 128.0f;\n";
}

stage make_stage(const image_spec& input, const format& target, std::string code) {
    return {.output = {.format = target,
                       .size = input.size,
                       .camera = input.camera,
                       .rounding_error = input.rounding_error + 0x1p-21},
            .code = std::move(code)};
}

}  // namespace

stage make_color_space_encoder(const image_spec& input, const format& target) {
    const double gain = 1 / get_white_level(input.format.depth);
    if (target.order == layout::hsv) {
        return make_stage(input, target,
                          std::format("    p = convert_bgr_to_hsv(p);\n    c[2] *= {:.9e}f;{}",
                                      gain, get_range_encoding(target)));
    }
    stage result = make_stage(input, target,
                              std::format("    EACH_CHANNEL(i, 3) c[i] *= {:.9e}f;\n"
                                          "    p = convert_bgr_to_lab(p, matrix);{}",
                                          gain, get_range_encoding(target)));
    result.parameters = {{"matrix", to_finite_floats("matrix", get_xyz_matrix().val)}};
    return result;
}

stage make_color_space_decoder(const image_spec& input) {
    stage result = make_stage(input, format::bgr32f, std::string{get_range_decoding(input.format)});
    if (input.format.order == layout::hsv) {
        result.code += "    p = convert_hsv_to_bgr(p);";
    } else {
        result.code += "    p = convert_lab_to_bgr(p, matrix, ferry_tolerates_error);";
        result.parameters = {{"matrix", to_finite_floats("matrix", get_xyz_matrix().inv().val)}};
    }
    return result;
}

stage make_rescaling_stage(const image_spec& input, const format& target) {
    const bool is_same_depth = input.format.depth == target.depth;
    return make_stage(input, target,
                      is_same_depth ? ""
                                    : std::format("{}{}", get_range_decoding(input.format),
                                                  get_range_encoding(target)));
}

}  // namespace ferry::detail
