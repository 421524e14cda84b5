// Overrides of device information and of driver limits.

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "mock/forwarding.hpp"
#include "mock/opencl_mock.hpp"

namespace ferry::test {
namespace {

std::map<cl_device_info, std::vector<std::byte>> device_info_values;
driver_limits active_limits;
thread_local launch_grid last_launch_grid;

}  // namespace

void device_info_override::install_value(std::span<const std::byte> value) const {
    device_info_values[parameter_].assign(value.begin(), value.end());
}

device_info_override::~device_info_override() {
    device_info_values.erase(parameter_);
}

limited_driver_mock::limited_driver_mock(const driver_limits& limits) {
    active_limits = limits;
}

limited_driver_mock::~limited_driver_mock() {
    active_limits = {};
}

launch_grid get_last_launch_grid() {
    return last_launch_grid;
}

cl_int enqueue_kernel_with_limits(cl_command_queue queue, cl_kernel kernel, cl_uint dimension_count,
                                  const size_t* global_offset, const size_t* global_size,
                                  const size_t* local_size, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event) {
    static auto* const loader_function = FERRY_LOADER_FUNCTION(clEnqueueNDRangeKernel);
    const size_t max_size = active_limits.max_work_group_size;
    if (max_size != 0 && local_size != nullptr &&
        std::accumulate(local_size, local_size + dimension_count, size_t{1}, std::multiplies{}) >
            max_size) {
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    last_launch_grid.assign(global_size, global_size + dimension_count);
    if (local_size != nullptr) {
        last_launch_grid.insert(last_launch_grid.end(), local_size, local_size + dimension_count);
    }
    return loader_function(queue, kernel, dimension_count, global_offset, global_size, local_size,
                           wait_count, wait_list, event);
}

cl_program create_program_with_limits(cl_context context, cl_uint string_count,
                                      const char** strings, const size_t* lengths, cl_int* status) {
    static auto* const loader_function = FERRY_LOADER_FUNCTION(clCreateProgramWithSource);
    std::string source = active_limits.hide_clang_builtins ? "#undef __has_builtin\n" : "";
    for (cl_uint index = 0; index < string_count; ++index) {
        const bool has_length = lengths != nullptr && lengths[index] > 0;
        source += has_length ? std::string{strings[index], lengths[index]} : strings[index];
    }
    const char* source_pointer = source.c_str();
    return loader_function(context, 1, &source_pointer, nullptr, status);
}

}  // namespace ferry::test

// NOLINTBEGIN(readability-identifier-naming): OpenCL defines these names.
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void* param_value, size_t* param_value_size_ret) {
    static auto* const loader_function = FERRY_LOADER_FUNCTION(clGetDeviceInfo);
    const auto entry = ferry::test::device_info_values.find(param_name);
    if (entry == ferry::test::device_info_values.end()) {
        return loader_function(device, param_name, param_value_size, param_value,
                               param_value_size_ret);
    }
    if (param_value != nullptr) {
        std::ranges::copy(entry->second, static_cast<std::byte*>(param_value));
    }
    if (param_value_size_ret != nullptr) {
        *param_value_size_ret = entry->second.size();
    }
    return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void* param_value, size_t* param_value_size_ret) {
    static auto* const loader_function = FERRY_LOADER_FUNCTION(clGetKernelWorkGroupInfo);
    const cl_int status = loader_function(kernel, device, param_name, param_value_size, param_value,
                                          param_value_size_ret);
    const size_t max_size = ferry::test::active_limits.max_work_group_size;
    if (max_size != 0 && param_name == CL_KERNEL_WORK_GROUP_SIZE && param_value != nullptr) {
        size_t& reported_size = *static_cast<size_t*>(param_value);
        reported_size = std::min(reported_size, max_size);
    }
    return status;
}
// NOLINTEND(readability-identifier-naming)
