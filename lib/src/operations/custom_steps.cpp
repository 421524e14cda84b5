// point_step() and warp_step(): steps whose scalar OpenCL C is supplied by the user.

#include <algorithm>
#include <format>

#include <ferry/step.hpp>

#include "graph/identifiers.hpp"
#include "graph/validation.hpp"
#include "operations/stage_factory.hpp"

namespace ferry {
namespace {

/// Returns `result` with a loop that runs `load`, the user's `code` and `store` for each lane.
stage add_user_code(stage result, const std::string& code, const std::vector<parameter>& parameters,
                    std::string_view load, std::string_view store) {
    // The user's parameters get a prefix, and are declared by their original names in an inner
    // scope, so that they cannot collide with the variables of the generated function.
    std::string declarations;
    for (const parameter& user_parameter : parameters) {
        detail::require_valid_parameter(user_parameter);
        result.parameters.push_back({"ferry_user_" + user_parameter.name, user_parameter.values});
        declarations +=
            std::format("const float{0} {1} = ferry_user_{1}; ",
                        user_parameter.values.size() > 1 ? "*" : "", user_parameter.name);
    }
    // A `return` or `break` in `code` must end only the current pixel, and not the lane loop.
    result.code = std::format(R"(    EACH_LANE(lane) {{
        {}
#define return goto ferry_done
        do {{ {}
#line 1
{}
        }} while (false);
#undef return
    ferry_done:
        {}
    }})",
                              load, declarations, code, store);
    return result;
}

}  // namespace

step point_step(std::string name, std::string code, std::vector<parameter> parameters) {
    const bool reads_position = detail::contains_identifier(code, "position") &&
                                std::ranges::count(parameters, "position", &parameter::name) == 0;
    return detail::make_single_stage_step(
        std::move(name), [reads_position, code = std::move(code),
                          parameters = std::move(parameters)](const image_spec& input) {
            return add_user_code(
                {.output = input, .reads_position = reads_position}, code, parameters,
                std::format(
                    "{}float4 pixel = 0.0f;\n        "
                    "EACH_CHANNEL(i, channels) LANE(float, pixel, i) = LANE(float, c[i], lane);",
                    reads_position ? "const float2 position = {LANE(float, x, lane), LANE(float, "
                                     "y, lane)};\n        "
                                   : ""),
                "EACH_CHANNEL(i, channels) LANE(float, c[i], lane) = LANE(float, pixel, i);");
        });
}

step warp_step(std::string name, std::string code, std::vector<parameter> parameters,
               warp_step_options options) {
    return detail::make_single_stage_step(
        std::move(name), [code = std::move(code), parameters = std::move(parameters),
                          options = std::move(options)](const image_spec& input) {
            stage warp = detail::make_sampling_stage(stage::kind::warp, input,
                                                     options.size.value_or(input.size),
                                                     options.sampling, border::constant);
            warp.to_input = options.to_input;
            return add_user_code(
                std::move(warp), code, parameters,
                "float2 position = {LANE(float, x, lane), LANE(float, y, lane)};",
                "LANE(float, x, lane) = position.x;\n        LANE(float, y, lane) = position.y;");
        });
}

}  // namespace ferry
