#pragma once

// The buffer and the pending commands that a frame shares with its copies and views.

#include <atomic>
#include <mutex>
#include <vector>

#include <ferry/frame.hpp>

#include "memory/completion.hpp"
#include "memory/foreign_queue.hpp"

namespace ferry::detail {

/// A command on a buffer that may not have completed yet.
struct pending_use {
    /// Null for a command on the main queue that was enqueued without an event. A marker takes its
    /// place when another queue has to wait for it.
    compute::event event;
    /// Null for an operation that a host thread performs. The handle is not retained, since every
    /// `clReleaseCommandQueue` would flush the queue.
    cl_command_queue queue = nullptr;
};

/// A buffer with its pending commands, which stay attached to it while it is in the `frame_pool`.
struct tracked_buffer {
    compute::buffer buffer;
    pending_use last_write{};
    std::vector<pending_use> reads{};  ///< The newest read on each queue since `last_write`.
    /// If true, every command gets an event, since another queue or the host will wait for it. A
    /// later marker would cost a second wait, and would also wait for unrelated commands.
    bool needs_events = false;
    /// True if the buffer lies in the host's memory, although the device is a discrete GPU.
    bool is_in_host_memory = false;
};

/// Another library's handle on a buffer, such as a `cv::UMat`. That library enqueues commands on
/// its own queue without notifying ferry.
class external_user {
public:
    virtual ~external_user() = default;

    /// Called before each access to the buffer by ferry. Throws if the buffer is not accessible.
    virtual void synchronize_before_access(bool is_write) = 0;
};

/// The state that a frame shares with its copies and views. `mutex`, which `access_scope` locks,
/// guards the members that are declared after it.
struct storage {
    storage(ferry::device buffer_device, tracked_buffer new_memory, access allowed_kernel_access);
    /// Refers to `byte_count` bytes at `first_address` in the memory of another API.
    storage(ferry::device buffer_device, std::shared_ptr<foreign_queue> queue,
            std::uintptr_t first_address, std::size_t byte_count, access allowed_kernel_access);

    /// Appends to `events` the commands that a new access on `queue` must wait for: the last write
    /// and, if `is_write`, the reads. Commands on `queue` itself are omitted, since it is in-order.
    /// The caller must hold `mutex`.
    void collect_conflicts(bool is_write, cl_command_queue queue, event_list& events);
    /// Makes later commands on `external_queues` wait for `event`, which belongs to `queue`. The
    /// caller must hold `mutex`.
    void enqueue_external_barriers(const compute::event& event, cl_command_queue queue);
    void require_unmapped() const;
    /// Throws if the storage has no OpenCL buffer.
    void require_opencl_memory() const;

    /// Blocks, without holding `mutex`, until an access could start on the main queue.
    void wait_for_conflicts(bool is_write);
    /// Blocks until all pending commands have finished. Throws if one of `producers` failed.
    void wait_until_idle();

    const ferry::device device;
    /// The value of get_pixel_data_bytes() for the full frame, of which all others are views.
    std::size_t pixel_data_bytes = 0;
    /// The offset in the buffer of the byte after the full frame's last pixel.
    std::size_t image_end = 0;
    /// True if the user has the `cl_mem`, and may access it on the main queue at any time.
    std::atomic<bool> is_exported = false;
    const access kernel_access;
    const std::size_t buffer_bytes;
    /// The parent of the buffer if it is a sub-buffer, otherwise the buffer itself.
    cl_mem root_buffer;
    /// The address of the host memory under the buffer, or of foreign memory; and otherwise 0.
    const std::uintptr_t address;
    /// If it is not null, it alone orders the accesses, and `memory` is empty.
    const std::shared_ptr<foreign_queue> foreign{};
    foreign_origin origin = foreign_origin::wrapped;
    /// Serializes map and unmap commands, since PoCL 3.1 crashes if two queues issue them at once.
    /// `mutex` is not enough, because host threads that read the frame do so outside any scope.
    std::mutex map_mutex;

    /// True while a caller that synchronizes its own access has the `cl_mem`. frame::buffer() then
    /// does not set `is_exported`.
    std::atomic<bool> is_buffer_checked_out = false;
    /// The error code of a failed unmap command. The buffer may then still be mapped, and must
    /// never be used again.
    std::atomic<cl_int> unmap_status = CL_SUCCESS;

    std::recursive_mutex mutex;
    tracked_buffer memory;
    /// The failed or unfinished operations from which the pixels derive. A host thread reports an
    /// error here and still completes its user event, since a failed event hangs some drivers.
    std::vector<completion_ptr> producers;
    std::vector<std::weak_ptr<external_user>> external_users;
    /// Any command on these queues may access the buffer, even after its `external_user` expired.
    std::vector<compute::command_queue> external_queues;
    bool is_in_access_scope = false;
    bool is_modified = false;  ///< Set by each `access_scope` that writes.
    int mapping_count = 0;
    bool is_mapped_for_writing = false;
    bool is_read_only_binding = false;  ///< True if bound to a `cv::Mat` with access::read.
    bool is_released = false;           ///< True after its `cv::Mat` binding has ended.
};

/// Gives the library access to the private members of `frame`.
struct frame_internals {
    /// Throws if `image` is empty.
    [[nodiscard]] static storage& get_storage(const frame& image);

