// Emits the functions that load and decode a kernel's source.

#include <utility>

#include <opencv2/core.hpp>

#include "codegen/cl/packed_source.cl.hpp"
#include "codegen/emitters.hpp"
#include "codegen/pixel_layout.hpp"
#include "graph/yuv_encoding.hpp"
#include "memory/format_traits.hpp"

namespace ferry::detail {
namespace {

/// Returns the statements that convert the pixel `p` from the source's YUV to BGR, if it is YUV.
std::string format_yuv_decoding(const kernel_description& description) {
    if (!description.source.is_yuv()) {
        return "";
    }
    const yuv_encoding encoding{description.source};
    const double white = get_white_level(description.decoded_depth);
    const cv::Matx33d m = encoding.get_matrix_from_bgr(white).get_minor<3, 3>(0, 0).inv();
    return std::format(
        "    const float coefficients[] = {{{}}};\n    p = convert_yuv_to_bgr(p, coefficients);\n",
        format_floats(std::array{m(0, 0), -m(0, 0) * encoding.luma_zero, m(0, 1), m(1, 1), m(1, 2),
                                 m(2, 2), encoding.chroma_zero, white}));
}

/// Returns the expression for the channel at `location` in the variable `units`.
std::string format_channel_decoding(const image_view& source, const pixel_layout& layout,
                                    channel_location location, bool permutes_bytes = false) {
    const std::string unit = std::format("units.of[{}]", location.component);
    switch (source.pixels.is_packed() ? CV_16U : source.pixels.depth) {
    case CV_8S:
        return std::format("CONVERT(float, REINTERPRET(int, {} << {}) >> 24)", unit,
                           24 - 8 * location.byte);
    case CV_8U:
        return std::format("decode_{}byte({}, {})", permutes_bytes ? "permuted_" : "", unit,
                           location.byte);
    case CV_16S:
        return std::format("CONVERT(float, REINTERPRET(int, {} ^ 0x8000u)) - 32768.0f", unit);
    case CV_16F: return std::format("decode_half({})", unit);
    case CV_32F: return std::format("REINTERPRET(float, {})", unit);
    default: break;
    }
    const int fraction_bits = source.fraction_bits;
    return std::format("CONVERT(float, REINTERPRET(int, {})){}",
                       layout.components[location.component].size == 4
                           ? std::format("{} >> {} & 0xffffu", unit, 8 * location.byte)
                           : unit,
                       fraction_bits > 0 ? std::format(" * 0x1p-{}f", fraction_bits) : "");
}

void emit_decoder(kernel_builder& builder, const kernel_description& description,
                  const pixel_layout& layout) {
    // These traversals of a GPU are limited by arithmetic, since they decode their halos too.
    const traversal order = description.tiling.order;
    const bool permutes_bytes =
        (order == traversal::register_window && layout.components.front().size > 2) ||
        (order == traversal::filtered_tiles && !is_cpu_lane_count(description.tiling.lane_count));
    std::string body;
    for (int channel = 0; const channel_location location : layout.channels) {
        body += std::format("    p.c[{}] = {};\n", channel++,
                            format_channel_decoding(description.kernel.branches.front().source,
                                                    layout, location, permutes_bytes));
    }
    if (layout.components.front().is_subsampled_x) {
        body += std::format(R"(    // Two pixels share a unit, which holds a luma for each.
    const mask is_second = ((ctx->is_aligned ? x : x + ctx->uniforms->source.x) & 1) != 0;
    p.c[0] = is_second ? decode_byte(units.of[0], {}) : p.c[0];
)",
                            layout.channels.front().byte + 2);
    }
    body += format_yuv_decoding(description);
    // These traversals apply their first map nodes themselves, with the position.
    if (order != traversal::pointwise && order != traversal::line_buffers &&
        order != traversal::local_tiles && order != traversal::custom) {
        body += format_map_calls(description, 0, description.find_first_sampler(), "");
    }
    builder.add_source(R"(// Returns the pixels that `units` hold, which lie in the columns `x`.
INLINE pixel decode_source(const kernel_context* ctx, component_units units, whole x) {{
    pixel p = make_uniform_pixel(0);
{}    return p;
}})",
                       body);
}

