#include <algorithm>

#include <ferry/mapping.hpp>

#include "memory/access_scope.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"

namespace ferry {
namespace {

using internals = detail::frame_internals;

/// A half-open range of byte offsets in a buffer.
struct byte_range {
    std::size_t begin = std::numeric_limits<std::size_t>::max();
    std::size_t end = 0;
};

/// Returns the smallest range that contains all planes of `target`.
byte_range get_byte_range(const frame& target) {
    byte_range range;
    for (int plane = 0; plane < target.format().get_plane_count(); ++plane) {
        const std::size_t row_bytes = detail::get_row_bytes(target.format(), target.size(), plane);
        const std::size_t row_count = target.format().plane_size(plane, target.size()).height;
        range.begin = std::min(range.begin, target.offset(plane));
        range.end = std::max(
            range.end, target.offset(plane) + (row_count - 1) * target.pitch(plane) + row_bytes);
    }
    return range;
}

cl_map_flags get_map_flags(const frame& target, access mode, const byte_range& range) {
    if (mode == access::read) {
        return CL_MAP_READ;
    }
    // Invalidating the range avoids a download, but would also discard the bytes between the rows.
    const bool overwrites_range =
        mode == access::write && detail::get_pixel_data_bytes(target) == range.end - range.begin;
    return overwrites_range ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ | CL_MAP_WRITE;
}

/// Returns true if a host thread performs `read` and has not finished. That thread may still map
/// the buffer, which must not overlap with an unmap command: see storage::map_mutex.
bool is_pending_host_read(const detail::pending_use& read) {
    return read.queue == nullptr && !detail::is_finished(read.event);
}

}  // namespace

struct mapping::state {
    state(const frame& image, access mode)
        : target{image},
          shared_storage{internals::get_storage(image)},
          range{get_byte_range(image)} {
        compute::command_queue& queue = shared_storage.device.queue();
        const detail::access_scope scope{{&target, mode}, detail::access_scope::purpose::mapping};
        const std::scoped_lock lock{shared_storage.map_mutex};
        compute::event event;
        mapped_data =
            static_cast<uchar*>(retry_on_out_of_memory(shared_storage.device.state(), [&] {
                return queue.enqueue_map_buffer(shared_storage.memory.buffer,
                                                get_map_flags(target, mode, range), range.begin,
                                                range.end - range.begin, event);
            }));
        record_command("map", event);
        ++shared_storage.mapping_count;
        shared_storage.is_mapped_for_writing = mode != access::read;
    }

    state(const state&) = delete;
    state& operator=(const state&) = delete;

    ~state() {
        const std::scoped_lock lock{shared_storage.mutex, shared_storage.map_mutex};
        --shared_storage.mapping_count;
        try {
            compute::command_queue& queue = shared_storage.device.queue();
            const compute::event unmapped =
                queue.enqueue_unmap_buffer(shared_storage.memory.buffer, mapped_data);
            // Other queues must wait for the unmap command as for a write. It can replace
            // `last_write`, which completed before the frame was mapped.
            shared_storage.memory.last_write = {unmapped, queue.get()};
            shared_storage.enqueue_external_barriers(unmapped, queue.get());
            record_command("unmap", unmapped);
            if (std::ranges::any_of(shared_storage.memory.reads, is_pending_host_read)) {
                unmapped.wait();
            }
        } catch (const compute::opencl_error& cause) {
            shared_storage.unmap_status = cause.error_code();
            shared_storage.producers.push_back(detail::make_failed_completion(
                detail::make_opencl_exception("unmapping the frame", cause.error_code())));
        }
    }

    void record_command(std::string_view name, const compute::event& event) const {
        record_timeline_entry(shared_storage.device.state(), activity::mapping, name,
                              range.end - range.begin, event);
    }

    [[nodiscard]] cv::Mat make_plane_header(int plane) const {
        const plane_placement placement = internals::get_placement(target, plane);
        return {target.format().plane_size(plane, target.size()), target.format().plane_type(plane),
                mapped_data + (placement.offset - range.begin), placement.pitch};
    }

    frame target;
    detail::storage& shared_storage;
    byte_range range;
    uchar* mapped_data = nullptr;
};

mapping::mapping(const frame& target, access mode)
    : state_{detail::call_opencl("mapping a frame",
                                 [&] { return std::make_shared<state>(target, mode); })} {}

cv::Mat mapping::plane(int index) const {
    return detail::attach_owner(state_->make_plane_header(index), state_);
}

cv::Mat mapping::mat() const {
    const format& pixel_format = state_->target.format();
    const cv::Mat first_plane = state_->make_plane_header(0);
    const cv::Mat stacked{pixel_format.mat_size(state_->target.size()), first_plane.type(),
                          first_plane.data, first_plane.step[0]};
    if (!detail::are_planes_stacked(state_->target)) {
        detail::fail("the planes of {} do not stack into one cv::Mat; use mapping::plane()",
                     detail::describe_frame(state_->target));
    }
    return detail::attach_owner(stacked, state_);
}

}  // namespace ferry
