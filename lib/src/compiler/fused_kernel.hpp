#pragma once

#include <algorithm>

#include "compiler/type_inference.hpp"
#include "runtime/lane_count.hpp"

namespace ferry::detail {

/// The properties of a device that fusion and scheduling depend on.
struct device_traits {
    int lane_count = 4;  ///< The floats in a vector.
    bool is_lane_count_fixed = false;
    int compute_unit_count = 1;
    bool has_subnormals = false;
    bool has_ptx = false;  ///< True if kernels may use the inline PTX of intrinsics.cl.
    /// True if fence_device_memory() orders stores across work-groups, which OpenCL 1.2 cannot.
    bool has_device_fence = false;

    [[nodiscard]] bool is_cpu() const { return is_cpu_lane_count(lane_count); }
};

/// A stored image, and the nodes that a kernel applies to it.
struct kernel_branch {
    image_view source;
    int root = 0;              ///< The node whose result `source` holds.
    std::vector<int> crops{};  ///< The nodes that only narrow the window of `source`.
    std::vector<int> nodes{};
    std::vector<int> flips{};  ///< In an integer kernel: the nodes that mirror the loads instead.
};

/// The nodes that one kernel computes.
struct fused_kernel {
    /// One branch, or one for each input of a merge. Their nodes have the same structure, and are
    /// the same nodes from the merge on.
    std::vector<kernel_branch> branches{};
    image_view target{};
    element_type element = element_type::float32;
    std::string rationale{};  ///< For pass_info.

    /// Returns the node whose result the kernel writes.
    [[nodiscard]] int get_last_node() const;
};

/// A read-only list of the nodes in one branch of a kernel.
class node_list : public std::vector<const node*> {
public:
    node_list(const lowered_graph& graph, const kernel_branch& branch);

    /// Returns the positions of the nodes of one kind.
    template <class Operation>
    [[nodiscard]] std::vector<int> find_all() const {
        std::vector<int> positions;
        for (int position = 0; const node* current : *this) {
            if (current->is<Operation>()) {
                positions.push_back(position);
            }
            ++position;
        }
        return positions;
    }

    /// Returns the first node of one kind, or null.
    template <class Operation>
    [[nodiscard]] const node* find_first() const {
        const auto match = std::ranges::find_if(*this, &node::is<Operation>);
        return match == end() ? nullptr : *match;
    }
};

/// Returns the rectangle of its source that `branch` reads.
[[nodiscard]] cv::Rect get_window(const lowered_graph& graph, const kernel_branch& branch);

/// Returns the size of the image that `kernel` writes, reduces or passes to a custom kernel.
[[nodiscard]] cv::Size get_processed_size(const lowered_graph& graph, const fused_kernel& kernel);

/// Returns the average bytes of a pixel over all planes of `pixels`.
[[nodiscard]] double get_bytes_per_pixel(const format& pixels);

}  // namespace ferry::detail
