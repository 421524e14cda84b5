// libvips reaches this format only through ImageMagick 6, which decodes RLE with red and blue
// exchanged and loses the last pixels at odd widths, and reads and writes gray as color.

#include <format>

#include "io/image/codec.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

constexpr std::size_t sun_header_size = 32;

enum sun_raster_type : std::uint8_t { rt_old, rt_standard, rt_byte_encoded, rt_format_rgb };

/// Expands at least `size` bytes. 0x80 escapes a count, and a value unless that count is 0.
std::string expand_sun_runs(std::string_view encoded, std::size_t size) {
    constexpr char escape = '\x80';
    std::size_t offset = 0;
    const auto read_byte = [&] { return get_bytes(encoded, offset++, 1)[0]; };
    std::string bytes;
    while (bytes.size() < size) {
        const char byte = read_byte();
        const std::size_t count = byte == escape ? static_cast<uchar>(read_byte()) : 0;
        bytes.append(count + 1, count == 0 ? byte : read_byte());
    }
    return bytes;
}

/// `map` holds all red values, then the green, then the blue.
cv::Mat apply_sun_color_map(const cv::Mat& indices, std::string_view map) {
    const std::size_t count = map.size() / 3;
    require_intact(count <= 256, "its palette has more than 256 entries");
    std::vector<cv::Vec3b> palette;
    palette.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
        palette.emplace_back(map[2 * count + index], map[count + index], map[index]);
    }
    return apply_palette(indices, palette);
}

}  // namespace

stored_image decode_sun_raster(const decode_request& request) {
    std::ignore = request.select_page(1);
    const auto read_word = [&](int index) { return read_integer(request.bytes, 4 * index, 4); };
    request.require_size(read_word(1), read_word(2));
    const cv::Size size(read_word(1), read_word(2));
    const std::uint64_t bits = read_word(3);
    const std::uint64_t type = read_word(5);
    if ((bits != 1 && bits != 8 && bits != 24 && bits != 32) || type > rt_format_rgb) {
        throw error{
            std::format("Sun raster type {} with {} bits per pixel is not supported", type, bits)};
    }
    const std::string_view map = get_bytes(request.bytes, sun_header_size, read_word(7));
    std::string_view raster = request.bytes.substr(sun_header_size + map.size());
    std::string expanded;
    if (type == rt_byte_encoded) {
        expanded = expand_sun_runs(raster, (size.width * bits + 15) / 16 * 2 * size.height);
        raster = expanded;
    }
    if (bits > 8) {
        cv::Mat pixels = unpack_samples(raster, size, static_cast<int>(bits / 8), 8, 2);
        pixels = bits == 32 ? select_channels(pixels, {1, 2, 3}) : pixels;
        return {type == rt_format_rgb ? swap_red_and_blue(pixels) : pixels};
    }
    const cv::Mat samples = unpack_samples(raster, size, 1, static_cast<int>(bits), 2);
    if (!map.empty()) {
        return {apply_sun_color_map(samples, map)};
    }
    return {bits == 1 ? cv::Mat{samples == 0} : samples};
}

std::string encode_sun_raster(const cv::Mat& pixels, const write_options& /*options*/) {
    std::string map;
    for (int index = 0; pixels.channels() == 1 && index < 3 * 256; ++index) {
        map += static_cast<char>(index);
    }
    const std::size_t stride = cv::alignSize(pixels.cols * pixels.elemSize(), 2);
    const cv::Size_<std::size_t> size = pixels.size();
    std::string bytes;
    for (const std::size_t word : std::initializer_list<std::size_t>{
             0x59A66A95, size.width, size.height, 8 * pixels.elemSize(), stride * size.height,
             rt_standard, map.empty() ? 0U : 1U, map.size()}) {
        bytes += encode_integer(word, 4);
    }
    bytes += map;
    for (int y = 0; y < pixels.rows; ++y) {
        const std::string_view row = view_bytes(pixels.row(y));
        bytes.append(row).append(stride - row.size(), '\0');
    }
    return bytes;
}

}  // namespace ferry::apps::image_io
