#pragma once

#include "graph/node.hpp"
#include "memory/foreign_queue.hpp"

namespace ferry::detail {

/// The device memory of one kernel besides its images: tables, scratch memory and uniforms. Only
/// OpenCL runs reuse the last two, since runs on foreign queues may be concurrent or replayed. In
/// each function, `target` selects the queue.
class kernel_memory {
public:
    /// `nodes` are the indices of the kernel's nodes.
    kernel_memory(device kernel_device, std::span<const int> nodes);

    /// Uploads the tables of `graph` that the memory of `queue` lacks; null stands for OpenCL.
    void upload_changed_tables(const lowered_graph& graph, foreign_queue* queue);
    /// Returns the uploaded table of the node at `position` in the kernel.
    [[nodiscard]] const frame& get_table(int position, const frame& target) const;

    /// Returns `byte_count` bytes, of which the first `zero_byte_count` are zero.
    [[nodiscard]] frame acquire_scratch(const frame& target, std::size_t byte_count,
                                        std::size_t zero_byte_count);
    /// Keeps `scratch` for the next run. The kernel must have reset its zeros.
    void release_scratch(frame scratch);

    /// Returns a buffer that holds `uniforms`.
    [[nodiscard]] frame upload_uniforms(const frame& target,
                                        const std::vector<std::byte>& uniforms);

private:
    /// Holding `host` keeps its address from being reused, so an equal address implies equal
    /// values.
    struct cached_table {
        int node_index;
        cv::Mat host{};
        frame opencl{};  // Each copy is uploaded on first use.
        frame foreign{};
    };

    device device_;
    std::vector<cached_table> tables_;  // One for each node.
    frame scratch_;
    frame uniform_buffer_;
    std::vector<std::byte> uploaded_uniforms_;
};

}  // namespace ferry::detail
