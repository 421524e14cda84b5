#pragma once

// What the bindings of steps share. Each has the name and the parameters of its C++ function, with
// keyword arguments for the members of an options struct.

#include "tensors.hpp"

namespace ferry::python {

/// One value for all color channels, or one for each of three or four channels.
using values = std::variant<double, std::array<double, 3>, std::array<double, 4>>;
template <class Value>
using optional = std::optional<Value>;

inline channel_values to_channel_values(const values& source) {
    if (const auto* color = std::get_if<1>(&source)) {
        return std::make_from_tuple<channel_values>(*color);
    }
    if (const auto* channels = std::get_if<2>(&source)) {
        return std::make_from_tuple<cv::Scalar>(*channels);
    }
    return std::get<0>(source);
}

/// Defines a step whose `sampling` comes from the keyword arguments interpolation, border, fill and
/// antialias.
template <class... Parameters>
void define_sampled(nb::module_& module, const char* name, const char* description,
                    step (*make_step)(const sampling&, Parameters...), const auto&... names) {
    module.def(
        name,
        [make_step](Parameters... arguments, const optional<interpolation>& method,
                    const optional<border>& edge, const optional<values>& fill, bool antialias) {
            sampling options{.fill = fill ? to_channel_values(*fill) : cv::Scalar{},
                             .antialias = antialias};
            // GCC 16 warns about a copy of the empty optionals that nanobind passes.
            // NOLINTBEGIN(bugprone-optional-value-conversion)
            if (method) {
                options.interpolation = *method;
            }
            if (edge) {
                options.border = *edge;
            }
            // NOLINTEND(bugprone-optional-value-conversion)
            return make_step(options, std::forward<Parameters>(arguments)...);
        },
        names..., nb::kw_only(), "interpolation"_a = nb::none(), "border"_a = nb::none(),
        "fill"_a = nb::none(), "antialias"_a = false, description);
}

void bind_warp_steps(nb::module_& module);
void bind_color_steps(nb::module_& module);

}  // namespace ferry::python
