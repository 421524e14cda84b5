#pragma once

// Lowering: from the steps of a graph to nodes.

#include <set>

#include <ferry/graph.hpp>

#include "graph/node.hpp"

namespace ferry::detail {

/// The stages whose values have needed more general kernels. A plan keeps them, so that values
/// which alternate do not recompile each time.
struct generalizations {
    /// The warps that have enlarged what earlier warps had shrunk, and so are not composed.
    std::set<stage_key> splits;
    /// The warps and stencils whose fill has been outside the range of their format.
    std::set<stage_key> unbounded_fills;
    /// The merges whose inputs are disparities, by the index of their first step.
    std::set<std::size_t> disparity_merges;

    bool operator==(const generalizations&) const = default;
};

/// The rectangle `area` of an image of `image_size`, which takes the place of a graph's input.
struct input_window {
    cv::Size image_size;
    cv::Rect area;
};

/// Lowers `steps` with at least the generalizations in `general`, and adds those that its values
/// need. If `window` is set, the steps receive it instead of the input. Throws an error that
/// names the step if one rejects its input.
[[nodiscard]] lowered_graph lower_graph(const graph& steps, generalizations& general,
                                        std::optional<input_window> window = {});

/// Lowers only the first `step_count` steps of `steps`, which must have one input and be one
/// pipeline with an output that is not YUV. The nodes are the first of those of lower_graph().
[[nodiscard]] lowered_graph lower_prefix(const graph& steps, std::size_t step_count,
                                         generalizations& general, input_window window);

/// Returns the graph of `steps`. It has a copy of `input` for each frame of the merge step, if any.
[[nodiscard]] graph make_pipeline_graph(pipeline steps, const image_spec& input);

}  // namespace ferry::detail
