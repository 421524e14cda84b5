#pragma once

// Event ordering between commands that access the same frames, on any queue or thread.

#include <initializer_list>

#include <boost/container/small_vector.hpp>

#include "memory/storage.hpp"

namespace ferry::detail {

/// Implements event ordering: it locks the frames that a new command uses, checks that they may be
/// accessed, and collects the events that the command must wait for. Every command on a frame is
/// enqueued inside one.
///
/// The caller enqueues its command with get_wait_list(), and then calls commit(). A read waits for
/// the last write, and a write also for the reads since then. Scopes must not be nested.
class access_scope {
public:
    /// A read-only `mapping` may overlap with other read-only mappings. A `device_access` is
    /// rejected while the frame is mapped.
    enum class purpose : std::uint8_t { device_access, mapping };

    /// Opens a scope without waiting for the device. `queue` is the in-order queue that receives
    /// the command, or null if a host thread will perform the operation. The command also waits for
    /// `dependencies`. `queue` must outlive the scope.
    access_scope(const compute::command_queue& queue, std::span<const frame_use> uses,
                 std::span<const compute::event> dependencies = {},
                 purpose access_purpose = purpose::device_access);
    access_scope(const compute::command_queue& queue, std::initializer_list<frame_use> uses,
                 std::span<const compute::event> dependencies = {})
        : access_scope{queue, std::span{uses.begin(), uses.size()}, dependencies} {}

    /// Opens a scope for a blocking operation on the device's main queue, which the caller finishes
    /// within the scope and does not commit(). Blocks until the operation may start, and throws if
    /// a command that produced its input has failed.
    access_scope(const frame_use& use, purpose access_purpose);

    /// Returns the events that the command must wait for, in addition to the order of its queue.
    [[nodiscard]] const compute::wait_list& get_wait_list() const noexcept { return wait_list_; }

    /// Returns the completions of `dependencies` and of the operations that produced the input
    /// frames. Their errors propagate to this command.
    [[nodiscard]] std::vector<completion_ptr> get_input_completions() const;

    /// Returns true if commit() needs a non-null event. Commands on frames that are used on only
    /// one queue need none, and an event adds 40% to the cost of a launch on NVIDIA's driver.
    [[nodiscard]] bool needs_event() const;

    /// Records the command of `event` as the latest use of the frames, so that later commands wait
    /// for it. An operation that a host thread performs also passes its `host_completion`.
    void commit(const compute::event& event, const completion_ptr& host_completion = {});

private:
    /// The lock on one `storage`, with the combined access of all `uses` that refer to it.
    struct storage_lock {
        struct unlocker {
            void operator()(storage* locked) const noexcept;
        };
        std::unique_ptr<storage, unlocker> target;
        bool is_read = false;
        bool is_written = false;
        bool is_fully_overwritten = false;
    };

    void lock_frames(std::span<const frame_use> uses);

    /// Returns true if the user may access `target` on the main queue, and this command is on
    /// another queue. The two queues must then be synchronized explicitly.
    [[nodiscard]] bool needs_main_queue_sync(const storage& target) const;

    const compute::command_queue& queue_;
    boost::container::small_vector<storage_lock, 4> locks_;
    compute::wait_list wait_list_;
    std::vector<completion_ptr> dependency_completions_;
};

/// Returns true if the calling thread has locked a frame through an `access_scope`.
[[nodiscard]] bool is_inside_access_scope() noexcept;

/// Shares `target` with `user`, which accesses it on `queue`. From now on, every command on `queue`
/// is ordered with every ferry command on `target`, in both directions.
void register_external_user(const frame& target, compute::command_queue queue,
                            const std::shared_ptr<external_user>& user);

/// Records that the user has the buffer of `target`. From now on, the main queue is ordered with
/// all commands on that buffer. Does nothing if the calling thread has `target` in an
/// `access_scope`, as in submit(), because that scope orders the access.
void mark_exported(storage& target);

}  // namespace ferry::detail
