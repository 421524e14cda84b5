#pragma once

#include <memory>

#include "run/frame_io.hpp"
#include "run/plan_cache.hpp"
#include "run/raw_layout.hpp"

// Frames without headers, one after the other.

namespace ferry::apps {

/// Standard input. Reading throws if it ends inside a frame, and stops at an interrupt.
[[nodiscard]] std::unique_ptr<frame_source> open_pipe_source(const raw_layout& raw);

/// Standard output, where every frame has the size and format of the first. Throws if that is a
/// terminal.
[[nodiscard]] std::unique_ptr<frame_sink> open_pipe_sink(plan_cache& plans);

}  // namespace ferry::apps
