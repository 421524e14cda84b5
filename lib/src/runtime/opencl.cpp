#include "runtime/opencl.hpp"

#include <pthread.h>

#include "runtime/fail.hpp"

namespace ferry::detail {

void require_unforked_process() {
    static bool is_forked = false;  // It is written only while the child has a single thread.
    [[maybe_unused]] static const int registration =
        pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    if (is_forked) {
        fail(
            "OpenCL does not work after fork() in a child whose parent has used it; fork before "
            "opening a device, or start the child with exec");
    }
}

std::exception_ptr make_opencl_exception(std::string_view operation, int status) {
    return std::make_exception_ptr(
        device_error{std::format("OpenCL failed while {}: {} (status {})", operation,
                                 compute::opencl_error::to_string(status), status),
                     status});
}

void fail_opencl(std::string_view operation, int status) {
    std::rethrow_exception(make_opencl_exception(operation, status));
}

bool is_finished(const compute::event& event) {
    return event.status() <= CL_COMPLETE;
}

bool is_user_event(const compute::event& event) {
    return event.get_command_type() == CL_COMMAND_USER;
}

void flush_event_queue(const compute::event& event) {
    // A user event has no queue.
    if (auto* const queue = event.get_info<cl_command_queue>(CL_EVENT_COMMAND_QUEUE)) {
        compute::command_queue{queue}.flush();
    }
}

compute::wait_list make_wait_list(std::span<const compute::event> events) {
    compute::wait_list wait_list;
    for (const compute::event& event : events) {
        if (event.get() == nullptr) {
            continue;
        }
        const cl_int status = event.status();
        if (status < CL_COMPLETE) {
            fail_opencl("executing an earlier command", status);
        }
        if (status != CL_COMPLETE) {
            flush_event_queue(event);
            wait_list.insert(event);
        }
    }
    return wait_list;
}

void wait_for(const compute::event& event) {
    const cl_int wait_status = clWaitForEvents(1, &event.get());
    // For a failed event, NVIDIA's driver returns CL_SUCCESS from the wait, and other drivers
    // return a generic error code. Only the event's status identifies the cause.
    if (const cl_int status = event.status(); status < CL_COMPLETE) {
        fail_opencl("executing an earlier command", status);
    }
    check_status(wait_status);
}

void wait_for(const compute::wait_list& events) {
    for (const compute::event& event : events) {
        wait_for(event);
    }
}

void require_in_order(const compute::command_queue& queue) {
    if (queue.get() == nullptr) {
        fail("the command queue is null");
    }
    if ((queue.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        fail(
            "the command queue has CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, expected an in-order "
            "queue");
    }
}

}  // namespace ferry::detail
