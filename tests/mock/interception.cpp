// Call counting, reference counting and fault injection.

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <tuple>
#include <type_traits>

#include <boost/callable_traits/args.hpp>
#include <boost/callable_traits/return_type.hpp>
#include <boost/preprocessor/repetition.hpp>

#include "mock/forwarding.hpp"
#include "mock/opencl_mock.hpp"

namespace ferry::test {
namespace {

/// Determines how the mock treats an OpenCL function. The commands come last.
enum class call_kind : std::uint8_t {
    retain,
    release,
    setup,             ///< Creates or configures an object, without allocating device memory.
    allocation,        ///< Creates a buffer or an image.
    wait,              ///< Flushes a queue, or waits for commands.
    signal,            ///< Completes a user event.
    ordering_command,  ///< A command that changes no memory.
    memory_command,    ///< A command that changes memory and never blocks.
    transfer_command,  ///< A command whose third argument selects whether it blocks.
};

constexpr bool is_command(call_kind kind) {
    return kind >= call_kind::ordering_command;
}

/// The number of calls of the OpenCL function `Function`.
template <auto Function>
std::atomic<int> call_count = 0;

std::atomic<long> reference_count = 0;

/// The relaxed order keeps the mock from synchronizing the threads under test, which would hide
/// their data races from ThreadSanitizer.
template <class T>
void add_to_counter(std::atomic<T>& counter, int amount) {
    counter.fetch_add(amount, std::memory_order_relaxed);
}

std::atomic<bool> is_injecting = false;
std::atomic<fault_kind> active_fault = fault_kind::out_of_resources;
std::atomic<long> remaining_success_count = 0;
std::atomic<const char*> failed_function_name = "";

/// A thread-safe set of the queues or events that fault_kind::command_failure has affected.
class failed_object_set {
public:
    void insert(const void* object) {
        const std::scoped_lock lock{mutex_};
        objects_.insert(object);
        was_used_ = true;
    }

    void erase(const void* object) {
        if (was_used_) {
            const std::scoped_lock lock{mutex_};
            objects_.erase(object);
        }
    }

    [[nodiscard]] bool contains(const void* object) {
        if (!was_used_) {
            return false;
        }
        const std::scoped_lock lock{mutex_};
        return objects_.contains(object);
    }

    void clear() {
        const std::scoped_lock lock{mutex_};
        objects_.clear();
    }

private:
    std::atomic<bool> was_used_ = false;  ///< A program that injects no fault never locks `mutex_`.
    std::mutex mutex_;
    std::set<const void*> objects_;
};

failed_object_set failed_queues;
failed_object_set failed_events;

/// Counts the reference to a new `object`, and records whether it is the event of a failed command.
void register_object(const void* object, bool is_failed_event) {
    add_to_counter(reference_count, 1);
    if (is_failed_event) {
        failed_events.insert(object);
    } else {
        failed_events.erase(object);  // A released event may have had the same address.
    }
}

cl_int get_error_status(fault_kind fault) {
    switch (fault) {
    case fault_kind::allocation_failure: return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case fault_kind::out_of_host_memory: return CL_OUT_OF_HOST_MEMORY;
    default: return CL_OUT_OF_RESOURCES;
    }
}

/// Returns whether this call must fail. If the active fault applies to `kind`, the call is
/// deducted from `remaining_success_count`.
bool should_fail(call_kind kind, const char* function_name) {
    const bool uses_memory = kind == call_kind::allocation || kind >= call_kind::memory_command;
    if (!is_injecting || (active_fault == fault_kind::command_failure && !is_command(kind)) ||
        (active_fault == fault_kind::allocation_failure && !uses_memory)) {
        return false;
    }
    const long remaining = remaining_success_count--;
    if (remaining == 0) {
        failed_function_name = function_name;
    }
    return remaining == 0 || (remaining < 0 && active_fault == fault_kind::device_lost);
}

/// Implements an OpenCL function of the category `Kind` on top of `next`, the function that it
/// forwards to.
template <call_kind Kind, class Signature>
struct interceptor;

template <call_kind Kind, class Result, class... Arguments>
struct interceptor<Kind, Result(Arguments...)> {
    /// If false, the function returns a pointer, and its last argument receives the status.
    static constexpr bool returns_status = std::is_same_v<Result, cl_int>;

