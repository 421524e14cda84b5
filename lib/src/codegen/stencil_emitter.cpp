// Emits the loops that pass rows from one stencil to the next.

#include <utility>

#include "codegen/emitters.hpp"

namespace ferry::detail {
namespace {

std::vector<stencil_buffer> get_buffers(const kernel_description& description) {
    return get_stencil_buffers(description.nodes, description.tiling.lane_count,
                               description.tiling.width_multiplier);
}

int get_border(const kernel_description& description, const stencil_buffer& buffer) {
    return std::to_underlying(description.nodes[buffer.position]->get_if<stencil_node>()->border);
}

/// Returns the size of the output that shares a set of buffers.
cv::Size get_group_tile(const schedule& tiling) {
    return {tiling.group.width * tiling.tile_width, tiling.group.height * tiling.max_tile_height};
}

/// Defines the constants of each buffer, and compute_input`index`(), which returns one vector of
/// buffer `index` from the source or from the rows of the previous buffer.
void emit_buffer_inputs(kernel_builder& builder, const kernel_description& description,
                        std::span<const stencil_buffer> buffers) {
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const stencil_buffer& buffer = buffers[index];
        builder.add_source(R"(// Buffer {0} holds the input of {1}.
#define HALO{0} ({2} / LANES)
#define STRIDE{0} ({3} / LANES + 2 * HALO{0})
#define ROW_SIZE{0} ({4} * STRIDE{0}))",
                           index, description.get_node_name(buffer.position), buffer.halo.width,
                           get_group_tile(description.tiling).width, buffer.channel_count);
        const int first = index == 0 ? 0 : buffers[index - 1].position;
        builder.add_source(
            R"(INLINE pixel compute_input{}(const kernel_context* ctx, {}int x, int y) {{
    pixel p = {};
{}    return p;
}})",
            index, index == 0 ? "" : "BUFFER_SPACE const real* const* rows, int v, ",
            index == 0 ? "read_source(ctx, x, y, get_lane_count(ctx, x))"
                       : description.get_node_name(first) + "(ctx, rows, v, make_position(x, y))",
            format_map_calls(description, first, buffer.position, "make_position(x, y)"));
    }
}

/// Returns the statements that declare `rows`, the rows of `buffer` that its stencil reads.
/// `row_address` is an expression of `dy`.
std::string format_row_pointers(const stencil_buffer& buffer, std::string_view row_address,
                                std::string_view indent) {
    return std::format(R"({0}BUFFER_SPACE const real* rows[{1}];
{0}UNROLLED for (int dy = -{2}; dy <= {2}; ++dy) {{
{0}    rows[{2} + dy] = {3};
{0}}}
)",
                       indent, 2 * buffer.radius.height + 1, buffer.radius.height, row_address);
}

/// Returns the call that extends `row`, of buffer `index`, beyond the left and right edges.
std::string format_row_extension(const kernel_description& description,
                                 const stencil_buffer& buffer, std::size_t index,
                                 std::string_view row) {
    return std::format(
        "extend_row(ctx, {1}, left - HALO{0} * LANES, STRIDE{0}, {2}, {3}, {4}, {5});", index, row,
        buffer.channel_count, buffer.radius.width, get_border(description, buffer),
        description.get_uniform(buffer.position, "ferry_fill"));
}

/// Returns the statements that apply the last stencil to row `y`, from vector `first_vector` on.
std::string format_last_stencil(const kernel_description& description, int position,
                                std::string_view first_vector) {
    return std::format(R"(            FOR_EACH_VECTOR(v) {{
                emit_pixels(ctx, strip, v, x, y,
                            {}(ctx, rows, {}v, make_position(x + v * LANES, y)));
            }}
            finish_row(ctx, strip, x, y);
)",
                       description.get_node_name(position), first_vector);
}

/// Like format_last_stencil(), but with a separate loop from each of `loop_starts` on.
std::string format_split_loops(const kernel_description& description, int position,
                               std::span<const int> loop_starts) {
    std::string loops;
    std::string input = description.get_node_name(position) + "(ctx, rows, v, at)";
    for (const int end : loop_starts) {
        loops +=
            std::format(R"(                FOR_EACH_IN_BLOCK(v) {{
                    const position at = make_position(x + v * LANES, y);
                    pixel p = {};
{}                    block[v - first] = p;
                }}
)",
                        std::exchange(input, "block[v - first]"),
                        format_map_calls(description, std::exchange(position, end), end, "at"));
    }
    return std::format(R"(            FOR_EACH_BLOCK(first) {{
                pixel block[BLOCK_VECTORS];
{}                FOR_EACH_IN_BLOCK(v) {{
                    emit_pixels(ctx, strip, v, x, y, block[v - first]);
                }}
            }}
            finish_row(ctx, strip, x, y);
)",
                       loops);
}

std::string format_ring_rows(const kernel_description& description, const stencil_buffer& buffer,
                             std::size_t index, std::string_view indent) {
    return format_row_pointers(
        buffer,
        std::format("ring{0}[get_ring_row(ctx, y + dy, {1}, {2})] + HALO{0}", index,
                    2 * buffer.radius.height + 1, get_border(description, buffer)),
        indent);
}

