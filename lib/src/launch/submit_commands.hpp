#pragma once

#include <ferry/submit.hpp>

namespace ferry::detail {

/// Implements submit(). Unless `returns_event`, it enqueues no marker where the order of `queue` is
/// sufficient, and then returns a null event.
compute::event submit_commands(compute::command_queue& queue, std::span<const frame_use> frames,
                               const std::function<void()>& enqueue, bool returns_event);

}  // namespace ferry::detail
