#include "common/size.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <memory>

#include <ferry/error.hpp>
#include <ferry/plan.hpp>

namespace ferry::apps {
namespace {

/// The same limit as OpenCV's CV_IO_MAX_IMAGE_PIXELS.
constexpr int max_pixels = 1 << 30;

void require_within_limits(cv::Size size) {
    if (std::max(size.width, size.height) > max_side || cv::Size2d{size}.area() > max_pixels) {
        throw error{std::format("{} is too large: an image has at most {} pixels, and {} on a side",
                                format_size(size), max_pixels, max_side)};
    }
}

int parse_integer_or_zero(std::string_view text) {
    int number = 0;
    const char* last = std::to_address(text.end());
    return std::from_chars(std::to_address(text.begin()), last, number).ptr == last ? number : 0;
}

}  // namespace

cv::Size parse_size(std::string_view text) {
    if (const auto separator = text.find_first_of("xX"); separator != std::string_view::npos) {
        const cv::Size size{parse_integer_or_zero(text.substr(0, separator)),
                            parse_integer_or_zero(text.substr(separator + 1))};
        if (!size.empty()) {
            require_within_limits(size);
            return size;
        }
    }
    throw error{std::format("'{}' is not a size: expected WIDTHxHEIGHT, such as 1920x1080", text)};
}

std::string format_size(cv::Size size) {
    return std::format("{}x{}", size.width, size.height);
}

}  // namespace ferry::apps
