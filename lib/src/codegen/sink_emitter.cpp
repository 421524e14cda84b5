// Emits the functions that encode and store a kernel's result, or reduce it.

#include "codegen/emitters.hpp"
#include "codegen/pixel_layout.hpp"
#include "graph/yuv_encoding.hpp"

namespace ferry::detail {
namespace {

/// The parts of a sink that depend on its kind.
struct sink_code {
    std::string write_body{};
    std::string finish_body{};
    std::string state_members{};
};

std::string format_prefetch(const kernel_description& description, int component) {
    return description.uses_prefetching()
               ? std::format("    prefetch_target(ctx, get_target_component({}), x, y);\n",
                             component)
               : "";
}

std::string format_channel_encoding(const kernel_description& description, int channel) {
    const int fraction_bits = description.kernel.target.fraction_bits;
    switch (description.target.depth) {
    case CV_32F: return std::format("REINTERPRET(uint, p.c[{}])", channel);
    case CV_8S: return std::format("encode_signed_byte(p.c[{}])", channel);
    case CV_16F: return std::format("encode_half(p.c[{}])", channel);
    default:
        return std::format("encode_integer(p.c[{}]{})", channel,
                           fraction_bits > 0 ? std::format(" * 0x1p{}f", fraction_bits) : "");
    }
}

/// Converts `p` to YUV. Subsampled chroma is summed over two rows, and stored after the second.
sink_code make_yuv_encoding(const format& target, const pixel_layout& layout) {
    const yuv_encoding encoding{target};
    sink_code code{std::format(
        "    const float coefficients[] = {{{}}};\n    p = convert_bgr_to_yuv(p, coefficients);\n",
        format_floats(encoding.get_matrix_from_bgr(get_white_level(target.depth)).val))};
    if (target.get_size_alignment().area() == 1) {
        code.write_body +=
            std::format("    EACH_CHANNEL(i, 2) p.c[i + 1] = vmin(p.c[i + 1], (real)({:.1f}f));\n",
                        encoding.max_code);
        return code;
    }
    code.state_members = "    real chroma_sums[2][VECTOR_COUNT];\n";
    code.write_body += R"(    EACH_CHANNEL(i, 2) {
        strip->chroma_sums[i][v] = y % 2 == 0 ? p.c[i + 1] : strip->chroma_sums[i][v] + p.c[i + 1];
    }
)";
    const int first_channel = layout.channels[1].byte;
    code.finish_body = std::format(R"(    if (y % 2 == 1) {{
        store_chroma(ctx, strip->chroma_sums[{}], strip->chroma_sums[{}], {}, x, y);
    }}
)",
                                   first_channel, 1 - first_channel, layout.components.size() == 2);
    return code;
}

sink_code make_float_writer(const kernel_description& description, const pixel_layout& layout) {
    sink_code code =
        description.target.is_yuv() ? make_yuv_encoding(description.target, layout) : sink_code{};
    std::vector<std::string> units(layout.components.size());
    for (int channel = 0; const auto [component, byte] : layout.channels) {
        const std::string bits = format_channel_encoding(description, channel++);
        if (!layout.components[component].is_subsampled_x) {
            units[component] += byte == 0 ? bits : std::format(" + ({} << {})", bits, 8 * byte);
        }
    }
    code.write_body += "    vuint units[4];\n";
    for (std::size_t index = 0; index < units.size() && !units[index].empty(); ++index) {
        code.write_body += std::format("    units[{}] = {};\n", index, units[index]);
    }
    for (int index = 0; const component_layout& component : layout.components) {
        if (description.tiling.has_vertical_lanes) {
            code.write_body += std::format(
                "    store_column(ctx, get_target_component({0}), {1}, x, y, units[{0}]);\n", index,
                CV_ELEM_SIZE1(description.target.depth));
        } else if (!component.is_subsampled_x && component.offset == 0) {
            code.write_body += format_prefetch(description, index);
            code.write_body += std::format(
                R"(    store_channels(get_target_address(ctx, get_target_component({0}), x, y), {1}, {2},
                   get_known_alignment(ctx, {3}), get_lane_count(ctx, x), &units[{0}]);
)",
                index, component.size, component.stride / component.size,
                CV_ELEM_SIZE1(description.target.depth));
        }
        ++index;
    }
    return code;
}

