// Emits one function for each node, and the functions that call them in order.

#include <ranges>
#include <utility>

#include "codegen/emitters.hpp"
#include "graph/identifiers.hpp"

namespace ferry::detail {
namespace {

using uniform_kind = uniform_binding::kind;

/// What surrounds the code of a node in its function.
struct function_template {
    std::string_view return_type;
    std::string parameters;
    std::string variables;
    std::string_view result;
    std::string macros{};
};

constexpr std::string_view position_variables = "\n    const real x = ferry_at.x, y = ferry_at.y;";

class node_emitter {
public:
    node_emitter(kernel_builder& builder, const kernel_description& description)
        : builder_{builder},
          description_{description},
          nodes_{description.nodes},
          warps_{nodes_.find_all<resample_node>()} {}

    void emit() {
        for (int position = 0; position < description_.get_node_count(); ++position) {
            declare_arguments(position);
            emit_node(position);
        }
        if (description_.tiling.order == traversal::integer_resize) {
            warps_.clear();  // The host evaluates the warp, whose code needs floats.
        }
        if (!warps_.empty()) {
            emit_locate();
        }
        if (description_.tiling.order != traversal::custom) {
            emit_result_chain();
        }
    }

private:
    void declare_arguments(int position) {
        const node& current = *nodes_[position];
        const std::string name = description_.get_node_name(position);
        const auto add_floats = [&](std::string_view suffix, std::size_t count,
                                    uniform_binding binding) {
            builder_.add_uniform(std::format("float {}_{}[{}]", name, suffix, count),
                                 count * sizeof(float), binding);
        };
        for (std::size_t index = 0; const parameter& argument : current.parameters) {
            add_floats(argument.name, argument.values.size(),
                       {uniform_kind::parameter, position, index++});
        }
        if (current.is<resample_node>()) {
            add_floats("ferry_size", 2, {uniform_kind::input_size, position});
        }
        if (current.is<resample_node>() || current.is<stencil_node>()) {
            add_floats("ferry_fill", 4, {uniform_kind::fill, position});
        }
        if (current.body.has_table) {
            builder_.add_buffer("const float", name + "_table",
                                {buffer_binding::kind::table, position});
        }
    }

    void emit_node(int position) {
        const node& current = *nodes_[position];
        const std::string name = description_.get_node_name(position);
        for (std::size_t index = 0; index < current.side_images.size(); ++index) {
            emit_side_reader(builder_, description_, position, index);
        }
        if (current.is<custom_kernel_node>()) {
            builder_.add_source("#define SIDE_BUFFER(index) ctx->{}_side##index\n\n{}", name,
                                format_side_macro(position, "READ_SIDE(index, x, y)", "x, y"));
        }
        if (current.is<reduce_node>() || current.is<custom_kernel_node>()) {
            builder_.add_source(
                "#define PARAMETER(name) {}##name\n\n#define TABLE ctx->{}_table\n\n{}\n{}",
                description_.get_uniform(position, ""), name, current.body.code,
                current.body.library);
            return;
        }
        builder_.add_library(current.body.library, std::format("node_{}_library", position));
        if (const auto* merge = current.get_if<merge_node>()) {
            builder_.add_source("typedef struct {{\n    real of[5];\n}} merge_sums;");
            emit_function(position, name + "_finish", merge->finish_code,
                          {"pixel", "merge_sums ferry_sums",
                           "pixel p = make_uniform_pixel(0);\n    real* c = p.c;\n"
                           "    const real* merged = ferry_sums.of;",
                           "p"});
        }
        emit_function(position, name, current.body.code, get_template(position));
    }

    /// Returns the definition of `macro`, which reads side image `index` at `coordinates`.
    [[nodiscard]] std::string format_side_macro(int position, std::string_view macro,
                                                std::string_view coordinates) const {
        std::string selection;
        for (std::size_t index = 0; index < nodes_[position]->side_images.size(); ++index) {
            selection += std::format("index == {0} ? read_{1}_side{0}(ctx, {2}) : ", index,
                                     description_.get_node_name(position), coordinates);
        }
        return std::format("#define {} ({}make_uniform_pixel(0))\n", macro, selection);
    }

    [[nodiscard]] function_template get_template(int position) const {
        const node& current = *nodes_[position];
        if (current.is<resample_node>()) {
            return {"position", "position p", "real x = p.x, y = p.y;", "(position){x, y}"};
        }
        function_template result{"pixel", "pixel p", "real* c = p.c;", "p"};
        if (!current.side_images.empty()) {
            result.macros =
                "#undef SIDE_PIXEL\n" +
                format_side_macro(position, "SIDE_PIXEL(index)",
                                  "LANE(float, ferry_at.x, 0), LANE(float, ferry_at.y, 0)");
        }
        if (current.is<merge_node>()) {
            result = {"merge_sums", "merge_sums ferry_sums, pixel p",
                      "real* merged = ferry_sums.of;\n    const real* c = p.c;", "ferry_sums"};
        } else if (current.is<stencil_node>()) {
            result = get_stencil_template(position);
        }
        if (current.traits.reads_position || !current.is<map_node>()) {
            result.parameters += ", position ferry_at";
            result.variables += current.traits.reads_position ? position_variables : "";
        }
        return result;
    }

