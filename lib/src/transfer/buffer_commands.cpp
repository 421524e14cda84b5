#include "transfer/buffer_commands.hpp"

#include <array>

#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// The `origin` or `region` argument of a clEnqueue*Rect call: bytes, rows and slices.
using rect_coordinates = std::array<std::size_t, 3>;

rect_coordinates get_rect_origin(const plane_placement& layout) {
    return {layout.offset % layout.pitch, layout.offset / layout.pitch, 0};
}

rect_coordinates get_rect_size(const copy_region& region) {
    return {region.row_bytes, region.row_count, 1};
}

}  // namespace

compute::event enqueue_buffer_copy(compute::command_queue& queue, const compute::buffer& source,
                                   const compute::buffer& target, const copy_region& region,
                                   const compute::wait_list& wait_list) {
    if (region.is_continuous()) {
        return queue.enqueue_copy_buffer(source, target, region.source.offset, region.target.offset,
                                         region.get_byte_count(), wait_list);
    }
    return queue.enqueue_copy_buffer_rect(source, target, get_rect_origin(region.source).data(),
                                          get_rect_origin(region.target).data(),
                                          get_rect_size(region).data(), region.source.pitch, 0,
                                          region.target.pitch, 0, wait_list);
}

// This uses the C API, which takes the blocking flag as an argument and creates an event only on
// request.
void read_or_write_buffer(compute::command_queue& queue, const transfer_segment& segment,
                          compute::event* completion_event, const compute::wait_list& wait_list) {
    const cl_bool is_blocking = completion_event == nullptr ? CL_TRUE : CL_FALSE;
    const bool is_upload = segment.is_upload();
    // In OpenCL 1.2, a blocking write may return as soon as the driver has its own copy of the
    // data. Other queues must not start before the buffer is up to date, so wait for the event too.
    compute::event blocking_write_event;
    if (is_blocking && is_upload) {
        completion_event = &blocking_write_event;
    }
    cl_event* const event = completion_event == nullptr ? nullptr : &completion_event->get();
    const plane_placement& host_layout = segment.get_host_layout();
    const plane_placement& device_layout = segment.get_device_layout();
    std::byte* const host_data = segment.host_base + host_layout.offset;
    const auto enqueue_linear = [&](auto enqueue) {
        return enqueue(queue.get(), segment.buffer->get(), is_blocking, device_layout.offset,
                       segment.region.get_byte_count(), host_data, wait_list.size(),
                       wait_list.get_event_ptr(), event);
    };
    const auto enqueue_rect = [&](auto enqueue) {
        return enqueue(
            queue.get(), segment.buffer->get(), is_blocking, get_rect_origin(device_layout).data(),
            rect_coordinates{}.data(), get_rect_size(segment.region).data(), device_layout.pitch, 0,
            host_layout.pitch, 0, host_data, wait_list.size(), wait_list.get_event_ptr(), event);
    };
    if (segment.region.is_continuous()) {
        check_status(is_upload ? enqueue_linear(clEnqueueWriteBuffer)
                               : enqueue_linear(clEnqueueReadBuffer));
    } else {
        check_status(is_upload ? enqueue_rect(clEnqueueWriteBufferRect)
                               : enqueue_rect(clEnqueueReadBufferRect));
    }
    if (blocking_write_event.get() != nullptr && blocking_write_event.status() != CL_COMPLETE) {
        wait_for(blocking_write_event);
    }
}

}  // namespace ferry::detail
