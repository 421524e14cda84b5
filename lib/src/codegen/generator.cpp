// generate_code(): declares a kernel's constants and arguments, and calls the emitters.

#include <cctype>
#include <ranges>
#include <utility>

#include <ferry/detail/join.hpp>

#include "codegen/emitters.hpp"
#include "graph/identifiers.hpp"

namespace ferry::detail {
namespace {

using uniform_kind = uniform_binding::kind;
using buffer_kind = buffer_binding::kind;

kernel_description describe_kernel(const lowered_graph& graph, std::span<const value_type> types,
                                   const fused_kernel& kernel, const schedule& tiling,
                                   kernel_variant variant) {
    const kernel_branch& branch = kernel.branches.front();
    const node& last = graph.nodes[kernel.get_last_node()];
    kernel_description description{
        .kernel = kernel,
        .tiling = tiling,
        .nodes = {graph, branch},
        .input_types = {},
        .types = {},
        .result_type = types[last.is<reduce_node>() ? last.inputs.front() : kernel.get_last_node()],
        .source = branch.source.pixels.is_packed() ? format::mono16 : branch.source.pixels,
        .target = last.is<reduce_node>() ? last.input_format : kernel.target.pixels,
        .decoded_depth = graph.nodes[branch.root].output_format.depth,
        .uses_generic_loads = variant.uses_generic_loads,
        .assumes_aligned_rows = variant.assumes_aligned_rows};
    for (const int index : branch.nodes) {
        description.input_types.push_back(types[graph.nodes[index].inputs.front()]);
        description.types.push_back(types[index]);
    }
    // The inputs of a merge share their code.
    for (const kernel_branch& other : kernel.branches) {
        for (std::size_t position = 0; const int index : other.nodes) {
            const node& current = graph.nodes[index];
            const int input =
                current.inputs[current.is<merge_node>() ? &other - kernel.branches.data() : 0];
            description.input_types[position++].is_integral &= types[input].is_integral;
        }
    }
    if (tiling.width_multiplier > 1) {
        description.source.order = description.target.order = layout::mono;
    }
    return description;
}

void define_vector_types(kernel_builder& builder, const kernel_description& description) {
    const element_type element = description.kernel.element;
    if (element == element_type::float32) {
        builder.define("LANES", description.tiling.lane_count);
        return;
    }
    builder.add_source(R"(// OpenCL C has no vectors of more than 16 elements, but Clang has.
#ifdef HAS_NATIVE_TARGET
#define LANES {}
#else
#define LANES 16
#endif)",
                       description.tiling.lane_count);
    builder.define("ELEMENT", element == element_type::uint8 ? "uchar" : "ushort");
    builder.define("SIGNED_ELEMENT", element == element_type::uint8 ? "char" : "short");
    builder.define("FRACTION_BITS", element == element_type::fixed_point ? 8 : 0);
}

void define_schedule(kernel_builder& builder, const schedule& tiling) {
    builder.define("STRIP_WIDTH", tiling.strip_width);
    builder.define("TILE_WIDTH", tiling.tile_width);
    builder.define("TILE_HEIGHT", tiling.max_tile_height);
    builder.define("HAS_VARIABLE_TILE_HEIGHT", tiling.max_tile_height > tiling.min_tile_height);
    builder.define("HAS_VERTICAL_LANES", tiling.has_vertical_lanes);
    builder.define("GROUP_SIZE", tiling.group.area());
    builder.define("WIDTH_MULTIPLIER", tiling.width_multiplier);
    builder.define("BUFFER_SPACE", tiling.order == traversal::local_tiles ? "local" : "");
    // A narrow tile reaches the prefetched row sooner.
    int prefetch_row_count = tiling.order == traversal::line_buffers ? 2 : 1;
    if (tiling.order == traversal::separable) {
        prefetch_row_count = 4;
    }
    builder.define("PREFETCH_ROW_COUNT", prefetch_row_count);
}

/// A sum of subnormal bytes may be a few millionths off. Rounding to bytes hides that, unless a
/// node compares the sum with a parameter first.
bool can_decode_to_subnormals(const kernel_description& description) {
    for (int position = 0; const node* current : description.nodes) {
        const auto* merge = current->get_if<merge_node>();
        const bool follows_warp = position++ > description.find_first_sampler();
        if (!current->is<resample_node>() && (merge == nullptr || !merge->skips_fill) &&
            !(follows_warp && current->traits.keeps_range && current->parameters.empty())) {
            return false;
        }
    }
    return description.source.depth == CV_8U && !description.source.is_yuv() &&
           description.target.depth == CV_8U;
}

void declare_images(kernel_builder& builder, std::size_t source_count,
                    const kernel_description& description) {
    const node_list& nodes = description.nodes;
    builder.add_buffer("uchar", "target", {buffer_kind::target});
    for (std::size_t index = 0; index < source_count; ++index) {
        builder.add_buffer("const uchar",
                           source_count == 1 ? "source" : std::format("source{}", index),
                           {buffer_kind::source, static_cast<int>(index)});
    }
    builder.add_uniform("image_descriptor source", sizeof(image_descriptor),
                        {uniform_kind::source});
    builder.add_uniform("image_descriptor target", sizeof(image_descriptor),
                        {uniform_kind::target});
    for (int position = 0; const node* current : nodes) {
        for (std::size_t index = 0; index < current->side_images.size(); ++index) {
            const std::string name =
                std::format("{}_side{}", description.get_node_name(position), index);
            builder.add_buffer("uchar", name, {buffer_kind::side_image, position, index});
            builder.add_uniform("image_descriptor " + name, sizeof(image_descriptor),
                                {uniform_kind::side_image, position, index});
        }
        if (const auto* custom = current->get_if<custom_kernel_node>();
            custom != nullptr && custom->scratch_bytes > 0) {
            builder.add_buffer("uchar", "scratch", {buffer_kind::scratch});
        }
        ++position;
    }
    for (const int position : nodes.find_all<reduce_node>()) {
        if (nodes[position]->get_if<reduce_node>()->has_mask) {
            builder.add_buffer("const uchar", "mask_data", {buffer_kind::mask, position});
            builder.add_uniform("image_descriptor mask_image", sizeof(image_descriptor),
                                {uniform_kind::mask, position});
        }
        builder.add_buffer("uchar", "scratch", {buffer_kind::scratch});
    }
    builder.add_uniform("launch_info launch", sizeof(launch_info), {uniform_kind::launch});
}

}  // namespace

int kernel_description::find_first_sampler() const {
    const auto is_sampler = [](const node* current) {
        return current->is<resample_node>() || current->is<stencil_node>();
    };
    return static_cast<int>(std::ranges::find_if(nodes, is_sampler) - nodes.begin());
}

std::vector<int> kernel_description::find_loop_starts() const {
    std::vector<int> starts;
    if (tiling.order != traversal::line_buffers || kernel.element != element_type::float32) {
        return starts;
    }
    for (int position = nodes.find_all<stencil_node>().back(); position < get_node_count();
         ++position) {
        // Conversions and implicit steps are too short for a loop.
        if (const auto* map = nodes[position]->get_if<map_node>();
            map != nullptr && !map->is_conversion && !nodes[position]->origin.step_name.empty()) {
            starts.push_back(position);
        }
    }
    return starts;
}

std::string kernel_description::get_node_name(int position) const {
    std::string name = nodes[position]->origin.step_name.substr(0, 24);
    std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
    return std::format("node{}{}{}", position, name.empty() ? "" : "_", name);
}

std::string kernel_description::get_uniform(int position, std::string_view name) const {
    return std::format("ctx->uniforms->{}_{}", get_node_name(position), name);
}

int get_interpolation_code(const resample_node& warp) {
    const int code = std::to_underlying(warp.method);
    return warp.is_antialiased && warp.method != interpolation::lanczos ? code + 4 : code;
}

std::string format_floats(std::span<const double> values) {
    const auto to_literal = [](double value) { return std::format("{:#.9g}f", value); };
    return join(values | std::views::transform(to_literal), ", ");
}

kernel_code generate_code(const lowered_graph& graph, std::span<const value_type> types,
                          const fused_kernel& kernel, const schedule& tiling,
                          const device_traits& device, kernel_variant variant) {
    const kernel_description description = describe_kernel(graph, types, kernel, tiling, variant);
    const std::size_t branch_count = kernel.branches.size();
    const std::size_t source_count = variant.is_batch ? max_batch_sources : branch_count;
    kernel_builder builder{kernel.element, tiling.lane_count};
    define_vector_types(builder, description);
    define_schedule(builder, tiling);
    builder.define("USE_SUBNORMAL_DECODE", !device.is_cpu() && device.has_subnormals &&
                                               can_decode_to_subnormals(description));
    builder.define("USE_PTX", device.has_ptx);
    declare_images(builder, source_count, description);
    if (tiling.order == traversal::integer_resize) {
        builder.add_uniform("float x_map[2], y_map[2]", 4 * sizeof(float),
                            {uniform_kind::axis_maps, description.find_first_sampler()});
    }
    emit_source_reader(builder, description);
    emit_nodes(builder, description);
    if (tiling.order != traversal::custom) {
        emit_sink(builder, description);
    }
    // A merge of warps loops over its inputs, and a GPU would copy an argument that is indexed.
    builder.finish_uniforms(
        branch_count, variant.is_batch || (branch_count > 1 && tiling.order == traversal::gather));
    emit_loops(builder, description);
    std::vector<std::string> entry_points = emit_entry_points(builder, description, source_count);
    return std::move(builder).link(std::move(entry_points));
}

}  // namespace ferry::detail
