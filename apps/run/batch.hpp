#pragma once

#include "run/plan_cache.hpp"
#include "run/statistics_runner.hpp"
#include "run/task_list.hpp"

namespace ferry::apps {

/// Runs one task. Returns its measurement, if the caller has to print one.
using task_runner = std::function<std::optional<measurement>(const task&)>;

/// Runs image files on all cores, then sequences one at a time. In a batch, a failed task is
/// reported and the others still run; an error with the number of failures is thrown at the end.
void run_tasks(const task_list& list, const plan_cache& plans, statistics_runner& statistics,
               const task_runner& run_task);

}  // namespace ferry::apps
