#pragma once

#include "runtime/device_state.hpp"

namespace ferry::detail {

/// Returns the SIMD width for the kernels of `device`: the number of adjacent pixels in one vector.
/// Throws if `device_options::lanes` is invalid.
[[nodiscard]] int get_lane_count(const device_state& device);

/// Returns true if `lane_count` implies the CPU schedules: few work-items, each with long loops.
[[nodiscard]] constexpr bool is_cpu_lane_count(int lane_count) noexcept {
    return lane_count >= 8;
}

}  // namespace ferry::detail
