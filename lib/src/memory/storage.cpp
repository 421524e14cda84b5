#include "memory/storage.hpp"

#include <algorithm>
#include <functional>

#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

bool has_failed(const pending_use& use) {
    return use.event.get() != nullptr && use.event.status() < CL_COMPLETE;
}

/// Removes the failed events from `target`, since they must not reach a wait list. The error of a
/// failed write is kept in `target.producers`.
void remove_failed_events(storage& target) {
    std::erase_if(target.memory.reads, has_failed);
    if (has_failed(target.memory.last_write)) {
        const int status = std::exchange(target.memory.last_write, {}).event.status();
        target.producers.push_back(
            make_failed_completion(make_opencl_exception("writing the frame earlier", status)));
    }
}

/// Blocks until an access to `target` could start on `queue`, or on the host if `queue` is null.
/// The mutex is released before the wait, so that a thread that has yet to complete a user event
/// can still use the frame.
void wait_without_lock(storage& target, bool is_write, cl_command_queue queue) {
    std::unique_lock lock{target.mutex};
    event_list pending;
    target.collect_conflicts(is_write, queue, pending);
    if (target.memory.last_write.event.get() != nullptr) {
        // The last write is awaited even if it is on `queue`, in order to detect its failure.
        pending.push_back(target.memory.last_write.event);
    }
    if (target.is_exported && queue == nullptr) {
        pending.push_back(target.device.queue().enqueue_marker());
    }
    const std::vector<completion_ptr> producers = target.producers;
    lock.unlock();

    for (const completion_ptr& producer : producers) {
        producer->wait();
    }
    for (compute::event& event : pending) {
        clWaitForEvents(1, &event.get());  // remove_failed_events() handles a failure later.
    }
}

cl_mem get_root_buffer(const compute::buffer& buffer) {
    auto* const parent = buffer.get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
    return parent != nullptr ? parent : buffer.get();
}

}  // namespace

storage::storage(ferry::device buffer_device, tracked_buffer new_memory,
                 access allowed_kernel_access)
    : device{std::move(buffer_device)},
      kernel_access{allowed_kernel_access},
      buffer_bytes{new_memory.buffer.size()},
      root_buffer{get_root_buffer(new_memory.buffer)},
      address{reinterpret_cast<std::uintptr_t>(new_memory.buffer.get_host_ptr())},
      memory{std::move(new_memory)} {}

storage::storage(ferry::device buffer_device, std::shared_ptr<foreign_queue> queue,
                 std::uintptr_t first_address, std::size_t byte_count, access allowed_kernel_access)
    : device{std::move(buffer_device)},
      kernel_access{allowed_kernel_access},
      buffer_bytes{byte_count},
      root_buffer{nullptr},
      address{first_address},
      foreign{std::move(queue)} {}

void storage::collect_conflicts(bool is_write, cl_command_queue queue, event_list& events) {
    remove_failed_events(*this);
    std::erase_if(producers, std::mem_fn(&completion::has_succeeded));
    const auto append_event = [&](pending_use& use) {
        if (queue != nullptr && use.queue == queue) {
            return;
        }
        if (use.event.get() == nullptr && use.queue != nullptr) {
            use.event = device.queue().enqueue_marker();
        }
        if (use.event.get() != nullptr) {
            events.push_back(use.event);
        }
    };
    append_event(memory.last_write);
    if (is_write) {
        std::ranges::for_each(memory.reads, append_event);
    }
    for (compute::command_queue& external_queue : external_queues) {
        if (external_queue.get() != queue) {
            events.push_back(external_queue.enqueue_marker());
        }
    }
}

void storage::enqueue_external_barriers(const compute::event& event, cl_command_queue queue) {
    for (compute::command_queue& external_queue : external_queues) {
        if (external_queue.get() != queue) {
            flush_event_queue(event);
            external_queue.enqueue_barrier(compute::wait_list{event});
        }
    }
}

void storage::require_unmapped() const {
    if (mapping_count > 0) {
        fail("the frame is mapped: first destroy the mapping and every cv::Mat taken from it");
    }
}

void storage::require_opencl_memory() const {
    if (foreign) {
        fail(
            "the frame is on a cuda_stream, but this operation or its other frames need OpenCL "
            "memory; download() it and upload() the image");
    }
}

void storage::wait_for_conflicts(bool is_write) {
    wait_without_lock(*this, is_write, device.queue().get());
}

void storage::wait_until_idle() {
    wait_without_lock(*this, true, nullptr);
    const std::scoped_lock lock{mutex};
    remove_failed_events(*this);
    for (const completion_ptr& producer : producers) {
        if (producer->is_finished()) {
            producer->require_success();
        }
    }
}

}  // namespace ferry::detail
