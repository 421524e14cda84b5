#pragma once

// Error translation, and the rules for events and queues that Boost.Compute leaves to its caller.

#include <cstddef>
#include <exception>
#include <span>
#include <string_view>

#include <ferry/device.hpp>

namespace ferry::detail {

/// Returns a `device_error` with the message "OpenCL failed while `operation`" and `status`.
[[nodiscard]] std::exception_ptr make_opencl_exception(std::string_view operation, int status);

/// Throws the result of make_opencl_exception().
[[noreturn]] void fail_opencl(std::string_view operation, int status);

/// Throws in a process that was forked after its parent had used OpenCL. Such a child has none of
/// the driver's threads, so its commands would never complete.
void require_unforked_process();

/// Calls `function`, and translates a `compute::opencl_error` into a `device_error` that names
/// `operation`, such as "mapping a frame".
template <class Function>
decltype(auto) call_opencl(std::string_view operation, Function&& function) {
    require_unforked_process();
    try {
        return std::forward<Function>(function)();
    } catch (const compute::opencl_error& cause) {
        fail_opencl(operation, cause.error_code());
    }
}

/// Throws a `compute::opencl_error` unless `status`, the result of an OpenCL C API call, is
/// `CL_SUCCESS`. Call it inside call_opencl().
inline void check_status(cl_int status) {
    if (status != CL_SUCCESS) {
        throw compute::opencl_error{status};
    }
}

/// Returns true if `event` has completed or failed.
[[nodiscard]] bool is_finished(const compute::event& event);

[[nodiscard]] bool is_user_event(const compute::event& event);

/// Flushes the queue of `event`, as OpenCL requires before another queue waits for `event`.
void flush_event_queue(const compute::event& event);

/// Returns a wait list of `events` without the null and completed ones, and flushes their queues.
/// Throws if one of `events` has failed.
[[nodiscard]] compute::wait_list make_wait_list(std::span<const compute::event> events);

/// Blocks until `event` has finished. Unlike `compute::event::wait()`, it throws on every driver if
/// the command failed.
void wait_for(const compute::event& event);
void wait_for(const compute::wait_list& events);

/// Throws if `queue` is null or out-of-order.
void require_in_order(const compute::command_queue& queue);

/// Returns `value / divisor`, rounded up.
[[nodiscard]] constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) noexcept {
    return (value + divisor - 1) / divisor;
}

/// Returns the smallest multiple of `multiple` that is not less than `value`.
[[nodiscard]] constexpr std::size_t round_up(std::size_t value, std::size_t multiple) noexcept {
    return divide_up(value, multiple) * multiple;
}

}  // namespace ferry::detail
