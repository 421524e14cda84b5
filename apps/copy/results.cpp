#include "copy/results.hpp"

#include <algorithm>
#include <array>
#include <format>

#include <ferry/detail/join.hpp>
#include <ferry/error.hpp>

namespace ferry::apps {

std::string_view get_type_name(transfer_type type) {
    constexpr std::array names{"up", "down", "round-trip", "host", "device"};
    return names.at(static_cast<std::size_t>(type));
}

const transfer_result* image_results::find(transfer_type type,
                                           const std::vector<std::string_view>& names) const {
    const transfer_result* fastest = nullptr;
    for (const transfer_result& row : rows) {
        if (row.type == type && std::ranges::find(names, row.name) != names.end() &&
            (fastest == nullptr || row.time.median_us < fastest->time.median_us)) {
            fastest = &row;
        }
    }
    return fastest;
}

const transfer_result& image_results::get_baseline(const transfer_result& row) const {
    if (const transfer_result* baseline = find(row.type, {row_name::compute_copy})) {
        return *baseline;
    }
    if (const transfer_result* baseline = find(transfer_type::host_to_host, {row_name::memcpy})) {
        return *baseline;
    }
    throw error{
        std::format("row '{}' has no baseline: expected compute::copy or memcpy", row.name)};
}

double image_results::get_baseline_speedup(const transfer_result& row) const {
    return get_speedup(row.time, get_baseline(row).time);
}

double image_results::get_gb_per_s(const transfer_result& row) const {
    return static_cast<double>(image.get_byte_count()) / row.time.median_us / 1000;
}

void require_verified(const std::vector<image_results>& all_results) {
    std::vector<std::string> failed_rows;
    for (const image_results& results : all_results) {
        for (const transfer_result& row : results.rows) {
            if (!row.verified) {
                failed_rows.push_back(std::format("{} ({}, {})", row.name, get_type_name(row.type),
                                                  results.image.format_shape()));
            }
        }
    }
    if (!failed_rows.empty()) {
        throw error{std::format("wrong bytes from {}", detail::join(failed_rows, "; "))};
    }
}

}  // namespace ferry::apps
