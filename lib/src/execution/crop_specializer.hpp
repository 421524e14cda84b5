#pragma once

#include "graph/lowering.hpp"

namespace ferry::detail {

/// Specializes a graph with one input for each window in a batch of crops, or of images of
/// several sizes.
///
/// All crops give one output size, so the trailing point steps of a pipeline have the same input
/// for each. Only the steps before them, the prefix, are lowered again for each crop.
class crop_specializer {
public:
    /// `uncropped` is `steps`, lowered for its entire input with `general`.
    crop_specializer(graph steps, generalizations general, lowered_graph uncropped);

    /// Returns the lowered graph for each of `crops`, valid until the next call. Throws unless each
    /// crop lies inside its image, and has the output sizes and kernels of the uncropped graph.
    /// `name` identifies `crops` in an error.
    [[nodiscard]] std::vector<const lowered_graph*> specialize(std::span<const input_window> crops,
                                                               std::string_view name);

private:
    [[nodiscard]] lowered_graph lower_crop(input_window crop) const;
    /// Returns true if the prefix is one step that has step::refit.
    [[nodiscard]] bool can_refit() const;
    /// Overwrites the values of `crop_graphs_[index]` that depend on `crop`.
    void update_values(std::size_t index, input_window crop, std::string_view name);

    graph steps_;
    generalizations general_;
    lowered_graph uncropped_;
    std::optional<std::size_t> prefix_step_count_;  // Empty if all steps must be lowered.
    lowered_graph uncropped_prefix_;
    std::vector<lowered_graph> crop_graphs_;
};

}  // namespace ferry::detail