sink_code make_integer_writer(kernel_builder& builder, const kernel_description& description) {
    const format& target = description.target;
    builder.define("TARGET_SAMPLE", target.depth == CV_8U ? "uchar" : "ushort");
    sink_code code;
    if (description.kernel.element == element_type::fixed_point && target.depth == CV_8U) {
        code.write_body =
            "    EACH_CHANNEL(i, 4) p.c[i] = (p.c[i] + (scalar)128) >> FRACTION_BITS;\n";
    }
    const int plane_count = target.get_plane_count();
    for (int plane = 0; plane < plane_count; ++plane) {
        code.write_body += format_prefetch(description, plane);
        code.write_body += std::format(R"(    global TARGET_SAMPLE* samples{0} =
        (global TARGET_SAMPLE*)get_target_address(ctx, get_target_component({0}), x, y);
    if (LIKELY(get_lane_count(ctx, x) >= LANES)) {{
        STORE_SAMPLES(samples{0}, &p.c[{0}], {1});
    }} else {{
        scatter_samples(samples{0}, &p.c[{0}], {1}, get_lane_count(ctx, x));
    }}
)",
                                       plane, target.channels() / plane_count);
    }
    return code;
}

sink_code make_reducer(kernel_builder& builder, const kernel_description& description) {
    const reduce_node& reduction = *description.nodes.back()->get_if<reduce_node>();
    const format& pixels = description.target;
    builder.define("TARGET_DEPTH", pixels.depth);
    builder.define("HAS_INTEGERS", has_unsigned_integers(pixels));
    builder.define("TARGET_CHANNELS", pixels.channels());
    builder.define("TARGET_IS_DISTANCE", pixels.order == layout::depth);
    builder.define("COMMON_BYTES", static_cast<std::int64_t>(get_common_bytes(reduction)));
    builder.define("GROUP_BYTES",
                   static_cast<std::int64_t>(get_group_bytes(description.tiling, reduction)));
    const bool skips_transparent = reduction.outputs_table && pixels.alpha == alpha_mode::straight;
    builder.add_source(R"(// Removes the lanes from `is_selected` that the reduction excludes.
INLINE mask apply_mask(const kernel_context* ctx, int x, int y, pixel p, mask is_selected) {{
{}    return is_selected{};
}})",
                       reduction.has_mask
                           ? R"(    const image_descriptor* image = &ctx->uniforms->mask_image;
    vuint bytes;
    load_channels(ctx->mask_data + image->offset[0] + y * image->pitch[0] + x, 1, 1, 1,
                  get_lane_count(ctx, x), &bytes);
    is_selected = is_selected && bytes != 0;
)"
                           : "",
                       skips_transparent ? " && p.c[3] > 0.0f" : "");
    return {.write_body = std::format(
                "    accumulate_vector(ctx, strip, x, y, {});\n",
                description.result_type.is_integral ? "p" : "round_to_depth(p, TARGET_DEPTH)"),
            .finish_body = "    flush_if_due(strip, y);\n",
            .state_members = "    accumulator sums;\n    int unflushed_count;\n"};
}

}  // namespace

void emit_sink(kernel_builder& builder, const kernel_description& description) {
    sink_code code;
    builder.add_source("{}", describe_layout("target", description.target));
    if (description.nodes.find_first<reduce_node>() != nullptr) {
        code = make_reducer(builder, description);
    } else if (description.kernel.element == element_type::float32) {
        code = make_float_writer(description, get_pixel_layout(description.target));
    } else {
        code = make_integer_writer(builder, description);
    }
    if (!description.result_type.is_bounded() && has_unsigned_integers(description.target)) {
        code.write_body.insert(
            0, std::format("    p = saturate(p, {});\n",
                           description.target.depth == CV_8U ? "depth_8u" : "depth_16u"));
    }
    if (description.kernel.branches.size() > 1) {
        code.state_members += "    merge_sums merged[VECTOR_COUNT];\n";
    }
    builder.add_source(R"(// What a work-item keeps between vectors.
typedef struct {{
    int first_new_x;  // The first column that no earlier strip has covered.
{}}} strip_state;

// Receives the result for vector `v` of a strip, whose first pixel is (`x`, `y`).
INLINE void write_pixels(const kernel_context* ctx, strip_state* strip, int v, int x, int y, pixel p) {{
{}}}

INLINE void finish_row(const kernel_context* ctx, strip_state* strip, int x, int y) {{
{}}})",
                       code.state_members, code.write_body, code.finish_body);
}

}  // namespace ferry::detail
