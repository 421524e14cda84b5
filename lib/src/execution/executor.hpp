#pragma once

#include <ferry/plan.hpp>

#include "execution/kernel_launcher.hpp"

namespace ferry::detail {

/// Compiles a graph for a device, enqueues its kernels in order, and allocates the images between
/// them. It runs any graph with the structure of the one that it was constructed for. No source may
/// overlap a target. It is not thread-safe.
class executor {
public:
    executor(const device& device, const lowered_graph& graph, const plan_options& options);
    executor(const executor&) = delete;
    executor& operator=(const executor&) = delete;

    /// Runs `graph` from one source for each input to one target for each output.
    void run(const lowered_graph& graph, std::span<const frame> sources,
             std::span<const frame> targets);

    /// Runs each of `graphs` in as few launches as possible. `sources` and `targets` hold the
    /// frames of one run after another. The targets for one output are views of one frame.
    void run_batch(std::span<const lowered_graph* const> graphs, std::span<const frame> sources,
                   std::span<const frame> targets);

    /// Returns true if each kernel computes rows of an output directly from the inputs.
    [[nodiscard]] bool can_run_rows(const lowered_graph& graph) const;

    /// Computes only `rows` of `image`, if that is the index of an output. It may also write
    /// arbitrary pixels to the rows below them. Requires can_run_rows().
    void run_rows(const lowered_graph& graph, std::span<const frame> sources,
                  std::span<const frame> targets, int image, cv::Range rows);

    /// Returns true if a reduction writes `image`.
    [[nodiscard]] bool is_reduction_result(int image, const lowered_graph& graph) const;

    /// Describes each kernel, with the sizes of `graph`.
    [[nodiscard]] std::vector<pass_info> describe_passes(const lowered_graph& graph);

private:
    /// Returns true if each kernel can process all of `graphs` in one launch.
    [[nodiscard]] bool can_batch(std::span<const lowered_graph* const> graphs) const;
    /// Points `frames_` to the frame of each image.
    void bind_frames(const lowered_graph& graph, std::span<const frame> sources,
                     std::span<const frame> targets);
    void launch_kernel(const lowered_graph& graph, std::size_t index, cv::Range rows);
    void run_kernels(const lowered_graph& graph, std::span<const frame> sources,
                     std::span<const frame> targets);

    compiled_graph compiled_;
    std::vector<kernel_launcher> launchers_;
    /// By image index: the temporary images of the current run, and the substitutes for targets
    /// that a later kernel cannot read.
    std::vector<frame> temporaries_;
    std::vector<const frame*> frames_;  // By image index, during a run.
};

}  // namespace ferry::detail
