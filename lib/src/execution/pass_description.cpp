#include "execution/pass_description.hpp"

#include <format>
#include <set>

namespace ferry::detail {
namespace {

std::vector<std::string> get_step_names(const lowered_graph& graph, const fused_kernel& kernel) {
    const kernel_branch& branch = kernel.branches.front();
    std::set<int> indices{branch.nodes.begin(), branch.nodes.end()};
    indices.insert(branch.crops.begin(), branch.crops.end());
    indices.insert(branch.flips.begin(), branch.flips.end());
    std::vector<std::string> names;
    std::optional<std::size_t> previous_step;
    for (const int index : indices) {
        const node_origin& origin = graph.nodes[index].origin;
        if (!origin.step_name.empty() &&
            std::exchange(previous_step, origin.key.step_index) != origin.key.step_index) {
            names.push_back(origin.step_name);
        }
    }
    if (kernel.target.planes != plane_group::all) {
        names.emplace_back(kernel.target.planes == plane_group::luma ? "luma" : "chroma");
    }
    return names;
}

/// Names the warps of `kernel` that the path of another output evaluates too.
std::string describe_recomputed_warps(const lowered_graph& graph, const fused_kernel& kernel) {
    std::string text;
    for (const node* warp : node_list{graph, kernel.branches.front()}) {
        const auto is_other_instance = [&](const node& other) {
            return &other != warp && other.is<resample_node>() &&
                   other.origin.key == warp->origin.key &&
                   other.origin.merge_input_index == warp->origin.merge_input_index;
        };
        if (warp->is<resample_node>() && warp->continues_composition &&
            kernel.target.planes == plane_group::all &&
            std::ranges::any_of(graph.nodes, is_other_instance)) {
            text += std::format("; recomputes {}: composed warps sample the source once",
                                warp->origin.step_name);
        }
    }
    return text;
}

std::size_t get_byte_count(const format& pixels, cv::Size size) {
    return static_cast<std::size_t>(get_bytes_per_pixel(pixels) * cv::Size2d{size}.area());
}

}  // namespace

pass_info describe_pass(const lowered_graph& graph, const compiled_graph& compiled,
                        std::size_t index) {
    const fused_kernel& kernel = compiled.fused.kernels[index];
    const auto [pixels, size] = get_image_type(graph, compiled.fused, kernel.target.image);
    pass_info info{.steps = get_step_names(graph, kernel),
                   .format = pixels,
                   .size = size,
                   .source = {},
                   .element_type = std::string{to_string(kernel.element)},
                   .schedule = std::string{to_string(compiled.schedules[index].order)},
                   .rationale = kernel.rationale + describe_recomputed_warps(graph, kernel),
                   .bytes_written = get_byte_count(kernel.target.pixels,
                                                   graph.nodes[kernel.get_last_node()].size)};
    for (const kernel_branch& branch : kernel.branches) {
        info.bytes_read += get_byte_count(branch.source.pixels, get_window(graph, branch).size());
    }
    return info;
}

}  // namespace ferry::detail
