#include "bench/reports.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "bench/performance_targets.hpp"
#include "common/plot.hpp"
#include "common/size.hpp"
#include "common/table.hpp"

namespace ferry::apps::bench {
namespace {

using json = nlohmann::ordered_json;

std::optional<double> get_peer_speedup(const case_result& row) {
    return find_best_peer_us(row).transform([&](double us) { return us / row.ferry.median_us; });
}

double get_floor_ratio(const case_result& row) {
    return row.ferry.median_us / row.floor.median_us;
}

std::string format_number(std::optional<double> value) {
    return value ? std::format("{:.{}f}", *value, *value < 100 ? 1 : 0) : "";
}

std::string format_ratio(std::optional<double> ratio) {
    return ratio ? std::format("{:.2f}", *ratio) : "";
}

/// Returns `value / limit` if `value` exceeds `limit`, and otherwise an empty string.
std::string format_miss(double value, std::optional<double> limit) {
    return limit && value > *limit ? format_ratio(value / *limit) : "";
}

std::set<std::string> get_library_names(std::span<const case_result> rows) {
    std::set<std::string> libraries;
    for (const case_result& row : rows) {
        for (const auto& [name, time] : row.peers) {
            libraries.insert(get_library_name(name));
        }
    }
    return libraries;
}

table make_case_table(const benchmark_report& report) {
    const std::set<std::string> libraries = get_library_names(report.rows);
    std::vector<std::string> headings{"job", "size", "ferry", "spread"};
    headings.insert(headings.end(), libraries.begin(), libraries.end());
    headings.insert(headings.end(), {"floor", "peer/ferry", "ferry/floor", "target", "miss"});
    table result{headings, 2};
    for (const case_result& row : report.rows) {
        std::vector cells{row.get_name(), format_size(row.size), format_number(row.ferry.median_us),
                          format_spread(row.ferry)};
        for (const std::string& library : libraries) {
            cells.push_back(format_number(find_best_peer_us(row, library)));
        }
        const std::optional<double> target = get_target_us(row, report.kind);
        cells.insert(cells.end(),
                     {format_number(row.floor.median_us), format_ratio(get_peer_speedup(row)),
                      format_ratio(get_floor_ratio(row)), format_number(target),
                      format_miss(row.ferry.median_us, target)});
        result.add_row(cells);
    }
    return result;
}

/// Lists the geometric mean and the extremes of the speedups from frame to frame, for each size and
/// library with several jobs.
table make_summary_table(const benchmark_report& report) {
    using ranking = std::multimap<double, std::string>;
    std::map<std::tuple<std::string, int, std::string>, ranking> rankings;
    for (const case_result& row : report.rows) {
        for (const std::string& library : get_library_names({&row, 1})) {
            if (row.interface.is_resident()) {
                rankings[{library, row.size.area(), format_size(row.size)}].emplace(
                    find_best_peer_us(row, library).value() / row.ferry.median_us, row.get_name());
            }
        }
    }
    table result{{"speedup over", "size", "jobs", "mean", "worst", "best"}, 2};
    for (const auto& [key, speedups] : rankings) {
        double log_sum = 0;
        for (const auto& [speedup, name] : speedups) {
            log_sum += std::log(speedup);
        }
        const auto format_job = [](const ranking::value_type& job) {
            return std::format("{} {}", job.second, format_ratio(job.first));
        };
        if (speedups.size() > 1) {
            result.add_row({std::get<0>(key), std::get<2>(key), std::to_string(speedups.size()),
                            format_ratio(std::exp(log_sum / static_cast<double>(speedups.size()))),
                            format_job(*speedups.begin()), format_job(*speedups.rbegin())});
        }
    }
    return result;
}

table make_startup_table(const benchmark_report& report) {
    table result{
        {"first frame", "size", "context ms", "cold ms", "warm ms", "cold MiB", "warm MiB", "miss"},
        2};
    for (const startup_result& row : report.startups) {
        const double limit_ratio =
            std::max(row.cold_ms / cold_start_limit_ms, row.warm_ms / warm_start_limit_ms);
        result.add_row({row.job->name, format_size(row.size), format_number(row.context_ms),
                        format_number(row.cold_ms), format_number(row.warm_ms),
                        format_number(row.cold_mib), format_number(row.warm_mib),
                        format_miss(limit_ratio, 1)});
    }
    return result;
}

/// Lists the five highest cost ratios, and all others that exceed `growth_limit`.
table make_growth_table(const benchmark_report& report) {
    table result{{"growth", "from", "to", "work", "time", "time/work", "miss"}, 3};
    for (int rank = 0; const growth& row : compute_growths(report.rows)) {
        const double cost_ratio = row.get_cost_ratio();
        if (++rank <= 5 || cost_ratio > growth_limit) {
            result.add_row({row.job_name, row.from, row.to, format_ratio(row.work_ratio),
                            format_ratio(row.time_ratio), format_ratio(cost_ratio),
                            format_miss(cost_ratio, growth_limit)});
        }
    }
    return result;
}

std::string format_target_summary(const benchmark_report& report) {
    int target_count = 0;
    int met_count = 0;
    for (const case_result& row : report.rows) {
        if (const auto target = get_target_us(row, report.kind)) {
            ++target_count;
            met_count += row.ferry.median_us <= *target ? 1 : 0;
        }
    }
    return target_count > 0
               ? std::format("Rows that meet their target: {} of {}\n", met_count, target_count)
               : "";
}

json make_case_json(const case_result& row, device_kind kind) {
    const std::optional<double> target = get_target_us(row, kind);
    json peers = json::object();
    json spreads{{"ferry", row.ferry.spread}, {"floor", row.floor.spread}};
    for (const auto& [name, time] : row.peers) {
        peers[name] = time.median_us;
        spreads[name] = time.spread;
    }
    return {{"job", row.get_name()},
            {"size", format_size(row.size)},
            {"ferry_us", row.ferry.median_us},
            {"floor_us", row.floor.median_us},
            {"peers", peers},
            {"target_us", target ? json(*target) : json()},
            {"launch_us", row.launch.median_us},
            {"spreads", spreads},
            {"errors", row.errors}};
}

}  // namespace

void sort_worst_first(std::vector<case_result>& rows) {
    std::ranges::sort(rows, {}, [](const case_result& row) {
        return std::pair{get_peer_speedup(row).value_or(std::numeric_limits<double>::max()),
                         -get_floor_ratio(row)};
    });
}

std::string format_progress(const case_result& row, seconds elapsed) {
    std::string line =
        std::format("{}: ferry {}, floor {}", row.get_title(), format_number(row.ferry.median_us),
                    format_number(row.floor.median_us));
    for (const auto& [name, time] : row.peers) {
        line += std::format(", {} {}", name, format_number(time.median_us));
    }
    return std::format("{} us ({:.1f} s)\n", line, elapsed.count());
}

std::string format_progress(const startup_result& row) {
    return std::format("{}: cold {:.0f}, warm {:.0f} ms\n", row.get_title(), row.cold_ms,
                       row.warm_ms);
}

std::string format_table_report(const benchmark_report& report, bool is_markdown) {
    std::string text = std::format("{}, in median microseconds a frame\n\n", report.device_name);
    for (const table& section : {make_case_table(report), make_summary_table(report),
                                 make_startup_table(report), make_growth_table(report)}) {
        if (!section.empty()) {
            text += (is_markdown ? section.to_markdown() : section.to_text()) + '\n';
        }
    }
    for (const std::string& failure : report.failures) {
        text += std::format("Failed: {}\n", failure);
    }
    return text + format_target_summary(report) +
           std::format("Peak memory of this run, with its peers: {:.0f} MiB\n", report.peak_mib);
}

std::string format_json_report(const benchmark_report& report) {
    json root{{"device", report.device_name},  {"rows", json::array()},
              {"first_frames", json::array()}, {"growth", json::array()},
              {"failures", report.failures},   {"peak_mib", report.peak_mib}};
    for (const case_result& row : report.rows) {
        root["rows"].push_back(make_case_json(row, report.kind));
    }
    for (const growth& row : compute_growths(report.rows)) {
        root["growth"].push_back({{"job", row.job_name},
                                  {"from", row.from},
                                  {"to", row.to},
                                  {"work", row.work_ratio},
                                  {"time", row.time_ratio}});
    }
    for (const startup_result& row : report.startups) {
        root["first_frames"].push_back({{"job", row.job->name},
                                        {"size", format_size(row.size)},
                                        {"context_ms", row.context_ms},
                                        {"cold_ms", row.cold_ms},
                                        {"warm_ms", row.warm_ms},
                                        {"cold_mib", row.cold_mib},
                                        {"warm_mib", row.warm_mib}});
    }
    return format_json(root);
}

cv::Mat draw_report(const benchmark_report& report) {
    const bool has_peers = !report.rows.empty() && get_peer_speedup(report.rows.front());
    std::vector<ratio_bar> bars;
    for (const case_result& row : report.rows) {
        if (const auto ratio = has_peers ? get_peer_speedup(row) : 1 / get_floor_ratio(row)) {
            bars.push_back({row.get_title(), *ratio});
        }
    }
    const std::string title =
        std::format("The {}'s time over ferry's on {}", has_peers ? "best peer" : "floor",
                    report.device_name.substr(0, 48));
    return draw_ratio_chart(title, bars);
}

}  // namespace ferry::apps::bench
