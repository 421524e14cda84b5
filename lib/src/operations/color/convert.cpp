// convert() and planar(): changes of the pixel format.

#include <cmath>
#include <format>

#include <ferry/point_steps.hpp>

#include "operations/channel_layout.hpp"
#include "operations/color/color_spaces.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

using detail::get_channel_letters;
using detail::get_white_level;

/// Converts between color and gray formats, or changes only the depth of any other layout.
stage make_color_conversion_stage(const image_spec& input, const format& target) {
    const std::string_view source_letters = get_channel_letters(input.format.order);
    const std::string_view target_letters = get_channel_letters(target.order);
    const bool is_same_layout = input.format.order == target.order;
    if (!is_same_layout && (source_letters.empty() || target_letters.empty())) {
        detail::fail("there is no conversion to {} from {}", target.name(), input.format.name());
    }
    const double white = get_white_level(target.depth);
    const double gain = white / get_white_level(input.format.depth);
    const std::string scaling = gain == 1 ? "" : std::format(" * {:.9e}f", gain);
    std::string code = "    const pixel in = p;";
    for (int channel = 0; channel < target.channels(); ++channel) {
        const bool is_added_alpha = channel == 3 && source_letters.size() < 4;
        const std::string value = is_same_layout
                                      ? std::format("in.c[{}]", channel)
                                      : detail::make_channel_expression(input.format.order, "in",
                                                                        target_letters[channel]);
        code += is_added_alpha ? std::format("\n    c[3] = to_element({:.1f}f);", white)
                               : std::format("\n    c[{}] = {}{};", channel, value, scaling);
    }
    const bool mixes_channels = target_letters == "y" && !is_same_layout;
    auto arithmetic = mixes_channels ? stage::arithmetic_class::weighted_mean
                                     : stage::arithmetic_class::selection;
    if (target.depth != input.format.depth) {
        arithmetic = stage::arithmetic_class::any;
    }
    const bool is_inexact = gain != 1 || mixes_channels;
    return {.output = {.format = target,
                       .size = input.size,
                       .camera = input.camera,
                       .units_per_pixel = input.units_per_pixel,
                       .rounding_error = input.rounding_error +
                                         (is_inexact ? 4 * detail::float_unit_roundoff : 0)},
            .code = code,
            .keeps_range = true,
            .ignores_channels = is_same_layout,
            .is_conversion = true,
            .arithmetic = arithmetic};
}

bool is_hsv_or_lab(const format& pixels) {
    return pixels.order == layout::hsv || pixels.order == layout::lab;
}

/// Converts from or to HSV or Lab through BGR, unless only the depth or the planes change.
std::vector<stage> make_color_space_stages(const image_spec& input, const format& target) {
    if (input.format.order == target.order) {
        return {detail::make_rescaling_stage(input, target)};
    }
    std::vector<stage> stages;
    if (is_hsv_or_lab(input.format)) {
        stages.push_back(detail::make_color_space_decoder(input));
    } else if (get_channel_letters(input.format.order).empty()) {
        detail::fail("there is no conversion to {} from {}", target.name(), input.format.name());
    }
    const image_spec colors = stages.empty() ? input : stages.back().output;
    if (!is_hsv_or_lab(target)) {
        stages.push_back(make_color_conversion_stage(colors, target));
        return stages;
    }
    stages.push_back(make_color_conversion_stage(colors, {layout::bgr, colors.format.depth}));
    stages.push_back(detail::make_color_space_encoder(stages.back().output, target));
    return stages;
}

/// Converts between depth16 and depth32f, or between two units of depth16.
stage make_depth_conversion_stage(const image_spec& input, const format& target,
                                  std::optional<double> units_per_metre) {
    constexpr double default_units_per_metre = 1000;
    const double input_unit =
        input.units_per_metre.value_or(units_per_metre.value_or(default_units_per_metre));
    const double target_unit = units_per_metre.value_or(input_unit);
    if (!std::isfinite(target_unit) || target_unit <= 0) {
        detail::fail("units_per_metre must be positive and finite, got {}", target_unit);
    }
    const bool reads_integers = input.format.depth == CV_16U;
    const bool writes_integers = target.depth == CV_16U;
    if (reads_integers && !writes_integers && input_unit != target_unit) {
        detail::fail("units_per_metre is {}, expected the input's unit {}", target_unit,
                     input_unit);
    }
    const double gain = (writes_integers ? target_unit : 1) / (reads_integers ? input_unit : 1);
    return {
        .output = {.format = target,
                   .size = input.size,
                   .camera = input.camera,
                   .units_per_metre = writes_integers ? std::optional{target_unit} : std::nullopt,
                   .rounding_error =
                       input.rounding_error + (gain != 1 ? 4 * detail::float_unit_roundoff : 0)},
        .code = "    c[0] *= gain;",
        .parameters = {{"gain", {static_cast<float>(gain)}}}};
}

}  // namespace

step convert(const format& target, std::optional<double> units_per_metre) {
    return {"convert", [=](const image_spec& input) -> std::vector<stage> {
                if (target.depth == CV_8S) {
                    detail::fail("there is no conversion to {}; use quantize()", target.name());
                }
                if (input.format.order == layout::depth && target.order == layout::depth) {
                    return {make_depth_conversion_stage(input, target, units_per_metre)};
                }
                if (is_hsv_or_lab(input.format) || is_hsv_or_lab(target)) {
                    return make_color_space_stages(input, target);
                }
                const bool keeps_straight_alpha =
                    input.format.alpha == alpha_mode::straight && target.channels() == 4;
                return {make_color_conversion_stage(
                    input, keeps_straight_alpha ? target.with(alpha_mode::straight) : target)};
            }};
}

step planar() {
    return detail::make_single_stage_step("planar", [](image_spec spec) {
        spec.format.planar = spec.format.channels() > 1;
        return stage{.output = spec,
                     .keeps_range = true,
                     .is_conversion = true,
                     .arithmetic = stage::arithmetic_class::selection};
    });
}

}  // namespace ferry
