#pragma once

// Checked conversion of double arguments to the floats that kernels take. In each function, `name`
// identifies the argument in the error message.

#include <span>
#include <string_view>
#include <vector>

namespace ferry::detail {

/// Throws unless all `values` are finite as floats.
[[nodiscard]] std::vector<float> to_finite_floats(std::string_view name,
                                                  std::span<const double> values);

/// Throws unless `value` is positive, and neither overflows nor underflows a normal float.
[[nodiscard]] float to_positive_float(std::string_view name, double value);

}  // namespace ferry::detail
