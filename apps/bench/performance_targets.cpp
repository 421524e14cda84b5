#include "bench/performance_targets.hpp"

#include <algorithm>

#include "common/size.hpp"

namespace ferry::apps::bench {
namespace {

using optional_time = std::optional<double>;

constexpr int max_launch_bound_area = 128 * 128;
constexpr int min_cpu_target_area = 640 * 480;
constexpr int min_growth_area = 1920 * 1080;  // Smaller images may fit in a cache.
constexpr double launch_margin_us = 5;
constexpr double floor_factor = 1.25;

/// Ignores an empty argument.
optional_time get_min_time(optional_time first, optional_time second) {
    return first && second ? std::min(first, second) : std::max(first, second);
}

optional_time scale_time(optional_time time, double factor) {
    return time ? optional_time{*time * factor} : time;
}

optional_time clamp_to_floor(optional_time time, const case_result& row) {
    return time ? optional_time{std::max(*time, floor_factor * row.floor.median_us)} : time;
}

optional_time get_gpu_target(const case_result& row, target_class target) {
    const optional_time npp = find_best_peer_us(row, "NPP");
    const optional_time umat = find_best_peer_us(row, "cv::UMat");
    if (target == target_class::primary_warp && npp) {
        return scale_time(npp, 0.5);
    }
    const optional_time peer = npp || umat ? get_min_time(npp, umat) : find_best_peer_us(row);
    const optional_time time = clamp_to_floor(scale_time(peer, 0.5), row);
    return target == target_class::analysis ? get_min_time(time, scale_time(umat, 0.5)) : time;
}

optional_time get_cpu_target(const case_result& row, target_class target) {
    const optional_time peer = find_best_peer_us(row);
    switch (target) {
    case target_class::primary_warp:
    case target_class::warp: return scale_time(peer, 0.5);
    case target_class::analysis:
        return find_best_peer_us(row, "cv::Mat") ? peer
                                                 : scale_time(find_best_peer_us(row, "C++"), 0.5);
    default:
        return row.size.area() < min_cpu_target_area ? std::nullopt : clamp_to_floor(peer, row);
    }
}

}  // namespace

std::string get_library_name(const std::string& peer_name) {
    return peer_name.substr(0, peer_name.find(' '));
}

std::optional<double> find_best_peer_us(const case_result& row, const std::string& library) {
    optional_time best;
    for (const auto& [name, time] : row.peers) {
        if (library.empty() || get_library_name(name) == library) {
            best = get_min_time(best, time.median_us);
        }
    }
    return best;
}

std::optional<double> get_target_us(const case_result& row, device_kind kind) {
    const bool is_resident = row.interface.is_resident();
    if (is_resident && std::max(row.size.area(), row.output_area) <= max_launch_bound_area) {
        return (row.is_blocking ? row.floor : row.launch).median_us + launch_margin_us;
    }
    switch (row.interface.kind) {
    case interface_kind::single_image: return scale_time(find_best_peer_us(row), 2);
    case interface_kind::video_file: return find_best_peer_us(row);
    case interface_kind::video_pipe: return scale_time(find_best_peer_us(row), 0.5);
    default: break;
    }
    // The standard target applies where transfers or codecs dominate the time.
    if (kind != device_kind::cpu) {
        return get_gpu_target(row, is_resident ? row.job->target : target_class::standard);
    }
    const bool uses_codecs = row.interface.kind == interface_kind::directory;
    return get_cpu_target(row, uses_codecs ? target_class::standard : row.job->target);
}

std::vector<growth> compute_growths(std::span<const case_result> rows) {
    std::vector<growth> growths;
    std::map<std::string, std::map<int, const case_result*>> rows_by_name_and_area;
    for (const case_result& row : rows) {
        if (row.size.area() >= min_growth_area) {
            rows_by_name_and_area[row.get_name()][row.size.area()] = &row;
        }
        for (const case_result& long_row : rows) {
            const double factor = long_row.interface.length_factor;
            if (factor > 1 && long_row.size == row.size &&
                long_row.get_name() == row.get_name() + "-long") {
                growths.push_back({row.get_name(), format_size(row.size), "long", factor,
                                   factor * long_row.ferry.median_us / row.ferry.median_us});
            }
        }
    }
    for (const auto& [name, rows_by_area] : rows_by_name_and_area) {
        const auto& [min_area, smallest] = *rows_by_area.begin();
        const auto& [max_area, largest] = *rows_by_area.rbegin();
        if (max_area > min_area) {
            growths.push_back({name, format_size(smallest->size), format_size(largest->size),
                               1.0 * max_area / min_area,
                               largest->ferry.median_us / smallest->ferry.median_us});
        }
    }
    std::ranges::sort(growths, std::greater{}, &growth::get_cost_ratio);
    return growths;
}

}  // namespace ferry::apps::bench
