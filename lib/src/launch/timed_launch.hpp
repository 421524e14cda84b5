#pragma once

#include <optional>

#include <ferry/kernel.hpp>

namespace ferry::detail {

/// Access to the private members of `kernel`.
struct kernel_internals {
    /// Enqueues `target` like kernel::launch(), and returns an event with profiling information.
    /// Profiling would slow every command of the device's queue, so the kernel runs on a second
    /// queue, between a marker and a barrier on the first.
    [[nodiscard]] static compute::event launch_timed(const kernel& target, const grid& range,
                                                     std::span<const argument> arguments);
};

/// Returns the seconds for which the finished command of `event` ran, unless it failed.
[[nodiscard]] std::optional<double> get_elapsed_seconds(const compute::event& event);

}  // namespace ferry::detail
