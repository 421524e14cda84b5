#pragma once

#include <opencv2/core/matx.hpp>

#include <ferry/format.hpp>

#include "memory/white_level.hpp"

namespace ferry::detail {

/// The relation between a YUV format's stored values and colors, as ITU-T H.273 defines it.
struct yuv_encoding {
    explicit yuv_encoding(const format& pixel_format);

    /// Rows for Y, U and V: the weights of B, G and R, which reach `white`, and then an offset.
    [[nodiscard]] cv::Matx34d get_matrix_from_bgr(double white) const;

    double red_weight;
    double blue_weight;
    /// The distance between adjacent codes: 64 for P010, whose codes are in the high bits.
    double code_step;
    double max_code;
    double luma_zero;  ///< The stored value of black.
    double luma_span;  ///< The stored value of white, less that of black.
    double chroma_zero;
    double chroma_span;
};

/// The format whose values a pipeline's first step receives from a YUV source.
[[nodiscard]] inline format get_decoded_format(const format& yuv_format) {
    return {layout::bgr, yuv_format.depth};
}

/// The position of the first chroma sample, in pixels.
[[nodiscard]] cv::Point2d get_chroma_origin(const format& yuv_format);

}  // namespace ferry::detail