    const char* function_name;
    Result (*next)(Arguments...);

    Result operator()(Arguments... arguments) const {
        if constexpr (Kind == call_kind::retain || Kind == call_kind::release) {
            add_to_counter(reference_count, Kind == call_kind::retain ? 1 : -1);
            return next(arguments...);
        } else if constexpr (is_command(Kind)) {
            return enqueue_command(arguments...);
        } else if (should_fail(Kind, function_name)) {
            // A real driver does not return from a wait while the commands still run, and the loss
            // of a device ends all waits. These calls therefore take effect before they fail.
            if (Kind == call_kind::wait ||
                (Kind == call_kind::signal && active_fault == fault_kind::device_lost)) {
                next(arguments...);
            }
            return report_error(arguments...);
        } else {
            const Result result = next(arguments...);
            if constexpr (!returns_status) {
                if (result != nullptr) {
                    register_object(result, false);
                }
            }
            return result;
        }
    }

    static Result report_error([[maybe_unused]] Arguments... arguments) {
        const cl_int error_status = get_error_status(active_fault);
        if constexpr (returns_status) {
            return error_status;
        } else {
            if (cl_int* status = std::get<sizeof...(Arguments) - 1>(std::tuple{arguments...})) {
                *status = error_status;
            }
            return nullptr;
        }
    }

    Result enqueue_command(Arguments... arguments) const {
        const std::tuple argument_tuple{arguments...};
        auto* const queue = std::get<cl_command_queue>(argument_tuple);
        constexpr std::size_t wait_count_index = sizeof...(Arguments) - (returns_status ? 3 : 4);
        const std::span wait_list{std::get<const cl_event*>(argument_tuple),
                                  std::get<wait_count_index>(argument_tuple)};
        auto* const event = std::get<cl_event*>(argument_tuple);

        const bool is_injected = should_fail(Kind, function_name);
        if (is_injected && active_fault != fault_kind::command_failure) {
            return report_error(arguments...);
        }
        const bool is_failed = is_injected || failed_queues.contains(queue) ||
                               std::ranges::any_of(wait_list, [](cl_event dependency) {
                                   return failed_events.contains(dependency);
                               });
        if (is_failed) {
            failed_queues.insert(queue);
        }
        if constexpr (Kind == call_kind::transfer_command) {
            if (is_failed && std::get<2>(argument_tuple) == CL_TRUE) {
                FERRY_LOADER_FUNCTION(clFinish)(queue);
                return report_error(arguments...);
            }
        }
        const Result result = [&] {
            // A marker replaces a failed command: it keeps the ordering, but changes no memory.
            if constexpr (returns_status && Kind != call_kind::ordering_command) {
                if (is_failed) {
                    return FERRY_LOADER_FUNCTION(clEnqueueMarkerWithWaitList)(
                        queue, wait_list.size(), wait_list.data(), event);
                }
            }
            return next(arguments...);
        }();
        const bool is_enqueued = returns_status ? result == Result{} : result != Result{};
        if (event != nullptr && is_enqueued) {
            register_object(*event, is_failed);
        }
        return result;
    }
};

driver_call_counts get_total_call_counts() {
    return {call_count<clBuildProgram>, call_count<clCreateBuffer>,
            call_count<clEnqueueNDRangeKernel>};
}

}  // namespace

driver_call_counts count_driver_calls(const std::function<void()>& action) {
    const driver_call_counts before = get_total_call_counts();
    action();
    const driver_call_counts after = get_total_call_counts();
    return {after.build_count - before.build_count, after.buffer_count - before.buffer_count,
            after.launch_count - before.launch_count};
}

long get_reference_count() {
    return reference_count;
}

void start_fault_injection(fault_kind kind, int success_count) {
    failed_function_name = "";
    active_fault = kind;
    remaining_success_count = success_count;
    is_injecting = true;
}

std::string_view stop_fault_injection() {
    is_injecting = false;
    failed_queues.clear();
    return failed_function_name.load();
}

}  // namespace ferry::test

