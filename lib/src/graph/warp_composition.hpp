#pragma once

// Decides which warps of a chain are composed, so that they sample their source once. That affects
// the result, so it depends on neither the device nor the fusion.

#include <set>

#include "graph/node.hpp"

namespace ferry::detail {

/// The maximum number of nodes that a kernel fuses, and the maximum in a composition. Compile time
/// grows faster than the length of a kernel.
inline constexpr std::size_t max_fused_nodes = 32;

/// Sets `continues_composition` and the interpolation of each warp in `chain`. The warps in
/// `splits` start a new composition. A warp that enlarges what the earlier ones have shrunk does so
/// too, and is added to `splits`. Throws if composed warps request different interpolations.
void compose_warps(std::span<node> chain, std::set<stage_key>& splits);

/// Sets the hints of the last warp of each composition in `chain`.
void set_sampling_hints(std::span<node> chain);

}  // namespace ferry::detail