    [[nodiscard]] function_template get_stencil_template(int position) const {
        const node& current = *nodes_[position];
        function_template result{"pixel", "int ferry_x, int ferry_y",
                                 "pixel p = make_uniform_pixel(0);\n    real* c = p.c;", "p"};
        std::string tap = "read_with_border(ctx, ferry_x + (dx), ferry_y + (dy))";
        const traversal order = description_.tiling.order;
        if (order == traversal::gathered_stencil) {
            result.parameters = "const pixel* ferry_center";
            tap = "ferry_center[4 * (dy) + (dx)]";
        } else if (order != traversal::direct_taps) {
            result.parameters = "BUFFER_SPACE const real* const* ferry_rows, int ferry_v";
            tap = std::format("load_buffered(ferry_rows[{} + (dy)] + ferry_v, {}, {}, (dx) * {})",
                              current.get_if<stencil_node>()->radius.value().height,
                              format_channel_stride(description_, position),
                              description_.count_channels(current.input_format),
                              description_.tiling.width_multiplier);
        }
        // A direct tap holds the code for borders, and is not worth unrolling.
        result.macros = std::format("#undef TAP\n#define TAP(dx, dy) {}\n", tap);
        builder_.define("TAP_LOOP", order == traversal::direct_taps ? "" : "UNROLLED");
        return result;
    }

    void emit_function(int position, std::string_view name, std::string_view code,
                       const function_template& wrapper) {
        const node& current = *nodes_[position];
        std::string variables = wrapper.variables;
        const auto declare = [&](std::string_view type, std::string_view variable,
                                 const auto& value) {
            if (contains_identifier(code, variable) ||
                contains_identifier(current.body.epilogue, variable) || variable == "channels") {
                variables += std::format("\n    {} {} = {};", type, variable, value);
            }
        };
        declare("const int", "channels", description_.count_channels(current.input_format));
        declare("const bool", "ferry_is_integral", description_.input_types[position].is_integral);
        declare("const bool", "ferry_tolerates_error",
                description_.types[position].reaches_only_bytes);
        for (const parameter& argument : current.parameters) {
            const bool is_scalar = argument.values.size() == 1;
            variables += std::format("\n    const float{} {} = {}{};", is_scalar ? "" : "*",
                                     argument.name, is_scalar ? "*" : "",
                                     description_.get_uniform(position, argument.name));
        }
        if (current.body.has_table) {
            variables += std::format("\n    global const float* table = ctx->{}_table;",
                                     description_.get_node_name(position));
        }
        const auto format_line = [](const std::string& statements) {
            return statements.empty() ? "" : std::format("    {}\n", statements);
        };
        builder_.add_definition(
            name,
            std::format("{}INLINE {} {}(const kernel_context* ctx, {}) {{\n    {}\n{}    {{\n"
                        "#line 1 \"node_{}\"\n{}\n{}    }}\n{}    return {};\n}}",
                        wrapper.macros, wrapper.return_type, name, wrapper.parameters, variables,
                        format_line(current.body.prologue), position, code, resume_line_numbers,
                        format_line(current.body.epilogue), wrapper.result));
    }

    /// Positions pass through the warps from the last to the first.
    void emit_locate() {
        const resample_node& sampling = get_resampling(*nodes_[warps_.back()]);
        builder_.define("WARP_COUNT", std::ssize(warps_));
        builder_.define("INTERPOLATION", get_interpolation_code(sampling));
        builder_.define("apply_last_warp", description_.get_node_name(warps_.back()));
        builder_.add_uniform("sampling_hints hints", sizeof(sampling_hints),
                             {uniform_kind::hints, warps_.back()});
        // Wider filters than bilinear apply the source's own border to each tap.
        std::string_view source_margin = sampling.is_at_most_bilinear() ? "0.0f" : "2.0f";
        if (sampling.has_footprint()) {
            source_margin = sampling.is_antialiased ? "get_antialias_margin(ctx)"
                                                    : "ctx->uniforms->hints.max_filter_width";
        }
        // Separable resampling needs both coordinates, even if one of them is outside.
        const bool skips_invisible =
            description_.tiling.order != traversal::filtered_tiles &&
            (description_.tiling.order != traversal::separable || description_.uses_generic_loads);
        std::string calls;
        std::string bordered_calls;
        for (std::size_t warp = warps_.size(); warp-- > 0;) {
            const int position = warps_[warp];
            const std::string call =
                std::format("{}(ctx, p)", description_.get_node_name(position));
            calls += std::format("    p = {};\n", call);
            bordered_calls += std::format(
                R"(    p = {1}{2};
    if (UNLIKELY(is_out_of_bounds(p, {3}))) {{
        borders->is_at_border[{0}] = true;
        borders->coverage[{0}] = apply_border(&p, {3}, {4}, {5}, {6});
{7}    }}
)",
                warp, warp + 1 == warps_.size() ? "borders->sampled_at = " : "", call,
                description_.get_uniform(position, "ferry_size"),
                warp == 0 ? source_margin : "0.0f",
                std::to_underlying(nodes_[position]->get_if<resample_node>()->border),
                sampling.method == interpolation::nearest,
                skips_invisible
                    ? std::format("        if (!any_lane(borders->coverage[{}] > 0.0f)) {{\n"
                                  "            return p;\n        }}\n",
                                  warp)
                    : "");
        }
        builder_.add_source(R"(// Maps output positions to the source, without borders.
INLINE position map_position(const kernel_context* ctx, position p) {{
{}    return p;
}}

// Maps output positions into the source, and records in `borders` where they leave an image.
INLINE position locate(const kernel_context* ctx, position p, border_state* borders) {{
    borders->is_visible = false;
    UNROLLED for (int warp = 0; warp < WARP_COUNT; ++warp) {{
        borders->is_at_border[warp] = false;
    }}
{}    borders->is_visible = true;
    return p;
}})",
                            calls, bordered_calls);
    }

