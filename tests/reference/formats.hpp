#pragma once

// Decoding of pixel formats into reference images, and comparison of encoded results with them.

#include <vector>

#include "reference/reference_image.hpp"
#include "support/checks.hpp"

namespace ferry::test {

/// The planes of an image, with the types and sizes of format::plane_type() and plane_size().
using plane_list = std::vector<cv::Mat>;

/// Returns the value of white for the cv::Mat `depth`: 255, 65535 or 1.
[[nodiscard]] double get_max_value(int depth);

/// Returns the format that the first step receives: BGR for YUV and Bayer, otherwise
/// `pixel_format`.
[[nodiscard]] format get_decoded_format(const format& pixel_format);

[[nodiscard]] reference_image decode_planes(const format& pixel_format, const plane_list& planes);

/// Checks that each sample of `planes` equals `expected`, encoded as `pixel_format` and rounded
/// once. 8-bit samples may differ by one level. A failure names the first mismatch.
[[nodiscard]] assertion_result check_encoded_image(const format& pixel_format,
                                                   const plane_list& planes,
                                                   const reference_image& expected);

}  // namespace ferry::test
