#pragma once

#include <array>
#include <string_view>

#include <ferry/format.hpp>

namespace ferry::detail {

struct layout_traits {
    std::string_view name;
    int channel_count;
    int plane_count = 1;
    /// The number of columns and rows that share one chroma sample or one Bayer pattern.
    int block_width = 1;
    int block_height = 1;
    /// The prefix that precedes the bit count in the name of a YUV format with more than 8 bits.
    /// Empty if the layout has no such formats.
    std::string_view high_depth_name{};
};

/// Indexed by `layout`.
inline constexpr auto all_layouts = std::to_array<layout_traits>({
    {"mono", 1},
    {"pair", 2},
    {"xyz", 3},
    {"xyzrgb", 4},
    {"bgr", 3},
    {"rgb", 3},
    {"bgra", 4},
    {"rgba", 4},
    {"hsv", 3},
    {"lab", 3},
    {"depth", 1},
    {"nv12", 3, 2, 2, 2, "p0"},
    {"nv21", 3, 2, 2, 2},
    {"nv16", 3, 2, 2, 1, "p2"},
    {"nv24", 3, 2, 1, 1, "p4"},
    {"i420", 3, 3, 2, 2, "yuv420p"},
    {"i422", 3, 3, 2, 1, "yuv422p"},
    {"i444", 3, 3, 1, 1, "yuv444p"},
    {"yuyv", 3, 1, 2, 1},
    {"uyvy", 3, 1, 2, 1},
    {"bayer_rggb", 3, 1, 2, 2},
    {"bayer_bggr", 3, 1, 2, 2},
    {"bayer_gbrg", 3, 1, 2, 2},
    {"bayer_grbg", 3, 1, 2, 2},
});

[[nodiscard]] inline const layout_traits& get_traits(layout order) noexcept {
    return all_layouts[static_cast<std::size_t>(order)];
}

/// The shortest run of samples in a packed format that fills entire bytes.
struct packed_block {
    int sample_count = 1;
    int byte_count = 1;
};

/// Returns the block of `pixel_format`, or the default if that is not packed.
[[nodiscard]] packed_block get_packed_block(const format& pixel_format) noexcept;

/// Returns true if the members of `candidate` describe a format that exists.
[[nodiscard]] bool is_valid(const format& candidate) noexcept;

/// Rounds `size` up to a multiple of format::get_size_alignment(). A stacked `cv::Mat` holds an
/// image of that size, and an image with an odd width or height is its upper left region.
[[nodiscard]] cv::Size get_padded_size(const format& pixel_format, cv::Size size) noexcept;

/// Returns the pitch of `plane` in a stacked cv::Mat whose own pitch is `first_pitch`.
[[nodiscard]] std::size_t get_stacked_pitch(const format& pixel_format, int plane,
                                            std::size_t first_pitch) noexcept;

/// Returns true if all stacked planes have the same pitch. Otherwise their rows cannot be padded.
[[nodiscard]] bool has_uniform_pitch(const format& pixel_format) noexcept;

}  // namespace ferry::detail