// NOLINTNEXTLINE(readability-identifier-naming): OpenCL defines this name.
cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void* param_value, size_t* param_value_size_ret) {
    static auto* const loader_function = FERRY_LOADER_FUNCTION(clGetEventInfo);
    const cl_int status =
        loader_function(event, param_name, param_value_size, param_value, param_value_size_ret);
    auto* const execution_status = static_cast<cl_int*>(param_value);
    if (param_name == CL_EVENT_COMMAND_EXECUTION_STATUS && execution_status != nullptr &&
        *execution_status == CL_COMPLETE && ferry::test::failed_events.contains(event)) {
        *execution_status = CL_OUT_OF_RESOURCES;
    }
    return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define DECLARE_PARAMETER(z, index, function) \
    std::tuple_element_t<index, boost::callable_traits::args_t<decltype(function)>> argument##index

/// Defines the OpenCL function `function`, which has `arity` parameters, with the signature from
/// the OpenCL header. Calls that do not fail are forwarded to `next`.
#define INTERCEPT_AND_FORWARD(function, arity, kind, next)                                      \
    boost::callable_traits::return_type_t<decltype(function)> function(                         \
        BOOST_PP_ENUM(arity, DECLARE_PARAMETER, function)) {                                    \
        using namespace ferry::test;                                                            \
        static const interceptor<call_kind::kind, decltype(function)> handler{#function, next}; \
        add_to_counter(call_count<function>, 1);                                                \
        return handler(BOOST_PP_ENUM_PARAMS(arity, argument));                                  \
    }                                                                                           \
    static_assert(arity == std::tuple_size_v<boost::callable_traits::args_t<decltype(function)>>)

#define INTERCEPT(function, arity, kind) \
    INTERCEPT_AND_FORWARD(function, arity, kind, FERRY_LOADER_FUNCTION(function))

#define COUNT_REFERENCES(type)            \
    INTERCEPT(clRetain##type, 1, retain); \
    INTERCEPT(clRelease##type, 1, release)

COUNT_REFERENCES(CommandQueue);
COUNT_REFERENCES(Context);
COUNT_REFERENCES(Event);
COUNT_REFERENCES(Kernel);
COUNT_REFERENCES(MemObject);
COUNT_REFERENCES(Program);
INTERCEPT(clBuildProgram, 6, setup);
INTERCEPT(clCreateBuffer, 5, allocation);
INTERCEPT(clCreateCommandQueue, 4, setup);
INTERCEPT(clCreateContext, 6, setup);
INTERCEPT(clCreateImage, 6, allocation);
INTERCEPT(clCreateKernel, 3, setup);
INTERCEPT_AND_FORWARD(clCreateProgramWithSource, 5, setup, create_program_with_limits);
INTERCEPT(clCreateSubBuffer, 5, setup);
INTERCEPT(clCreateUserEvent, 2, setup);
INTERCEPT(clEnqueueBarrierWithWaitList, 4, ordering_command);
INTERCEPT(clEnqueueCopyBuffer, 9, memory_command);
INTERCEPT(clEnqueueCopyBufferRect, 13, memory_command);
INTERCEPT(clEnqueueCopyBufferToImage, 9, memory_command);
INTERCEPT(clEnqueueCopyImageToBuffer, 9, memory_command);
INTERCEPT(clEnqueueMapBuffer, 10, transfer_command);
INTERCEPT(clEnqueueMarkerWithWaitList, 4, ordering_command);
INTERCEPT(clEnqueueMigrateMemObjects, 7, memory_command);
INTERCEPT_AND_FORWARD(clEnqueueNDRangeKernel, 9, memory_command, enqueue_kernel_with_limits);
INTERCEPT(clEnqueueReadBuffer, 9, transfer_command);
INTERCEPT(clEnqueueReadBufferRect, 14, transfer_command);
INTERCEPT(clEnqueueUnmapMemObject, 6, ordering_command);
INTERCEPT(clEnqueueWriteBuffer, 9, transfer_command);
INTERCEPT(clEnqueueWriteBufferRect, 14, transfer_command);
INTERCEPT(clSetEventCallback, 4, setup);
INTERCEPT(clSetKernelArg, 4, setup);
INTERCEPT(clSetMemObjectDestructorCallback, 3, setup);
INTERCEPT(clSetUserEventStatus, 2, signal);
INTERCEPT(clFinish, 1, wait);
INTERCEPT(clFlush, 1, wait);
INTERCEPT(clWaitForEvents, 2, wait);
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
