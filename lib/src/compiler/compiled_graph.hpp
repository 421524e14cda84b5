#pragma once

// Runs the phases between lowering and code generation, and allocates the images between kernels.

#include "compiler/fusion.hpp"
#include "compiler/schedule.hpp"

namespace ferry::detail {

/// How one device computes all graphs of one structure. It refers to no queue or buffer.
struct compiled_graph {
    device_traits device;
    std::vector<value_type> types;
    fused_graph fused;
    std::vector<schedule> schedules;  ///< One for each kernel.
    /// For each image: the index of the last kernel that reads it, or -1. After that kernel, the
    /// buffer of a temporary image may be reused.
    std::vector<int> last_readers;
};

[[nodiscard]] compiled_graph compile_graph(const lowered_graph& graph, const device_traits& device,
                                           bool fuses_steps = true);

}  // namespace ferry::detail
