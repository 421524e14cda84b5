#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include <ferry/copy.hpp>
#include <ferry/stream.hpp>
#include <ferry/submit.hpp>

#include "execution/stream/in_flight_frame.hpp"
#include "memory/format_traits.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {
namespace {

/// Wraps the user's `callback` so that it can use `frame::buffer()` of its frames on the device's
/// queue, without those buffers being marked as exported.
detail::frame_processor wrap_with_buffer_access(ferry::device device, stream::function callback) {
    return
        [device = std::move(device), callback = std::move(callback)](
            std::span<const frame> inputs, std::span<const frame> outputs, const ticket& metadata) {
            const frame& input = inputs.front();
            const frame& output = outputs.front();
            compute::command_queue& queue = device.queue();
            // An empty submit() before and after the callback orders its commands. A single
            // submit() around it would prevent it from calling ferry's own functions on the frames.
            const auto set_buffer_access = [&](bool is_enabled) {
                detail::frame_internals::get_storage(input).is_buffer_checked_out = is_enabled;
                detail::frame_internals::get_storage(output).is_buffer_checked_out = is_enabled;
                submit(queue, {reads(input), updates(output)}, [] {});
            };
            set_buffer_access(true);
            try {
                callback(input, output, queue, metadata);
            } catch (...) {
                set_buffer_access(false);
                throw;
            }
            set_buffer_access(false);
        };
}

void require_valid_input(const cv::Mat& image, const image_spec& input) {
    const cv::Size size = detail::get_image_size(image, input.format);
    if (size != detail::get_padded_size(input.format, input.size)) {
        detail::fail("image size is {}x{}, expected {}x{} for the stream's {} input", size.width,
                     size.height, input.size.width, input.size.height, input.format.name());
    }
}

using clock = std::chrono::steady_clock;

/// Returns the time after `timeout`. A timeout of more than a year is clamped, so that it cannot
/// overflow the clock.
clock::time_point get_deadline(std::chrono::nanoseconds timeout) {
    return clock::now() + std::clamp<std::chrono::nanoseconds>(timeout, {}, std::chrono::years{1});
}

}  // namespace

/// A bounded queue of in-flight frames. It has no thread: `push()` enqueues a frame's commands, and
/// `pop()` waits for them. A frame is removed by splicing it into a local list, so that its
/// destructor runs without `mutex_` locked.
class stream::state {
public:
    state(detail::stream_config config, const stream_options& options)
        : config_{std::move(config)}, options_{options} {
        constexpr int max_depth = 1024;
        if (options.depth < 1 || options.depth > max_depth) {
            detail::fail("options.depth is {}, expected 1 to {}", options.depth, max_depth);
        }
        for (const std::vector<image_spec>* specs : {&config_.inputs, &config_.outputs}) {
            for (const image_spec& spec : *specs) {
                spec.format.require_size(spec.size);
            }
        }
    }

    [[nodiscard]] cv::Mat allocate_input_image(std::size_t input_index) const {
        if (input_index >= config_.inputs.size()) {
            detail::fail("input_index is {}, expected 0 to {}", input_index,
                         config_.inputs.size() - 1);
        }
        return detail::allocate_stream_image(config_.device, config_.inputs[input_index]);
    }

    void require_valid_inputs(std::span<const cv::Mat> images) const {
        if (images.size() != config_.inputs.size()) {
            detail::fail("the image count is {}, expected {}: one for each input of the stream",
                         images.size(), config_.inputs.size());
        }
        for (std::size_t index = 0; index < images.size(); ++index) {
            try {
                require_valid_input(images[index], config_.inputs[index]);
            } catch (const error& cause) {
                if (images.size() == 1) {
                    throw;
                }
                detail::fail("images[{}]: {}", index, cause.what());
            }
        }
    }

    bool push(detail::input_image_list images, ticket metadata, std::function<void()> on_free) {
        detail::require_unforked_process();
        std::list<detail::in_flight_frame> dropped_frames;
        std::unique_lock lock{mutex_};
        const auto can_proceed = [&] {
            return is_closed_ || has_capacity() || options_.overflow == when_full::keep_newest;
        };
        if (options_.push_timeout) {
            state_changed_.wait_until(lock, get_deadline(*options_.push_timeout), can_proceed);
        } else {
            state_changed_.wait(lock, can_proceed);
        }
        if (is_closed_ || !can_proceed()) {
            return false;
        }
        dropped_frames.splice(dropped_frames.end(), deferred_frames_);
        // A failed frame is never dropped, so that pop() reports its error.
        if (!has_capacity() && !started_frames_.empty() &&
            started_frames_.front().has_succeeded()) {
            dropped_frames.splice(dropped_frames.end(), started_frames_, started_frames_.begin());
        }
        dropped_count_ += dropped_frames.size();
        deferred_frames_.emplace_back(std::move(images), std::move(metadata), std::move(on_free));
        start_deferred_frame_and_notify();
        return true;
    }

    std::optional<stream_result> pop() {
        detail::require_unforked_process();
        std::unique_lock lock{mutex_};
        state_changed_.wait(lock, [&] { return !started_frames_.empty() || has_ended(); });
        if (started_frames_.empty()) {
            return std::nullopt;
        }
        return take_oldest_result(lock);
    }

    std::optional<stream_result> try_pop(clock::time_point deadline) {
        detail::require_unforked_process();
        // OpenCL cannot wait for an event with a timeout.
        constexpr std::chrono::microseconds poll_interval{50};
        std::unique_lock lock{mutex_};
        while (started_frames_.empty() || !started_frames_.front().has_finished()) {
            const clock::time_point now = clock::now();
            if (now >= deadline || has_ended()) {
                return std::nullopt;
            }
            state_changed_.wait_until(
                lock, started_frames_.empty() ? deadline : std::min(deadline, now + poll_interval));
        }
        return take_oldest_result(lock);
    }

