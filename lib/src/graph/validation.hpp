#pragma once

// The checks on inputs and on the stages that steps return.

#include <ferry/step.hpp>

namespace ferry::detail {

/// The limit on each side of an image of points, which keeps the bytes of a row within an `int`.
inline constexpr int max_point_list_length = 1 << 26;

/// Throws unless `argument` can be declared in the source of a kernel.
void require_valid_parameter(const parameter& argument);

/// Throws unless kernels can process an image of `pixels` and `size`. A list of points may exceed
/// `max_side`, as long as no stage computes with its positions.
void require_supported_image(const format& pixels, cv::Size size);

/// Throws unless `description` is a well-formed stage for `input`.
void require_valid_stage(const stage& description, const image_spec& input);

}  // namespace ferry::detail
