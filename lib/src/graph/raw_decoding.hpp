#pragma once

// The stages that turn a sensor's codes into the image that ordinary steps receive.

#include <ferry/step.hpp>

namespace ferry::detail {

/// Returns the raw format of the part of a `stored` image that starts at `origin`, once unpacked.
[[nodiscard]] format get_unpacked_format(const format& stored, cv::Point origin = {});

/// Returns the position of the red pixel in the first 2x2 block of a Bayer `pattern`.
[[nodiscard]] cv::Point get_red_position(layout pattern);

/// Returns a stencil of `radius` on the grid of `mosaic`, with an output of `output_format`. Its
/// `code` may read the masks `is_red_row` and `is_green`.
[[nodiscard]] stage make_mosaic_stencil(const image_spec& mosaic, const format& output_format,
                                        int radius, std::string_view code);

/// Returns the stencil that decodes `mosaic` to BGR, bilinearly.
[[nodiscard]] stage make_bilinear_demosaic_stage(const image_spec& mosaic);

/// Returns the stage that scales `input`, whose white level is `max_code`, to that of 16 bits.
/// Unless the input `is_in_range`, larger codes become white.
[[nodiscard]] stage make_code_scaling_stage(const image_spec& input, double max_code,
                                            bool is_in_range);

}  // namespace ferry::detail
