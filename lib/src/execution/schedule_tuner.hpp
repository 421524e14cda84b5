#pragma once

#include <optional>

#include <boost/compute/event.hpp>

#include "compiler/schedule.hpp"
#include "runtime/autotuner.hpp"

namespace ferry::detail {

/// Selects the fastest launch shape of one kernel by timing some of its launches, without waiting
/// for any. It is not thread-safe.
class schedule_tuner {
public:
    /// The number of launches before the first timed one. A short job is never tuned.
    static constexpr int initial_launch_count = 32;

    struct selection {
        launch_shape shape;
        bool is_timed;  ///< If true, pass the launch's event to add_pending_launch().
    };

    /// The first of `candidates` is the default.
    explicit schedule_tuner(std::span<const launch_shape> candidates);

    [[nodiscard]] selection select_shape();

    /// Records the profiled `event` of the latest selection, whose time is read once it finishes.
    void add_pending_launch(compute::event event);

private:
    autotuner<launch_shape> autotuner_;
    launch_shape untimed_shape_;  // The result of the last complete round, or the default.
    int launch_count_ = 0;
    std::optional<compute::event> pending_launch_;
};

}  // namespace ferry::detail
