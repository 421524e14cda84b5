#include "memory/staging_pool.hpp"

#include <algorithm>
#include <bit>

#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

constexpr std::size_t max_idle_ring_count = 8;

/// Returns the ring size for a transfer of `bytes`. Small transfers get a small ring, so that they
/// do not wait for all `ring_bytes` to be pinned.
std::size_t get_ring_size(std::size_t bytes) {
    constexpr std::size_t transfers_per_ring = 32;
    constexpr std::size_t min_ring_bytes = std::size_t{1} << 20;
    return std::max(bytes, std::clamp(std::bit_ceil(bytes) * transfers_per_ring, min_ring_bytes,
                                      staging_pool::ring_bytes));
}

}  // namespace

staging_pool::~staging_pool() {
    idle_rings_.clear();
    clFinish(device_.queue.get());  // Waits for the unmap commands of the rings.
}

std::shared_ptr<std::byte> staging_pool::acquire(const compute::command_queue& queue,
                                                 std::size_t bytes) {
    bytes = round_up(bytes, page_bytes);
    ring acquired;
    std::unique_lock lock{mutex_};
    if (!idle_rings_.empty()) {
        acquired = std::move(idle_rings_.back());
        idle_rings_.pop_back();
    }
    const bool is_reusable = acquired.block && acquired.block->size() >= get_ring_size(bytes);
    allocation_count_ += is_reusable ? 0 : 1;
    lock.unlock();

    if (!is_reusable) {
        acquired = {std::make_shared<host_block>(device_, queue, get_ring_size(bytes))};
    }
    const std::size_t offset =
        acquired.next_offset + bytes <= acquired.block->size() ? acquired.next_offset : 0;
    acquired.next_offset = offset + bytes;
    return {acquired.block->data() + offset, [this, acquired](std::byte*) {
                const std::scoped_lock release_lock{mutex_};
                if (idle_rings_.size() < max_idle_ring_count) {
                    idle_rings_.push_back(acquired);
                }
            }};
}

void staging_pool::trim() {
    const std::scoped_lock lock{mutex_};
    idle_rings_.clear();
}

std::size_t staging_pool::get_allocation_count() const {
    const std::scoped_lock lock{mutex_};
    return allocation_count_;
}

std::size_t staging_pool::get_cached_bytes() const {
    const std::scoped_lock lock{mutex_};
    std::size_t bytes = 0;
    for (const ring& idle_ring : idle_rings_) {
        bytes += idle_ring.block->size();
    }
    return bytes;
}

}  // namespace ferry::detail
