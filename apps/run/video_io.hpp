#pragma once

#include <filesystem>
#include <memory>

#include "run/frame_io.hpp"
#include "run/plan_cache.hpp"
#include "run/sequence_options.hpp"

// These load the video module on first use, and throw if it is absent.

namespace ferry::apps {

/// `name` is a video file or "camera:N".
[[nodiscard]] std::unique_ptr<frame_source> open_video_source(const std::filesystem::path& name,
                                                              const sequence_options& options,
                                                              bool is_depth);

/// Every frame gets the size and format of the first. If `source` is a file, its other streams are
/// copied.
[[nodiscard]] std::unique_ptr<frame_sink> open_video_sink(const std::filesystem::path& file,
                                                          const frame_source& source,
                                                          plan_cache& plans,
                                                          const sequence_options& options);

}  // namespace ferry::apps