void emit_float_loader(kernel_builder& builder, const pixel_layout& layout) {
    std::string body;
    for (int index = 0; const component_layout& component : layout.components) {
        const std::string descriptor = std::format("get_source_component({})", index);
        if (component.is_subsampled_x) {
            body += std::format("    units.of[{}] = load_subsampled(ctx, {}, x, y, lane_count);\n",
                                index, descriptor);
        } else if (component.offset == 0) {
            body += std::format(
                R"(    load_channels(get_source_address(ctx, {0}, x, y), {1}, {2},
                  get_known_alignment(ctx, get_source_alignment({0})),
                  lane_count, &units.of[{3}]);
)",
                descriptor, component.size, component.stride / component.size, index);
        }
        ++index;
    }
    builder.add_source(
        R"(INLINE component_units load_components(const kernel_context* ctx, int x, int y, int lane_count) {{
    component_units units;
{}    return units;
}})",
        body);
}

void emit_packed_loader(kernel_builder& builder, const format& stored) {
    const packed_block block = get_packed_block(stored);
    builder.define("PACKING", std::to_underlying(stored.packing));
    builder.define("PACKED_BITS", stored.bits);
    builder.define("BLOCK_SAMPLES", block.sample_count);
    builder.define("BLOCK_BYTES", block.byte_count);
    builder.add_source("{}", embedded::packed_source_cl);
}

void emit_integer_reader(kernel_builder& builder, const kernel_description& description,
                         const pixel_layout& layout) {
    const int sample_size = CV_ELEM_SIZE1(description.source.depth);
    std::string addresses;
    std::string vector_loads;
    std::string lane_loads;
    bool is_subsampled = false;
    for (int channel = 0; const channel_location location : layout.channels) {
        const component_layout& component = layout.components[location.component];
        // The unit of YUYV is subsampled, but holds a luma sample for each of its two pixels.
        const bool is_packed_luma = channel == 0 && component.is_subsampled_x;
        const std::string arguments =
            std::format("samples{}, {}, {}, {:d}", channel,
                        component.stride / sample_size / (is_packed_luma ? 2 : 1),
                        (component.offset + location.byte) / sample_size,
                        component.is_subsampled_x && !is_packed_luma);
        addresses += std::format(
            "    global const SOURCE_SAMPLE* samples{} =\n"
            "        (global const SOURCE_SAMPLE*)(get_source_address(ctx, "
            "get_source_component({}), x, y) - {});\n",
            channel, location.component, component.offset);
        vector_loads += std::format("        p.c[{}] = LOAD_SAMPLES({});\n", channel, arguments);
        lane_loads += std::format("        p.c[{}] = gather_samples({}, {}, lane_count);\n",
                                  channel, arguments, component.is_subsampled_x ? "parity" : "0");
        is_subsampled |= component.is_subsampled_x;
        ++channel;
    }
    const bool adds_fraction =
        description.kernel.element == element_type::fixed_point && sample_size == 1;
    const bool has_flips = !description.kernel.branches.front().flips.empty();
    if (has_flips) {
        builder.add_uniform("int mirrors_x, mirrors_y", 2 * sizeof(int),
                            {uniform_binding::kind::mirrored_axes});
        builder.define("read_source", "read_mirrored");
    }
    builder.define("SOURCE_SAMPLE", sample_size == 1 ? "uchar" : "ushort");
    builder.add_source(
        R"(// Returns `lane_count` adjacent pixels from (`x`, `y`) on. The other lanes repeat the first.
INLINE pixel {}(const kernel_context* ctx, int x, int y, int lane_count) {{
{}    const int parity = {};
    pixel p = make_uniform_pixel(0);
    if (LIKELY(lane_count >= LANES && parity == 0)) {{
{}    }} else {{
{}    }}
{}{}    return p;
}})",
        has_flips ? "read_unmirrored" : "read_source", addresses,
        is_subsampled ? "ctx->uniforms->source.x & 1" : "0", vector_loads, lane_loads,
        adds_fraction ? "    EACH_CHANNEL(i, 4) p.c[i] <<= FRACTION_BITS;\n" : "",
        format_yuv_decoding(description));
}

