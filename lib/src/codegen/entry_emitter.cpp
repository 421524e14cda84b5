// Emits a kernel's context and its entry points.

#include <boost/algorithm/string/replace.hpp>

#include "codegen/emitters.hpp"

namespace ferry::detail {
namespace {

/// Defines `kernel_context`. If `has_items`, select_item() derives the context of one image of a
/// batch, or of one input of a merge.
void emit_context(kernel_builder& builder, std::size_t source_count, bool has_items) {
    std::string item_members;
    if (has_items) {
        item_members = std::format("    {}const kernel_uniforms* items;\n",
                                   builder.has_uniform_buffer() ? "global " : "");
    }
    std::string selection;
    if (source_count > 1) {
        item_members += "    global const uchar* source;\n";
        // A loop or an array would keep a GPU's context in memory.
        selection =
            "    const int index = result.uniforms->launch.source_index;\n    result.source =";
        for (std::size_t index = 1; index < source_count; ++index) {
            selection += std::format(" index == {0} ? ctx->source{0} :", index);
        }
        selection += " ctx->source0;\n";
    }
    builder.add_source(R"(// What every function receives. Compilers keep it in registers.
typedef struct {{
    const kernel_uniforms* uniforms;
{}{}    bool is_aligned;  // A constant: each vector lies inside the target, and is moved at once.
}} kernel_context;

// Returns the context of item `item`, which may refer to `copy`.
INLINE kernel_context select_item(const kernel_context* ctx, int item, kernel_uniforms* copy) {{
    kernel_context result = *ctx;
    {}
{}    return result;
}})",
                       builder.get_buffer_members(), item_members,
                       builder.has_uniform_buffer()
                           ? "*copy = ctx->items[item];\n    result.uniforms = copy;"
                           : "result.uniforms = ctx->items + item;",
                       selection);
}

/// The parameters of an entry point, and its statements that initialize `context`.
struct entry_signature {
    std::string parameters;
    std::string initialization;
};

entry_signature make_signature(kernel_builder& builder, std::size_t branch_count) {
    const std::string& buffers = builder.get_buffer_parameters();
    const std::string& initializers = builder.get_buffer_initializers();
    if (builder.has_uniform_buffer()) {
        return {buffers +
                    "\n    global const kernel_uniforms* restrict items, int item_count, int "
                    "item_row_count",
                std::format(R"(    const kernel_context all_items = {{.items = items{}}};
    kernel_uniforms uniforms;
    const kernel_context context = select_item(&all_items, item, &uniforms);
)",
                            initializers)};
    }
    if (branch_count == 1) {
        return {buffers + "\n    const kernel_uniforms arguments",
                std::format("    DECLARE_UNIFORMS(kernel_uniforms, uniforms, arguments);\n"
                            "    const kernel_context context = {{.uniforms = uniforms{}}};\n",
                            initializers)};
    }
    builder.add_source("typedef struct {{\n    kernel_uniforms of[{}];\n}} input_uniforms;",
                       branch_count);
    return {buffers + "\n    const input_uniforms arguments",
            std::format("    DECLARE_UNIFORMS(input_uniforms, inputs, arguments);\n"
                        "    const kernel_context context = {{.uniforms = inputs->of, .items = "
                        "inputs->of{}}};\n",
                        initializers)};
}

