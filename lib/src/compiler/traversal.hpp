#pragma once

// The loop structures that the code generator has, and the nodes that each can fuse.

#include "compiler/fused_kernel.hpp"

namespace ferry::detail {

/// How a kernel traverses its source.
enum class traversal : std::uint8_t {
    pointwise,         ///< It loads the vector that it writes.
    direct_taps,       ///< Each tap of a large stencil loads from the source.
    register_window,   ///< On a GPU, the rows of one stencil slide through registers.
    line_buffers,      ///< On a CPU, each chained stencil reads a ring buffer of rows.
    local_tiles,       ///< On a GPU, each chained stencil reads a tile in local memory.
    gather,            ///< It samples the source at each warped position.
    separable,         ///< It resamples horizontally, and then vertically.
    filtered_tiles,    ///< It antialiases vertically into local memory, and then horizontally.
    integer_resize,    ///< On a CPU, it blends two rows and then two columns in fixed point.
    gathered_stencil,  ///< It recomputes a 3x3 stencil around each warped position.
    custom,            ///< A custom kernel has its own loops.
};

[[nodiscard]] std::string_view to_string(traversal type);

/// Returns the traversal that computes `nodes` from `source` in one kernel, if there is one. All
/// warps in `nodes` must be composed.
[[nodiscard]] std::optional<traversal> select_traversal(const node_list& nodes,
                                                        const format& source,
                                                        const device_traits& device);

/// The buffer that holds the input of one of a kernel's chained stencils.
struct stencil_buffer {
    int position;  ///< Of the stencil in the kernel's nodes.
    int channel_count;
    cv::Size radius;  ///< In elements, of which a pixel may have several.
    cv::Size halo;    ///< How far the buffer extends beyond each side of the output tile.
};

/// Returns a buffer for each stencil in `nodes`. If `width_multiplier` exceeds 1, the channels are
/// that many adjacent elements.
[[nodiscard]] std::vector<stencil_buffer> get_stencil_buffers(const node_list& nodes,
                                                              int lane_count, int width_multiplier);

/// Returns the floats in each of the two local arrays that alternate as `buffers` for `tile`.
[[nodiscard]] std::array<int, 2> get_local_array_sizes(std::span<const stencil_buffer> buffers,
                                                       cv::Size tile);

/// The floats of local memory that OpenCL guarantees.
inline constexpr int max_local_floats = 8 << 10;

}  // namespace ferry::detail
