#pragma once

/// @file
/// Profiling of transfers and kernels, with export as a Chrome trace.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include <ferry/device.hpp>

namespace ferry {

/// The category of a timeline entry.
enum class activity : std::uint8_t {
    upload,    ///< A transfer from host to device, including any staging copy on the host.
    download,  ///< A transfer from device to host, including any staging copy on the host.
    kernel,    ///< The execution of a kernel.
    copy,      ///< A copy within the device.
    mapping,   ///< A map or unmap command.
};

/// Returns "upload", "download", "kernel", "copy" or "mapping".
[[nodiscard]] std::string_view to_string(activity kind) noexcept;

/// One profiled transfer, mapping, copy or kernel launch.
struct timeline_entry {
    activity kind{};  ///< The category.
    /// For a transfer, the name of its route, or "values" for constants and tables. For a kernel,
    /// its name, which is "pass" in a pipeline. For a copy, "frame" or "image2d". For a mapping,
    /// "map" or "unmap".
    std::string name;
    /// The queue index: 0 for device::queue(), then 1, 2 and so on in the order of first use.
    int queue = 0;
    std::size_t bytes = 0;   ///< The bytes moved. For a kernel, the total size of its frames.
    double start_us = 0;     ///< Microseconds on the device's clock since the first entry started.
    double duration_us = 0;  ///< The duration in microseconds.
};

/// The commands that ferry executed on a device, timed by OpenCL's profiling events. Commands that
/// the caller enqueues without ferry are not recorded, and count as idle time.
struct timeline {
    /// The maximum number of entries that a device records between two calls of take_timeline().
    static constexpr std::size_t max_entries = 1'000'000;

    std::string device_name;              ///< The value of device::name().
    std::vector<timeline_entry> entries;  ///< Sorted by `start_us`.
    /// The number of commands that are not in `entries`, because they failed or exceeded
    /// `max_entries`.
    std::size_t dropped_entry_count = 0;

    /// Writes JSON for Perfetto and `chrome://tracing` to `stream`, with one track per queue. The
    /// caller must check the state of `stream`.
    void write_chrome_trace(std::ostream& stream) const;

    /// Returns a few lines of text with each activity's share of the total time. The last line
    /// names the bottleneck: the busiest activity, or the host if the device was idle for longer.
    [[nodiscard]] std::string summary() const;
};

/// Blocks until the commands recorded since the previous call have finished, and returns their
/// timeline. Throws unless `device` was opened with device_options::timeline.
[[nodiscard]] timeline take_timeline(const ferry::device& device);

}  // namespace ferry
