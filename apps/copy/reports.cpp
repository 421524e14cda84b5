// The JSON report and the plot. The text report is in tables.cpp and summary.cpp.

#include "copy/reports.hpp"

#include <format>

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include "common/plot.hpp"

namespace ferry::apps {

std::string format_json_report(const std::string& device_name,
                               const std::vector<image_results>& all_results) {
    auto rows = nlohmann::ordered_json::array();
    std::size_t allocation_count = 0;
    for (const image_results& results : all_results) {
        allocation_count += results.allocation_count;
        for (const transfer_result& row : results.rows) {
            rows.push_back({{"direction", get_type_name(row.type)},
                            {"route", row.name},
                            {"bytes", results.image.get_byte_count()},
                            {"us", row.time.median_us},
                            {"verified", row.verified},
                            {"gb_per_s", results.get_gb_per_s(row)},
                            {"spread", row.time.spread},
                            {"samples", row.time.sample_count},
                            {"reference", results.get_baseline(row).name},
                            {"speedup", results.get_baseline_speedup(row)},
                            {"image", results.image.source},
                            {"width", results.image.pixels.cols},
                            {"height", results.image.pixels.rows}});
            if (!row.selected_route.empty()) {
                rows.back().update(
                    {{"chosen", row.selected_route}, {"reason", row.selection_reason}});
            }
        }
    }
    return format_json(
        {{"device", device_name}, {"allocations", allocation_count}, {"rows", rows}});
}

cv::Mat draw_bandwidth_plot(const std::string& device_name,
                            const std::vector<image_results>& all_results,
                            const std::vector<std::string>& names) {
    std::vector<std::string_view> plotted_names(names.begin(), names.end());
    if (names.empty()) {
        plotted_names = {row_name::automatic, row_name::auto_host_memory, row_name::raw_pinned,
                         row_name::umat};
    }
    plotted_names.push_back(row_name::compute_copy);
    const auto draw_panel = [&](transfer_type type) {
        line_chart chart{
            std::format("{}: {}", get_type_name(type), device_name), "bytes", "GB/s", {}};
        for (const std::string_view name : plotted_names) {
            chart_series& series = chart.series.emplace_back(chart_series{std::string{name}, {}});
            for (const image_results& results : all_results) {
                if (const transfer_result* row = results.find(type, {name})) {
                    series.points.emplace_back(static_cast<double>(results.image.get_byte_count()),
                                               results.get_gb_per_s(*row));
                }
            }
        }
        return draw_line_chart(chart);
    };
    cv::Mat plot;
    cv::hconcat(draw_panel(transfer_type::up), draw_panel(transfer_type::down), plot);
    return plot;
}

}  // namespace ferry::apps
