#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <ferry/step.hpp>

namespace ferry::apps {

/// Returns the mask of the reductions, or an empty frame if there is none. It is thread-safe.
using mask_source = std::function<frame()>;

/// Reads `file` now, and uploads it on first use. The mask excludes pixels that are black or fully
/// transparent.
[[nodiscard]] mask_source read_mask(const std::filesystem::path& file,
                                    std::function<device()> open_device);

/// Returns a step that defers `make_step(mask())` until it is planned, since that opens the device.
[[nodiscard]] step make_masked_step(std::string name, mask_source mask,
                                    std::function<step(const frame&)> make_step);

}  // namespace ferry::apps
