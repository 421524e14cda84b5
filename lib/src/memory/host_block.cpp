#include "memory/host_block.hpp"

#include <new>

namespace ferry::detail {

host_block::host_block(std::size_t bytes)
    : data_{static_cast<std::byte*>(::operator new(bytes, std::align_val_t{page_bytes}))},
      size_{bytes} {}

host_block::host_block(const device_state& device, const compute::command_queue& queue,
                       std::size_t bytes)
    : queue_{queue}, waits_for_unmap_{queue != device.queue}, size_{bytes} {
    std::size_t buffer_bytes = bytes + page_bytes;
    try {
        buffer_ = compute::buffer{device.context, buffer_bytes,
                                  CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR};
        mapped_ = queue_.enqueue_map_buffer(buffer_, CL_MAP_READ | CL_MAP_WRITE, 0, buffer_bytes);
    } catch (const compute::opencl_error& cause) {
        throw pinning_error{cause};
    }
    void* aligned = mapped_;
    data_ = static_cast<std::byte*>(std::align(page_bytes, bytes, aligned, buffer_bytes));
}

host_block::~host_block() {
    if (mapped_ == nullptr) {
        ::operator delete(data_, std::align_val_t{page_bytes});
        return;
    }
    // The C API does not throw. Its errors are ignored, since a destructor cannot handle them.
    clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), mapped_, 0, nullptr, nullptr);
    if (waits_for_unmap_) {
        clFinish(queue_.get());
    }
}

}  // namespace ferry::detail