/// Defines fill_ring`index`(), which computes one row of buffer `index`.
void emit_ring_filler(kernel_builder& builder, const kernel_description& description,
                      std::span<const stencil_buffer> buffers, std::size_t index) {
    builder.add_source(
        R"(INLINE void fill_ring{0}(const kernel_context* ctx, {1}real* row, int left, int y) {{
{2}    const int vectors_to_edge = (ctx->uniforms->target.width - left + LANES - 1) / LANES;
    const int end = vectors_to_edge < VECTOR_COUNT + HALO{0} ? vectors_to_edge : VECTOR_COUNT + HALO{0};
    NO_UNROLL for (int v = left < HALO{0} * LANES ? -left / LANES : -HALO{0}; v < end; ++v) {{
        const int x = left + v * LANES;
{3}        store_buffered(row + HALO{0} + v, STRIDE{0}, {4}, compute_input{0}(ctx, {5}x, y));
    }}
    {6}
}})",
        index, index == 0 ? "" : std::format("real (*ring{0})[ROW_SIZE{0}], ", index - 1),
        index == 0 ? "" : format_ring_rows(description, buffers[index - 1], index - 1, "    "),
        index == 0 ? "        prefetch_source(ctx, x, y + PREFETCH_ROW_COUNT);\n" : "",
        buffers[index].channel_count, index == 0 ? "" : "rows, v, ",
        format_row_extension(description, buffers[index], index, "row"));
}

/// Returns the expression for the vector at column `left` of `row` in the local tile `index`.
std::string format_tile_row(const stencil_buffer& buffer, std::size_t index, std::string_view row) {
    return std::format("tiles{0} + ({1} - top + {2}) * ROW_SIZE{3} + HALO{3}", index % 2, row,
                       buffer.halo.height, index);
}

/// Returns the statements by which a work-group fills the local tile `index`.
std::string format_tile_filling(const kernel_description& description,
                                std::span<const stencil_buffer> buffers, std::size_t index) {
    const stencil_buffer& buffer = buffers[index];
    return std::format(
        R"(    FOR_EACH_IN_GROUP(i, {1} * STRIDE{0}) {{
        const int v = i % STRIDE{0} - HALO{0}, x = left + v * LANES, row = top - {2} + i / STRIDE{0};
        if (x >= 0 && x < width && row >= -{3} && row < height + {3}) {{
            const int y = extrapolate_index(row, height, {4});
{5}            store_buffered({6} + v, STRIDE{0}, {7},
                           {4} == border_constant && y != row ? make_fill_pixel({8})
                                                             : compute_input{0}(ctx, {9}x, y));
        }}
    }}
    barrier(CLK_LOCAL_MEM_FENCE);
{10})",
        index, get_group_tile(description.tiling).height + 2 * buffer.halo.height,
        buffer.halo.height, buffer.radius.height, get_border(description, buffer),
        index == 0 ? ""
                   : format_row_pointers(buffers[index - 1],
                                         format_tile_row(buffers[index - 1], index - 1, "y + dy"),
                                         "            "),
        format_tile_row(buffer, index, "row"), buffer.channel_count,
        description.get_uniform(buffer.position, "ferry_fill"), index == 0 ? "" : "rows, v, ",
        buffer.radius.width == 0
            ? ""
            : std::format(
                  R"(    if (left < HALO{0} * LANES || left + (STRIDE{0} - HALO{0}) * LANES > width) {{
        FOR_EACH_IN_GROUP(i, {1}) {{
            {2}
        }}
    }}
    barrier(CLK_LOCAL_MEM_FENCE);
)",
                  index, get_group_tile(description.tiling).height + 2 * buffer.halo.height,
                  format_row_extension(description, buffer, index,
                                       std::format("tiles{} + i * ROW_SIZE{}", index % 2, index))));
}

}  // namespace

std::string format_channel_stride(const kernel_description& description, int position) {
    if (description.tiling.order == traversal::register_window) {
        return "WINDOW_ROW_VECTORS";
    }
    const std::vector<int> stencils = description.nodes.find_all<stencil_node>();
    return std::format("STRIDE{}", std::ranges::find(stencils, position) - stencils.begin());
}

