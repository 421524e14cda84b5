#include <bit>

#include <opencv2/core/check.hpp>

#include <ferry/frame.hpp>

#include "memory/access_scope.hpp"
#include "memory/format_traits.hpp"
#include "memory/frame_pool.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"

namespace ferry {

using detail::fail;
using internals = detail::frame_internals;

namespace {

access get_kernel_access(const compute::buffer& buffer) {
    const cl_mem_flags flags = buffer.get_memory_flags();
    if ((flags & CL_MEM_READ_ONLY) != 0) {
        return access::read;
    }
    return (flags & CL_MEM_WRITE_ONLY) != 0 ? access::write : access::read_write;
}

frame allocate_frame(const ferry::device& device, const format& pixel_format, cv::Size size,
                     const frame_options& options, bool is_for_readback) {
    pixel_format.require_size(size);
    if (!std::has_single_bit(options.row_alignment)) {
        fail("frame_options::row_alignment must be a power of two, got {}", options.row_alignment);
    }
    const detail::stacked_layout stacked = detail::compute_stacked_layout(
        device, pixel_format, detail::get_padded_size(pixel_format, size), options.row_alignment);
    frame image;
    detail::call_opencl_with_retry(device, "allocating a frame", [&] {
        image = internals::make_frame(
            detail::allocate_storage(device, stacked.bytes, options.kernels, is_for_readback),
            pixel_format, size, stacked.planes);
    });
    return image;
}

/// Returns the placement of `plane` if it directly follows `plane - 1`, as in a stacked `cv::Mat`.
plane_placement get_stacked_placement(const frame& image, int plane) {
    const plane_placement previous = internals::get_placement(image, plane - 1);
    const cv::Size padded = detail::get_padded_size(image.format(), image.size());
    return {previous.offset + previous.pitch * image.format().plane_size(plane - 1, padded).height,
            detail::get_stacked_pitch(image.format(), plane, image.pitch())};
}

/// Returns a read-only sub-buffer that spans the buffer of `source`. It is created from the root
/// buffer, since OpenCL does not allow a sub-buffer of a sub-buffer.
compute::buffer make_read_only_sub_buffer(const detail::storage& source) {
    source.require_opencl_memory();
    const compute::buffer& buffer = source.memory.buffer;
    compute::buffer parent{source.root_buffer};
    return parent.create_subbuffer(CL_MEM_READ_ONLY, buffer.get_info<std::size_t>(CL_MEM_OFFSET),
                                   buffer.size());
}

}  // namespace

detail::stacked_layout detail::compute_stacked_layout(const ferry::device& device,
                                                      const format& pixel_format, cv::Size size,
                                                      std::size_t row_alignment) {
    const std::size_t max_bytes = device.state().max_buffer_bytes;
    stacked_layout stacked;
    for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
        const std::size_t row_count = pixel_format.plane_size(plane, size).height;
        const std::size_t pitch =
            detail::round_up(detail::get_row_bytes(pixel_format, size, plane), row_alignment);
        if (pitch > (max_bytes - stacked.bytes) / row_count) {
            fail(
                "a {}x{} {} frame is larger than the {} bytes that a buffer of device '{}' can "
                "hold",
                size.width, size.height, pixel_format.name(), max_bytes, device.name());
        }
        stacked.planes.push_back({stacked.bytes, pitch});
        stacked.bytes += pitch * row_count;
    }
    return stacked;
}

cl_mem_flags detail::get_memory_flags(access kernel_access) noexcept {
    if (kernel_access == access::read_write) {
        return CL_MEM_READ_WRITE;
    }
    return kernel_access == access::read ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
}

std::size_t detail::get_pixel_data_bytes(const frame& image) {
    std::size_t byte_count = 0;
    for (int plane = 0; plane < image.format().get_plane_count(); ++plane) {
        byte_count += get_row_bytes(image.format(), image.size(), plane) *
                      image.format().plane_size(plane, image.size()).height;
    }
    return byte_count;
}

bool detail::are_planes_stacked(const frame& image) {
    const format& pixel_format = image.format();
    const std::size_t mat_row_bytes =
        get_row_bytes(pixel_format, get_padded_size(pixel_format, image.size()), 0);
    if (has_uniform_pitch(pixel_format) ? image.pitch() < mat_row_bytes
                                        : image.pitch() != mat_row_bytes) {
        return false;
    }
    for (int index = 1; index < pixel_format.get_plane_count(); ++index) {
        if (internals::get_placement(image, index) != get_stacked_placement(image, index)) {
            return false;
        }
    }
    return true;
}

