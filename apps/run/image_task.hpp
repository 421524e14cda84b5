#pragma once

#include "run/batch.hpp"
#include "run/sequence_task.hpp"

namespace ferry::apps {

/// Returns a runner that processes an image or a sequence, and writes or measures the result.
[[nodiscard]] task_runner make_image_runner(plan_cache& plans, statistics_runner& statistics,
                                            const input_options& input,
                                            const sequence_options& sequences);

}  // namespace ferry::apps