void emit_line_buffers(kernel_builder& builder, const kernel_description& description) {
    const std::vector<int> loop_starts = description.find_loop_starts();
    const std::vector<stencil_buffer> buffers = get_buffers(description);
    emit_buffer_inputs(builder, description, buffers);
    std::string declarations;
    std::string fillings;
    for (std::size_t index = 0; const stencil_buffer& buffer : buffers) {
        emit_ring_filler(builder, description, buffers, index);
        const int row_count = 2 * buffer.radius.height + 1;
        const bool has_fill_row = uses_fill(*description.nodes[buffer.position]);
        declarations += std::format("    real ring{0}[{1}][ROW_SIZE{0}];\n", index,
                                    row_count + (has_fill_row ? 1 : 0));
        if (has_fill_row) {
            declarations += std::format(R"(    NO_UNROLL for (int v = 0; v < STRIDE{0}; ++v) {{
        store_buffered(ring{0}[{1}] + v, STRIDE{0}, {2}, make_fill_pixel({3}));
    }}
)",
                                        index, row_count, buffer.channel_count,
                                        description.get_uniform(buffer.position, "ferry_fill"));
        }
        fillings +=
            std::format(R"(        if (y + {1} >= top - {1} && (uint)(y + {1}) < (uint)height) {{
            fill_ring{0}(ctx, {3}ring{0}[(uint)(y + {1}) % {2}], x, y + {1});
        }}
)",
                        index, buffer.halo.height, row_count,
                        index == 0 ? "" : std::format("ring{}, ", index - 1));
        ++index;
    }
    builder.add_source(
        R"(// For each output row `y`, each ring buffer receives the last row that `y` depends on.
INLINE void process_strip(const kernel_context* ctx, strip_state* strip, int x, int top) {{
    const int height = ctx->uniforms->target.height;
{}    NO_UNROLL for (int y = top - {}; y < top + get_tile_height(ctx) && y < height; ++y) {{
{}        if (y >= top) {{
{}{}        }}
    }}
}})",
        declarations, 2 * buffers.front().halo.height, fillings,
        format_ring_rows(description, buffers.back(), buffers.size() - 1, "            "),
        loop_starts.empty()
            ? format_last_stencil(description, buffers.back().position, "")
            : format_split_loops(description, buffers.back().position, loop_starts));
}

void emit_local_tiles(kernel_builder& builder, const kernel_description& description) {
    const std::vector<stencil_buffer> buffers = get_buffers(description);
    emit_buffer_inputs(builder, description, buffers);
    std::string fillings;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        fillings += format_tile_filling(description, buffers, index);
    }
    const std::array sizes = get_local_array_sizes(buffers, get_group_tile(description.tiling));
    builder.define("EVEN_TILE_SIZE", sizes[0] / description.tiling.lane_count);
    builder.define("ODD_TILE_SIZE", std::max(sizes[1] / description.tiling.lane_count, 1));
    builder.add_source(
        R"(// The work-group computes the input of each stencil for its tile at (`left`, `top`). Successive
// stencils alternate between `tiles0` and `tiles1`.
INLINE void process_group_tile(const kernel_context* ctx, strip_state* strip, local real* tiles0,
                               local real* tiles1, int left, int top) {{
    const int width = ctx->uniforms->target.width, height = ctx->uniforms->target.height;
{}    const int first_vector = get_local_id(0) * VECTOR_COUNT, x = left + first_vector * LANES;
    UNROLLED for (int row = 0; row < TILE_HEIGHT; ++row) {{
        const int y = top + get_local_id(1) * TILE_HEIGHT + row;
        if (x < width && y < height) {{
{}{}        }}
    }}
}})",
        fillings,
        format_row_pointers(buffers.back(),
                            format_tile_row(buffers.back(), buffers.size() - 1, "y + dy"),
                            "            "),
        format_last_stencil(description, buffers.back().position, "first_vector + "));
}

void emit_register_window(kernel_builder& builder, const kernel_description& description) {
    const std::vector<stencil_buffer> buffers = get_stencil_buffers(description.nodes, 1, 1);
    const cv::Size radius = buffers.front().halo;
    builder.define("STENCIL_RADIUS_X", radius.width);
    builder.define("STENCIL_RADIUS_Y", radius.height);
    std::string reading = "    read_window_row(ctx, x, y + STENCIL_RADIUS_Y, newest);\n";
    if (buffers.size() == 2) {
        reading = std::format(R"(    window_row decoded;
    read_window_row(ctx, x, y + STENCIL_RADIUS_Y, &decoded);
    const real* decoded_row = decoded.vectors + HALO_VECTORS;
    FOR_EACH_VECTOR(v) {{
        store_buffered(newest->vectors + HALO_VECTORS + v, WINDOW_ROW_VECTORS, SAMPLED_CHANNELS,
                       {}(ctx, &decoded_row, v, make_position(x, y)));
    }}
)",
                              description.get_node_name(buffers.front().position));
    }
    builder.add_source(
        R"(// Moves `window` down to row `y`, and computes that row unless it lies above the tile.
INLINE void process_row(const kernel_context* ctx, strip_state* strip, window_row* window, int x, int y,
                        bool is_in_tile) {{
    UNROLLED for (int i = 0; i < 2 * STENCIL_RADIUS_Y; ++i) {{
        window[i] = window[i + 1];
    }}
    window_row* newest = &window[2 * STENCIL_RADIUS_Y];
{}    if (is_in_tile) {{
{}{}    }}
}})",
        reading,
        format_row_pointers(buffers.back(), "window[STENCIL_RADIUS_Y + dy].vectors + HALO_VECTORS",
                            "            "),
        format_last_stencil(description, buffers.back().position, ""));
}

}  // namespace ferry::detail
