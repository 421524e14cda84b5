#pragma once

// Fusion: for each edge of a graph, whether it stays inside a kernel or is stored.

#include <map>

#include "compiler/fused_kernel.hpp"

namespace ferry::detail {

/// An image between two kernels, which has the size of the result of `node_index`.
struct intermediate_image {
    format pixels;
    int node_index;
};

/// The kernels of a graph. They serve any graph of the same structure.
struct fused_graph {
    std::vector<fused_kernel> kernels;  ///< In launch order.
    /// Their image indices follow those of lowered_graph::images.
    std::vector<intermediate_image> intermediates;
    /// For each reduce node that outputs a table: the image that holds it.
    std::map<int, int> table_images;
};

/// Groups the nodes of `graph`, whose types are `types`, into kernels. Unless `fuses_steps`, every
/// edge outside a composition of warps is stored as floats.
[[nodiscard]] fused_graph fuse_nodes(const lowered_graph& graph, std::span<const value_type> types,
                                     const device_traits& device, bool fuses_steps = true);

/// Returns the format and size of image `image`.
[[nodiscard]] image_type get_image_type(const lowered_graph& graph, const fused_graph& fused,
                                        int image);

}  // namespace ferry::detail
