#pragma once

#include <functional>
#include <memory>

#include "run/frame_io.hpp"
#include "run/image_input.hpp"
#include "run/plan_cache.hpp"

// Image files at either end of a sequence.

namespace ferry::apps {

/// A sequence of one frame.
[[nodiscard]] std::unique_ptr<frame_source> open_image_source(input_image image);

/// Returns the file for the frame with an index from 0.
using frame_path_function = std::function<std::filesystem::path(std::uint64_t)>;

/// One image or .npy file for each frame. Each frame keeps its own size.
[[nodiscard]] std::unique_ptr<frame_sink> open_image_sink(frame_path_function get_path,
                                                          plan_cache& plans,
                                                          std::optional<int> quality);

}  // namespace ferry::apps
