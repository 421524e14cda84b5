#include "copy/transfer_benchmark.hpp"

#include <algorithm>
#include <cstring>

#include <opencv2/core.hpp>

#include <ferry/memory_usage.hpp>

#include "copy/invert.cl.hpp"

namespace ferry::apps {

std::vector<ferry_transfer> list_ferry_transfers(const buffer_rings& memory) {
    std::vector<ferry_transfer> transfers;
    for (const auto direction : {direction::up, direction::down}) {
        transfers.push_back({direction, row_name::automatic, memory.mats, route::automatic});
        transfers.push_back(
            {direction, row_name::auto_host_memory, memory.host_mats, route::automatic});
        transfers.push_back({direction, row_name::auto_region, memory.regions, route::automatic});
        for (const route via : get_routes(direction)) {
            transfers.push_back({direction, to_string(via), memory.mats, via});
        }
    }
    return transfers;
}

transfer_benchmark::transfer_benchmark(const buffer_rings& memory,
                                       std::vector<std::string> selected_names)
    : memory_{memory},
      selected_names_{std::move(selected_names)},
      inverted_image_(~memory.image),
      readback_(inverted_image_.clone()) {}

bool transfer_benchmark::is_selected(std::string_view name) const {
    return selected_names_.empty() || name == row_name::compute_copy ||
           std::ranges::find(selected_names_, name) != selected_names_.end();
}

void transfer_benchmark::add_row(transfer_type type, std::string_view name,
                                 const ring_accessor& destination, const copy_function& copy,
                                 const copy_function& verified_copy) {
    if (!is_selected(name)) {
        return;
    }
    const auto finish = [this, type] {
        if (type != transfer_type::host_to_host) {
            memory_.device.finish();
        }
    };
    const auto verify = [&] {
        const std::size_t slot = get_next_slot();
        destination.write(slot, inverted_image_);
        (verified_copy ? verified_copy : copy)(slot);
        finish();
        destination.read(slot, readback_);
        // This compares bytes instead of values, because a NaN is not equal to itself.
        const bool passed =
            std::memcmp(readback_.data, memory_.image.data, memory_.byte_count) == 0;
        if (!passed) {
            destination.write(slot, memory_.image);  // Other rows use this slot as their source.
        }
        return verification{passed};
    };
    benchmark_.add({std::string{name}, [this, copy] { copy(get_next_slot()); }, finish, verify});
    rows_.push_back({type});
}

void transfer_benchmark::add(const ferry_transfer& transfer, const copy_function& copy) {
    if (!is_selected(transfer.name)) {
        return;
    }
    std::function<route_selection()> converge;
    if (transfer.via == route::automatic) {
        converge = [this, transfer, copy] {
            constexpr int max_call_count = 100;
            const auto get_selection = [&] {
                return chosen_route(memory_.device, transfer.direction, transfer.mats[0]);
            };
            for (int call = 0; call < max_call_count && !get_selection().is_converged; ++call) {
                copy(get_next_slot());
                memory_.device.finish();
            }
            return get_selection();
        };
        converge();
    }
    if (transfer.direction == direction::up) {
        add_row(transfer_type::up, transfer.name, memory_.frames.accessor, copy);
    } else {
        add_row(transfer_type::down, transfer.name, transfer.mats.accessor, copy);
    }
    rows_.back().converge = converge;
}

void transfer_benchmark::add_round_trip(std::string_view name, const ring_accessor& destination,
                                        round_trip_function round_trip) {
    const kernel invert{memory_.device, embedded::invert_cl, "invert"};
    const auto bind_kernel = [&](const invert_kernel& launch) {
        return [this, round_trip, launch](std::size_t slot) { round_trip(memory_, slot, launch); };
    };
    add_row(transfer_type::round_trip, name, destination, bind_kernel({invert}),
            bind_kernel({invert, memory_.image.rows, memory_.row_bytes}));
}

void transfer_benchmark::measure(seconds budget, image_results& results) {
    const std::size_t initial_allocations = memory_usage_of(memory_.device).allocations;
    const std::vector<benchmark_result> timed_rows = benchmark_.measure(budget);
    results.allocation_count += memory_usage_of(memory_.device).allocations - initial_allocations;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
        transfer_result& row =
            results.rows.emplace_back(transfer_result{timed_rows[index], rows_[index].type});
        if (rows_[index].converge) {
            const route_selection selection = rows_[index].converge();
            row.selected_route = std::string{to_string(selection.via)} +
                                 (selection.is_converged ? "" : " (unsettled)");
            row.selection_reason = selection.reason;
        }
    }
    benchmark_ = {};  // Frees the rings that only these rows use.
    rows_.clear();
}

}  // namespace ferry::apps
