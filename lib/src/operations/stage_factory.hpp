#pragma once

// Constructs the steps and stages that all families of operations need.

#include <ferry/step.hpp>

#include "memory/white_level.hpp"

namespace ferry::detail {

/// The maximum relative error of one rounding to float, and the unit of
/// `image_spec::rounding_error` estimates.
inline constexpr double float_unit_roundoff = 0x1p-24;

/// Returns a step that is lowered to the single stage `make_stage(input)`.
template <class MakeStage>
[[nodiscard]] step make_single_stage_step(std::string name, MakeStage make_stage) {
    return {std::move(name), [make_stage = std::move(make_stage)](const image_spec& input) {
                std::vector<stage> stages;
                stages.push_back(make_stage(input));
                return stages;
            }};
}

/// Returns a warp or stencil stage without code. Its output has the format of `input` and
/// `output_size`. A stencil keeps the input's camera, and a warp drops it.
[[nodiscard]] inline stage make_sampling_stage(stage::kind type, const image_spec& input,
                                               cv::Size output_size, const sampling& options,
                                               border default_border) {
    return {.type = type,
            .output = {input.format, output_size,
                       type == stage::kind::warp ? std::nullopt : input.camera},
            .border = options.border.value_or(default_border),
            .fill = options.fill.with_alpha(get_white_level(input.format.depth)),
            .interpolation = options.interpolation,
            .antialias = options.antialias};
}

}  // namespace ferry::detail