/// Returns the names of the entry points. Without `finish`, the last work-group does its work.
std::vector<std::string> emit_reduction_entries(kernel_builder& builder,
                                                const entry_signature& signature,
                                                bool is_single_launch) {
    builder.add_source(R"(// A work-item reduces several tiles that lie below each other.
kernel void pass({0}) {{
{1}{2}    local workspace shared;
    strip_state strip;
    strip.unflushed_count = 0;
    init_accumulator(&context, &strip.sums, &shared);
    const int tile_count = context.uniforms->launch.tiles_per_item;
    const int first_tile = get_global_id(1) * tile_count, tile_height = get_tile_height(&context);
    for (int i = 0; i < tile_count && (first_tile + i) * tile_height < context.uniforms->target.height; ++i) {{
        process_tile(&context, &strip, get_global_id(0), (first_tile + i) * tile_height);
    }}
    flush_partial_sums(&strip.sums);
    store_group_result(&context, &strip.sums, &shared);
{3}}}

kernel void finish({0}) {{
{1}{2}    local workspace shared;
    reduce_group_results(&context, &shared, get_group_id(0), get_num_groups(0));
}})",
                       signature.parameters,
                       builder.has_uniform_buffer() ? "    const int item = 0;\n" : "",
                       signature.initialization,
                       is_single_launch ? R"(    local uint finished_count;
    if (is_last_group(&context, &finished_count)) {
        reduce_group_results(&context, &shared, 0, 1);
    }
)"
                                        : "");
    if (is_single_launch) {
        return {"pass"};
    }
    return {"pass", "finish"};
}

/// A custom kernel declares KERNEL_PARAMETERS, and starts with DECLARE_CONTEXT, which defines
/// `ctx`.
void emit_custom_kernel_macros(kernel_builder& builder, const entry_signature& signature) {
    const auto continue_lines = [](std::string_view text) {
        return boost::replace_all_copy(std::string{text}, "\n", " \\\n");
    };
    builder.define("KERNEL_PARAMETERS", continue_lines(signature.parameters));
    builder.define("DECLARE_CONTEXT",
                   continue_lines(std::format(
                       "\n    const int item = 0;\n{}    const kernel_context* ctx = &context",
                       signature.initialization)));
}

/// Returns the statements that process the tile of a work-item or of its group.
std::string_view get_tile_processing(traversal order) {
    if (order == traversal::local_tiles) {
        return R"(    local real tiles0[EVEN_TILE_SIZE], tiles1[ODD_TILE_SIZE];
    process_group_tile(&context, &strip, tiles0, tiles1, (get_global_id(0) - get_local_id(0)) * TILE_WIDTH,
                       context.uniforms->launch.first_row + (item_row - get_local_id(1)) * TILE_HEIGHT);
)";
    }
    if (order == traversal::filtered_tiles) {
        return R"(    local filter_workspace shared;
    filter_tile(&context, &strip, &shared, get_group_id(0) * TILE_WIDTH,
                context.uniforms->launch.first_row + item_row * TILE_HEIGHT);
)";
    }
    return R"(    const int top = context.uniforms->launch.first_row + item_row * get_tile_height(&context);
    if (top < context.uniforms->target.height) {
        process_tile(&context, &strip, get_global_id(0), top);
    }
)";
}

void emit_image_entry(kernel_builder& builder, const entry_signature& signature, traversal order) {
    // The launch of a tiled kernel has only entire groups, so no work-item skips a barrier.
    const std::string_view selection =
        builder.has_uniform_buffer()
            ? R"(    const int item = (int)get_global_id(1) / item_row_count, item_row = get_global_id(1) - item * item_row_count;
    if (item >= item_count) {
        return;
    }
)"
            : "    const int item_row = get_global_id(1);\n";
    builder.add_source("kernel void pass({}) {{\n{}{}    strip_state strip;\n{}}}",
                       signature.parameters, selection, signature.initialization,
                       get_tile_processing(order));
}

}  // namespace

std::vector<std::string> emit_entry_points(kernel_builder& builder,
                                           const kernel_description& description,
                                           std::size_t source_count) {
    const std::size_t branch_count = description.kernel.branches.size();
    emit_context(builder, source_count, branch_count > 1 || builder.has_uniform_buffer());
    const entry_signature signature = make_signature(builder, branch_count);
    if (const node* custom = description.nodes.find_first<custom_kernel_node>()) {
        emit_custom_kernel_macros(builder, signature);
        return custom->get_if<custom_kernel_node>()->entry_points;
    }
    if (description.nodes.find_first<reduce_node>() != nullptr) {
        return emit_reduction_entries(builder, signature, description.tiling.is_single_launch);
    }
    emit_image_entry(builder, signature, description.tiling.order);
    return {"pass"};
}

}  // namespace ferry::detail
