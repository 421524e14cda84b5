#pragma once

// The state that the copies of a plan share, and the validation and enqueuing of its runs.

#include <mutex>

#include <ferry/plan.hpp>

#include "execution/banded_run.hpp"
#include "execution/crop_specializer.hpp"
#include "execution/executor.hpp"
#include "memory/overlap.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace detail {

/// Throws if two elements of `images`, the argument `name`, have a pixel in common.
template <class Image>
void require_disjoint(std::string_view name, std::span<const Image> images) {
    for (std::size_t second = 1; second < images.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
            if (share_pixels(images[first], images[second])) {
                fail("{0}[{1}] and {0}[{2}] overlap, expected separate images", name, first,
                     second);
            }
        }
    }
}

/// What a blocking run uses from its start to its end, even if another thread updates the plan.
struct host_run_state {
    lowered_graph graph;
    std::shared_ptr<detail::executor> executor;
    std::optional<band_layout> bands{};  ///< Set at the second run; empty if it has none.
};

}  // namespace detail

struct plan::state {
    state(ferry::device plan_device, graph plan_steps, const plan_options& build_options);

    /// Lowers `steps` with `changes` applied, and throws if that changes their structure. If the
    /// new values only need more general kernels, the plan switches to those permanently.
    [[nodiscard]] detail::lowered_graph lower_with_changes(std::span<const step_change> changes);

    void require_frame_counts(std::size_t source_count, std::size_t target_count) const;

    /// Returns `source`, which is for input `index`, or a copy if it may overlap one of `targets`.
    [[nodiscard]] frame prepare_source(const frame& source, std::size_t index,
                                       std::span<const frame> targets) const;

    /// Implements all runs from frames to frames.
    void enqueue_run(std::span<const frame> sources, std::span<const frame> targets,
                     std::span<const step_change> changes = {});

    /// Validates `sources` and `targets`, and enqueues `active`. The caller holds `mutex`.
    void enqueue_graph(const detail::lowered_graph& active, detail::executor& kernels,
                       std::span<const frame> sources, std::span<const frame> targets) const;

    /// Allocates each of `targets`, and enqueues a run into them.
    void enqueue_run_to_new_frames(std::span<const frame> sources, std::span<frame> targets);

    /// The caller holds `mutex`.
    [[nodiscard]] detail::crop_specializer& get_crop_specializer();

    /// Returns the state for a blocking run with the current values.
    [[nodiscard]] std::shared_ptr<const detail::host_run_state> get_host_run();

    /// Runs from the inputs to the outputs in `images`, if `run` has bands. Returns true if so.
    [[nodiscard]] bool try_run_in_bands(const detail::host_run_state& run,
                                        std::span<const cv::Mat> images);

    /// Implements all runs between host images. It holds `mutex` only to enqueue kernels.
    void run_blocking(std::span<const cv::Mat> sources, std::span<const cv::_OutputArray> targets);

    /// Binds `images`, the inputs and then the outputs, to frames, and runs on those.
    void run_on_bindings(const detail::host_run_state& run, std::span<const cv::Mat> images);

    const ferry::device device;
    const plan_options options;
    const std::vector<image_spec> inputs;
    const std::size_t output_count;
    std::recursive_mutex mutex;  ///< Guards the members that are not const.
    graph steps;
    detail::generalizations general;
    detail::lowered_graph lowered;
    std::shared_ptr<detail::executor> executor;
    std::optional<detail::crop_specializer> crop_specializer;  ///< Created on first use.
    std::shared_ptr<const detail::host_run_state> host_run;    ///< Likewise, after each update.
};

}  // namespace ferry
