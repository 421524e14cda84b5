#pragma once

#include <functional>
#include <memory>

#include <ferry/frame.hpp>

#include "interop/cuda/driver.hpp"

namespace ferry::detail {

/// An image in GPU memory that CUDA allocates and OpenCL imports.
class shared_buffer {
public:
    [[nodiscard]] static bool is_supported(const device& device);

    shared_buffer(const device& device, cuda_handle context, const format& pixel_format,
                  cv::Size size);

    /// Returns the address of the packed pixels in CUDA.
    [[nodiscard]] cuda_address get_address() const { return *address_; }

    /// Calls `write`, which enqueues OpenCL commands on the frame, and blocks until CUDA may read
    /// their result.
    void write_with_opencl(const std::function<void(const frame& target)>& write);

private:
    /// The signature of the functions that acquire and release external memory.
    using ownership_function = cl_int (*)(cl_command_queue, cl_uint, const cl_mem*, cl_uint,
                                          const cl_event*, cl_event*);

    std::shared_ptr<const cuda_address> address_;  // Its deleter unmaps the memory.
    frame frame_;
    ownership_function acquire_;
    ownership_function release_;
};

}  // namespace ferry::detail
