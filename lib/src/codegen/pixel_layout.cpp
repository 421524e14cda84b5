#include "codegen/pixel_layout.hpp"

#include <format>

#include "memory/storage.hpp"
#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

pixel_layout get_yuv_layout(const format& stored) {
    const int size = CV_ELEM_SIZE1(stored.depth);
    const bool is_subsampled_x = stored.get_size_alignment().width == 2;
    const bool is_subsampled_y = stored.get_size_alignment().height == 2;
    const component_layout luma{0, 0, size, size};
    const component_layout chroma_pairs{1, 0, 2 * size, 2 * size, is_subsampled_x, is_subsampled_y};
    constexpr component_layout pixel_pairs{0, 0, 4, 4, true, false};
    switch (stored.order) {
    case layout::yuyv: return {{pixel_pairs}, {{0, 0}, {0, 1}, {0, 3}}};
    case layout::uyvy: return {{pixel_pairs}, {{0, 1}, {0, 0}, {0, 2}}};
    case layout::nv21: return {{luma, chroma_pairs}, {{0, 0}, {1, size}, {1, 0}}};
    case layout::nv12:
    case layout::nv16: return {{luma, chroma_pairs}, {{0, 0}, {1, 0}, {1, size}}};
    default:
        return {{luma,
                 {1, 0, size, size, is_subsampled_x, is_subsampled_y},
                 {2, 0, size, size, is_subsampled_x, is_subsampled_y}},
                {{0, 0}, {1, 0}, {2, 0}}};
    }
}

int get_first_plane(const frame& image, plane_group planes) {
    return planes == plane_group::chroma && image.format().get_plane_count() > 1 ? 1 : 0;
}

/// Returns the bytes in the buffer after the last word that the first plane touches.
std::ptrdiff_t get_spare_bytes(const frame& source) {
    const std::size_t end = source.offset() + (source.size().height - 1) * source.pitch() +
                            get_row_bytes(source.format(), source.size(), 0);
    return static_cast<std::ptrdiff_t>(frame_internals::get_storage(source).buffer_bytes -
                                       round_up(end, 4));
}

}  // namespace

pixel_layout get_pixel_layout(const format& stored) {
    if (stored.is_yuv()) {
        return get_yuv_layout(stored);
    }
    const int channels = get_channel_count(stored);
    const int element = CV_ELEM_SIZE1(stored.depth);
    const bool is_one_unit = element == 1 && !stored.planar;
    pixel_layout result;
    for (int channel = 0; channel < channels; ++channel) {
        result.channels.push_back(is_one_unit ? channel_location{0, channel}
                                              : channel_location{channel, 0});
        if (stored.planar) {
            result.components.push_back({channel, 0, element, element});
        } else if (!is_one_unit) {
            result.components.push_back({0, channel * element, element, channels * element});
        }
    }
    if (is_one_unit) {
        result.components.push_back({0, 0, channels, channels});
    }
    return result;
}

std::string describe_layout(std::string_view side, const format& stored) {
    const pixel_layout result = get_pixel_layout(stored);
    std::string components;
    for (const component_layout& c : result.components) {
        components +=
            std::format("{}{{{}, {}, {}, {}, {:d}, {:d}}}", components.empty() ? "" : ", ", c.plane,
                        c.offset, c.size, c.stride, c.is_subsampled_x, c.is_subsampled_y);
    }
    std::string channels;
    for (const channel_location& location : result.channels) {
        channels += std::format("{}{{{}, {}}}", channels.empty() ? "" : ", ", location.component,
                                location.byte);
    }
    return std::format(R"(// The {0} is {1}.
INLINE component_layout get_{0}_component(int index) {{
    const component_layout components[4] = {{{2}}};
    return components[index];
}}

INLINE channel_location get_{0}_channel(int index) {{
    const channel_location channels[4] = {{{3}}};
    return channels[index];
}}
)",
                       side, stored.name(), components, channels);
}

image_descriptor make_descriptor(const frame& image, plane_group planes, cv::Rect window) {
    image_descriptor descriptor{.window = window};
    const int first_plane = get_first_plane(image, planes);
    for (int plane = first_plane; plane < image.format().get_plane_count(); ++plane) {
        descriptor.offset[plane - first_plane] = image.offset(plane);
        descriptor.pitch[plane - first_plane] = image.pitch(plane);
    }
    return descriptor;
}

bool needs_generic_loads(const frame& source, const image_view& view, const device_traits& device) {
    const storage& pixels = frame_internals::get_storage(source);
    if (pixels.buffer_bytes > std::numeric_limits<cl_uint>::max()) {
        return true;
    }
    if (device.is_cpu()) {
        return false;
    }
    // Other devices load aligned units, and three bytes as the words that hold them.
    return pixels.address % 4 != 0 ||
           std::ranges::any_of(get_pixel_layout(view.pixels).components,
                               [&](const component_layout& c) {
                                   const int plane = get_first_plane(source, view.planes) + c.plane;
                                   return c.size == 3 ? get_spare_bytes(source) < 0
                                                      : source.offset(plane) % c.size != 0 ||
                                                            source.pitch(plane) % c.size != 0;
                               });
}

bool has_aligned_rows(const frame& image) {
    std::size_t address_bits = frame_internals::get_storage(image).address;
    for (int plane = 0; plane < image.format().get_plane_count(); ++plane) {
        address_bits |= image.offset(plane) | image.pitch(plane);
    }
    return has_aligned_rows(image.size()) && address_bits % aligned_row_bytes == 0;
}

bool has_word_aligned_rows(const frame& image, int x) {
    const std::size_t start = frame_internals::get_storage(image).address + image.offset() +
                              get_row_bytes(image.format(), {x, 1}, 0);
    return (start | image.pitch()) % 4 == 0;
}

bool allows_word_overread(const frame& source) {
    return source.pitch() % 4 == 0 && get_spare_bytes(source) >= 4;
}

}  // namespace ferry::detail
