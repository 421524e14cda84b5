#pragma once

#include <optional>

#include <opencv2/core/types.hpp>

namespace ferry::apps::image_io {

/// How an output image differs from the stored image that its metadata describes.
struct image_changes {
    cv::Size size;                     ///< Of the output.
    std::optional<cv::Point2d> scale;  ///< Along the output's axes; no value if unknown.
    bool swaps_axes = false;
    bool moves_pixels = false;
    bool keeps_field_of_view = false;
    bool keeps_profile = false;
};

/// Whether the EXIF code `orientation` exchanges width and height.
[[nodiscard]] constexpr bool swaps_axes(int orientation) {
    return orientation >= 5;
}

}  // namespace ferry::apps::image_io
