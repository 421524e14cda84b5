// Copies between frames and OpenCL image objects.

#include <ferry/copy.hpp>
#include <ferry/kernel.hpp>

#include "memory/access_scope.hpp"
#include "memory/out_of_memory.hpp"
#include "runtime/fail.hpp"
#include "runtime/opencl.hpp"
#include "runtime/timeline_recorder.hpp"
#include "transfer/repack_channels.cl.hpp"

namespace ferry {
namespace {

using detail::fail;
using internals = detail::frame_internals;

struct channel_traits {
    cl_channel_type type;
    cl_uint opaque_alpha;  ///< The bit pattern of a fully opaque alpha value.
};

/// Indexed by `cv::Mat` depth. OpenCL has no channel type for `CV_64F`.
constexpr std::array<channel_traits, 8> channel_traits_by_depth{{
    {CL_UNORM_INT8, 0xff},
    {CL_SIGNED_INT8, 0x7f},
    {CL_UNORM_INT16, 0xffff},
    {CL_SIGNED_INT16, 0x7fff},
    {CL_SIGNED_INT32, 0x7fffffff},
    {CL_FLOAT, 0x3f800000},
    {0, 0},
    {CL_HALF_FLOAT, 0x3c00},
}};

/// Returns the pixel format that has the memory layout of an `image2d` for `device_frame`: its own
/// format, with 3 channels extended to 4. Throws if no `image2d` can hold `device_frame`.
format get_texel_format(const frame& device_frame) {
    const format& pixel_format = device_frame.format();
    if (!device_frame.device().info().id.get_info<CL_DEVICE_IMAGE_SUPPORT>()) {
        fail("device '{}' has no image objects: CL_DEVICE_IMAGE_SUPPORT is false",
             device_frame.device().name());
    }
    if (pixel_format.get_plane_count() > 1) {
        fail("{} has {} planes, expected 1 for an image2d; pass each frame::plane() separately",
             detail::describe_frame(device_frame), pixel_format.get_plane_count());
    }
    if (pixel_format.depth == CV_64F) {
        fail("{} has depth CV_64F, expected at most 32 bits: an image2d cannot hold doubles",
             detail::describe_frame(device_frame));
    }
    const bool has_three_channels = CV_MAT_CN(pixel_format.mat_type()) == 3;
    return has_three_channels ? format{layout::bgra, pixel_format.depth} : pixel_format;
}

std::size_t get_channel_count(cl_channel_order order) {
    switch (order) {
    case CL_RG:
    case CL_RA: return 2;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB: return 4;
    default: return 1;
    }
}

/// Returns a frame that OpenCL can copy directly to and from `image`: `device_frame` itself if it
/// has packed rows in the texel format, and a new temporary frame otherwise. Throws if `image` does
/// not match `device_frame`.
frame get_packed_frame(const frame& device_frame, const compute::image2d& image) {
    const format texel_format = get_texel_format(device_frame);
    if (image.get() == nullptr || image.get_context() != device_frame.device().context()) {
        fail("the image2d {}, expected an image2d in the context of the frame's device",
             image.get() == nullptr ? "is null" : "belongs to another device");
    }
    const int type = texel_format.mat_type();
    const std::size_t expected_texel_bytes = CV_ELEM_SIZE(type);
    const auto texel_bytes = image.get_info<std::size_t>(CL_IMAGE_ELEMENT_SIZE);
    const std::size_t channel_count =
        get_channel_count(image.format().get_format_ptr()->image_channel_order);
    const cv::Size size{static_cast<int>(image.width()), static_cast<int>(image.height())};
    if (size != device_frame.size() || texel_bytes != expected_texel_bytes ||
        std::cmp_not_equal(channel_count, CV_MAT_CN(type))) {
        fail(
            "the image2d is {}x{} with {} channels and {} bytes per pixel, expected {}x{} with {} "
            "channels and {} bytes per pixel for {}",
            size.width, size.height, channel_count, texel_bytes, device_frame.size().width,
            device_frame.size().height, CV_MAT_CN(type), expected_texel_bytes,
            detail::describe_frame(device_frame));
    }
    const bool is_packed = device_frame.pitch() == texel_bytes * size.width;
    return texel_format == device_frame.format() && is_packed
               ? device_frame
               : frame{device_frame.device(), texel_format, size};
}

/// Copies `source` to `target`, and adds or removes the fourth channel if their formats differ.
compute::event repack_frame(const frame& source, const frame& target, const event_list& after) {
    if (source.format() == target.format()) {
        return copy(source, target, after);
    }
    // The kernel cannot read a write-only frame or write a read-only frame, but copy() can. Such a
    // frame is therefore copied through a temporary frame.
    const bool is_source_write_only = source.kernel_access() == access::write;
    const bool is_target_read_only = target.kernel_access() == access::read;
    const frame input =
        is_source_write_only ? frame{source.device(), source.format(), source.size()} : source;
    const frame output =
        is_target_read_only ? frame{target.device(), target.format(), target.size()} : target;
    if (const compute::wait_list wait_list = detail::make_wait_list(after); !wait_list.empty()) {
        source.device().queue().enqueue_barrier(wait_list);
    }
    if (is_source_write_only) {
        copy(source, input);
    }
    const int depth = source.format().depth;
    constexpr std::array channel_type_names{"uchar", "ushort", "uint"};
    const kernel repack{source.device(), embedded::repack_channels_cl, "repack",
                        std::format("-D CHANNEL={}", channel_type_names[CV_ELEM_SIZE1(depth) / 2])};
    repack({source.size()}, reads(input), writes(output), source.format().channels(),
           channel_traits_by_depth[depth].opaque_alpha);
    return is_target_read_only ? copy(output, target) : source.device().queue().enqueue_marker();
}

/// Enqueues a copy between `image` and a result of `get_packed_frame()`. The frame is the source if
/// `frame_access` reads it, and the target otherwise.
compute::event enqueue_image_copy(const frame_use& frame_access, compute::image2d image,
                                  const event_list& after) {
    const frame& packed_frame = *frame_access.target;
    compute::command_queue& queue = packed_frame.device().queue();
    compute::buffer buffer = internals::get_buffer(packed_frame);
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{image.width(), image.height(), 1};
    detail::access_scope scope{queue, {frame_access}, after};
    compute::event event =
        frame_access.mode == access::read
            ? queue.enqueue_copy_buffer_to_image(buffer, image, packed_frame.offset(),
                                                 origin.data(), region.data(),
                                                 scope.get_wait_list())
            : queue.enqueue_copy_image_to_buffer(image, buffer, origin.data(), region.data(),
                                                 packed_frame.offset(), scope.get_wait_list());
    scope.commit(event);
    record_timeline_entry(packed_frame.device().state(), activity::copy, "image2d",
                          detail::get_pixel_data_bytes(packed_frame), event);
    return event;
}

}  // namespace

compute::image2d image_like(const frame& prototype) {
    const ferry::device& device = prototype.device();
    return detail::call_opencl_with_retry(device, "creating an image2d", [&] {
        const int type = get_texel_format(prototype).mat_type();
        constexpr std::array<cl_channel_order, 3> channel_orders{CL_R, CL_RG, CL_RGBA};
        const compute::image_format image_format{channel_orders[CV_MAT_CN(type) / 2],
                                                 channel_traits_by_depth[CV_MAT_DEPTH(type)].type};
        if (!compute::image2d::is_supported_format(image_format, device.context())) {
            fail("prototype has format {}, for which device '{}' supports no image2d format",
                 prototype.format().name(), device.name());
        }
        const std::size_t max_width = device.info().id.get_info<CL_DEVICE_IMAGE2D_MAX_WIDTH>();
        const std::size_t max_height = device.info().id.get_info<CL_DEVICE_IMAGE2D_MAX_HEIGHT>();
        const cv::Size_<std::size_t> size = prototype.size();
        if (size.width > max_width || size.height > max_height) {
            fail("prototype is {}, expected at most {}x{}, the maximum image2d size of device '{}'",
                 detail::describe_frame(prototype), max_width, max_height, device.name());
        }
        return compute::image2d{device.context(), size.width, size.height, image_format};
    });
}

compute::event copy(const frame& source, const compute::image2d& target, const event_list& after) {
    return detail::call_opencl_with_retry(source.device(), "copying to an image2d", [&] {
        const frame packed_frame = get_packed_frame(source, target);
        if (!detail::share_storage(packed_frame, source)) {
            repack_frame(source, packed_frame, after);
        }
        return enqueue_image_copy(reads(packed_frame), target, after);
    });
}

compute::event copy(const compute::image2d& source, const frame& target, const event_list& after) {
    return detail::call_opencl_with_retry(target.device(), "copying from an image2d", [&] {
        const frame packed_frame = get_packed_frame(target, source);
        const compute::event event = enqueue_image_copy(writes(packed_frame), source, after);
        return detail::share_storage(packed_frame, target) ? event
                                                           : repack_frame(packed_frame, target, {});
    });
}

}  // namespace ferry
