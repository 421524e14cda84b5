#include <algorithm>
#include <array>
#include <format>
#include <ostream>
#include <set>

#include <nlohmann/json.hpp>

#include <ferry/timeline.hpp>

namespace ferry {
namespace {

constexpr std::array<std::string_view, 5> activity_names{"upload", "download", "kernel", "copy",
                                                         "mapping"};

/// Accumulates entries in the order of their start times. Overlapping intervals count once.
struct busy_time {
    void add_entry(const timeline_entry& entry) {
        const double end = entry.start_us + entry.duration_us;
        busy_us += std::max(end - std::max(entry.start_us, end_us), 0.0);
        end_us = std::max(end_us, end);
        bytes += static_cast<double>(entry.bytes);
        ++entry_count;
    }

    double busy_us = 0;
    double end_us = 0;
    double bytes = 0;
    std::size_t entry_count = 0;
};

}  // namespace

std::string_view to_string(activity kind) noexcept {
    return activity_names[static_cast<std::size_t>(kind)];
}

void timeline::write_chrome_trace(std::ostream& stream) const {
    using nlohmann::json;
    // Events are serialized one at a time, since a JSON tree of a million would take gigabytes.
    const auto serialize = [](const json& event) {
        return event.dump(-1, ' ', false, json::error_handler_t::replace);
    };
    const auto make_label_event = [&](std::string_view kind, int queue, const std::string& name) {
        return serialize(
            {{"ph", "M"}, {"name", kind}, {"pid", 1}, {"tid", queue}, {"args", {{"name", name}}}});
    };
    stream << "{\"traceEvents\": [\n" << make_label_event("process_name", 0, device_name);
    std::set<int> queues;
    for (const timeline_entry& entry : entries) {
        if (queues.insert(entry.queue).second) {
            stream << ",\n"
                   << make_label_event("thread_name", entry.queue,
                                       std::format("queue {}", entry.queue));
        }
        stream << ",\n"
               << serialize({{"ph", "X"},
                             {"name", entry.name},
                             {"cat", to_string(entry.kind)},
                             {"pid", 1},
                             {"tid", entry.queue},
                             {"ts", entry.start_us},
                             {"dur", entry.duration_us},
                             {"args", {{"bytes", entry.bytes}}}});
    }
    stream << "\n]}\n";
}

std::string timeline::summary() const {
    if (entries.empty()) {
        return std::format("{}: nothing was recorded\n", device_name);
    }
    busy_time total;
    std::array<busy_time, activity_names.size()> per_activity;
    for (const timeline_entry& entry : entries) {
        total.add_entry(entry);
        per_activity[static_cast<std::size_t>(entry.kind)].add_entry(entry);
    }
    const double total_us = std::max(total.end_us - entries.front().start_us, 1e-3);
    std::string text = std::format("{}: {:.2f} ms\n", device_name, total_us / 1e3);
    for (std::size_t index = 0; index < per_activity.size(); ++index) {
        if (const busy_time& busy = per_activity[index]; busy.entry_count > 0) {
            text += std::format("  {:<9}{:5.1f}% of the time, {} commands, {:.1f} GB/s\n",
                                activity_names[index], 100 * busy.busy_us / total_us,
                                busy.entry_count, busy.bytes / std::max(busy.busy_us, 1e-3) / 1e3);
        }
    }
    const double idle_us = std::max(total_us - total.busy_us, 0.0);
    text += std::format("  {:<9}{:5.1f}% of the time\n", "idle", 100 * idle_us / total_us);
    if (dropped_entry_count > 0) {
        text += std::format("  {} commands were not recorded\n", dropped_entry_count);
    }
    const auto* const busiest = std::ranges::max_element(per_activity, {}, &busy_time::busy_us);
    return text +
           std::format("Bottleneck: {}\n", idle_us > busiest->busy_us
                                               ? "the host"
                                               : activity_names[busiest - per_activity.begin()]);
}

}  // namespace ferry
