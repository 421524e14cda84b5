#pragma once

#include <ferry/format.hpp>

namespace ferry::detail {

/// Returns the sample value of full brightness and of opaque alpha for the `cv::Mat` depth `depth`.
[[nodiscard]] constexpr double get_white_level(int depth) noexcept {
    if (depth == CV_8U) {
        return 255;
    }
    return depth == CV_16U ? 65535 : 1;
}

/// The same for a format that steps receive, which may be raw.
[[nodiscard]] inline double get_white_level(const format& pixels) noexcept {
    return pixels.is_raw() && pixels.bits != 0 ? (1 << pixels.bits) - 1
                                               : get_white_level(pixels.depth);
}

}  // namespace ferry::detail