/// Defines the border of the first warp or stencil, which surrounds the source.
void emit_source_border(kernel_builder& builder, const kernel_description& description) {
    const int position = description.find_first_sampler();
    if (position == description.get_node_count()) {
        return;
    }
    const node& sampler = *description.nodes[position];
    builder.define(
        "SOURCE_BORDER",
        std::to_underlying(sampler.is<stencil_node>() ? sampler.get_if<stencil_node>()->border
                                                      : sampler.get_if<resample_node>()->border));
    builder.define("SAMPLED_CHANNELS", description.count_channels(sampler.input_format));
    builder.define("SAMPLES_STORED_BYTES", position == 0 && description.source.depth == CV_8U &&
                                               !description.source.is_yuv());
    builder.add_source("#define get_source_fill(ctx) {}",
                       description.get_uniform(position, "ferry_fill"));
}

}  // namespace

void emit_side_reader(kernel_builder& builder, const kernel_description& description, int position,
                      std::size_t index) {
    const image_view& side = description.nodes[position]->side_images[index];
    const pixel_layout layout = get_pixel_layout(side.pixels);
    const component_layout& component = layout.components.front();
    std::string decoding;
    for (int channel = 0; const channel_location location : layout.channels) {
        decoding += std::format("    p.c[{}] = {};\n", channel++,
                                format_channel_decoding(side, layout, location));
    }
    builder.add_source(R"(// Returns the pixels from (`x`, `y`) on of a side image, which is {1}.
INLINE pixel read_{0}(const kernel_context* ctx, int x, int y) {{
    const image_descriptor* image = &ctx->uniforms->{0};
    component_units units;
    load_channels(ctx->{0} + image->offset[0] + y * image->pitch[0] + x * {2}, {3}, {4}, {5},
                  image->width - x, units.of);
    pixel p = make_uniform_pixel(0);
{6}    return p;
}})",
                       std::format("{}_side{}", description.get_node_name(position), index),
                       side.pixels.name(), component.stride, component.size,
                       component.stride / component.size, CV_ELEM_SIZE1(side.pixels.depth),
                       decoding);
}

void emit_source_reader(kernel_builder& builder, const kernel_description& description) {
    const format& source = description.source;
    const pixel_layout layout = get_pixel_layout(source);
    builder.add_source("{}", describe_layout("source", source));
    builder.define("SOURCE_DEPTH", source.depth);
    builder.define("SOURCE_SAMPLE_SIZE", CV_ELEM_SIZE1(source.depth));
    builder.define("SOURCE_COMPONENT_COUNT", std::ssize(layout.components));
    builder.define("SOURCE_CHANNELS", std::ssize(layout.channels));
    builder.define("SOURCE_HAS_BYTE_PLANES",
                   source.depth == CV_8U && !source.is_yuv() &&
                       layout.components.size() == layout.channels.size());
    builder.define("USE_GENERIC_LOADS", description.uses_generic_loads);
    emit_source_border(builder, description);
    if (description.kernel.element == element_type::float32) {
        const format& stored = description.kernel.branches.front().source.pixels;
        if (stored.is_packed()) {
            emit_packed_loader(builder, stored);
        } else {
            emit_float_loader(builder, layout);
        }
        emit_decoder(builder, description, layout);
    } else {
        emit_integer_reader(builder, description, layout);
    }
}

}  // namespace ferry::detail
