#pragma once

#include <future>
#include <memory>

#include <ferry/device.hpp>

namespace ferry::detail {

/// The result of an operation whose failure no driver would propagate to dependent commands. It is
/// either the future of an operation that a host thread performs, or an event from the user.
class completion {
public:
    explicit completion(std::promise<void>& promise) : future_{promise.get_future()} {}
    explicit completion(compute::event event) : event_{std::move(event)} {}

    /// Returns true if the operation has succeeded or failed.
    [[nodiscard]] bool is_finished() const;
    [[nodiscard]] bool has_succeeded() const;
    /// Returns true if this is an incomplete host-side future or OpenCL user event.
    [[nodiscard]] bool is_pending_on_host() const;

    /// Blocks until the operation has finished, and ignores a failure.
    void wait() const;
    /// Blocks until the operation has finished, and throws if it failed.
    void require_success() const;

private:
    std::shared_future<void> future_;  // If it is not valid, `event_` applies.
    compute::event event_;
};

/// The pointer identifies a completion, so that lists of them can be deduplicated.
using completion_ptr = std::shared_ptr<const completion>;

/// Returns a completion that has already failed with `cause`.
[[nodiscard]] completion_ptr make_failed_completion(const std::exception_ptr& cause);

}  // namespace ferry::detail
