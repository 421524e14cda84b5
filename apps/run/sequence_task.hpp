#pragma once

#include "run/image_input.hpp"
#include "run/plan_cache.hpp"
#include "run/sequence_options.hpp"
#include "run/statistics_runner.hpp"
#include "run/task_list.hpp"

namespace ferry::apps {

/// Returns true if the input or the output is a video, a camera or a pipe.
[[nodiscard]] bool is_sequence(const task& task_paths);

/// Streams the frames: one thread decodes, the device computes, and the caller encodes.
/// An interrupt is a camera's normal end, and an error for any other input. Each frame's
/// measurement is printed as it is read. A change of size or format selects a new plan.
void run_sequence(const task& task_paths, plan_cache& plans, statistics_runner& statistics,
                  const input_options& input, const sequence_options& options);

}  // namespace ferry::apps
