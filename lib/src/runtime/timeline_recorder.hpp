#pragma once

#include <deque>
#include <map>

#include <ferry/timeline.hpp>

#include "runtime/device_state.hpp"

namespace ferry::detail {

/// Collects the timeline of a device. When an event has finished, the recorder reads its profiling
/// times and releases it.
class timeline_recorder {
public:
    explicit timeline_recorder(device_state& device)
        : device_name_{device.info.name}, queue_indices_{{device.queue.get(), 0}} {}

    /// Adds an entry that spans the command of `event`. If `start_marker` is not null, the entry
    /// starts at the end of that marker instead.
    void add_entry(activity kind, std::string_view name, std::size_t bytes,
                   const compute::event& event, const compute::event& start_marker);

    /// Blocks until the recorded commands have finished, and returns and clears their entries.
    [[nodiscard]] timeline take_timeline();

private:
    struct pending_entry {
        timeline_entry entry;
        compute::event event;
        compute::event start_marker;
    };

    /// Reads the times of `pending`, whose event has finished, and moves it to `entries_`.
    void finalize_entry(pending_entry pending);

    std::string device_name_;
    std::mutex mutex_;
    std::deque<pending_entry> pending_entries_;
    std::vector<timeline_entry> entries_;
    std::size_t dropped_entry_count_ = 0;
    // Times are relative to this, since a double cannot represent the absolute nanoseconds exactly.
    cl_ulong origin_ns_ = 0;
    std::map<cl_command_queue, int> queue_indices_;
};

/// Calls timeline_recorder::add_entry() if `device` records a timeline, in which case `event` must
/// not be null.
inline void record_timeline_entry(device_state& device, activity kind, std::string_view name,
                                  std::size_t bytes, const compute::event& event,
                                  const compute::event& start_marker = {}) {
    if (device.options.timeline) {
        device.get_service<timeline_recorder>().add_entry(kind, name, bytes, event, start_marker);
    }
}

}  // namespace ferry::detail