void detail::require_allocatable(const ferry::device& device, const format& pixel_format,
                                 cv::Size size) {
    static_cast<void>(compute_stacked_layout(device, pixel_format, size, 1));
}

void detail::require_inside(cv::Rect area, cv::Size image_size) {
    if (area.empty() || area.x < 0 || area.y < 0 || area.width > image_size.width - area.x ||
        area.height > image_size.height - area.y) {
        fail("the region {}x{}+{}+{} is empty or lies outside the {}x{} image", area.width,
             area.height, area.x, area.y, image_size.width, image_size.height);
    }
}

std::string detail::describe_frame(const frame& image) {
    return std::format("a {}x{} {} frame", image.size().width, image.size().height,
                       image.format().name());
}

detail::storage& internals::get_storage(const frame& image) {
    if (image.empty()) {
        fail("the frame is empty");
    }
    return *image.storage_;
}

plane_placement internals::get_placement(const frame& image, int plane) {
    if (image.empty()) {
        fail("the frame is empty");
    }
    if (plane < 0 || plane >= image.format_.get_plane_count()) {
        fail("{} has no plane {}, expected an index from 0 to {}", describe_frame(image), plane,
             image.format_.get_plane_count() - 1);
    }
    return image.planes_[plane];
}

frame internals::make_frame(std::shared_ptr<storage> new_storage, const format& pixel_format,
                            cv::Size size, std::span<const plane_placement> planes) {
    const std::size_t capacity = new_storage->buffer_bytes;
    frame image;
    image.storage_ = std::move(new_storage);
    image.format_ = pixel_format;
    image.size_ = size;
    if (std::ssize(planes) != pixel_format.get_plane_count()) {
        fail("{} has {} planes, but planes.size() is {}", describe_frame(image),
             pixel_format.get_plane_count(), planes.size());
    }
    const std::size_t sample_bytes = CV_ELEM_SIZE1(pixel_format.depth);
    for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
        const std::size_t row_bytes = get_row_bytes(pixel_format, size, plane);
        const std::size_t row_count = pixel_format.plane_size(plane, size).height;
        const std::size_t offset = planes[plane].offset;
        const std::size_t pitch = planes[plane].pitch == 0 ? row_bytes : planes[plane].pitch;
        if (pitch < row_bytes) {
            fail("planes[{}].pitch is {}, expected at least {} bytes for {}", plane, pitch,
                 row_bytes, describe_frame(image));
        }
        if (offset % sample_bytes != 0 || pitch % sample_bytes != 0) {
            fail("planes[{}] has offset {} and pitch {}, expected multiples of {} bytes for {}",
                 plane, offset, pitch, sample_bytes, describe_frame(image));
        }
        if (offset > capacity || row_bytes > capacity - offset ||
            row_count - 1 > (capacity - offset - row_bytes) / pitch) {
            fail("{} with offset {} and pitch {} does not fit a buffer of {} bytes",
                 describe_frame(image), offset, pitch, capacity);
        }
        image.planes_[plane] = {offset, pitch};
        image.storage_->image_end =
            std::max(image.storage_->image_end, offset + (row_count - 1) * pitch + row_bytes);
    }
    image.storage_->pixel_data_bytes = get_pixel_data_bytes(image);
    return image;
}

frame internals::allocate_for_readback(const ferry::device& device, const format& pixel_format,
                                       cv::Size size) {
    return allocate_frame(device, pixel_format, size, {}, true);
}

frame::frame(const ferry::device& device, const ferry::format& pixel_format, cv::Size size,
             const frame_options& options)
    : frame{allocate_frame(device, pixel_format, size, options, false)} {}

frame::frame(const ferry::device& device, const compute::buffer& buffer,
             const ferry::format& pixel_format, cv::Size size,
             std::span<const plane_placement> planes) {
    pixel_format.require_size(size);
    if (buffer.get() == nullptr) {
        fail("the buffer is null");
    }
    detail::call_opencl("wrapping a buffer", [&] {
        if (buffer.get_context() != device.context()) {
            fail("the buffer belongs to another context than that of device '{}'", device.name());
        }
        auto new_storage = std::make_shared<detail::storage>(device, detail::tracked_buffer{buffer},
                                                             get_kernel_access(buffer));
        new_storage->is_exported = true;
        *this = planes.empty()
                    ? internals::make_frame(
                          new_storage, pixel_format, size,
                          detail::compute_stacked_layout(device, pixel_format, size, 1).planes)
                    : internals::make_frame(new_storage, pixel_format, size, planes);
    });
}