    void close() {
        const std::scoped_lock lock{mutex_};
        is_closed_ = true;
        state_changed_.notify_all();
    }

    struct status {
        bool is_closed;
        int in_flight_count;
        bool is_full;
        std::uint64_t dropped_count;
    };

    [[nodiscard]] status get_status() const {
        const std::scoped_lock lock{mutex_};
        const auto queued_count =
            static_cast<int>(started_frames_.size() + deferred_frames_.size());
        return {is_closed_, queued_count + active_pop_count_, !has_capacity(), dropped_count_};
    }

private:
    /// Removes the oldest started frame, and waits for its result while `lock` is released.
    std::optional<stream_result> take_oldest_result(std::unique_lock<std::mutex>& lock) {
        std::list<detail::in_flight_frame> popped_frames;
        popped_frames.splice(popped_frames.end(), started_frames_, started_frames_.begin());
        ++active_pop_count_;
        lock.unlock();

        const auto release_slot = [&] {
            popped_frames.clear();
            lock.lock();
            --active_pop_count_;
            start_deferred_frame_and_notify();
        };
        std::optional<stream_result> result;
        try {
            result = popped_frames.front().wait_for_result();
        } catch (...) {
            release_slot();
            throw;
        }
        release_slot();
        return result;
    }

    /// Returns true if no frame can be popped any more. The caller must hold `mutex_`.
    [[nodiscard]] bool has_ended() const {
        return is_closed_ && started_frames_.empty() && deferred_frames_.empty();
    }

    /// The caller must hold `mutex_`.
    [[nodiscard]] bool has_capacity() const {
        return std::ssize(started_frames_) + active_pop_count_ < options_.depth;
    }

    /// Starts the deferred frame if there is capacity for it, and wakes the blocked threads. The
    /// caller must hold `mutex_`.
    void start_deferred_frame_and_notify() {
        if (!deferred_frames_.empty() && has_capacity()) {
            started_frames_.splice(started_frames_.end(), deferred_frames_);
            started_frames_.back().start(config_);
        }
        state_changed_.notify_all();
    }

    detail::stream_config config_;
    stream_options options_;
    mutable std::mutex mutex_;
    std::condition_variable state_changed_;
    std::list<detail::in_flight_frame> started_frames_;
    /// At most one frame, which `when_full::keep_newest` accepted while the stream was full.
    std::list<detail::in_flight_frame> deferred_frames_;
    /// The number of frames that `pop()` calls are waiting for. They count toward the depth.
    int active_pop_count_ = 0;
    std::uint64_t dropped_count_ = 0;
    bool is_closed_ = false;
};

stream::stream(const ferry::plan& plan, const stream_options& options) {
    const auto run_plan = [plan](std::span<const frame> inputs, std::span<const frame> outputs,
                                 const ticket& metadata) {
        plan.run_graph(inputs, outputs, metadata.changes);
    };
    detail::stream_config config{plan.device(), {}, {}, run_plan, options.results_on_device};
    for (int index = 0; index < plan.inputs(); ++index) {
        config.inputs.push_back(plan.input(index));
    }
    for (int index = 0; index < plan.get_output_count(); ++index) {
        config.outputs.push_back(plan.output(index));
    }
    state_ = std::make_unique<state>(std::move(config), options);
}

stream::stream(const ferry::device& device, const image_spec& input, const image_spec& output,
               function callback, const stream_options& options) {
    if (!callback) {
        detail::fail("callback is empty, expected a callable stream::function");
    }
    state_ = std::make_unique<state>(
        detail::stream_config{device,
                              {input},
                              {output},
                              wrap_with_buffer_access(device, std::move(callback)),
                              options.results_on_device},
        options);
}

stream::stream(stream&& other) noexcept = default;
stream& stream::operator=(stream&& other) noexcept = default;
stream::~stream() = default;

bool stream::push(const cv::Mat& image, ticket metadata) {
    return push(std::span{&image, 1}, std::move(metadata));
}

bool stream::push(std::span<const cv::Mat> images, ticket metadata) {
    state_->require_valid_inputs(images);
    detail::input_image_list snapshots;
    for (std::size_t index = 0; index < images.size(); ++index) {
        copy(images[index], snapshots.emplace_back(state_->allocate_input_image(index)));
    }
    return state_->push(std::move(snapshots), std::move(metadata), {});
}

cv::Mat stream::lend(std::size_t input_index) const {
    return state_->allocate_input_image(input_index);
}

bool stream::push_lent(const cv::Mat& image, ticket metadata, std::function<void()> on_free) {
    return push_lent(std::span{&image, 1}, std::move(metadata), std::move(on_free));
}

bool stream::push_lent(std::span<const cv::Mat> images, ticket metadata,
                       std::function<void()> on_free) {
    state_->require_valid_inputs(images);
    return state_->push({images.begin(), images.end()}, std::move(metadata), std::move(on_free));
}

std::optional<stream_result> stream::pop() {
    return state_->pop();
}

std::optional<stream_result> stream::try_pop(std::chrono::nanoseconds timeout) {
    return state_->try_pop(get_deadline(timeout));
}

void stream::close() {
    state_->close();
}

bool stream::is_closed() const {
    return state_->get_status().is_closed;
}

int stream::get_in_flight_count() const {
    return state_->get_status().in_flight_count;
}

bool stream::full() const {
    return state_->get_status().is_full;
}

std::uint64_t stream::dropped() const {
    return state_->get_status().dropped_count;
}

}  // namespace ferry
