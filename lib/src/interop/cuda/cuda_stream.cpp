// The functions of cuda.hpp.

#include <ferry/cuda.hpp>

#include "execution/batch_layout.hpp"
#include "interop/cuda/cuda_queue.hpp"
#include "interop/cuda/retention.hpp"
#include "memory/format_traits.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;

bool supports_cuda(const device& device) {
    try {
        return detail::find_cuda_ordinal(device.info().id).has_value();
    } catch (const error&) {
        return false;  // The driver is missing, too old, or sees no GPU.
    }
}

device open_cuda_device(int ordinal, const device_options& options) {
    for (std::size_t index = 0; const device_info& candidate : list_devices()) {
        if (detail::find_cuda_ordinal(candidate.id) == ordinal) {
            return device{index, options};
        }
        ++index;
    }
    fail(
        "no OpenCL device has the UUID of CUDA's device {}; check the ordinal, and that NVIDIA's "
        "OpenCL driver is registered in /etc/OpenCL/vendors",
        ordinal);
}

cuda_stream::cuda_stream(const ferry::device& device, CUstream_st* handle)
    : queue_{std::make_shared<detail::cuda_queue>(device, handle)} {}

frame cuda_stream::wrap(cuda_pointer pointer, const format& pixel_format, cv::Size size,
                        std::span<const plane_placement> planes) const {
    if (planes.empty()) {
        return wrap(pointer, pixel_format, size, 0);
    }
    pixel_format.require_size(size);
    if (std::ssize(planes) != pixel_format.get_plane_count()) {
        fail("planes.size() is {}, expected {} for {}", planes.size(),
             pixel_format.get_plane_count(), pixel_format.name());
    }
    return queue_->wrap(reinterpret_cast<detail::cuda_address>(pointer.address), pointer.kernels,
                        pixel_format, size, planes);
}

frame cuda_stream::wrap(cuda_pointer pointer, const format& pixel_format, cv::Size size,
                        std::size_t pitch) const {
    pixel_format.require_size(size);
    const cv::Size padded_size = detail::get_padded_size(pixel_format, size);
    if (pitch == 0) {
        pitch = detail::get_row_bytes(pixel_format, padded_size, 0);
    }
    std::array<plane_placement, 4> planes;
    const int plane_count = pixel_format.get_plane_count();
    std::size_t offset = 0;
    for (int plane = 0; plane < plane_count; ++plane) {
        planes.at(plane) = {offset, detail::get_stacked_pitch(pixel_format, plane, pitch)};
        offset += planes.at(plane).pitch * pixel_format.plane_size(plane, padded_size).height;
    }
    return wrap(pointer, pixel_format, size, std::span{planes}.first(plane_count));
}

frame cuda_stream::wrap_batch(cuda_pointer pointer, const image_spec& spec, int count) const {
    return wrap(pointer, detail::get_batch_spec(spec, count));
}

frame cuda_stream::allocate(const format& pixel_format, cv::Size size) const {
    return queue_->allocate_frame(pixel_format, size);
}

void cuda_stream::enqueue_wait(const cuda_stream& other) const {
    queue_->enqueue_wait(*other.queue_);
}

void cuda_stream::retain_until_finished(std::shared_ptr<const void> owner) const {
    const detail::cuda_context_scope scope{queue_->get_context()};
    detail::attach_to_stream(queue_->get_stream(), std::move(owner));
}

void* get_cuda_pointer(const frame& image, int plane) {
    if (detail::get_foreign_queue(image) == nullptr) {
        fail("{} is in OpenCL memory, expected a frame of a cuda_stream",
             detail::describe_frame(image));
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(detail::get_copy_side(image, plane).address);
}

}  // namespace ferry
