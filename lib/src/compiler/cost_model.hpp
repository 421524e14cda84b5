#pragma once

// Estimates for choosing between recomputing an image and storing it. Costs are in arithmetic
// operations for each pixel of that image.

#include "compiler/fused_kernel.hpp"

namespace ferry::detail {

struct sharing_costs {
    double recomputing = 0;
    double storing = 0;
};

/// Compares two ways to give `readers` the result of `producer`: to fuse it into each of them, or
/// to store it as `storage`. If `is_output`, that costs only the loads.
[[nodiscard]] sharing_costs estimate_sharing_costs(const lowered_graph& graph,
                                                   const fused_kernel& producer,
                                                   std::span<const int> readers,
                                                   const format& storage, bool is_output);

/// The same for the 3x3 stencil in `producer`, which the warp `reader` would recompute at each
/// sample.
[[nodiscard]] sharing_costs estimate_gathering_costs(const lowered_graph& graph,
                                                     const fused_kernel& producer, int reader,
                                                     const format& storage);

}  // namespace ferry::detail
