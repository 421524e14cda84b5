#include "io/image/codec.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace ferry::apps::image_io {

void decode_request::require_size(std::uint64_t width, std::uint64_t height,
                                  std::uint64_t pixels_per_byte) const {
    constexpr std::uint64_t max_image_side = 1 << 20;
    constexpr std::uint64_t max_pixel_count = 1 << 30;
    constexpr std::uint64_t pixel_count_for_any_file = 8192 * 8192;
    require_intact(width > 0 && height > 0, "its width or height is 0");
    if (std::max(width, height) > max_image_side || width * height > max_pixel_count) {
        throw error{
            std::format("the image is too large to decode: {}x{} exceeds {} pixels or a "
                        "side of {}",
                        width, height, max_pixel_count, max_image_side)};
    }
    if (width * height > std::max(pixel_count_for_any_file, bytes.size() * pixels_per_byte)) {
        throw error{
            std::format("{}x{} pixels are too many for a file of {} bytes; if the file is "
                        "valid, re-encode it with less compression",
                        width, height, bytes.size())};
    }
}

int decode_request::select_page(int page_count) const {
    if (!options.page && page_count > 1) {
        throw error{
            std::format("the file has {0} pages or frames; select one with --page N, "
                        "where N is from 1 to {0}",
                        page_count)};
    }
    const int page = options.page.value_or(1);
    if (page < 1 || page > page_count) {
        throw error{std::format("--page must be from 1 to {}, got {}", page_count, page)};
    }
    return page - 1;
}

void require_intact(bool condition, std::string_view cause) {
    if (!condition) {
        throw error{std::format("the image is truncated or damaged: {}", cause)};
    }
}

void require_channel_count(std::uint64_t count, bool is_cmyk) {
    require_intact(count > 0, "it has no channels");
    if (const unsigned limit = is_cmyk ? 5 : 4; count > limit) {
        throw error{std::format("the image has {} channels, but the limit is {}", count, limit)};
    }
}

std::string_view get_bytes(std::string_view bytes, std::size_t offset, std::size_t count) {
    require_intact(offset <= bytes.size() && count <= bytes.size() - offset,
                   "a field extends past the end of the data");
    return bytes.substr(offset, count);
}

std::uint64_t read_integer(std::string_view bytes, std::size_t offset, std::size_t count,
                           std::endian order) {
    const std::string_view field = get_bytes(bytes, offset, count);
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < count; ++index) {
        const char byte = field[order == std::endian::big ? index : count - 1 - index];
        value = (value << 8) | static_cast<unsigned char>(byte);
    }
    return value;
}

std::string encode_integer(std::uint64_t value, std::size_t count, std::endian order) {
    std::string bytes(count, '\0');
    for (std::size_t index = 0; index < count; ++index, value >>= 8) {
        bytes[order == std::endian::big ? count - 1 - index : index] = static_cast<char>(value);
    }
    return bytes;
}

std::optional<cv::Point2d> convert_to_dpi(double x, double y, double unit_in_meters) {
    const cv::Point2d dpi = cv::Point2d{x, y} * (meters_per_inch / unit_in_meters);
    const bool is_valid = dpi.x > 0 && dpi.y > 0 && std::isfinite(dpi.x + dpi.y);
    return is_valid ? std::optional{dpi} : std::nullopt;
}

bool has_color_space(std::string_view icc_profile, std::string_view signature) {
    constexpr std::size_t header_size = 128;
    return icc_profile.size() > header_size && icc_profile.substr(16, 4) == signature;
}

}  // namespace ferry::apps::image_io
