#pragma once

#include <deque>

#include <ferry/frame.hpp>

#include "runtime/device_state.hpp"

namespace ferry::detail {

/// Enqueues small non-blocking writes on the main queue. OpenCL reads the source of such a write at
/// an unspecified later time, so the data is first copied into a page of host memory. A page is
/// reused when the queue has executed all writes from it.
class async_write_buffer {
public:
    explicit async_write_buffer(device_state& device) : queue_{device.queue} {}
    async_write_buffer(const async_write_buffer&) = delete;
    async_write_buffer& operator=(const async_write_buffer&) = delete;
    ~async_write_buffer();

    /// Writes `bytes` to `target`, `offset` bytes after its first pixel. The write is ordered with
    /// the other commands on `target`.
    void enqueue_write(const frame& target, std::size_t offset, std::span<const std::byte> bytes);

private:
    struct page {
        std::vector<std::byte> bytes;  ///< Never reallocated, since pending writes point into it.
        compute::event marker;         ///< Follows the last write from this page, once it is full.
    };

    [[nodiscard]] page& find_page_with_capacity(std::size_t byte_count);

    compute::command_queue& queue_;
    std::mutex mutex_;
    std::deque<page> pages_;  // Oldest first. The last page is being filled.
};

}  // namespace ferry::detail
