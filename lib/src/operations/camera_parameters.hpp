#pragma once

// A camera and a pose as parameters of a stage.

#include <ferry/pose.hpp>
#include <ferry/step.hpp>

#include "camera/lens_parameters.hpp"

namespace ferry::detail {

/// Returns a parameter that a stage's code casts to `const ferry_lens*`.
[[nodiscard]] inline parameter make_lens_parameter(std::string name, const camera& calibration) {
    const camera::lens_parameters::packed_floats& values =
        calibration.get_lens_parameters().device_lens;
    return {std::move(name), {std::begin(values.val), std::end(values.val)}};
}

/// Returns the first three rows of the rigid `transform`, for the functions of rigid_transform.cl.
[[nodiscard]] inline parameter make_transform_parameter(std::string name,
                                                        const cv::Matx44f& transform) {
    return {std::move(name), {transform.val, transform.val + 12}};
}

}  // namespace ferry::detail
