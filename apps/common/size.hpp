#pragma once

#include <string>
#include <string_view>

#include <opencv2/core/types.hpp>

namespace ferry::apps {

/// Parses a size such as "640x480". Throws unless both sides are positive and within the limits on
/// an image.
[[nodiscard]] cv::Size parse_size(std::string_view text);

/// The inverse of parse_size().
[[nodiscard]] std::string format_size(cv::Size size);

}  // namespace ferry::apps
