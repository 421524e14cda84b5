#pragma once

#include "bench/results.hpp"

namespace ferry::apps::bench {

/// Sorts by ascending speedup over the best peer, and then by descending ratio to the floor.
void sort_worst_first(std::vector<case_result>& rows);

/// Each returns the line that is printed to standard error when a case finishes.
[[nodiscard]] std::string format_progress(const case_result& row, seconds elapsed);
[[nodiscard]] std::string format_progress(const startup_result& row);

[[nodiscard]] std::string format_table_report(const benchmark_report& report, bool is_markdown);
[[nodiscard]] std::string format_json_report(const benchmark_report& report);
[[nodiscard]] cv::Mat draw_report(const benchmark_report& report);

}  // namespace ferry::apps::bench
