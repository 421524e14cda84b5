#pragma once

// Interval arithmetic, which carries the permitted error through the reference formulas.

#include <algorithm>
#include <array>
#include <cmath>

namespace ferry::test {

/// The acceptable values of one channel: the formula's value, widened by the errors of float
/// arithmetic. It is wide only at a discontinuity, such as a tie in nearest-neighbor sampling.
struct interval {
    double low = 0;
    double high = 0;
};

using interval_pixel = std::array<interval, 4>;

[[nodiscard]] inline interval make_exact(double value) {
    return {value, value};
}

/// Returns the smallest interval that contains `a` and `b`.
[[nodiscard]] inline interval get_hull(interval a, interval b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

[[nodiscard]] inline interval clamp_interval(interval value, double min_value, double max_value) {
    return {std::clamp(value.low, min_value, max_value),
            std::clamp(value.high, min_value, max_value)};
}

[[nodiscard]] inline interval operator+(interval a, interval b) {
    return {a.low + b.low, a.high + b.high};
}

/// Widens the product by the rounding error of the few float operations that surround it.
[[nodiscard]] inline interval operator*(interval value, double factor) {
    constexpr double relative_error = 1e-6;
    const auto [low, high] =
        get_hull(make_exact(value.low * factor), make_exact(value.high * factor));
    return {low - std::abs(low) * relative_error, high + std::abs(high) * relative_error};
}

inline void add_weighted_pixel(interval_pixel& sum, const interval_pixel& term, double weight) {
    for (int channel = 0; channel < 4; ++channel) {
        sum[channel] = sum[channel] + term[channel] * weight;
    }
}

}  // namespace ferry::test
