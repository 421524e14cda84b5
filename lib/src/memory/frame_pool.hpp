#pragma once

#include <list>

#include "memory/storage.hpp"
#include "runtime/device_state.hpp"

namespace ferry::detail {

/// Caches the buffers of destroyed frames for reuse by new frames of a similar size.
class frame_pool {
public:
    explicit frame_pool(device_state& device);

    /// Returns a cached or new buffer of at least `bytes`. A cached one may have pending commands.
    /// If `is_for_readback`, a small buffer is placed in the host's memory where that is possible.
    [[nodiscard]] tracked_buffer acquire(std::size_t bytes, access kernel_access,
                                         bool is_for_readback);
    /// Caches `memory`, which acquire() returned for `bytes` and `kernel_access`. The least
    /// recently released buffers are freed if the cache exceeds its budget.
    void release(tracked_buffer memory, std::size_t bytes, access kernel_access);
    /// Frees all cached buffers.
    void trim();

    [[nodiscard]] std::size_t get_allocation_count() const;
    [[nodiscard]] std::size_t get_cached_bytes() const;

private:
    struct entry {
        tracked_buffer memory;
        std::size_t capacity;
        access kernel_access;
    };

    [[nodiscard]] std::size_t round_to_size_class(std::size_t bytes) const;

    /// The signature of clCreateBufferNV().
    using nvidia_buffer_factory = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t,
                                             void*, cl_int*);

    const device_state& device_;
    nvidia_buffer_factory create_nvidia_buffer_ = nullptr;  // Null without cl_nv_create_buffer.
    std::size_t budget_;
    mutable std::mutex mutex_;
    std::list<entry> idle_buffers_;  // Most recently released first.
    std::size_t cached_bytes_ = 0;
    std::size_t allocation_count_ = 0;
};

/// Allocates storage from the `frame_pool` of `device`. Its buffer returns to the pool on
/// destruction, unless it was exported.
[[nodiscard]] std::shared_ptr<storage> allocate_storage(const ferry::device& device,
                                                        std::size_t bytes, access kernel_access,
                                                        bool is_for_readback);

}  // namespace ferry::detail
