#pragma once

// Describes formats and frames to kernels: the host's side of image.cl.

#include <boost/container/static_vector.hpp>

#include "codegen/kernel_code.hpp"

namespace ferry::detail {

/// As `component_layout` in image.cl.
struct component_layout {
    int plane;
    int offset;
    int size;
    int stride;
    bool is_subsampled_x = false;
    bool is_subsampled_y = false;
};

/// The component that holds a channel, and the channel's first byte in it.
struct channel_location {
    int component;
    int byte;
};

struct pixel_layout {
    boost::container::static_vector<component_layout, 4> components;
    boost::container::static_vector<channel_location, 4> channels;  ///< Y, U and V for YUV.
};

[[nodiscard]] pixel_layout get_pixel_layout(const format& stored);

/// Returns the OpenCL C of get_`side`_component() and get_`side`_channel() for `stored`.
[[nodiscard]] std::string describe_layout(std::string_view side, const format& stored);

/// Describes `window` in the `planes` of `image`.
[[nodiscard]] image_descriptor make_descriptor(const frame& image, plane_group planes,
                                               cv::Rect window);

/// Returns true if a source of size `window` may have less than two units along an axis.
[[nodiscard]] inline bool is_tiny(cv::Size window) {
    return std::min(window.width, window.height) < 4;
}

/// Returns true if `source`, read as `view`, needs the slower loads that assume nothing: it is
/// unaligned, or larger than 4 GiB.
[[nodiscard]] bool needs_generic_loads(const frame& source, const image_view& view,
                                       const device_traits& device);

/// The size of the widest load and store on a GPU.
inline constexpr int aligned_row_bytes = 16;

/// Returns true if each row of a packed image of `size` starts at a multiple of aligned_row_bytes.
[[nodiscard]] inline bool has_aligned_rows(cv::Size size) {
    return size.width % aligned_row_bytes == 0;
}

/// Returns true if that holds for the size of `image`, and for its actual offsets and pitches.
[[nodiscard]] bool has_aligned_rows(const frame& image);

/// Returns true if column `x` of the first plane of `image` starts at a multiple of 4 bytes in each
/// row.
[[nodiscard]] bool has_word_aligned_rows(const frame& image, int x);

/// Returns true if the pitch of `source` is a multiple of 4, and its buffer has a word after it.
[[nodiscard]] bool allows_word_overread(const frame& source);

}  // namespace ferry::detail
