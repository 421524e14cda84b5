// Emits the loops over the rows of a strip, and selects the library's sampler for warps.

#include <utility>

#include "codegen/cl/aligned_rows.cl.hpp"
#include "codegen/emitters.hpp"
#include "codegen/pixel_layout.hpp"

namespace ferry::detail {
namespace {

const resample_node& get_sampling(const kernel_description& description) {
    return get_resampling(*description.nodes.find_first<resample_node>());
}

bool is_bilinear(const resample_node& sampling) {
    return sampling.method == interpolation::linear && !sampling.is_antialiased;
}

/// Returns the library function that processes a strip inside all borders, if one applies. Only an
/// 8-bit source follows a fitted curve, since a deeper one would show its error.
std::optional<std::string_view> select_interior_path(const kernel_description& description) {
    if (description.tiling.order != traversal::gather ||
        !is_cpu_lane_count(description.tiling.lane_count) || description.uses_generic_loads ||
        !is_bilinear(get_sampling(description))) {
        return std::nullopt;
    }
    const std::vector<int> warps = description.nodes.find_all<resample_node>();
    const auto get_shape = [&](int position) {
        return description.nodes[position]->get_if<resample_node>()->map;
    };
    if (!std::all_of(warps.begin() + 1, warps.end(),
                     [&](int position) { return get_shape(position) >= stage::shape::affine; })) {
        return std::nullopt;
    }
    if (get_shape(warps.front()) >= stage::shape::affine) {
        return "try_affine_interior";
    }
    const bool fits_curve =
        get_shape(warps.front()) == stage::shape::smooth && description.decoded_depth == CV_8U;
    return fits_curve ? std::optional<std::string_view>{"try_curved_interior"} : std::nullopt;
}

/// Returns the statements that sample one row of a strip at warped positions.
std::string format_gathering(kernel_builder& builder, const kernel_description& description) {
    const resample_node& sampling = get_sampling(description);
    constexpr std::array samplers{"sample_nearest(ctx, p)", "sample_linear(ctx, p)",
                                  "sample_weighted(ctx, p, p)", "sample_area(ctx, p, output)"};
    std::string_view sampler = sampling.is_antialiased
                                   ? "sample_antialiased(ctx, p, output)"
                                   : samplers.at(std::to_underlying(sampling.method));
    if (description.tiling.order == traversal::gathered_stencil) {
        const int stencil = description.find_first_sampler();
        sampler = "sample_stencil(ctx, p)";
        builder.add_source(
            R"(INLINE pixel apply_stencil(const kernel_context* ctx, const pixel* center, position at) {{
    pixel p = {}(ctx, center, at);
{}    return p;
}})",
            description.get_node_name(stencil),
            format_map_calls(description, stencil,
                             description.nodes.find_all<resample_node>().front(), ""));
    } else if (is_bilinear(sampling) && !description.uses_generic_loads) {
        const std::optional<std::string_view> interior_path = select_interior_path(description);
        return interior_path ? std::format(
                                   "    if (!{}(ctx, strip, x, y)) {{\n"
                                   "        gather_bilinear_row(ctx, strip, x, y);\n    }}\n",
                                   *interior_path)
                             : "    gather_bilinear_row(ctx, strip, x, y);\n";
    }
    builder.add_source("#define sample_vector(ctx, p, output) {}", sampler);
    return "    gather_row(ctx, strip, x, y);\n";
}

/// Returns the statements that pass one row of a strip from one source to emit_pixels().
std::string format_row_reading(kernel_builder& builder, const kernel_description& description) {
    if (description.nodes.find_first<resample_node>() != nullptr) {
        return format_gathering(builder, description);
    }
    return std::format(
        R"(    FOR_EACH_VECTOR(v) {{
        const int vector_x = x + v * LANES;
{}        emit_pixels(ctx, strip, v, x, y, {});
    }}
)",
        description.uses_prefetching()
            ? "        prefetch_source(ctx, vector_x, y + PREFETCH_ROW_COUNT);\n"
            : "",
        description.tiling.order == traversal::pointwise
            ? "read_source(ctx, vector_x, y, get_lane_count(ctx, vector_x))"
            : description.get_node_name(0) + "(ctx, vector_x, y, make_position(vector_x, y))");
}

/// Defines process_row() for the traversals that keep nothing from one row to the next.
void emit_independent_rows(kernel_builder& builder, const kernel_description& description) {
    std::string body = format_row_reading(builder, description);
    if (description.kernel.branches.size() > 1) {
        builder.add_source(
            "INLINE void merge_row(const kernel_context* ctx, strip_state* strip, int x, int y) "
            "{{\n{}}}",
            body);
        body = std::format(R"(    FOR_EACH_VECTOR(v) UNROLLED for (int i = 0; i < 5; ++i) {{
        strip->merged[v].of[i] = 0.0f;
    }}
    {} for (int input = 0; input < {}; ++input) {{
        kernel_uniforms uniforms;
        const kernel_context input_context = select_item(ctx, input, &uniforms);
        merge_row(&input_context, strip, x, y);
    }}
    FOR_EACH_VECTOR(v) {{
        emit_merged(ctx, strip, v, x, y);
    }}
)",
                           builder.has_uniform_buffer() ? "NO_UNROLL" : "UNROLLED",
                           description.kernel.branches.size());
    }
    builder.add_source(
        R"(INLINE void process_row(const kernel_context* ctx, strip_state* strip, int x, int y) {{
{}    finish_row(ctx, strip, x, y);
}})",
        body);
}

