#pragma once

// Resampling from YUV to YUV, with separate chains for luma and chroma. The values never become
// BGR, and so are never clipped.

#include "graph/node.hpp"

namespace ferry::detail {

/// One composition of warps between two YUV images. With no warps, it converts the format.
struct yuv_resampling {
    image_view source;
    cv::Rect window;  ///< The part of `source` that the first warp receives.
    image_view target;
    cv::Size size;  ///< The size of `target`.
    std::span<const node> warps{};
    double fill_white = 1;  ///< The fill values of `warps` are BGR from 0 to this.
};

/// Returns the chain for the luma or the chroma of `resampling`, from input node to output node.
[[nodiscard]] std::vector<node> make_plane_chain(const yuv_resampling& resampling,
                                                 plane_group planes);

/// Returns the format of YUV between passes. Its range has room for each code of `yuv_format`.
[[nodiscard]] inline format get_intermediate_format(const format& yuv_format) {
    return {.order = layout::i444, .depth = CV_16U, .matrix = yuv_format.matrix};
}

/// Returns a map node without parameters, on an image of `size`, whose `code` keeps the range.
[[nodiscard]] node make_yuv_map(const format& input, const format& output, cv::Size size,
                                std::string code);

}  // namespace ferry::detail
