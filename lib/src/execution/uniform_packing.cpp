#include "execution/uniform_packing.hpp"

#include "codegen/pixel_layout.hpp"
#include "graph/warp_analysis.hpp"

namespace ferry::detail {
namespace {

void append_bytes(std::span<const std::byte> values, std::vector<std::byte>& bytes) {
    bytes.insert(bytes.end(), values.begin(), values.end());
}

void append_object(const auto& object, std::vector<std::byte>& bytes) {
    append_bytes(std::as_bytes(std::span{&object, 1}), bytes);
}

/// Returns the gain and offset of x, and then of y, of a `warp` that keeps the axes.
cv::Vec4f get_axis_maps(const node& warp) {
    const cv::Point2d offset = warp.to_input({0, 0});
    const cv::Point2d gain = warp.to_input({1, 1}) - offset;
    return cv::Vec4d{gain.x, offset.x, gain.y, offset.y};
}

/// Returns for the x and y axes 1 if an odd number of `flips` mirror it, and otherwise 0.
std::array<int, 2> combine_flips(const lowered_graph& graph, std::span<const int> flips) {
    std::array<int, 2> result{};
    for (const int index : flips) {
        const auto [mirrors_x, mirrors_y] = get_mirrored_axes(graph.nodes[index]).value();
        result = {result[0] ^ static_cast<int>(mirrors_x), result[1] ^ static_cast<int>(mirrors_y)};
    }
    return result;
}

}  // namespace

void append_uniforms(const fused_kernel& kernel, std::span<const uniform_binding> bindings,
                     int width_multiplier, const kernel_invocation& invocation,
                     const launch_info& launch, std::span<const frame* const> images,
                     std::vector<std::byte>& bytes) {
    using kind = uniform_binding::kind;
    const lowered_graph& graph = *invocation.graph;
    const kernel_branch& branch = kernel.branches[invocation.branch_index];
    const auto append_descriptor = [&](const frame& image, plane_group planes, cv::Rect window) {
        window.x *= width_multiplier;
        window.width *= width_multiplier;
        append_object(make_descriptor(image, planes, window), bytes);
    };
    const auto get_parameters = [&](const node& current) -> const std::vector<parameter>& {
        return current.is<merge_node>() && invocation.branch_index > 0
                   ? current.other_input_parameters[invocation.branch_index - 1]
                   : current.parameters;
    };
    for (const auto& [type, position, index] : bindings) {
        const node& current = graph.nodes[branch.nodes.empty() ? 0 : branch.nodes[position]];
        switch (type) {
        case kind::source:
            append_descriptor(*invocation.source, branch.source.planes, get_window(graph, branch));
            break;
        case kind::target:
            append_descriptor(*invocation.target, kernel.target.planes,
                              {{}, get_processed_size(graph, kernel)});
            break;
        case kind::mask: append_descriptor(current.mask, plane_group::all, {}); break;
        case kind::side_image: {
            const frame& side = *images[current.side_images[index].image];
            append_descriptor(side, plane_group::all, {{}, side.size()});
            break;
        }
        case kind::mirrored_axes: append_object(combine_flips(graph, branch.flips), bytes); break;
        case kind::axis_maps: append_object(get_axis_maps(current), bytes); break;
        case kind::launch: append_object(launch, bytes); break;
        case kind::hints: append_object(current.hints, bytes); break;
        case kind::parameter:
            append_bytes(std::as_bytes(std::span{get_parameters(current)[index].values}), bytes);
            break;
        case kind::fill: append_object(current.fill, bytes); break;
        case kind::input_size: append_object(cv::Size2f{current.input_size}, bytes); break;
        case kind::padding: append_object(int{}, bytes); break;
        }
    }
}

}  // namespace ferry::detail
