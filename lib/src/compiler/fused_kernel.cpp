#include "compiler/fused_kernel.hpp"

namespace ferry::detail {

int fused_kernel::get_last_node() const {
    const kernel_branch& branch = branches.front();
    return std::max({branch.root, branch.flips.empty() ? 0 : branch.flips.back(),
                     branch.crops.empty() ? 0 : branch.crops.back(),
                     branch.nodes.empty() ? 0 : branch.nodes.back()});
}

node_list::node_list(const lowered_graph& graph, const kernel_branch& branch) {
    for (const int index : branch.nodes) {
        push_back(&graph.nodes[index]);
    }
}

cv::Rect get_window(const lowered_graph& graph, const kernel_branch& branch) {
    const node& root = graph.nodes[branch.root];
    const auto* input = root.get_if<input_node>();
    // A stored copy of an input holds only its window.
    cv::Rect window = input != nullptr && input->source.image == branch.source.image
                          ? root.window
                          : cv::Rect{{}, root.size};
    for (const int index : branch.crops) {
        window = graph.nodes[index].window + window.tl();
    }
    return window;
}

cv::Size get_processed_size(const lowered_graph& graph, const fused_kernel& kernel) {
    const node& last = graph.nodes[kernel.get_last_node()];
    return last.is<reduce_node>() || last.is<custom_kernel_node>() ? last.input_size : last.size;
}

double get_bytes_per_pixel(const format& pixels) {
    const cv::Size block{4, 2};
    double bytes = 0;
    for (int plane = 0; plane < pixels.get_plane_count(); ++plane) {
        bytes += pixels.plane_size(plane, block).area() * CV_ELEM_SIZE(pixels.plane_type(plane));
    }
    return bytes / block.area();
}

}  // namespace ferry::detail
