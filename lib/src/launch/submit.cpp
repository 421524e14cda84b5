#include <ferry/submit.hpp>

#include "launch/submit_commands.hpp"
#include "memory/access_scope.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace {

/// Returns an event that completes after all commands in `queue`. If the marker cannot be enqueued,
/// finishes `queue`, so that no untracked command remains, and rethrows.
compute::event enqueue_marker_or_finish(compute::command_queue& queue) {
    try {
        return queue.enqueue_marker();
    } catch (const compute::opencl_error&) {
        queue.finish();
        throw;
    }
}

}  // namespace

compute::event submit(compute::command_queue& queue, std::span<const frame_use> frames,
                      const std::function<void()>& enqueue) {
    return detail::submit_commands(queue, frames, enqueue, true);
}

compute::event detail::submit_commands(compute::command_queue& queue,
                                       std::span<const frame_use> frames,
                                       const std::function<void()>& enqueue, bool returns_event) {
    return call_opencl("submitting commands", [&] {
        require_in_order(queue);
        for (const frame_use& use : frames) {
            if (use.target->device().context() != queue.get_context()) {
                fail("{} belongs to another device than the queue", describe_frame(*use.target));
            }
        }
        access_scope scope{queue, frames};
        if (!scope.get_wait_list().empty()) {
            queue.enqueue_barrier(scope.get_wait_list());
        }
        try {
            enqueue();
        } catch (...) {
            // The commands that were enqueued before the exception still run.
            scope.commit(enqueue_marker_or_finish(queue));
            throw;
        }
        compute::event event = returns_event || scope.needs_event()
                                   ? enqueue_marker_or_finish(queue)
                                   : compute::event{};
        scope.commit(event);
        return event;
    });
}

}  // namespace ferry
