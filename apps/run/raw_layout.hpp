#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include <ferry/step.hpp>

namespace ferry::apps {

/// A frame without a header: its planes in order, each of the size that format::plane_size() gives.
struct raw_layout {
    image_spec spec;
    /// The bytes from one row of the first plane to the next, or 0 for rows without padding. The
    /// other planes' strides follow from it, as in V4L2.
    std::size_t row_stride = 0;

    [[nodiscard]] std::size_t get_byte_count() const;

    /// Passes `read` the memory for get_byte_count() bytes, and unless it returns false leaves the
    /// frame in the stacked `image`. `scratch` is used only where the two layouts differ.
    bool read_frame(cv::Mat& image, std::vector<std::byte>& scratch,
                    const std::function<bool(std::span<std::byte>)>& read) const;

    /// Returns the bytes of the stacked `image` in this layout. They are in `image` or `scratch`.
    [[nodiscard]] std::span<const std::byte> pack_frame(const cv::Mat& image,
                                                        std::vector<std::byte>& scratch) const;
};

/// Parses "FORMAT:WxH" or "FORMAT:WxH:STRIDE".
[[nodiscard]] raw_layout parse_raw_layout(const std::string& text);

}  // namespace ferry::apps
