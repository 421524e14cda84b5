#include "memory/frame_pool.hpp"

#include <algorithm>
#include <bit>

#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// Limits the length of the linear search in frame_pool::acquire().
constexpr std::size_t max_idle_buffer_count = 256;

/// Up to this size, a kernel writes to the host's memory sooner than a copy command finishes.
constexpr std::size_t max_readback_bytes = 16384;

/// Storage that returns its buffer to a `frame_pool` on destruction.
struct pooled_storage : storage {
    pooled_storage(const ferry::device& buffer_device, frame_pool& source_pool,
                   std::size_t requested_bytes, access allowed_kernel_access, bool is_for_readback)
        : storage{buffer_device,
                  source_pool.acquire(requested_bytes, allowed_kernel_access, is_for_readback),
                  allowed_kernel_access},
          pool{source_pool},
          bytes{requested_bytes} {}

    ~pooled_storage() {
        if (!is_exported && unmap_status == CL_SUCCESS && record_external_commands()) {
            pool.release(std::move(memory), bytes, kernel_access);
        }
    }

    /// Records a marker on each external queue as a pending read, so that the buffer's next user
    /// waits for the commands there. Returns false if a marker cannot be enqueued.
    bool record_external_commands() noexcept {
        try {
            for (compute::command_queue& external_queue : external_queues) {
                memory.reads.push_back({external_queue.enqueue_marker(), external_queue.get()});
            }
            return true;
        } catch (const std::exception&) {
            return false;
        }
    }

    frame_pool& pool;
    std::size_t bytes;
};

}  // namespace

frame_pool::frame_pool(device_state& device)
    : device_{device},
      budget_{std::min<std::size_t>(device.options.frame_cache_budget,
                                    device.info.id.global_memory_size() / 4)} {
    if (device.info.id.supports_extension("cl_nv_create_buffer")) {
        create_nvidia_buffer_ = reinterpret_cast<nvidia_buffer_factory>(
            device.info.id.platform().get_extension_function_address("clCreateBufferNV"));
    }
}

std::size_t frame_pool::round_to_size_class(std::size_t bytes) const {
    // Eight size classes per power of two waste at most 12.5%.
    const std::size_t granularity = std::max<std::size_t>(std::bit_floor(bytes) / 8, 256);
    return std::min(round_up(bytes, granularity), device_.max_buffer_bytes);
}

tracked_buffer frame_pool::acquire(std::size_t bytes, access kernel_access, bool is_for_readback) {
    const std::size_t capacity = round_to_size_class(bytes);
    const bool is_in_host_memory =
        is_for_readback && create_nvidia_buffer_ != nullptr && capacity <= max_readback_bytes;
    {
        const std::scoped_lock lock{mutex_};
        const auto match = std::ranges::find_if(idle_buffers_, [&](const entry& candidate) {
            return candidate.capacity == capacity && candidate.kernel_access == kernel_access &&
                   candidate.memory.is_in_host_memory == is_in_host_memory;
        });
        if (match != idle_buffers_.end()) {
            tracked_buffer memory = std::move(match->memory);
            idle_buffers_.erase(match);
            cached_bytes_ -= capacity;
            return memory;
        }
        ++allocation_count_;
    }
    if (is_in_host_memory) {
        constexpr cl_bitfield location_host = 1;  // CL_MEM_LOCATION_HOST_NV
        cl_int status = CL_SUCCESS;
        cl_mem handle = create_nvidia_buffer_(device_.context, get_memory_flags(kernel_access),
                                              location_host, capacity, nullptr, &status);
        check_status(status);
        return {.buffer = compute::buffer{handle, false}, .is_in_host_memory = true};
    }
    // On unified memory, only ALLOC_HOST_PTR buffers map without a copy on every vendor's driver.
    const cl_mem_flags flags =
        get_memory_flags(kernel_access) | (device_.info.unified_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
    return {compute::buffer{device_.context, capacity, flags}};
}

void frame_pool::release(tracked_buffer memory, std::size_t bytes, access kernel_access) {
    const std::size_t capacity = round_to_size_class(bytes);
    if (capacity > budget_) {
        return;
    }
    // The next frame must wait for the last write, but must not inherit its failure. The write is
    // therefore recorded as a read.
    if (const pending_use& write = memory.last_write;
        write.event.get() != nullptr || write.queue != nullptr) {
        memory.reads.push_back(std::exchange(memory.last_write, {}));
    }
    const std::scoped_lock lock{mutex_};
    idle_buffers_.push_front({std::move(memory), capacity, kernel_access});
    cached_bytes_ += capacity;
    while (cached_bytes_ > budget_ || idle_buffers_.size() > max_idle_buffer_count) {
        cached_bytes_ -= idle_buffers_.back().capacity;
        idle_buffers_.pop_back();
    }
}

void frame_pool::trim() {
    const std::scoped_lock lock{mutex_};
    idle_buffers_.clear();
    cached_bytes_ = 0;
}

std::size_t frame_pool::get_allocation_count() const {
    const std::scoped_lock lock{mutex_};
    return allocation_count_;
}

std::size_t frame_pool::get_cached_bytes() const {
    const std::scoped_lock lock{mutex_};
    return cached_bytes_;
}

std::shared_ptr<storage> allocate_storage(const ferry::device& device, std::size_t bytes,
                                          access kernel_access, bool is_for_readback) {
    return std::make_shared<pooled_storage>(device, device.state().get_service<frame_pool>(), bytes,
                                            kernel_access, is_for_readback);
}

}  // namespace ferry::detail
