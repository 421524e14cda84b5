#include <algorithm>
#include <format>

#include "common/table.hpp"
#include "copy/reports.hpp"

namespace ferry::apps {
namespace {

/// Appends the time, bandwidth, spread and speedup of `row`, or dashes if `row` is null.
void append_timing_cells(std::vector<std::string>& cells, const image_results& results,
                         const transfer_result* row) {
    if (row == nullptr) {
        cells.resize(cells.size() + 4, "-");
        return;
    }
    cells.push_back(std::format("{:.1f}", row->time.median_us));
    cells.push_back(std::format("{:.2f}", results.get_gb_per_s(*row)));
    cells.push_back(format_spread(row->time));
    cells.push_back(row->verified ? format_speedup(row->time, results.get_baseline(*row).time)
                                  : "WRONG BYTES");
}

std::string format_up_down_table(const image_results& results,
                                 const std::vector<std::string_view>& names) {
    table timings{
        {"route", "up us", "GB/s", "spread", "speed", "down us", "GB/s", "spread", "speed"}};
    for (const std::string_view name : names) {
        if (const transfer_result* up = results.find(transfer_type::up, {name})) {
            std::vector cells{up->name};
            append_timing_cells(cells, results, up);
            append_timing_cells(cells, results, results.find(transfer_type::down, {name}));
            timings.add_row(cells);
        }
    }
    return timings.to_text();
}

/// Formats the rows of one `type` and a blank line. Returns "" if there are no such rows.
std::string format_type_table(const image_results& results, transfer_type type,
                              const std::string& heading) {
    table timings{{heading, "us", "GB/s", "spread", "speed"}};
    for (const transfer_result& row : results.rows) {
        if (row.type == type) {
            std::vector cells{row.name};
            append_timing_cells(cells, results, &row);
            timings.add_row(cells);
        }
    }
    return timings.empty() ? "" : timings.to_text() + '\n';
}

/// Returns "" if the command queue's reads and writes were not measured.
std::string format_compute_copy_comparison(const image_results& results) {
    const transfer_result* read = results.find(transfer_type::down, {row_name::read_write});
    if (read == nullptr) {
        return {};
    }
    return std::format(
        "== compute::copy or enqueue_read_buffer? ({})\n\n"
        "For contiguous data of one type they are the same OpenCL call; "
        "here enqueue_read_buffer ran\n"
        "at {:.2f}x the speed of compute::copy. Given converting or non-contiguous iterators,\n"
        "compute::copy maps the buffer, or fills a temporary vector, "
        "element by element on the CPU.\n\n{}\n",
        results.image.format_shape(), results.get_baseline_speedup(*read),
        format_up_down_table(results,
                             {row_name::compute_copy, row_name::read_write, row_name::converting,
                              row_name::non_contiguous, row_name::umat}));
}

/// Formats the transfers and round trips of one image, and the routes that were selected.
std::string format_image_tables(const image_results& results) {
    std::vector<std::string_view> names;
    std::string selections;
    for (const transfer_result& row : results.rows) {
        if (row.type == transfer_type::up) {
            names.emplace_back(row.name);
        }
        if (!row.selected_route.empty()) {
            selections += std::format("{} {} takes {}: {}\n", row.name, get_type_name(row.type),
                                      row.selected_route, row.selection_reason);
        }
    }
    const test_image& image = results.image;
    return std::format(
        "== {}, {}, {} bytes (speed is relative to compute::copy)\n\n{}\n{}{}", image.source,
        image.format_shape(), image.get_byte_count(), format_up_down_table(results, names),
        format_type_table(results, transfer_type::round_trip, "to a kernel and back"),
        selections.empty() ? "" : selections + '\n');
}

/// Returns "" if the copies within the host and within the device were not measured.
std::string format_memcpy_comparison(const image_results& results) {
    const auto* naive = results.find(transfer_type::host_to_host, {row_name::pixel_kernel});
    const auto* resident = results.find(transfer_type::device_to_device, {row_name::copy_buffer});
    if (naive == nullptr || resident == nullptr) {
        return {};
    }
    return std::format(
        "== Why is my OpenCL copy slower than memcpy? ({}; speed is relative to memcpy)\n\n{}{}"
        "A kernel between two USE_HOST_PTR buffers took {:.2f}x the time of memcpy. "
        "It pays for two\n"
        "new buffers, a launch, narrow accesses and, on a discrete GPU, "
        "the link in both directions.\n"
        "With the pixels already on the device, "
        "enqueue_copy_buffer took {:.2f}x the time of memcpy.\n\n",
        results.image.format_shape(),
        format_type_table(results, transfer_type::host_to_host, "host to host"),
        format_type_table(results, transfer_type::device_to_device, "device to device"),
        1 / results.get_baseline_speedup(*naive), 1 / results.get_baseline_speedup(*resident));
}

}  // namespace

std::string format_device_heading(const ferry::device& device) {
    return std::format("Device: {} ({})\n\n", device.name(), device.info().platform);
}

std::string format_text_report(const std::string& device_name,
                               const std::vector<image_results>& all_results) {
    const image_results& primary = *std::ranges::find_if(
        all_results, [](const image_results& results) { return results.image.is_primary; });
    std::string text = format_compute_copy_comparison(primary);
    for (const image_results& results : all_results) {
        text += format_image_tables(results);
    }
    return text + format_memcpy_comparison(primary) +
           format_summary(device_name, all_results, primary);
}

}  // namespace ferry::apps
