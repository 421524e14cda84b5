#include "memory/completion.hpp"

#include "runtime/opencl.hpp"

namespace ferry::detail {

bool completion::is_finished() const {
    return future_.valid() ? future_.wait_for(std::chrono::seconds{0}) == std::future_status::ready
                           : detail::is_finished(event_);
}

bool completion::has_succeeded() const {
    try {
        if (!is_finished()) {
            return false;
        }
        require_success();
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

bool completion::is_pending_on_host() const {
    return !is_finished() && (future_.valid() || is_user_event(event_));
}

void completion::wait() const {
    if (future_.valid()) {
        future_.wait();
    } else {
        clWaitForEvents(1, &event_.get());
    }
}

void completion::require_success() const {
    if (future_.valid()) {
        future_.get();
    } else {
        call_opencl("executing an earlier command", [&] { wait_for(event_); });
    }
}

completion_ptr make_failed_completion(const std::exception_ptr& cause) {
    std::promise<void> promise;
    promise.set_exception(cause);
    return std::make_shared<completion>(promise);
}

}  // namespace ferry::detail
