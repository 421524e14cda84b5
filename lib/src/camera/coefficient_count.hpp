#pragma once

#include <cstddef>

#include <ferry/camera.hpp>

namespace ferry::detail {

/// Returns the largest number of distortion coefficients that `model` takes.
[[nodiscard]] std::size_t get_max_coefficient_count(lens_model model);

}  // namespace ferry::detail
