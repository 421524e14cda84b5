#pragma once

#include <functional>

#include <ferry/step.hpp>

#include "io/video/module.hpp"

namespace ferry::apps {

/// A calibration may describe the stored pixels, so steps depend on each input's orientation.
using step_factory = std::function<step(const video::orientation&)>;
using pipeline_factory = std::function<pipeline(const video::orientation&)>;

/// `code` is from 1 to 8.
[[nodiscard]] video::orientation decode_exif_orientation(int code);

/// The steps that take stored pixels to upright ones.
[[nodiscard]] pipeline make_orientation_steps(const video::orientation& transform);

/// Takes an upright image back to its stored orientation, applies `inner`, and makes it upright.
[[nodiscard]] step apply_to_stored_pixels(const step& inner, const video::orientation& transform);

}  // namespace ferry::apps
