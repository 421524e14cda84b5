#include "operations/channel_layout.hpp"

#include <algorithm>
#include <format>

namespace ferry::detail {

int get_color_channel_count(const format& pixel_format) noexcept {
    return std::min(pixel_format.channels(), 3);
}

int get_numeric_channel_count(const format& pixel_format) noexcept {
    return pixel_format.order == layout::xyzrgb ? 3 : pixel_format.channels();
}

std::string_view get_channel_letters(layout order) {
    switch (order) {
    case layout::mono: return "y";
    case layout::nv12:  // A stage computes BGR, which the store to a YUV target encodes.
    case layout::nv21:
    case layout::nv16:
    case layout::nv24:
    case layout::i420:
    case layout::i422:
    case layout::i444:
    case layout::bgr: return "bgr";
    case layout::rgb: return "rgb";
    case layout::bgra: return "bgra";
    case layout::rgba: return "rgba";
    default: return "";
    }
}

std::string make_channel_expression(layout order, std::string_view variable, char letter) {
    const std::string_view letters = get_channel_letters(order);
    const auto read_channel = [&](char channel) {
        return std::format("{}.c[{}]", variable, letters == "y" ? 0 : letters.find(channel));
    };
    if (letter == 'y' && letters != "y") {
        return std::format("(weigh({}, 0.299f) + weigh({}, 0.587f) + weigh({}, 0.114f))",
                           read_channel('r'), read_channel('g'), read_channel('b'));
    }
    return read_channel(letter);
}

}  // namespace ferry::detail
