#pragma once

// Internal to the mock: the functions to which intercepted calls are forwarded.

#include <boost/compute/cl.hpp>
#include <dlfcn.h>

/// Looks up the OpenCL loader's definition of `function`, which the mock's definition hides.
#define FERRY_LOADER_FUNCTION(function) \
    (reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)))

namespace ferry::test {

/// Calls the loader's clEnqueueNDRangeKernel, unless `local_size` exceeds
/// driver_limits::max_work_group_size.
cl_int enqueue_kernel_with_limits(cl_command_queue queue, cl_kernel kernel, cl_uint dimension_count,
                                  const size_t* global_offset, const size_t* global_size,
                                  const size_t* local_size, cl_uint wait_count,
                                  const cl_event* wait_list, cl_event* event);

/// Calls the loader's clCreateProgramWithSource, and applies driver_limits::hide_clang_builtins.
cl_program create_program_with_limits(cl_context context, cl_uint string_count,
                                      const char** strings, const size_t* lengths, cl_int* status);

}  // namespace ferry::test