    /// Returns the statements for the nodes from position `first` to `end`. Values pass through
    /// them in order, and are blended with the fill at each warp.
    [[nodiscard]] std::string format_value_calls(int first, int end) const {
        std::string calls;
        for (int position = first, warp = 0; position < end; ++position) {
            calls += format_map_calls(description_, position, position + 1, "make_position(x, y)");
            if (nodes_[position]->is<resample_node>()) {
                calls += std::format(R"(    if (UNLIKELY(borders->is_at_border[{0}])) {{
        p = blend_border(p, borders->coverage[{0}], {1}, {2});
    }}
)",
                                     warp++, description_.get_uniform(position, "ferry_fill"),
                                     description_.count_channels(nodes_[position]->input_format));
            }
        }
        return calls;
    }

    /// Emits the function that takes a vector from the sampler or the last stencil to the sink.
    void emit_result_chain() {
        const std::vector<int> stencils = nodes_.find_all<stencil_node>();
        const std::vector<int> merges = nodes_.find_all<merge_node>();
        const int end = merges.empty() ? description_.get_node_count() : merges.front();
        int after_sampling = stencils.empty() ? 0 : stencils.back() + 1;
        if (description_.tiling.order == traversal::integer_resize) {
            after_sampling = description_.find_first_sampler() + 1;
        }
        if (const std::vector<int> loop_starts = description_.find_loop_starts();
            !loop_starts.empty()) {
            after_sampling = loop_starts.back();
        }
        std::string body =
            format_value_calls(warps_.empty() ? after_sampling : warps_.front(), end);
        constexpr std::string_view write_call = "    write_pixels(ctx, strip, v, x, y, p);\n";
        if (merges.empty()) {
            body += write_call;
        } else {
            const std::string name = description_.get_node_name(end);
            body += std::format("    strip->merged[v] = {}(ctx, strip->merged[v], p, {});\n", name,
                                warps_.empty() ? "make_position(x, y)" : "borders->sampled_at");
            if (nodes_[end]->get_if<merge_node>()->skips_fill && warps_.size() == 1) {
                body.insert(0, "    if (!borders->is_visible) {\n        return;\n    }\n");
            }
            builder_.add_source(
                R"(INLINE void emit_merged(const kernel_context* ctx, strip_state* strip, int v, int x, int y) {{
    x += v * LANES;
    pixel p = {}_finish(ctx, strip->merged[v]);
{}{}}})",
                name, format_value_calls(end + 1, description_.get_node_count()), write_call);
        }
        builder_.add_source(
            R"(// Applies the remaining nodes to vector `v` of the strip that starts at (`x`, `y`).
INLINE void {}(const kernel_context* ctx, strip_state* strip, int v, int x, int y, pixel p{}) {{
    x += v * LANES;
{}}})",
            warps_.empty() ? "emit_pixels" : "emit_sample",
            warps_.empty() ? "" : ",\n                        const border_state* borders", body);
    }

    kernel_builder& builder_;
    const kernel_description& description_;
    const node_list& nodes_;
    std::vector<int> warps_;
};

}  // namespace

std::string format_map_calls(const kernel_description& description, int first, int end,
                             std::string_view at) {
    std::string calls;
    for (int position = first; position < end; ++position) {
        if (const node& current = *description.nodes[position]; current.is<map_node>()) {
            calls += std::format("    p = {}(ctx, p{}{});\n", description.get_node_name(position),
                                 current.traits.reads_position ? ", " : "",
                                 current.traits.reads_position ? at : "");
        }
    }
    return calls;
}

void emit_nodes(kernel_builder& builder, const kernel_description& description) {
    node_emitter{builder, description}.emit();
}

}  // namespace ferry::detail
