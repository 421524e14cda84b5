#include "transfer/mat_binding.hpp"

#include <ferry/error.hpp>
#include <ferry/mapping.hpp>

#include "memory/access_scope.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"
#include "transfer/zero_copy_registry.hpp"

namespace ferry::detail {

mat_binding::mat_binding(const ferry::device& device, const cv::Mat& image,
                         const format& pixel_format, cv::Size size, access device_access,
                         binding_mode mode)
    : image_{image},
      device_access_{device_access},
      mode_{mode},
      reservation_{device.state().get_service<zero_copy_registry>().try_reserve(image)} {
    const bool is_read_only = device_access == access::read;
    const bool needs_upload = device_access != access::write;
    // Even with access::write, a kernel may read back the pixels that it has written.
    const access kernel_access = is_read_only ? access::read : access::read_write;
    if (is_zero_copy()) {
        frame_ = frame_internals::remove_padding(
            wrap_host_memory(device, image, pixel_format, kernel_access), size);
        frame_internals::get_storage(frame_).memory.needs_events = true;
    } else if (mode == binding_mode::blocking) {
        frame_ = {device, pixel_format, size, {.kernels = kernel_access}};
        if (needs_upload) {
            upload(image, frame_);
        }
    } else {
        frame_ = {device, pixel_format, size};
        if (needs_upload) {
            transfer_ = upload_async(image, frame_);
        }
    }
    storage& frame_storage = frame_internals::get_storage(frame_);
    frame_storage.is_read_only_binding = is_read_only;
    // The upload does not count as a write that needs a readback.
    frame_storage.is_modified = false;
}

mat_binding::~mat_binding() {
    if (mode_ == binding_mode::blocking) {
        static_cast<void>(try_release());
    }
    compute::event unmap_event;
    if (pending_mapping_ != nullptr &&
        clEnqueueUnmapMemObject(frame_.device().queue(), frame_internals::get_buffer(frame_).get(),
                                pending_mapping_, 0, nullptr, &unmap_event.get()) == CL_SUCCESS) {
        clWaitForEvents(1, &unmap_event.get());
    }
}

void mat_binding::invalidate() {
    storage& frame_storage = frame_internals::get_storage(frame_);
    const std::scoped_lock lock{frame_storage.mutex};
    frame_storage.is_released = true;
}

void mat_binding::release() {
    storage& frame_storage = frame_internals::get_storage(frame_);
    call_opencl("releasing a cv::Mat binding", [&] { frame_storage.wait_for_conflicts(true); });
    const std::scoped_lock lock{frame_storage.mutex};
    if (frame_storage.is_released) {
        return;
    }
    frame_storage.require_unmapped();
    const bool needs_readback =
        device_access_ != access::read && (frame_storage.is_modified || frame_storage.is_exported);
    if (needs_readback && !is_zero_copy()) {
        download(frame_, image_);
    } else if (needs_readback && frame_.device().info().kind != device_kind::cpu) {
        // A GPU's caches may hold the result until the buffer is mapped. A CPU's are the host's.
        const mapping readback{frame_, access::read};
    }
    frame_.wait();
    invalidate();
    reservation_.reset();
}

std::exception_ptr mat_binding::try_release() noexcept {
    try {
        release();
    } catch (const device_error&) {
        return device_access_ == access::read ? nullptr : std::current_exception();
    } catch (const std::exception&) {
        // The frame is still mapped. The destructor retries when its last copy is destroyed.
        return nullptr;
    }
    return nullptr;
}

void mat_binding::enqueue_readback() {
    if (!is_zero_copy()) {
        transfer_ = download_async(frame_, image_);
        return;
    }
    // The driver is required to update the host memory only when the buffer is mapped.
    device_state& device = frame_.device().state();
    compute::command_queue& queue = frame_.device().queue();
    const compute::buffer& buffer = frame_internals::get_buffer(frame_);
    const std::size_t byte_count = frame_internals::get_storage(frame_).buffer_bytes;
    access_scope scope{queue, {reads(frame_)}};
    readback_dependencies_ = scope.get_input_completions();
    compute::event map_event;
    void* const mapped_data = retry_on_out_of_memory(device, [&] {
        return queue.enqueue_map_buffer_async(buffer, CL_MAP_READ, 0, byte_count, map_event,
                                              scope.get_wait_list());
    });
    compute::event unmap_event;
    const cl_int status =
        clEnqueueUnmapMemObject(queue, buffer.get(), mapped_data, 0, nullptr, &unmap_event.get());
    if (status == CL_INVALID_VALUE) {
        pending_mapping_ = mapped_data;  // rusticl 22.3 accepts the pointer only after the mapping.
    } else {
        check_status(status);
    }
    scope.commit(pending_mapping_ != nullptr ? map_event : unmap_event);
    record_timeline_entry(device, activity::mapping, "map", byte_count, map_event);
}

void mat_binding::wait() const {
    transfer_.wait();
    for (const completion_ptr& dependency : readback_dependencies_) {
        dependency->require_success();
    }
}

}  // namespace ferry::detail
