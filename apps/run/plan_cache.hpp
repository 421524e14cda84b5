#pragma once

#include <functional>
#include <list>
#include <mutex>

#include <ferry/plan.hpp>

#include "run/io_adapter.hpp"

namespace ferry::apps {

/// Returns the outputs of the plan for an input of `input_format`.
using output_selector = std::function<output_selection(const format& input_format)>;

/// A least-recently-used cache of one pipeline's plans, keyed by input format, size and adapter.
/// It is thread-safe.
class plan_cache {
public:
    /// The device is opened for the first plan. With `should_explain`, each new plan is printed. It
    /// is also passed to `inspect_plan`, which may reject it by throwing.
    plan_cache(std::function<device()> open_device, pipeline_factory make_steps,
               output_selector select_outputs, bool should_explain,
               std::function<void(const plan&)> inspect_plan)
        : open_device_{std::move(open_device)},
          make_steps_{std::move(make_steps)},
          select_outputs_{std::move(select_outputs)},
          should_explain_{should_explain},
          inspect_plan_{std::move(inspect_plan)} {}

    [[nodiscard]] plan get_plan(const image_spec& input, const io_adapter& adapter = {});

    /// Returns the format and size that the steps produce from `input`. Throws as get_plan() does.
    [[nodiscard]] video::result_description describe_result(const video::frame_description& input);

    /// Opens the device now, so that its absence is one error and not one for each input.
    void require_device() const { open_device_(); }

private:
    std::function<device()> open_device_;
    pipeline_factory make_steps_;
    output_selector select_outputs_;
    bool should_explain_;
    std::function<void(const plan&)> inspect_plan_;
    std::mutex mutex_;
    std::list<std::pair<plan, io_adapter>> entries_;  // The most recently used first.
};

}  // namespace ferry::apps
