#pragma once

// Adapts the cv::Mats and batches of a plan's callers to its images.

#include <ferry/step.hpp>

namespace ferry::detail {

/// Returns the view of size `spec.size` in a frame that wraps a cv::Mat of stacked planes, whose
/// size is rounded up for chroma subsampling. A frame of any other size is returned unchanged.
[[nodiscard]] frame remove_padding(const frame& stacked, const image_spec& spec);

/// Allocates `target` for an image of `spec`, and returns it as a 2D matrix. A blob of more
/// dimensions, such as 1x3xHxW, is not reallocated, but viewed as vertically stacked planes.
[[nodiscard]] cv::Mat prepare_host_target(cv::OutputArray target, const image_spec& spec);

}  // namespace ferry::detail
