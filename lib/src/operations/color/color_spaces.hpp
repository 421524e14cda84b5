#pragma once

// The stages that convert() uses for HSV and Lab.

#include <ferry/step.hpp>

namespace ferry::detail {

/// Converts BGR of any depth to `target`, which is HSV or Lab.
[[nodiscard]] stage make_color_space_encoder(const image_spec& input, const format& target);

/// Converts HSV or Lab to bgr32f.
[[nodiscard]] stage make_color_space_decoder(const image_spec& input);

/// Converts HSV or Lab to `target`, which has the same layout.
[[nodiscard]] stage make_rescaling_stage(const image_spec& input, const format& target);

}  // namespace ferry::detail
