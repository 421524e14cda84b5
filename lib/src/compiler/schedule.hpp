#pragma once

// Scheduling: the division of a kernel into work-items.

#include "compiler/traversal.hpp"

namespace ferry::detail {

/// A work-item processes a tile, one strip after another. A strip is a row of vectors.
struct schedule {
    traversal order = traversal::pointwise;
    int lane_count = 1;
    /// The channel count, if the kernel treats channels as columns of a mono image; and else 1.
    /// That needs no shuffles, and a GPU's stores then fill entire cache lines.
    int width_multiplier = 1;
    int strip_width = 1;
    int tile_width = 1;
    int min_tile_height = 1;
    int max_tile_height = 1;
    cv::Size group{1, 1};  ///< The preferred work-group size, which a driver may not support.
    /// True if the kernel has a second, unrolled path for aligned tiles inside the image.
    bool has_aligned_path = false;
    /// True if the kernel has a variant without any code for partial and misaligned vectors.
    bool has_aligned_variant = false;
    /// True if the lanes of a vector are a column of pixels. Adjacent work-items then gather from
    /// adjacent addresses, so that each load touches fewer cache lines.
    bool has_vertical_lanes = false;
    /// If not 0, the registers that NVIDIA's assembler may use for each work-item. Without a limit
    /// it minimizes them, at the cost of delaying loads.
    int register_limit = 0;
    /// True if the last work-group of a reduction combines the results, instead of a second kernel.
    bool is_single_launch = false;
};

/// The part of a schedule that may differ between launches of one kernel, with the same result.
struct launch_shape {
    int tile_height = 1;
    cv::Size group{1, 1};

    bool operator==(const launch_shape&) const = default;
};

[[nodiscard]] schedule make_schedule(const lowered_graph& graph, const fused_kernel& kernel,
                                     const device_traits& device);

/// Returns the height of a tile, in a launch that writes `image_count` images of `size` elements.
[[nodiscard]] int select_tile_height(const schedule& tiling, const device_traits& device,
                                     cv::Size size, std::size_t image_count);

/// Returns the shapes that are worth timing for a kernel that writes one image of `size` elements.
/// The first is that of select_tile_height(). If `varies_group`, they include other work-groups.
[[nodiscard]] std::vector<launch_shape> get_candidate_shapes(const schedule& tiling,
                                                             const device_traits& device,
                                                             cv::Size size, bool varies_group);

/// Returns the scratch memory that all work-groups of `reduction` share. It starts as zeros.
[[nodiscard]] std::size_t get_common_bytes(const reduce_node& reduction);

/// Returns the scratch memory of each work-group of `reduction`.
[[nodiscard]] std::size_t get_group_bytes(const schedule& tiling, const reduce_node& reduction);

}  // namespace ferry::detail
