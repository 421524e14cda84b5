#include "transfer/transfer_methods.hpp"

#include <chrono>

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

#include "memory/host_block.hpp"
#include "memory/out_of_memory.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"
#include "runtime/timeline_recorder.hpp"
#include "transfer/buffer_commands.hpp"
#include "transfer/host_copy.hpp"
#include "transfer/method_selector.hpp"
#include "transfer/staging_copy.hpp"

namespace ferry::detail {
namespace {

/// Implements `route::compute_copy`, with one `boost::compute::copy` for each row.
void copy_with_boost_compute(compute::command_queue& queue, const transfer_segment& segment) {
    const plane_placement& host_layout = segment.get_host_layout();
    const plane_placement& device_layout = segment.get_device_layout();
    const auto row_length = static_cast<std::ptrdiff_t>(segment.region.row_bytes);
    for (std::size_t row = 0; row < segment.region.row_count; ++row) {
        auto* const host_row = reinterpret_cast<uchar*>(segment.host_base + host_layout.offset +
                                                        row * host_layout.pitch);
        const auto device_row = compute::make_buffer_iterator<uchar>(
            *segment.buffer, device_layout.offset + row * device_layout.pitch);
        if (segment.is_upload()) {
            compute::copy(host_row, host_row + row_length, device_row, queue);
        } else {
            compute::copy(device_row, device_row + row_length, host_row, queue);
        }
    }
    if (segment.is_upload()) {
        // A blocking write may return before the buffer is up to date: see read_or_write_buffer().
        wait_for(queue.enqueue_marker());
    }
}

/// Implements `route::map`. `segment` must refer to the buffer of `device_frame`.
void copy_with_mapping(compute::command_queue& queue, const transfer_segment& segment,
                       const frame& device_frame) {
    storage& frame_storage = frame_internals::get_storage(device_frame);
    const std::scoped_lock lock{frame_storage.map_mutex};
    const bool is_upload = segment.is_upload();
    const plane_placement& device_layout = segment.get_device_layout();
    // Invalidating a padded region would discard the bytes between its rows.
    const cl_map_flags write_flags =
        segment.region.is_packed(device_layout) ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;
    auto* const mapped_data = static_cast<std::byte*>(queue.enqueue_map_buffer(
        *segment.buffer, is_upload ? write_flags : CL_MAP_READ, device_layout.offset,
        segment.region.get_extent_bytes(device_layout)));
    copy_region region = segment.region;
    if (is_upload) {
        region.target.offset = 0;
        copy_rows_in_parallel(segment.host_base, mapped_data, region);
    } else {
        region.source.offset = 0;
        copy_rows_in_parallel(mapped_data, segment.host_base, region);
    }
    try {
        call_opencl("unmapping a frame", [&] {
            const compute::event event = queue.enqueue_unmap_buffer(*segment.buffer, mapped_data);
            // A read mapping of the host's own memory has nothing to write back.
            if (is_upload || !frame_storage.memory.is_in_host_memory) {
                wait_for(event);
            }
        });
    } catch (const device_error& cause) {
        frame_storage.unmap_status = cause.status();
        throw;
    }
}

/// Creates a buffer from the host side of `segment`, which must be packed, and copies between that
/// buffer and the frame on the device.
void copy_with_temporary_buffer(compute::command_queue& queue, const transfer_segment& segment,
                                cl_mem_flags host_pointer_flag) {
    const copy_region& region = segment.region;
    const compute::buffer host_buffer{queue.get_context(), region.get_byte_count(),
                                      CL_MEM_READ_WRITE | host_pointer_flag,
                                      segment.host_base + segment.get_host_layout().offset};
    if (segment.is_upload()) {
        wait_for(
            enqueue_buffer_copy(queue, host_buffer, *segment.buffer, region.with_packed_source()));
        return;
    }
    try {
        enqueue_buffer_copy(queue, *segment.buffer, host_buffer, region.with_packed_target());
        // The driver is required to update the host memory only when the buffer is mapped.
        void* const mapped_data =
            queue.enqueue_map_buffer(host_buffer, CL_MAP_READ, 0, region.get_byte_count());
        wait_for(queue.enqueue_unmap_buffer(host_buffer, mapped_data));
    } catch (...) {
        queue.finish();  // Enqueued commands must complete before their host memory is freed.
        throw;
    }
}

/// Implements `route::copy_host_ptr` and `route::use_host_ptr`. `host_pointer_flag` is
/// `CL_MEM_COPY_HOST_PTR` or `CL_MEM_USE_HOST_PTR`, respectively.
void copy_with_host_pointer(compute::command_queue& queue, const transfer_segment& segment,
                            cl_mem_flags host_pointer_flag) {
    if (segment.region.is_packed(segment.get_host_layout())) {
        copy_with_temporary_buffer(queue, segment, host_pointer_flag);
        return;
    }
    // A buffer over padded rows would allow the driver to access the bytes between them.
    std::vector<std::byte> packed_rows(segment.region.get_byte_count());
    if (segment.is_upload()) {
        copy_rows(segment.host_base, packed_rows.data(), segment.region.with_packed_target());
    }
    copy_with_temporary_buffer(queue, segment.with_staging_buffer(packed_rows.data()),
                               host_pointer_flag);
    if (!segment.is_upload()) {
        copy_rows(packed_rows.data(), segment.host_base, segment.region.with_packed_source());
    }
}

/// Returns true if `cause` is a failure to allocate, map or pin memory. `route::read_write` may
/// then still succeed, since it neither maps nor pins.
bool can_fall_back_to_read_write(const compute::opencl_error& cause) {
    return is_out_of_memory(cause) || dynamic_cast<const pinning_error*>(&cause) != nullptr;
}

}  // namespace

void require_supported_direction(route method, ferry::direction direction) {
    if (method == route::copy_host_ptr && direction == direction::down) {
        fail(
            "options.via is copy-host-ptr, expected a route that supports downloads: "
            "CL_MEM_COPY_HOST_PTR copies only from the host, when the buffer is created");
    }
}

bool is_direct_transfer(const device_state& device, route method,
                        const transfer_properties& properties) {
    const bool is_pinned = properties.is_host_memory && !device.info.unified_memory;
    return method == route::read_write || (method == route::pinned && is_pinned);
}

void execute_transfer(device_state& device, compute::command_queue& queue, route requested_method,
                      const transfer_request& request) {
    const transfer_properties& properties = request.properties;
    method_selector::selection selection{.method = requested_method, .is_timed = false};
    if (requested_method == route::automatic &&
        frame_internals::get_storage(*request.frame_access.target).memory.is_in_host_memory) {
        selection.method = route::map;
    } else if (requested_method == route::automatic) {
        selection = device.get_service<method_selector>().select_method(properties);
    }
    const route method = selection.method;
    // If the image is already pinned, route::pinned needs no staging copy.
    const route effective_method =
        is_direct_transfer(device, method, properties) ? route::read_write : method;

    std::chrono::steady_clock::time_point start_time;
    if (selection.is_timed) {
        queue.finish();  // Earlier commands must not count toward the time of this method.
        start_time = std::chrono::steady_clock::now();
    }
    try {
        // The timeline entry spans two markers, since a method may use many commands and host work.
        const compute::event start_marker =
            device.options.timeline ? queue.enqueue_marker() : compute::event{};
        for (const transfer_segment& segment : request.segments) {
            retry_on_out_of_memory(device, [&] {
                switch (effective_method) {
                case route::compute_copy: copy_with_boost_compute(queue, segment); break;
                case route::map:
                    copy_with_mapping(queue, segment, *request.frame_access.target);
                    break;
                case route::copy_host_ptr:
                    copy_with_host_pointer(queue, segment, CL_MEM_COPY_HOST_PTR);
                    break;
                case route::use_host_ptr:
                    copy_with_host_pointer(queue, segment, CL_MEM_USE_HOST_PTR);
                    break;
                case route::pinned:
                    copy_with_staging(device, queue, segment, staging_mode::serial);
                    break;
                case route::staged:
                    copy_with_staging(device, queue, segment, staging_mode::pipelined);
                    break;
                default: read_or_write_buffer(queue, segment);
                }
            });
        }
        if (device.options.timeline) {
            record_timeline_entry(device, request.get_timeline_activity(), to_string(method),
                                  properties.byte_count, queue.enqueue_marker(), start_marker);
            queue.flush();
        }
    } catch (const compute::opencl_error& cause) {
        if (!selection.is_timed || !can_fall_back_to_read_write(cause)) {
            throw;
        }
        device.get_service<method_selector>().exclude_method(properties, method);
        execute_transfer(device, queue, route::read_write, request);
        return;
    }
    if (selection.is_timed) {
        const auto duration = std::chrono::steady_clock::now() - start_time;
        device.get_service<method_selector>().add_sample(properties, method, duration);
    }
}

}  // namespace ferry::detail
