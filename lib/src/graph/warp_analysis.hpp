#pragma once

// Properties of composed warps, found by evaluating their maps on the host.

#include "graph/node.hpp"

namespace ferry::detail {

/// Returns the hints for the warps in `composition`, which starts and ends with a warp. Throws if
/// area sampling would have to weigh too many pixels.
[[nodiscard]] sampling_hints analyze_warps(std::span<const node> composition);

/// Returns how far beyond the pixels next to a position `composition`, which has its hints,
/// samples.
[[nodiscard]] double get_filter_radius(std::span<const node> composition);

/// Returns true if `warp` enlarges what the warps in `earlier_nodes` have shrunk. Composing them
/// would then restore detail that those warps discard.
[[nodiscard]] bool undoes_shrinking(std::span<const node> earlier_nodes, const node& warp);

/// Returns for the x and y axes whether `warp` mirrors them, if it only mirrors or keeps each axis.
[[nodiscard]] std::optional<std::array<bool, 2>> get_mirrored_axes(const node& warp);

/// Returns the extent of the input that the central output pixel of `warp` covers.
[[nodiscard]] cv::Size2d get_central_footprint(const node& warp);

}  // namespace ferry::detail
