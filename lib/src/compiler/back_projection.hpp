#pragma once

// Maps positions in an output back to an input, on the host.

#include "graph/node.hpp"

namespace ferry::detail {

/// Maps `position` in the output `image` through all warps, and through the first input of each
/// merge. The result is empty if the position is invalid.
[[nodiscard]] std::optional<cv::Point2d> map_to_source(const lowered_graph& graph, int image,
                                                       cv::Point2d position);

/// Returns the bounding box of the mapped `box`, which is measured from the outer image corner.
[[nodiscard]] std::optional<cv::Rect2d> map_to_source(const lowered_graph& graph, int image,
                                                      const cv::Rect2d& box);

}  // namespace ferry::detail
