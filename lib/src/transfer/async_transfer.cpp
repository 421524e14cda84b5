#include <algorithm>
#include <thread>

#include <boost/compute/user_event.hpp>

#include <ferry/transfer.hpp>

#include "memory/access_scope.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"
#include "transfer/buffer_commands.hpp"
#include "transfer/method_selector.hpp"
#include "transfer/transfer_methods.hpp"

namespace ferry {

struct pending_transfer::state {
    state(ferry::direction direction, cv::Mat host_side, frame device_side)
        : image{std::move(host_side)},
          device_frame{std::move(device_side)},
          request{direction, image, device_frame} {}
    state(const state&) = delete;
    state& operator=(const state&) = delete;

    ~state() {
        if (completion_event.get() != nullptr && !worker_thread.joinable()) {
            clWaitForEvents(1, &completion_event.get());  // Only wait() and done() report errors.
        }
    }

    cv::Mat image;
    frame device_frame;
    detail::transfer_request request;
    compute::event completion_event;
    /// The results of the transfer's dependencies and, if there is one, of `worker_thread`.
    std::vector<detail::completion_ptr> completions;
    /// Declared last, so that it is joined before the members that it uses are destroyed.
    std::jthread worker_thread;
};

namespace {

/// A device's queues for asynchronous transfers, indexed by `direction`. With one queue for each
/// direction, uploads, downloads and kernels overlap.
struct transfer_queues {
    explicit transfer_queues(detail::device_state& device)
        : direct_queues{device.make_queue(), device.make_queue()},
          worker_queues{device.make_queue(), device.make_queue()} {}

    std::array<compute::command_queue, 2> direct_queues;
    /// Worker threads enqueue only commands that can start immediately. Separate queues keep those
    /// commands from waiting behind direct transfers that have pending dependencies.
    std::array<compute::command_queue, 2> worker_queues;
};

/// Enqueues `transfer` as non-blocking read or write commands. Returns false without enqueuing it
/// if it may depend on a user event, since it would then block unrelated transfers on `queue`.
bool try_enqueue_direct_transfer(pending_transfer::state& transfer, compute::command_queue& queue,
                                 route method, const event_list& after) {
    detail::device_state& device = transfer.device_frame.device().state();
    detail::access_scope scope{queue, {transfer.request.frame_access}, after};
    transfer.completions = scope.get_input_completions();
    if (std::ranges::any_of(scope.get_wait_list(), detail::is_user_event) ||
        std::ranges::any_of(transfer.completions, &detail::completion::is_pending_on_host)) {
        return false;
    }
    for (const detail::transfer_segment& segment : transfer.request.segments) {
        compute::event event;
        retry_on_out_of_memory(device, [&] {
            detail::read_or_write_buffer(queue, segment, &event, scope.get_wait_list());
        });
        transfer.completion_event = event;
        scope.commit(event);
        record_timeline_entry(device, transfer.request.get_timeline_activity(), to_string(method),
                              segment.region.get_byte_count(), event);
    }
    queue.flush();
    return true;
}

/// Sets `event` to `CL_COMPLETE`. Retries if the driver returns an error, since everything that
/// waits for `event` would otherwise hang.
void complete_user_event(const compute::user_event& event) {
    constexpr int max_attempt_count = 10;
    for (int attempt = 0; attempt < max_attempt_count &&
                          clSetUserEventStatus(event.get(), CL_COMPLETE) != CL_SUCCESS;
         ++attempt) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
}

/// Runs `transfer` as a blocking transfer on a new thread, which then completes a user event. That
/// event never gets an error status, since some drivers hang on failed user events. A
/// `detail::completion` carries the error instead.
void start_worker_thread(pending_transfer::state& transfer, compute::command_queue& queue,
                         const transfer_options& options) {
    detail::device_state& device = transfer.device_frame.device().state();
    const compute::command_queue null_queue;
    detail::access_scope scope{null_queue, {transfer.request.frame_access}, options.after};

    std::promise<void> promise;
    const detail::completion_ptr result = std::make_shared<detail::completion>(promise);
    const compute::user_event user_event{device.context};
    transfer.completions = scope.get_input_completions();
    transfer.completions.push_back(result);
    transfer.worker_thread = std::jthread{[&device, &queue, &request = transfer.request,
                                           method = options.via, wait_list = scope.get_wait_list(),
                                           promise = std::move(promise), user_event]() mutable {
        try {
            detail::call_opencl("running an asynchronous transfer", [&] {
                detail::wait_for(wait_list);
                detail::execute_transfer(device, queue, method, request);
            });
            promise.set_value();
        } catch (...) {
            promise.set_exception(std::current_exception());
        }
        complete_user_event(user_event);
    }};
    transfer.completion_event = user_event;
    scope.commit(user_event, result);
}

pending_transfer start_transfer(ferry::direction direction, const cv::Mat& image,
                                const frame& device_frame, const transfer_options& options) {
    detail::require_supported_direction(options.via, direction);
    auto transfer = std::make_unique<pending_transfer::state>(direction, image, device_frame);
    detail::call_opencl("starting an asynchronous transfer", [&] {
        detail::device_state& device = device_frame.device().state();
        const detail::transfer_properties& properties = transfer->request.properties;
        route method = options.via;
        if (method == route::automatic) {
            // Until the autotuner has converged, the transfer runs on a thread, where it is timed.
            auto& selector = device.get_service<detail::method_selector>();
            method = selector.select_converged_method(properties).value_or(route::automatic);
        }
        auto& queues = device.get_service<transfer_queues>();
        const auto queue_index = static_cast<std::size_t>(direction);
        if (!detail::is_direct_transfer(device, method, properties) ||
            !try_enqueue_direct_transfer(*transfer, queues.direct_queues[queue_index], method,
                                         options.after)) {
            start_worker_thread(*transfer, queues.worker_queues[queue_index], options);
        }
    });
    return pending_transfer{std::move(transfer)};
}

}  // namespace

pending_transfer::pending_transfer() noexcept = default;
pending_transfer::pending_transfer(std::unique_ptr<state> transfer_state) noexcept
    : state_{std::move(transfer_state)} {}
pending_transfer::pending_transfer(pending_transfer&& other) noexcept = default;
pending_transfer& pending_transfer::operator=(pending_transfer&& other) noexcept = default;
pending_transfer::~pending_transfer() = default;

compute::event pending_transfer::event() const {
    return state_ ? state_->completion_event : compute::event{};
}

bool pending_transfer::done() const {
    const bool is_complete = !state_ || detail::call_opencl("polling a transfer", [&] {
        return detail::is_finished(state_->completion_event);
    });
    if (is_complete) {
        wait();
    }
    return is_complete;
}

void pending_transfer::wait() const {
    if (!state_) {
        return;
    }
    // Waiting on the host first keeps this thread out of the driver while a worker thread uses it.
    for (const detail::completion_ptr& completion : state_->completions) {
        completion->wait();
    }
    detail::call_opencl("waiting for a transfer",
                        [&] { detail::wait_for(state_->completion_event); });
    for (const detail::completion_ptr& completion : state_->completions) {
        completion->require_success();
    }
}

pending_transfer upload_async(const cv::Mat& image, const frame& target,
                              const transfer_options& options) {
    return start_transfer(direction::up, image, target, options);
}

pending_transfer download_async(const frame& source, cv::OutputArray image,
                                const transfer_options& options) {
    return start_transfer(direction::down, detail::prepare_download(source, image), source,
                          options);
}

}  // namespace ferry