    /// Returns the buffer of `image`. Unlike frame::buffer(), it does not mark the buffer as
    /// exported, and never returns the sub-buffer of a read-only view.
    [[nodiscard]] static const compute::buffer& get_buffer(const frame& image) {
        const storage& pixels = get_storage(image);
        pixels.require_opencl_memory();
        return pixels.memory.buffer;
    }

    [[nodiscard]] static bool is_read_only_view(const frame& image) noexcept {
        return image.read_only_buffer_.get() != nullptr;
    }

    /// Returns the offset and pitch of `plane` in get_buffer(). Throws if `plane` is out of range.
    [[nodiscard]] static plane_placement get_placement(const frame& image, int plane);

    /// Returns the full frame of `new_storage`. Throws unless `planes` fit into its buffer.
    [[nodiscard]] static frame make_frame(std::shared_ptr<storage> new_storage,
                                          const format& pixel_format, cv::Size size,
                                          std::span<const plane_placement> planes);

    /// Allocates a frame that a kernel writes once and the host then reads, such as the result of a
    /// reduction. If it is small and the driver allows it, downloading it needs no copy command.
    [[nodiscard]] static frame allocate_for_readback(const ferry::device& device,
                                                     const format& pixel_format, cv::Size size);

    /// Returns a copy of `image` that shares ownership of `memory_owner`, as do its own copies and
    /// views. `memory_owner` must keep the storage of `image` alive.
    [[nodiscard]] static frame attach_owner(frame image,
                                            const std::shared_ptr<void>& memory_owner) {
        image.storage_ = {memory_owner, image.storage_.get()};
        return image;
    }

    /// Returns `packed`, a frame of one plane without row padding, as a single row.
    [[nodiscard]] static frame flatten(frame packed) {
        packed.planes_[0].pitch *= packed.size_.height;
        packed.size_ = {packed.size_.area(), 1};
        return packed;
    }

    /// Crops `padded` to `size`. `padded` has the size of a stacked `cv::Mat`'s image, in which an
    /// odd width or height of YUV is rounded up.
    [[nodiscard]] static frame remove_padding(frame padded, cv::Size size) {
        padded.size_ = size;
        return padded;
    }
};

/// Returns true if `first` and `second` are copies or views of the same frame.
[[nodiscard]] inline bool share_storage(const frame& first, const frame& second) {
    return &frame_internals::get_storage(first) == &frame_internals::get_storage(second);
}

/// Returns true if `first` and `second` are in the same OpenCL buffer, or in sub-buffers of it, or
/// if their full frames span a common byte of foreign memory.
[[nodiscard]] inline bool may_overlap(const frame& first, const frame& second) {
    const storage& a = frame_internals::get_storage(first);
    const storage& b = frame_internals::get_storage(second);
    return a.root_buffer == b.root_buffer && (!a.foreign || (a.address < b.address + b.image_end &&
                                                             b.address < a.address + a.image_end));
}

struct stacked_layout {
    std::vector<plane_placement> planes;
    std::size_t bytes = 0;
};

/// Places the planes one after another from byte 0. Throws if they exceed the maximum buffer size.
[[nodiscard]] stacked_layout compute_stacked_layout(const ferry::device& device,
                                                    const format& pixel_format, cv::Size size,
                                                    std::size_t row_alignment);

/// Throws if a frame of `pixel_format` and `size` exceeds the maximum buffer size of `device`.
void require_allocatable(const ferry::device& device, const format& pixel_format, cv::Size size);

/// Throws unless `area` is not empty and lies within an image of `image_size`.
void require_inside(cv::Rect area, cv::Size image_size);

/// Returns the `clCreateBuffer` flag that corresponds to `kernel_access`.
[[nodiscard]] cl_mem_flags get_memory_flags(access kernel_access) noexcept;

/// Returns the number of bytes in one row of `plane`, without padding.
[[nodiscard]] inline std::size_t get_row_bytes(const format& pixel_format, cv::Size size,
                                               int plane) {
    return static_cast<std::size_t>(pixel_format.plane_size(plane, size).width) *
           CV_ELEM_SIZE(pixel_format.plane_type(plane));
}

/// Returns the total number of bytes in all planes of `image`, without padding.
[[nodiscard]] std::size_t get_pixel_data_bytes(const frame& image);

/// Returns true if the planes are laid out as in the `cv::Mat` that format::mat_size() describes.
[[nodiscard]] bool are_planes_stacked(const frame& image);

/// Returns a description for error messages, such as "a 640x480 bgr8 frame".
[[nodiscard]] std::string describe_frame(const frame& image);

}  // namespace ferry::detail
