#include "operations/float_parameters.hpp"

#include <array>
#include <cmath>

#include <ferry/step.hpp>

#include "runtime/fail.hpp"

namespace ferry {

std::vector<float> channel_values::with_alpha(double default_alpha) const {
    const double alpha = has_alpha_ ? values_[3] : default_alpha;
    return detail::to_finite_floats("each channel value",
                                    std::array{values_[0], values_[1], values_[2], alpha});
}

namespace detail {

std::vector<float> to_finite_floats(std::string_view name, std::span<const double> values) {
    std::vector<float> floats;
    floats.reserve(values.size());
    for (const double value : values) {
        if (!std::isfinite(floats.emplace_back(static_cast<float>(value)))) {
            fail("{} must be finite and fit a float, got {}", name, value);
        }
    }
    return floats;
}

float to_positive_float(std::string_view name, double value) {
    const auto result = static_cast<float>(value);
    if (!std::isnormal(result) || result < 0) {
        fail("{} must be positive and fit a float, got {}", name, value);
    }
    return result;
}

}  // namespace detail
}  // namespace ferry
