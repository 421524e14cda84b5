#pragma once

// Bounds inference: the part of its input that a part of an output depends on.

#include "graph/node.hpp"

namespace ferry::detail {

/// Returns, for each image of `graph`, a rectangle that contains every pixel on which `region` of
/// `image` depends. It is empty for the images that `region` does not use.
[[nodiscard]] std::vector<cv::Rect> infer_bounds(const lowered_graph& graph, int image,
                                                 cv::Rect region);

/// Returns the halo of each of the chained stencils with `radii`: how far its input extends beyond
/// a tile of the last stencil's output. Each adds a multiple of `column_alignment` columns.
[[nodiscard]] std::vector<cv::Size> infer_halos(std::span<const cv::Size> radii,
                                                int column_alignment);

}  // namespace ferry::detail
