#pragma once

// ferry's performance targets, and the comparison of results with them.

#include "bench/results.hpp"

namespace ferry::apps::bench {

inline constexpr double cold_start_limit_ms = 2000;
inline constexpr double warm_start_limit_ms = 100;
/// Ten times the work may take eleven times the time.
inline constexpr double growth_limit = 1.1;

/// Strips the label from a peer's name: "NPP folded" gives "NPP".
[[nodiscard]] std::string get_library_name(const std::string& peer_name);

/// Returns the time of the fastest peer from `library`, or of any library if it is empty.
[[nodiscard]] std::optional<double> find_best_peer_us(const case_result& row,
                                                      const std::string& library = {});

/// Returns the maximum time that ferry may take. It is empty if `row` has no target, or lacks the
/// peers that its target depends on.
[[nodiscard]] std::optional<double> get_target_us(const case_result& row, device_kind kind);

/// How the time of one job scales with its pixel count or its frame count.
struct growth {
    std::string job_name;
    std::string from;
    std::string to;
    double work_ratio = 1;
    double time_ratio = 1;

    [[nodiscard]] double get_cost_ratio() const { return time_ratio / work_ratio; }
};

/// Compares each job's smallest size of at least 1080p with its largest, and each row with its
/// `-long` variant. The result is sorted by descending cost ratio.
[[nodiscard]] std::vector<growth> compute_growths(std::span<const case_result> rows);

}  // namespace ferry::apps::bench