const ferry::device& frame::device() const {
    return internals::get_storage(*this).device;
}

access frame::kernel_access() const {
    return internals::is_read_only_view(*this) ? access::read
                                               : internals::get_storage(*this).kernel_access;
}

std::size_t frame::offset(int plane) const {
    return internals::get_placement(*this, plane).offset;
}

std::size_t frame::pitch(int plane) const {
    return internals::get_placement(*this, plane).pitch;
}

const compute::buffer& frame::buffer() const {
    detail::call_opencl("exporting a buffer",
                        [&] { detail::mark_exported(internals::get_storage(*this)); });
    return internals::is_read_only_view(*this) ? read_only_buffer_ : storage_->memory.buffer;
}

frame frame::region(cv::Rect area) const {
    detail::require_inside(area, size_);
    format_.require_size(area.size());
    if (area.x % format_.get_size_alignment().width != 0 ||
        area.y % format_.get_size_alignment().height != 0) {
        fail("a region of {} must start at {}, got ({}, {})", format_.name(),
             format_.get_size_alignment().width == 4 ? "a block of 4 columns" : "even coordinates",
             area.x, area.y);
    }
    // A region that ends inside a block would share that block's chroma with the pixels beyond it.
    if (const cv::Point end = area.br();
        (end.x % format_.get_size_alignment().width != 0 && end.x != size_.width) ||
        (end.y % format_.get_size_alignment().height != 0 && end.y != size_.height)) {
        fail("a region of {} must end at even coordinates or at the frame's edge, got ({}, {})",
             format_.name(), end.x, end.y);
    }
    frame view = *this;
    view.size_ = area.size();
    const cv::Size origin{area.x, area.y};
    for (int index = 0; index < format_.get_plane_count(); ++index) {
        plane_placement& placement = view.planes_[index];
        placement.offset += format_.plane_size(index, origin).height * placement.pitch +
                            detail::get_row_bytes(format_, origin, index);
    }
    return view;
}

frame frame::plane(int index) const {
    frame view = *this;
    view.planes_ = {internals::get_placement(*this, index)};
    view.size_ = format_.plane_size(index, size_);
    if (format_.get_plane_count() > 1 || format_.is_yuv() || format_.is_raw()) {
        view.format_ = format::of(format_.plane_type(index));
    }
    return view;
}

frame frame::as(const ferry::format& pixel_format) const {
    if (pixel_format == format_) {
        return *this;
    }
    if (format_.get_plane_count() > 1 || format_.mat_type() != pixel_format.mat_type() ||
        (!detail::has_uniform_pitch(pixel_format) &&
         pitch() != detail::get_row_bytes(format_, size_, 0))) {
        fail("{} cannot be read as {}: expected a single plane of type {}{}",
             detail::describe_frame(*this), pixel_format.name(),
             cv::typeToString(pixel_format.mat_type()),
             detail::has_uniform_pitch(pixel_format) ? "" : " without row padding");
    }
    frame view = *this;
    view.format_ = pixel_format;
    view.size_ = pixel_format.image_size(format_.plane_size(0, size_));
    for (int index = 1; index < pixel_format.get_plane_count(); ++index) {
        view.planes_[index] = get_stacked_placement(view, index);
    }
    return view;
}

frame frame::read_only_view() const {
    if (kernel_access() == access::write) {
        fail("cannot create a read-only view of a write-only frame");
    }
    frame view = *this;
    view.read_only_buffer_ = detail::call_opencl(
        "creating a read-only view", [&] { return make_read_only_sub_buffer(*storage_); });
    return view;
}

void frame::make_resident() const {
    detail::call_opencl_with_retry(device(), "making a frame resident", [&] {
        const detail::access_scope scope{reads(*this),
                                         detail::access_scope::purpose::device_access};
        detail::wait_for(
            device().queue().enqueue_migrate_memory_objects(1, &storage_->memory.buffer.get(), 0));
    });
}

void frame::wait() const {
    if (detail::foreign_queue* const queue = detail::get_foreign_queue(*this)) {
        queue->finish();
        return;
    }
    detail::call_opencl("waiting for a frame",
                        [&] { internals::get_storage(*this).wait_until_idle(); });
}

}  // namespace ferry
