#pragma once

#include <map>

#include <boost/container/static_vector.hpp>

#include <ferry/kernel.hpp>

#include "compiler/compiled_graph.hpp"
#include "execution/kernel_memory.hpp"
#include "execution/schedule_tuner.hpp"
#include "execution/uniform_packing.hpp"

namespace ferry::detail {

/// Builds one kernel of a compiled graph, binds its arguments and launches it on the queue of its
/// target. It is not thread-safe.
class kernel_launcher {
public:
    /// Builds the default variant of kernel `index` of `compiled`, which must outlive the launcher.
    /// Other variants are built on first use. `graph` supplies the structure.
    kernel_launcher(device launch_device, const compiled_graph& compiled, std::size_t index,
                    const lowered_graph& graph);

    /// Enqueues `invocations` in as few launches as possible. Their targets must be views of one
    /// frame, and their graphs must have the same tables. A merge takes one invocation for each
    /// input, and a reduction without a merge exactly one. `images` holds the frame of each image
    /// index, for side images and the tables of earlier reductions.
    void launch(std::span<const kernel_invocation> invocations,
                std::span<const frame* const> images);

    /// Returns the OpenCL C source of the default variant.
    [[nodiscard]] const std::string& get_source(const lowered_graph& graph);

private:
    struct built_variant {
        kernel_code code;
        std::vector<kernel> entry_points;
    };

    [[nodiscard]] bool needs_generic_variant(const lowered_graph& graph,
                                             std::size_t branch_index) const;
    /// Builds `variant` on first use. That may shrink the work-group, and discard other variants.
    [[nodiscard]] const built_variant& get_variant(const lowered_graph& graph,
                                                   kernel_variant variant);

    /// Launches the longest prefix of `invocations` that fits one launch, and returns its length.
    /// Returns 0 if a new variant has shrunk the work-group; the caller must then retry.
    std::size_t launch_batch_chunk(std::span<const kernel_invocation> invocations,
                                   std::span<const frame* const> images);
    /// Returns the size in elements of the part of the target that `invocation` covers.
    [[nodiscard]] cv::Size get_launch_size(const kernel_invocation& invocation) const;
    /// Returns the shape of a launch for `image_count` invocations like `invocation`.
    [[nodiscard]] schedule_tuner::selection select_shape(const kernel_invocation& invocation,
                                                         std::size_t image_count);
    /// Returns the grid of one image, and sets the members of `launch` that describe it.
    [[nodiscard]] grid get_grid(const kernel_invocation& invocation, launch_shape shape,
                                launch_info& launch) const;
    /// Fills `sources_` for the longest prefix of `invocations` that reads at most
    /// `max_batch_sources` buffers, and returns that prefix.
    [[nodiscard]] std::span<const kernel_invocation> collect_sources(
        std::span<const kernel_invocation> invocations);
    /// Returns the grid of entry point `index`, if that of the first image is `range`.
    [[nodiscard]] grid get_entry_grid(const lowered_graph& graph, std::size_t index,
                                      grid range) const;
    [[nodiscard]] int find_source(const frame& source) const;
    /// Resets `arguments_` to the buffers of `code`.
    void bind_buffers(const kernel_code& code, const kernel_invocation& invocation,
                      std::span<const frame* const> images, const frame& scratch);
    /// Returns scratch memory for `group_count` work-groups, whose first `common_bytes` are zero.
    [[nodiscard]] frame acquire_scratch(const frame& target, int group_count);

    device device_;
    const compiled_graph* compiled_;
    const fused_kernel* kernel_;
    schedule schedule_;
    std::optional<reduce_node> reduction_;
    std::optional<custom_kernel_node> custom_kernel_;
    std::map<kernel_variant, built_variant> variants_;
    kernel_memory memory_;
    std::optional<schedule_tuner> tuner_;
    std::pair<cv::Size, bool> tuner_key_;  // The size and alignment of its launches.
    // These are members only so that a launch reuses their allocations.
    std::vector<std::byte> uniforms_;
    std::vector<argument> arguments_;
    boost::container::static_vector<const frame*, max_batch_sources> sources_;
};

}  // namespace ferry::detail
