#include "memory/host_pool.hpp"

#include <algorithm>
#include <functional>

#include <boost/icl/interval_set.hpp>

#include "memory/out_of_memory.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// A separate queue for pinning arenas, so that host_mat() never waits for the user's commands.
struct pinning_queue {
    explicit pinning_queue(device_state& device) : queue{device.make_queue()} {}
    compute::command_queue queue;
};

}  // namespace

/// One `host_block` with the set of its free byte ranges.
class host_pool::arena : public std::enable_shared_from_this<arena> {
public:
    arena(device_state& device, std::size_t bytes)
        : block_{device.info.unified_memory
                     ? host_block{bytes}
                     : host_block{device, device.get_service<pinning_queue>().queue, bytes}},
          free_ranges_{range::right_open(0, bytes)} {}

    /// Allocates from the first free range of at least `bytes`. Returns null if there is none.
    [[nodiscard]] std::shared_ptr<void> acquire(std::size_t bytes) {
        std::unique_lock lock{mutex_};
        const auto free_range = std::find_if(
            free_ranges_.begin(), free_ranges_.end(),
            [&](const auto& candidate) { return boost::icl::length(candidate) >= bytes; });
        if (free_range == free_ranges_.end()) {
            return nullptr;
        }
        const auto allocation = range::right_open(free_range->lower(), free_range->lower() + bytes);
        free_ranges_ -= allocation;
        lock.unlock();
        return {block_.data() + allocation.lower(), [self = shared_from_this(), allocation](void*) {
                    const std::scoped_lock release_lock{self->mutex_};
                    self->free_ranges_ += allocation;
                }};
    }

    [[nodiscard]] std::size_t size() const { return block_.size(); }

    [[nodiscard]] std::size_t get_used_bytes() const {
        const std::scoped_lock lock{mutex_};
        return size() - boost::icl::length(free_ranges_);
    }

    [[nodiscard]] bool contains(const void* address) const {
        const std::less<> is_less;
        return !is_less(address, block_.data()) && is_less(address, block_.data() + size());
    }

private:
    using range = boost::icl::interval<std::size_t>;

    host_block block_;
    mutable std::mutex mutex_;
    boost::icl::interval_set<std::size_t> free_ranges_;
};

std::shared_ptr<void> host_pool::acquire(std::size_t bytes) {
    return retry_on_out_of_memory(device_, [&] { return suballocate(bytes); });
}

std::shared_ptr<void> host_pool::suballocate(std::size_t bytes) {
    constexpr std::size_t min_arena_bytes = std::size_t{16} << 20;
    const std::size_t budget = device_.options.host_budget;
    if (bytes > budget) {
        return nullptr;
    }
    bytes = round_up(bytes, page_bytes);

    const std::scoped_lock lock{mutex_};
    for (const std::shared_ptr<arena>& candidate : arenas_) {
        if (std::shared_ptr<void> pages = candidate->acquire(bytes)) {
            return pages;
        }
    }
    if (bytes > budget - get_reserved_bytes()) {
        free_unused_arenas();
    }
    // The arena's size is a multiple of `bytes`, so that images of one size fill it exactly.
    const std::size_t available_bytes = (budget - get_reserved_bytes()) / bytes * bytes;
    if (available_bytes == 0) {
        return nullptr;
    }
    const std::size_t arena_bytes = std::min(round_up(min_arena_bytes, bytes), available_bytes);
    arenas_.push_back(std::make_shared<arena>(device_, arena_bytes));
    ++allocation_count_;
    return arenas_.back()->acquire(bytes);
}

bool host_pool::contains(const void* address) const {
    const std::scoped_lock lock{mutex_};
    return std::ranges::any_of(arenas_,
                               [&](auto& candidate) { return candidate->contains(address); });
}

void host_pool::trim() {
    const std::scoped_lock lock{mutex_};
    free_unused_arenas();
}

host_pool::usage host_pool::get_usage() const {
    const std::scoped_lock lock{mutex_};
    usage total{allocation_count_, get_reserved_bytes()};
    for (const std::shared_ptr<arena>& candidate : arenas_) {
        total.used_bytes += candidate->get_used_bytes();
    }
    return total;
}

void host_pool::free_unused_arenas() {
    std::erase_if(arenas_, [](auto& candidate) { return candidate->get_used_bytes() == 0; });
}

std::size_t host_pool::get_reserved_bytes() const {
    std::size_t bytes = 0;
    for (const std::shared_ptr<arena>& candidate : arenas_) {
        bytes += candidate->size();
    }
    return bytes;
}

}  // namespace ferry::detail