/// Defines is_tile_aligned(), which tests whether the aligned path is valid for a tile.
void emit_alignment_test(kernel_builder& builder, const kernel_description& description) {
    std::string tests;
    if (description.nodes.find_first<reduce_node>() == nullptr) {
        tests += std::format(R"(    EACH_CHANNEL(i, {}) {{
        is_aligned &= is_component_aligned(ctx->target, target, get_target_component(i));
    }}
)",
                             get_pixel_layout(description.target).components.size());
    }
    if (description.tiling.order == traversal::register_window) {
        tests += "    is_aligned &= can_read_aligned_window(ctx, x);\n";
    }
    if (description.kernel.branches.size() == 1) {
        tests += "    is_aligned &= is_source_aligned(ctx);\n";
    } else {
        tests += std::format(R"(    UNROLLED for (int index = 0; index < {}; ++index) {{
        kernel_uniforms uniforms;
        const kernel_context input = select_item(ctx, index, &uniforms);
        is_aligned &= is_source_aligned(&input);
    }}
)",
                             description.kernel.branches.size());
    }
    builder.add_source(R"(INLINE bool is_tile_aligned(const kernel_context* ctx, int x, int top) {{
    const image_descriptor* target = &ctx->uniforms->target;
    bool is_aligned = target->width % STRIP_WIDTH == 0 && get_tile_height(ctx) == TILE_HEIGHT &&
                      top + TILE_HEIGHT <= target->height;
{}    return is_aligned;
}})",
                       tests);
}

/// Defines process_strip(), which calls process_row() for each row of a tile.
void emit_row_loop(kernel_builder& builder, const kernel_description& description) {
    const bool has_window = description.tiling.order == traversal::register_window;
    const std::string_view first_row = has_window ? "-2 * STENCIL_RADIUS_Y" : "0";
    const std::string_view arguments =
        has_window ? "strip, window, x, top + row, row >= 0" : "strip, x, top + row";
    std::string aligned_path;
    if (description.tiling.has_aligned_path) {
        if (description.assumes_aligned_rows) {
            builder.add_source("{}", embedded::aligned_rows_cl);
        } else {
            emit_alignment_test(builder, description);
        }
        const bool loads_rows_first =
            !has_window && description.kernel.branches.size() == 1 &&
            description.tiling.strip_width == description.tiling.lane_count;
        aligned_path = std::format(
            R"(    if (is_tile_aligned(ctx, x, top)) {{
        kernel_context aligned = *ctx;
        aligned.is_aligned = true;
        {}
        return;
    }}
)",
            loads_rows_first
                ? "process_aligned_rows(&aligned, strip, x, top);"
                : std::format(R"(UNROLLED for (int row = {}; row < TILE_HEIGHT; ++row) {{
            process_row(&aligned, {});
        }})",
                              first_row, arguments));
    }
    builder.add_source(
        R"(INLINE void process_strip(const kernel_context* ctx, strip_state* strip, int x, int top) {{
{}{}    const int row_count = ctx->uniforms->target.height - top;
    NO_UNROLL for (int row = {}; row < get_tile_height(ctx) && (row == 0 || row < row_count); {}) {{
        process_row(ctx, {});
    }}
}})",
        has_window ? "    window_row window[2 * STENCIL_RADIUS_Y + 1];\n" : "", aligned_path,
        first_row, description.tiling.has_vertical_lanes ? "row += LANES" : "++row", arguments);
}

}  // namespace

void emit_loops(kernel_builder& builder, const kernel_description& description) {
    builder.define("USE_INTERIOR_FAST_PATH", select_interior_path(description).has_value());
    const traversal order = description.tiling.order;
    if (order == traversal::custom) {
        builder.add_source(
            R"(// Returns the custom kernel's input from (`x`, `y`) on. Lanes outside the row hold arbitrary pixels.
INLINE pixel read_input(const kernel_context* ctx, int x, int y) {{
    pixel p = read_source(ctx, x, y, get_lane_count(ctx, x));
{}    return p;
}})",
            format_map_calls(description, 0, description.get_node_count(), "make_position(x, y)"));
    } else if (order == traversal::line_buffers) {
        emit_line_buffers(builder, description);
    } else if (order == traversal::integer_resize) {
        builder.define("process_strip", "resize_strip");
        builder.add_source(
            R"(INLINE pixel read_resize_input(const kernel_context* ctx, int x, int y) {{
    pixel p = read_source(ctx, x, y, ctx->uniforms->source.width - x);
{}    return p;
}})",
            format_map_calls(description, 0, description.find_first_sampler(), ""));
    } else if (order == traversal::local_tiles) {
        emit_local_tiles(builder, description);
    } else if (order == traversal::separable && !description.uses_generic_loads) {
        builder.define("process_strip", "resample_strip");
    } else if (order != traversal::filtered_tiles) {
        if (order == traversal::register_window) {
            emit_register_window(builder, description);
        } else {
            emit_independent_rows(builder, description);
        }
        emit_row_loop(builder, description);
    }
}

}  // namespace ferry::detail
