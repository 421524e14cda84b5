#include "execution/schedule_tuner.hpp"

#include "launch/timed_launch.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// A timed launch costs several commands, so rounds are far apart.
constexpr std::size_t retune_launch_count = 8192;

}  // namespace

schedule_tuner::schedule_tuner(std::span<const launch_shape> candidates)
    : autotuner_{candidates, retune_launch_count}, untimed_shape_{candidates.front()} {}

schedule_tuner::selection schedule_tuner::select_shape() {
    if (launch_count_ < initial_launch_count) {
        ++launch_count_;
        return {untimed_shape_, false};
    }
    if (pending_launch_) {
        if (!call_opencl("timing a kernel", [&] { return is_finished(*pending_launch_); })) {
            return {untimed_shape_, false};
        }
        const launch_shape timed_shape = autotuner_.get_next_candidate();
        if (const std::optional<double> seconds = get_elapsed_seconds(*pending_launch_)) {
            autotuner_.add_sample(timed_shape, *seconds);
        } else {
            autotuner_.exclude_candidate(timed_shape);
        }
        pending_launch_.reset();
    }
    if (!autotuner_.is_converged()) {
        return {autotuner_.get_next_candidate(), true};
    }
    untimed_shape_ = autotuner_.get_next_candidate();
    autotuner_.count_untimed_operation();
    return {untimed_shape_, false};
}

void schedule_tuner::add_pending_launch(compute::event event) {
    pending_launch_ = std::move(event);
}

}  // namespace ferry::detail
