#include "memory/access_scope.hpp"

#include <algorithm>
#include <functional>

#include "runtime/device_state.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// The number of `storage` objects that this thread has locked through an `access_scope`.
thread_local int locked_storage_count = 0;

void require_accessible(const storage& target, bool is_write,
                        access_scope::purpose access_purpose) {
    target.require_opencl_memory();
    if (target.is_released) {
        fail(
            "frame used after its cv::Mat binding was released by give_back(), a destructor or the "
            "end of a stream callback");
    }
    if (const cl_int status = target.unmap_status; status != CL_SUCCESS) {
        fail_opencl("unmapping the frame earlier", status);
    }
    if (is_write && target.is_read_only_binding) {
        fail("cannot write to a frame that was borrowed with access::read");
    }
    const bool is_shared_read_mapping = access_purpose == access_scope::purpose::mapping &&
                                        !is_write && !target.is_mapped_for_writing;
    if (!is_shared_read_mapping) {
        target.require_unmapped();
    }
}

void require_outside_access_scope() {
    if (is_inside_access_scope()) {
        fail(
            "invalid use of a frame inside submit(): only buffer() may be called, and only on the "
            "frames listed in the frames argument");
    }
}

/// Blocks until `use` could start on the main queue of its device, and returns that queue.
const compute::command_queue& wait_and_get_main_queue(const frame_use& use) {
    require_outside_access_scope();
    storage& target = frame_internals::get_storage(*use.target);
    target.wait_for_conflicts(use.mode != access::read);
    return target.device.queue();
}

}  // namespace

void access_scope::storage_lock::unlocker::operator()(storage* locked) const noexcept {
    --locked_storage_count;
    locked->is_in_access_scope = false;
    locked->mutex.unlock();
}

access_scope::access_scope(const compute::command_queue& queue, std::span<const frame_use> uses,
                           std::span<const compute::event> dependencies, purpose access_purpose)
    : queue_{queue} {
    lock_frames(uses);
    event_list events{dependencies.begin(), dependencies.end()};
    for (const storage_lock& lock : locks_) {
        storage& target = *lock.target;
        require_accessible(target, lock.is_written, access_purpose);
        for (const std::weak_ptr<external_user>& weak_user : target.external_users) {
            if (const std::shared_ptr<external_user> user = weak_user.lock()) {
                user->synchronize_before_access(lock.is_written);
            }
        }
        target.collect_conflicts(lock.is_written, queue.get(), events);
        target.memory.needs_events |= queue.get() != target.device.queue().get();
        target.is_modified |= lock.is_written;
        if (needs_main_queue_sync(target)) {
            events.push_back(target.device.queue().enqueue_marker());
        }
    }
    wait_list_ = make_wait_list(events);
    for (const compute::event& event : dependencies) {
        if (event.get() != nullptr) {
            dependency_completions_.push_back(std::make_shared<completion>(event));
        }
    }
}

access_scope::access_scope(const frame_use& use, purpose access_purpose)
    : access_scope{wait_and_get_main_queue(use), std::span{&use, 1}, {}, access_purpose} {
    // These are only the commands that other threads enqueued between the wait and the lock.
    wait_for(wait_list_);
    for (const completion_ptr& input : get_input_completions()) {
        input->require_success();
    }
    if (const storage_lock& lock = locks_.front(); lock.is_fully_overwritten) {
        lock.target->producers.clear();
    }
}

void access_scope::lock_frames(std::span<const frame_use> uses) {
    require_outside_access_scope();
    boost::container::small_vector<std::pair<storage*, const frame_use*>, 4> requests;
    for (const frame_use& use : uses) {
        storage& target = frame_internals::get_storage(*use.target);
        if (use.mode != access::read && frame_internals::is_read_only_view(*use.target)) {
            fail("cannot write to a read-only view of {}", describe_frame(*use.target));
        }
        if (target.device != uses.front().target->device()) {
            fail(
                "{} belongs to another device than the other frames of the operation; download it "
                "and upload it to their device",
                describe_frame(*use.target));
        }
        requests.emplace_back(&target, &use);
    }
    // Every scope locks in the order of addresses, which prevents deadlocks.
    std::ranges::sort(requests);
    for (const auto& [target, use] : requests) {
        if (locks_.empty() || locks_.back().target.get() != target) {
            target->mutex.lock();
            target->is_in_access_scope = true;
            ++locked_storage_count;
            locks_.push_back({{target, {}}});
        }
        storage_lock& lock = locks_.back();
        lock.is_read |= use->mode != access::write;
        lock.is_written |= use->mode != access::read;
        lock.is_fully_overwritten |= use->mode == access::write &&
                                     get_pixel_data_bytes(*use->target) == target->pixel_data_bytes;
    }
}

