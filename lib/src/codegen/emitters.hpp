#pragma once

// The emitters, each of which adds the definitions for one aspect of a kernel to its builder.

#include "codegen/kernel_builder.hpp"

namespace ferry::detail {

/// The kernel that the emitters write.
struct kernel_description {
    const fused_kernel& kernel;
    const schedule& tiling;
    node_list nodes;
    std::vector<value_type> input_types;  ///< For each of `nodes`, the type of its first input.
    std::vector<value_type> types;        ///< For each of `nodes`, the type of its result.
    value_type result_type;               ///< Of the values that it stores or reduces.
    /// Mono if channels are treated as columns, and mono16 if it is packed.
    format source;
    format target;      ///< Mono, likewise. For a reduction, the format of its input.
    int decoded_depth;  ///< The depth to which a YUV source is decoded.
    bool uses_generic_loads;
    bool assumes_aligned_rows;

    /// Returns the channels of `pixels` that one lane holds.
    [[nodiscard]] int count_channels(const format& pixels) const {
        return tiling.width_multiplier > 1 ? 1 : get_channel_count(pixels);
    }
    /// A pointwise integer kernel streams entire rows, which a CPU prefetches by itself.
    [[nodiscard]] bool uses_prefetching() const {
        return is_cpu_lane_count(tiling.lane_count) &&
               (kernel.element == element_type::float32 || tiling.order != traversal::pointwise);
    }
    [[nodiscard]] int get_node_count() const { return static_cast<int>(nodes.size()); }
    /// Returns the position of the first warp or stencil, or else the node count.
    [[nodiscard]] int find_first_sampler() const;
    /// Returns the positions of the map nodes after the last stencil that start a loop of their
    /// own. A CPU overlaps the iterations of a loop only if its chain of dependent operations is
    /// short.
    [[nodiscard]] std::vector<int> find_loop_starts() const;
    /// Returns the name of the function of node `position`, which also prefixes its uniforms.
    [[nodiscard]] std::string get_node_name(int position) const;
    /// Returns the expression for the uniform `name` of node `position`.
    [[nodiscard]] std::string get_uniform(int position, std::string_view name) const;
};

/// Defines read_source(), and for floats load_components() and decode_source().
void emit_source_reader(kernel_builder& builder, const kernel_description& description);

/// Defines the function that reads side image `index` of node `position`.
void emit_side_reader(kernel_builder& builder, const kernel_description& description, int position,
                      std::size_t index);

/// Defines write_pixels(), finish_row() and `strip_state`, which store or reduce the result.
void emit_sink(kernel_builder& builder, const kernel_description& description);

/// Defines the function of each node with its uniforms and table. For warps it defines locate(),
/// and the function that receives samples: emit_sample(), or without warps emit_pixels().
void emit_nodes(kernel_builder& builder, const kernel_description& description);

/// Returns the statements that apply the map nodes from position `first` to `end` to the pixel `p`,
/// whose position is the expression `at`.
[[nodiscard]] std::string format_map_calls(const kernel_description& description, int first,
                                           int end, std::string_view at);

/// Define process_strip() for line buffers, process_group_tile() for local-memory tiles, and
/// process_row() for a register window.
void emit_line_buffers(kernel_builder& builder, const kernel_description& description);
void emit_local_tiles(kernel_builder& builder, const kernel_description& description);
void emit_register_window(kernel_builder& builder, const kernel_description& description);

/// Returns the vectors in one channel of a row of the stencil buffer for node `position`, as an
/// OpenCL C expression.
[[nodiscard]] std::string format_channel_stride(const kernel_description& description,
                                                int position);

/// Defines the loops over the rows of a tile, for the traversal of the kernel.
void emit_loops(kernel_builder& builder, const kernel_description& description);

/// Defines `kernel_context` and the entry points, and returns their names. `source_count` buffers
/// hold the sources.
std::vector<std::string> emit_entry_points(kernel_builder& builder,
                                           const kernel_description& description,
                                           std::size_t source_count);

/// Returns the constant in weights.cl or antialias.cl for the filter of `warp`.
[[nodiscard]] int get_interpolation_code(const resample_node& warp);

/// Returns `values` as a list of float literals.
[[nodiscard]] std::string format_floats(std::span<const double> values);

}  // namespace ferry::detail
