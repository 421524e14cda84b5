#pragma once

#include <cstddef>

#include "runtime/device_state.hpp"

namespace ferry::detail {

/// The alignment at which integrated GPUs can use host memory without a copy.
inline constexpr std::size_t page_bytes = 4096;

/// Reports that the driver failed to allocate or map a pinned buffer.
struct pinning_error : compute::opencl_error {
    explicit pinning_error(const opencl_error& cause) : opencl_error{cause} {}
};

/// A page-aligned allocation of host memory. It may outlive its `ferry::device`.
class host_block {
public:
    /// Allocates from the heap, so that a `CL_MEM_USE_HOST_PTR` buffer may wrap the memory.
    explicit host_block(std::size_t bytes);
    /// Allocates pinned memory: a `CL_MEM_ALLOC_HOST_PTR` buffer that stays mapped. Blocks until
    /// the commands in `queue` have finished. So does the destructor, unless `queue` is the main
    /// queue, whose commands may be waiting for the calling thread.
    host_block(const device_state& device, const compute::command_queue& queue, std::size_t bytes);
    host_block(const host_block&) = delete;
    host_block& operator=(const host_block&) = delete;
    ~host_block();

    [[nodiscard]] std::byte* data() const noexcept { return data_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    compute::command_queue queue_;
    bool waits_for_unmap_ = false;
    compute::buffer buffer_;
    void* mapped_ = nullptr;
    std::byte* data_ = nullptr;
    std::size_t size_;
};

}  // namespace ferry::detail
