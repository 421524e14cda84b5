#pragma once

#include <memory>
#include <vector>

#include "memory/host_block.hpp"

namespace ferry::detail {

/// Suballocates the memory of host_mat() from large arenas, since pinning takes milliseconds.
class host_pool {
public:
    struct usage {
        std::size_t allocation_count = 0;  ///< The cumulative number of arenas allocated.
        std::size_t reserved_bytes = 0;
        std::size_t used_bytes = 0;
    };

    explicit host_pool(device_state& device) : device_{device} {}

    /// Returns `bytes` of memory, rounded up to whole pages, or null if that would exceed
    /// device_options::host_budget. The pages are released with the last copy of the pointer, which
    /// may outlive the pool.
    [[nodiscard]] std::shared_ptr<void> acquire(std::size_t bytes);

    [[nodiscard]] bool contains(const void* address) const;
    /// Frees the arenas that have no allocations.
    void trim();

    [[nodiscard]] usage get_usage() const;

private:
    class arena;

    [[nodiscard]] std::shared_ptr<void> suballocate(std::size_t bytes);

    // The callers of these two functions must hold `mutex_`.
    void free_unused_arenas();
    [[nodiscard]] std::size_t get_reserved_bytes() const;

    device_state& device_;
    mutable std::mutex mutex_;
    std::vector<std::shared_ptr<arena>> arenas_;
    std::size_t allocation_count_ = 0;
};

}  // namespace ferry::detail
