#pragma once

#include "run/frame_cursor.hpp"
#include "run/plan_cache.hpp"

namespace ferry::apps {

/// Shows the result for each frame of the task's input in a window, at the pace of its timestamps.
/// An image stays until the window is closed.
void show_task(const task& task_paths, plan_cache& plans, const input_options& input,
               const sequence_options& options);

}  // namespace ferry::apps
