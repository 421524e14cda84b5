#include "run/batch.hpp"

#include <algorithm>
#include <atomic>
#include <format>
#include <iterator>

#include <opencv2/core/utility.hpp>

#include "common/file_error.hpp"
#include "common/program.hpp"
#include "run/interrupt.hpp"
#include "run/progress_bar.hpp"
#include "run/sequence_task.hpp"

namespace ferry::apps {
namespace {

/// Runs all `tasks`, reports each failure, and returns the number of failures.
std::size_t run_batch(const std::vector<task>& tasks, statistics_runner& statistics,
                      const task_runner& run_task) {
    progress_bar bar{tasks.size(), "files"};
    std::atomic<std::size_t> failure_count = 0;
    const auto try_task = [&](const task& current_task) {
        std::optional<measurement> result;
        if (is_interrupted()) {
            return result;
        }
        try {
            result = run_task(current_task);
        } catch (const std::exception& failure) {
            const bool has_file_name = dynamic_cast<const file_error*>(&failure) != nullptr;
            bar.print_line(format_current_exception(
                has_file_name ? "ferry-run" : "ferry-run: " + current_task.input.string()));
            ++failure_count;
        }
        bar.advance();
        return result;
    };
    std::vector<task> sequence_tasks;
    std::vector<task> image_tasks;
    std::ranges::partition_copy(tasks, std::back_inserter(sequence_tasks),
                                std::back_inserter(image_tasks), is_sequence);
    const auto image_count = static_cast<int>(image_tasks.size());
    // Measurements are printed after each chunk, which keeps their order and bounds their memory.
    constexpr int chunk_size = 1024;
    for (int start = 0; start < image_count; start += chunk_size) {
        std::vector<std::optional<measurement>> results(std::min(chunk_size, image_count - start));
        cv::parallel_for_({0, static_cast<int>(results.size())}, [&](const cv::Range& range) {
            const auto first = image_tasks.begin() + start;
            std::transform(first + range.start, first + range.end, results.begin() + range.start,
                           try_task);
        });
        for (const std::optional<measurement>& result : results) {
            if (result) {
                statistics.print(*result);
            }
        }
    }
    std::ranges::for_each(sequence_tasks, try_task);
    return failure_count;
}

}  // namespace

void run_tasks(const task_list& list, const plan_cache& plans, statistics_runner& statistics,
               const task_runner& run_task) {
    if (!list.is_batch || list.tasks.empty()) {
        for (const task& current_task : list.tasks) {
            if (const std::optional<measurement> result = run_task(current_task)) {
                statistics.print(*result);
            }
        }
        return;
    }
    plans.require_device();
    const std::size_t failure_count = run_batch(list.tasks, statistics, run_task);
    throw_if_interrupted();
    if (failure_count > 0) {
        throw error{std::format("{} of {} inputs failed", failure_count, list.tasks.size())};
    }
}

}  // namespace ferry::apps
