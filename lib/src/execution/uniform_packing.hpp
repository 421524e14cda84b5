#pragma once

// Packs the values of nodes and frames into the struct `kernel_uniforms` of a kernel.

#include "codegen/kernel_code.hpp"

namespace ferry::detail {

/// One branch of a kernel with its values and frames: one image of a batch, or one input of a
/// merge.
struct kernel_invocation {
    const lowered_graph* graph;
    std::size_t branch_index;
    const frame* source;
    const frame* target;
    cv::Range rows =
        cv::Range::all();  ///< Of the target. A few rows below them may be written too.
};

/// Appends the bytes of one `kernel_uniforms` for `invocation` of `kernel` to `bytes`.
/// `images` holds the frame of each image index.
void append_uniforms(const fused_kernel& kernel, std::span<const uniform_binding> bindings,
                     int width_multiplier, const kernel_invocation& invocation,
                     const launch_info& launch, std::span<const frame* const> images,
                     std::vector<std::byte>& bytes);

}  // namespace ferry::detail
