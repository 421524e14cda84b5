#pragma once

// The OpenCL mock. A program that links ferry-test-mock defines the OpenCL functions itself and
// forwards them to the loader, so a test can count calls, inject faults and override what the
// driver reports. All state is process-wide.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <boost/compute/cl.hpp>

namespace ferry::test {

struct driver_call_counts {
    int build_count = 0;   ///< Calls of clBuildProgram.
    int buffer_count = 0;  ///< Calls of clCreateBuffer.
    int launch_count = 0;  ///< Calls of clEnqueueNDRangeKernel.
};

/// Runs `action` and returns the number of calls that all threads made meanwhile.
[[nodiscard]] driver_call_counts count_driver_calls(const std::function<void()>& action);

/// The global size of a launch, followed by its local size.
using launch_grid = std::vector<std::size_t>;

/// Returns the grid of the calling thread's latest launch.
[[nodiscard]] launch_grid get_last_launch_grid();

/// Returns the number of references that the program holds to contexts, queues, programs, kernels,
/// memory objects and events.
[[nodiscard]] long get_reference_count();

enum class fault_kind : std::uint8_t {
    /// One call that creates, enqueues, signals or waits returns CL_OUT_OF_RESOURCES.
    out_of_resources,
    /// One such call returns CL_OUT_OF_HOST_MEMORY, a status after which ferry may retry.
    out_of_host_memory,
    /// One such call and all later ones return CL_OUT_OF_RESOURCES.
    device_lost,
    /// One command is enqueued but never runs, nor does any command that follows it in its queue or
    /// waits for it. Only their events and blocking commands report the error: clFinish and
    /// clWaitForEvents succeed, as on some drivers.
    command_failure,
    /// One call that creates or uses a memory object returns CL_MEM_OBJECT_ALLOCATION_FAILURE.
    allocation_failure,
};

/// Injects a fault after `success_count` more successful calls of the functions that `kind`
/// applies to.
void start_fault_injection(fault_kind kind, int success_count);

/// Lets all calls succeed again. Returns the name of the first function that failed, or an empty
/// string if the fault was not reached.
std::string_view stop_fault_injection();

/// Makes clGetDeviceInfo return `value` for `parameter` on every device, until it is destroyed.
/// Construction and destruction must not overlap a query on another thread.
class device_info_override {
public:
    template <class Value>
    device_info_override(cl_device_info parameter, const Value& value) : parameter_{parameter} {
        install_value(std::as_bytes(std::span{&value, 1}));
    }
    device_info_override(const device_info_override&) = delete;
    device_info_override& operator=(const device_info_override&) = delete;
    ~device_info_override();

private:
    void install_value(std::span<const std::byte> value) const;

    cl_device_info parameter_;
};

/// Makes every device report that it is an NVIDIA GPU without unified memory, until it is
/// destroyed.
struct discrete_gpu_override {
    device_info_override type{CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU}};
    device_info_override vendor{CL_DEVICE_VENDOR_ID, cl_uint{0x10de}};
    device_info_override unified_memory{CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE}};
};

struct driver_limits {
    /// If not 0, it caps CL_KERNEL_WORK_GROUP_SIZE, and a launch with a larger work-group fails.
    std::size_t max_work_group_size = 0;
    /// If true, programs are compiled with `__has_builtin` undefined, as by a non-Clang compiler.
    bool hide_clang_builtins = false;
};

/// Applies `limits` to the driver until it is destroyed. Instances must not be nested.
class limited_driver_mock {
public:
    explicit limited_driver_mock(const driver_limits& limits);
    limited_driver_mock(const limited_driver_mock&) = delete;
    limited_driver_mock& operator=(const limited_driver_mock&) = delete;
    ~limited_driver_mock();
};

}  // namespace ferry::test
