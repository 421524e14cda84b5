#include "runtime/timeline_recorder.hpp"

#include <algorithm>

#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace detail {

void timeline_recorder::add_entry(activity kind, std::string_view name, std::size_t bytes,
                                  const compute::event& event, const compute::event& start_marker) {
    const std::scoped_lock lock{mutex_};
    while (!pending_entries_.empty() && is_finished(pending_entries_.front().event)) {
        finalize_entry(std::move(pending_entries_.front()));
        pending_entries_.pop_front();
    }
    if (entries_.size() + pending_entries_.size() >= timeline::max_entries) {
        ++dropped_entry_count_;
        return;
    }
    auto* const queue = event.get_info<cl_command_queue>(CL_EVENT_COMMAND_QUEUE);
    const int queue_index =
        queue_indices_.try_emplace(queue, static_cast<int>(queue_indices_.size())).first->second;
    timeline_entry entry{kind, std::string{name}, queue_index, bytes};
    pending_entries_.push_back({std::move(entry), event, start_marker});
}

void timeline_recorder::finalize_entry(pending_entry pending) {
    if (pending.event.status() != CL_COMPLETE) {
        ++dropped_entry_count_;
        return;
    }
    const auto end_ns = pending.event.get_profiling_info<cl_ulong>(CL_PROFILING_COMMAND_END);
    const cl_ulong start_ns =
        pending.start_marker.get() != nullptr
            ? pending.start_marker.get_profiling_info<cl_ulong>(CL_PROFILING_COMMAND_END)
            : pending.event.get_profiling_info<cl_ulong>(CL_PROFILING_COMMAND_START);
    origin_ns_ = entries_.empty() ? start_ns : origin_ns_;
    pending.entry.start_us = static_cast<double>(static_cast<cl_long>(start_ns - origin_ns_)) / 1e3;
    pending.entry.duration_us = static_cast<double>(std::max(end_ns, start_ns) - start_ns) / 1e3;
    entries_.push_back(std::move(pending.entry));
}

timeline timeline_recorder::take_timeline() {
    std::unique_lock lock{mutex_};
    std::deque<pending_entry> remaining = std::exchange(pending_entries_, {});
    lock.unlock();
    for (pending_entry& pending : remaining) {
        clWaitForEvents(1, &pending.event.get());  // finalize_entry() counts a failure.
    }
    lock.lock();
    for (pending_entry& pending : remaining) {
        finalize_entry(std::move(pending));
    }
    timeline result{device_name_, std::exchange(entries_, {}),
                    std::exchange(dropped_entry_count_, 0)};
    std::ranges::sort(result.entries, {}, &timeline_entry::start_us);
    const double first_start_us = result.entries.empty() ? 0 : result.entries.front().start_us;
    for (timeline_entry& entry : result.entries) {
        entry.start_us -= first_start_us;
    }
    return result;
}

}  // namespace detail

timeline take_timeline(const ferry::device& device) {
    if (!device.state().options.timeline) {
        detail::fail(
            "take_timeline() needs device_options::timeline = true, but device '{}' was opened "
            "without it",
            device.name());
    }
    return detail::call_opencl("reading the timeline", [&] {
        return device.state().get_service<detail::timeline_recorder>().take_timeline();
    });
}

}  // namespace ferry