bool access_scope::needs_main_queue_sync(const storage& target) const {
    return target.is_exported && queue_.get() != target.device.queue().get();
}

std::vector<completion_ptr> access_scope::get_input_completions() const {
    std::vector<completion_ptr> inputs = dependency_completions_;
    for (const storage_lock& lock : locks_) {
        if (lock.is_read) {
            const std::vector<completion_ptr>& producers = lock.target->producers;
            inputs.insert(inputs.end(), producers.begin(), producers.end());
        }
    }
    return inputs;
}

bool access_scope::needs_event() const {
    return !wait_list_.empty() || std::ranges::any_of(locks_, [](const storage_lock& lock) {
        return lock.target->memory.needs_events || lock.target->device.state().options.timeline;
    });
}

void access_scope::commit(const compute::event& event, const completion_ptr& host_completion) {
    std::vector<completion_ptr> inherited = get_input_completions();
    if (host_completion) {
        inherited.push_back(host_completion);
    }
    for (const storage_lock& lock : locks_) {
        tracked_buffer& memory = lock.target->memory;
        if (lock.is_written) {
            memory.reads.clear();
            memory.last_write = {event, queue_.get()};
            std::vector<completion_ptr>& producers = lock.target->producers;
            if (lock.is_fully_overwritten) {
                producers.clear();
            }
            producers.insert(producers.end(), inherited.begin(), inherited.end());
            std::ranges::sort(producers);
            producers.erase(std::unique(producers.begin(), producers.end()), producers.end());
        } else {
            std::erase_if(memory.reads, [&](const pending_use& read) {
                const bool is_superseded = queue_.get() != nullptr && read.queue == queue_.get();
                return is_superseded || (read.event.get() != nullptr && is_finished(read.event));
            });
            memory.reads.push_back({event, queue_.get()});
        }
    }
    // The barriers come last: if one fails to enqueue, all frames have already recorded `event`.
    for (const storage_lock& lock : locks_) {
        lock.target->enqueue_external_barriers(event, queue_.get());
        if (needs_main_queue_sync(*lock.target)) {
            flush_event_queue(event);
            lock.target->device.queue().enqueue_barrier(compute::wait_list{event});
        }
    }
}

bool is_inside_access_scope() noexcept {
    return locked_storage_count > 0;
}

void register_external_user(const frame& target, compute::command_queue queue,
                            const std::shared_ptr<external_user>& user) {
    const access_scope scope{queue, {updates(target)}};
    if (!scope.get_wait_list().empty()) {
        queue.enqueue_barrier(scope.get_wait_list());
    }
    storage& shared = frame_internals::get_storage(target);
    std::erase_if(shared.external_users, std::mem_fn(&std::weak_ptr<external_user>::expired));
    shared.external_users.push_back(user);
    if (std::ranges::find(shared.external_queues, queue) == shared.external_queues.end()) {
        shared.external_queues.push_back(queue);
    }
}

void mark_exported(storage& target) {
    target.require_opencl_memory();
    if (target.is_exported || target.is_buffer_checked_out) {
        return;
    }
    // The mutex is recursive, so this succeeds for a storage in a scope only on the scope's thread.
    if (const std::unique_lock lock{target.mutex, std::try_to_lock};
        lock && target.is_in_access_scope) {
        return;
    }
    require_outside_access_scope();
    const std::scoped_lock lock{target.mutex};
    compute::command_queue& queue = target.device.queue();
    event_list conflicts;
    target.collect_conflicts(true, queue.get(), conflicts);
    if (const compute::wait_list wait_list = make_wait_list(conflicts); !wait_list.empty()) {
        queue.enqueue_barrier(wait_list);
    }
    target.is_exported = true;
}

}  // namespace ferry::detail
