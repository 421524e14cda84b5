#pragma once

#include "runtime/device_state.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {

/// Frees the idle memory in all pools of `device`.
void trim_pools(device_state& device);

/// Returns true if `cause` reports a failed allocation. `CL_OUT_OF_RESOURCES` is excluded, since it
/// may report the failure of an earlier kernel, which a retry would hide.
[[nodiscard]] inline bool is_out_of_memory(const compute::opencl_error& cause) {
    const cl_int status = cause.error_code();
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
           status == CL_MAP_FAILURE;
}

/// Calls `function`, which must be safe to repeat. If the driver is out of memory, trims the pools
/// of `device` and calls it once more. Enqueue calls need this too, since drivers allocate a buffer
/// when a command first uses it.
template <class Function>
decltype(auto) retry_on_out_of_memory(device_state& device, const Function& function) {
    try {
        return function();
    } catch (const compute::opencl_error& cause) {
        if (!is_out_of_memory(cause)) {
            throw;
        }
    }
    trim_pools(device);
    return function();
}

/// Combines call_opencl() and retry_on_out_of_memory().
template <class Function>
decltype(auto) call_opencl_with_retry(const ferry::device& device, std::string_view operation,
                                      const Function& function) {
    return call_opencl(operation, [&] { return retry_on_out_of_memory(device.state(), function); });
}

}  // namespace ferry::detail
