#pragma once

/// @file
/// Images in device memory, their views and their access modes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <boost/compute/buffer.hpp>
#include <opencv2/core/types.hpp>

#include <ferry/device.hpp>
#include <ferry/format.hpp>

namespace ferry {

namespace detail {
struct storage;
struct frame_internals;
}  // namespace detail

/// How an operation accesses the pixels of a frame.
enum class access : std::uint8_t {
    read,        ///< Reads pixels and writes none.
    write,       ///< Writes every pixel and reads none. Pixels that it skips become unspecified.
    read_write,  ///< May read and write any pixel.
};

/// The location of one plane in a buffer.
struct plane_placement {
    std::size_t offset = 0;  ///< Bytes from the start of the buffer to the first pixel.
    std::size_t pitch = 0;   ///< Bytes from one row to the next, or 0 for rows without padding.

    /// Compares `offset` and `pitch`.
    bool operator==(const plane_placement&) const = default;
};

/// Settings for the allocation of a frame.
struct frame_options {
    /// The access that kernels have. Transfers, copies and mappings are always allowed.
    access kernels = access::read_write;
    /// Each row starts at a multiple of this number of bytes, which must be a power of two.
    std::size_t row_alignment = 1;
};

/// An image in device memory.
///
/// Like `cv::Mat`, it is a reference-counted handle: copies and views share the pixels, and `const`
/// does not protect them. A frame tracks its pending commands, so operations on it take effect in
/// the order of their calls, regardless of thread and queue.
class frame {
public:
    /// Constructs an empty handle. Its member functions throw, except empty(), format() and size().
    frame() = default;

    /// Allocates a frame from the pool of `device`, which is cheap enough to do for every image.
    /// The pixels are uninitialized. Throws if `size` is invalid for `pixel_format`, or if the
    /// image exceeds the device's maximum buffer size.
    frame(const ferry::device& device, const ferry::format& pixel_format, cv::Size size,
          const frame_options& options = {});

    /// Wraps the caller's `buffer`, which stays usable as buffer() describes.
    ///
    /// `planes` has one element per plane. If it is empty, the planes are packed from byte 0
    /// without padding. Throws unless `buffer` belongs to the context of `device` and contains all
    /// planes, at offsets and pitches that are multiples of the sample size.
    frame(const ferry::device& device, const compute::buffer& buffer,
          const ferry::format& pixel_format, cv::Size size,
          std::span<const plane_placement> planes = {});

    /// Wraps the caller's `buffer`, for a `pixel_format` with a single plane.
    frame(const ferry::device& device, const compute::buffer& buffer,
          const ferry::format& pixel_format, cv::Size size, plane_placement plane)
        : frame{device, buffer, pixel_format, size, std::span{&plane, 1}} {}

    /// Returns true if this handle refers to no image.
    [[nodiscard]] bool empty() const noexcept { return !storage_; }
    /// Returns the device that holds the pixels.
    [[nodiscard]] const ferry::device& device() const;
    /// Returns the pixel format.
    [[nodiscard]] const ferry::format& format() const noexcept { return format_; }
    /// Returns the width and height in pixels.
    [[nodiscard]] cv::Size size() const noexcept { return size_; }
    /// Returns the access that kernels have: frame_options::kernels, the flags of a wrapped buffer,
    /// or access::read for a read-only view.
    [[nodiscard]] access kernel_access() const;

    /// Returns the number of bytes from the start of buffer() to the first pixel of `plane`. Throws
    /// if `plane` is out of range.
    [[nodiscard]] std::size_t offset(int plane = 0) const;
    /// Returns the number of bytes from one row of `plane` to the next. Throws if `plane` is out of
    /// range.
    [[nodiscard]] std::size_t pitch(int plane = 0) const;

    /// Returns the OpenCL buffer, which may be larger than the image.
    ///
    /// The caller may use it on device::queue() from now on; for any other queue see submit(). A
    /// call outside submit() exports the buffer: it never returns to the pool, and the frame's
    /// asynchronous transfers wait for all commands in device::queue().
    [[nodiscard]] const compute::buffer& buffer() const;

    /// Returns a view of the rectangle `area`. Operations on the view neither read nor write pixels
    /// outside it. Throws if `area` is empty, exceeds the frame, or splits a block of
    /// format::get_size_alignment().
    [[nodiscard]] frame region(cv::Rect area) const;

    /// Returns a view of the plane at `index`. A plane of a YUV, Bayer or planar frame has a mono
    /// or pair format. Throws if `index` is out of range.
    [[nodiscard]] frame plane(int index) const;

    /// Returns a view that reinterprets this single-plane frame as `pixel_format`, with any planes
    /// stacked as in a `cv::Mat`. Nothing is converted, so it throws unless both formats have the
    /// same format::mat_type().
    [[nodiscard]] frame as(const ferry::format& pixel_format) const;

    /// Returns a view whose buffer() is a `CL_MEM_READ_ONLY` sub-buffer. It copies nothing, and
    /// sees later writes to this frame. Any operation that writes through the view throws. This
    /// call throws if kernel_access() is access::write.
    [[nodiscard]] frame read_only_view() const;

    /// Makes the driver allocate the buffer on the device now, instead of at its first use. Blocks,
    /// and preserves the pixels.
    void make_resident() const;

    /// Blocks until all pending commands on this frame have finished. Throws if a command that
    /// produced its pixels failed.
    void wait() const;

private:
    friend struct detail::frame_internals;
    static constexpr int max_plane_count = 4;

    std::shared_ptr<detail::storage> storage_;
    compute::buffer read_only_buffer_;  // Null, except in a read-only view.
    ferry::format format_;
    cv::Size size_;
    std::array<plane_placement, max_plane_count> planes_{};
};

/// A frame with the access mode of one operation. It does not own the frame, so use it within one
/// statement. Commands are ordered by `mode`, and ferry cannot check that a kernel obeys it.
struct frame_use {
    const frame* target;  ///< The frame.
    access mode;          ///< How the operation accesses the frame.
};

/// Declares that an operation only reads `source`.
[[nodiscard]] inline frame_use reads(const frame& source) noexcept {
    return {&source, access::read};
}
/// Declares that an operation writes every pixel of `target` and reads none.
[[nodiscard]] inline frame_use writes(const frame& target) noexcept {
    return {&target, access::write};
}
/// Declares that an operation reads and writes `target`, or writes only some of its pixels.
[[nodiscard]] inline frame_use updates(const frame& target) noexcept {
    return {&target, access::read_write};
}

}  // namespace ferry
