#pragma once

#include <vector>

#include "memory/host_block.hpp"

namespace ferry::detail {

/// Pinned buffers for the staging copy of pageable memory, one for each transfer in progress.
///
/// Each buffer is used as a ring, so that consecutive transfers get different addresses. A device
/// writes a third slower to cache lines that the host has just read and still has in its caches.
class staging_pool {
public:
    /// The maximum size of a ring. Larger transfers are split into chunks.
    static constexpr std::size_t ring_bytes = std::size_t{32} << 20;

    explicit staging_pool(device_state& device) : device_{device} {}
    staging_pool(const staging_pool&) = delete;
    staging_pool& operator=(const staging_pool&) = delete;
    ~staging_pool();

    /// Returns `bytes` of pinned memory, which return to the pool when the last copy of the pointer
    /// is destroyed. The pointer must not outlive the device. New memory is pinned on the
    /// transfer's own `queue`, so that blocking transfers add no queue to the context.
    [[nodiscard]] std::shared_ptr<std::byte> acquire(const compute::command_queue& queue,
                                                     std::size_t bytes);
    /// Frees the idle rings.
    void trim();

    [[nodiscard]] std::size_t get_allocation_count() const;
    [[nodiscard]] std::size_t get_cached_bytes() const;

private:
    struct ring {
        std::shared_ptr<host_block> block;
        std::size_t next_offset = 0;
    };

    device_state& device_;
    mutable std::mutex mutex_;
    std::vector<ring> idle_rings_;
    std::size_t allocation_count_ = 0;
};

}  // namespace ferry::detail
