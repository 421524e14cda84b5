#pragma once

// The number and order of a format's channels, as the code of a stage sees them.

#include <string>

#include <ferry/format.hpp>

namespace ferry::detail {

/// Returns the number of channels without alpha.
[[nodiscard]] int get_color_channel_count(const format& pixel_format) noexcept;

/// Returns the number of channels without the packed color of a point.
[[nodiscard]] int get_numeric_channel_count(const format& pixel_format) noexcept;

/// Returns one letter for each channel of `order`, such as "bgra", or "y" for gray. The result is
/// empty for layouts that are not color or gray, such as depth.
[[nodiscard]] std::string_view get_channel_letters(layout order);

/// Returns the OpenCL C expression that reads channel `letter` from the pixel `variable`, whose
/// layout is `order`. It converts between gray and color if necessary.
[[nodiscard]] std::string make_channel_expression(layout order, std::string_view variable,
                                                  char letter);

}  // namespace ferry::detail
