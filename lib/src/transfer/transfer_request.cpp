#include "transfer/transfer_request.hpp"

#include <ferry/host_memory.hpp>

#include "memory/format_traits.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

/// Appends `next` to `region` and returns true if both are single rows that are adjacent in the
/// source and in the target.
bool try_merge_regions(copy_region& region, const copy_region& next) {
    const bool is_adjacent = region.row_count == 1 && next.row_count == 1 &&
                             region.source.offset + region.row_bytes == next.source.offset &&
                             region.target.offset + region.row_bytes == next.target.offset;
    if (is_adjacent) {
        region.row_bytes += next.row_bytes;
        region = region.flatten_rows();
    }
    return is_adjacent;
}

}  // namespace

transfer_segment make_plane_segment(ferry::direction direction, const cv::Mat& image,
                                    const frame& device_frame, int plane, cv::Range rows) {
    const format& pixel_format = device_frame.format();
    const cv::Size size = device_frame.size();
    const cv::Mat host_plane = pixel_format.get_plane(image, plane, size);
    const auto get_plane_row = [&](int row) -> std::size_t {
        return host_plane.rows == size.height ? row : (row + 1) / 2;
    };
    const std::size_t first_row = get_plane_row(rows.start);
    const plane_placement placement = frame_internals::get_placement(device_frame, plane);
    copy_region region{
        get_row_bytes(pixel_format, size, plane),
        get_plane_row(rows.end) - first_row,
        {host_plane.data - image.data + first_row * host_plane.step[0], host_plane.step[0]},
        {placement.offset + first_row * placement.pitch, placement.pitch}};
    if (direction == direction::down) {
        std::swap(region.source, region.target);
    }
    return {direction, &frame_internals::get_buffer(device_frame),
            reinterpret_cast<std::byte*>(image.data), region.flatten_rows()};
}

void require_matching_size(const cv::Mat& image, const frame& device_frame) {
    const format& pixel_format = device_frame.format();
    const cv::Size size = get_image_size(image, pixel_format);
    const cv::Size expected_size = get_padded_size(pixel_format, device_frame.size());
    if (size != expected_size) {
        fail("image size is {}x{}, expected {}x{} for {}", size.width, size.height,
             expected_size.width, expected_size.height, describe_frame(device_frame));
    }
}

transfer_request::transfer_request(ferry::direction direction, const cv::Mat& image,
                                   const frame& device_frame)
    : frame_access{direction == direction::up ? writes(device_frame) : reads(device_frame)},
      properties{.direction = direction,
                 .byte_count = image.total() * image.elemSize(),
                 .is_host_memory = is_host_memory(device_frame.device(), image),
                 .is_continuous = true} {
    const format& pixel_format = device_frame.format();
    require_matching_size(image, device_frame);
    for (int plane = 0; plane < pixel_format.get_plane_count(); ++plane) {
        const transfer_segment segment = make_plane_segment(direction, image, device_frame, plane,
                                                            {0, device_frame.size().height});
        properties.is_continuous &= segment.region.is_continuous();
        if (segments.empty() || !try_merge_regions(segments.back().region, segment.region)) {
            segments.push_back(segment);
        }
    }
}

cv::Mat prepare_download(const frame& source, cv::OutputArray image) {
    if (source.empty()) {
        fail("source is an empty frame, expected an allocated frame to download");
    }
    const format& pixel_format = source.format();
    return prepare_output(image, pixel_format.mat_size(source.size()), pixel_format.mat_type());
}

}  // namespace ferry::detail
