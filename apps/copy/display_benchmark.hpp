#pragma once

#include <ferry/device.hpp>

#include "common/benchmark.hpp"
#include "copy/test_images.hpp"

namespace ferry::apps {

/// Times the ways to bring each of `images` from a frame into an OpenGL texture, and returns the
/// report. Throws if one gives wrong pixels.
[[nodiscard]] std::string benchmark_display(const device& device,
                                            std::span<const test_image> images, seconds budget);

}  // namespace ferry::apps
