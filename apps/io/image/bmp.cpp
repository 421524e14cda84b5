// libvips reaches BMP only through ImageMagick, which decodes before the size can be checked and
// which Debian's policy limits to 16,000 pixels a side.

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "io/image/codec.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

constexpr std::size_t file_header_size = 14;
constexpr std::size_t core_header_size = 12;
constexpr std::size_t info_header_size = 40;
constexpr std::size_t v5_header_size = 124;
constexpr std::string_view embedded_profile = "DEBM";

enum bmp_compression : std::uint8_t {
    bi_rgb = 0,
    bi_rle8 = 1,
    bi_rle4 = 2,
    bi_bitfields = 3,
    bi_alphabitfields = 6,
};

std::uint64_t read_little_endian(std::string_view bytes, std::size_t offset, std::size_t size = 4) {
    return read_integer(bytes, offset, size, std::endian::little);
}

struct bmp_header {
    std::string_view info;  ///< From the start of the information header to the end of the file.
    std::size_t info_size = 0;
    cv::Size size;
    bool is_bottom_up = true;
    int bit_count = 0;
    std::uint64_t compression = bi_rgb;
    std::string_view raster;
};

bmp_header read_bmp_header(const decode_request& request) {
    const std::string_view bytes = request.bytes;
    const std::size_t raster_offset = read_little_endian(bytes, 10);
    require_intact(raster_offset > file_header_size && raster_offset <= bytes.size(),
                   "the pixel data offset is outside the file");
    bmp_header header;
    header.info = bytes.substr(file_header_size);
    header.raster = bytes.substr(raster_offset);
    header.info_size = read_little_endian(header.info, 0);
    const bool is_core = header.info_size == core_header_size;
    require_intact(is_core || header.info_size >= info_header_size,
                   "the info header size is neither 12 nor at least 40");
    const std::size_t side_size = is_core ? 2 : 4;
    const std::uint64_t width = read_little_endian(header.info, 4, side_size);
    const std::int64_t height =
        static_cast<std::int32_t>(read_little_endian(header.info, 4 + side_size, side_size));
    request.require_size(width, std::abs(height));
    header.size = {static_cast<int>(width), static_cast<int>(std::abs(height))};
    header.is_bottom_up = height > 0;
    header.bit_count = static_cast<int>(read_little_endian(header.info, 6 + 2 * side_size, 2));
    header.compression = is_core ? 0 : read_little_endian(header.info, 16);
    return header;
}

std::vector<cv::Vec3b> read_bmp_palette(const bmp_header& header) {
    const bool is_core = header.info_size == core_header_size;
    const std::size_t entry_size = is_core ? 3 : 4;
    const std::size_t max_count = std::size_t{1} << header.bit_count;
    const std::size_t used_count = is_core ? 0 : read_little_endian(header.info, 32);
    std::vector<cv::Vec3b> palette(used_count == 0 ? max_count : std::min(used_count, max_count));
    for (std::size_t index = 0; index < palette.size(); ++index) {
        const auto entry = get_bytes(header.info, header.info_size + index * entry_size, 3);
        palette[index] = cv::Vec3b(entry[0], entry[1], entry[2]);
    }
    return palette;
}

/// Decodes RLE4 or RLE8 to palette indices. Skipped pixels get index 0.
cv::Mat decode_bmp_runs(const bmp_header& header) {
    cv::Mat1b indices = cv::Mat1b::zeros(header.size);
    std::size_t offset = 0;
    std::int64_t x = 0;
    int y = 0;
    const auto read_byte = [&] {
        return static_cast<int>(read_integer(header.raster, offset++, 1));
    };
    const auto write_pixel = [&](int byte, int index) {
        if (x < indices.cols) {  // Encoders may include the row's padding.
            const int nibble = index % 2 == 0 ? byte >> 4 : byte & 15;
            indices(y, static_cast<int>(x)) = header.bit_count == 8 ? byte : nibble;
        }
        ++x;
    };
    while (y < indices.rows - 1 || (y == indices.rows - 1 && x < indices.cols)) {
        const int count = read_byte();
        const int code = read_byte();
        if (count > 0) {
            for (int index = 0; index < count; ++index) {
                write_pixel(code, index);
            }
        } else if (code == 0) {  // End of line.
            x = 0;
            ++y;
        } else if (code == 1) {  // End of bitmap.
            break;
        } else if (code == 2) {
            x += read_byte();
            y += read_byte();
        } else {  // Literal pixels, padded to 16 bits.
            const std::string_view literals =
                get_bytes(header.raster, offset, (code * header.bit_count + 15) / 16 * 2);
            for (int index = 0; index < code; ++index) {
                write_pixel(static_cast<uchar>(literals[index * header.bit_count / 8]), index);
            }
            offset += literals.size();
        }
    }
    return indices;
}

/// The bit masks of blue, green, red and any alpha in a pixel of 16 or 32 bits.
std::vector<std::uint64_t> read_bmp_masks(const bmp_header& header) {
    if (header.compression == bi_rgb) {
        return {0x1F, 0x3E0, 0x7C00};
    }
    std::vector masks{read_little_endian(header.info, 48), read_little_endian(header.info, 44),
                      read_little_endian(header.info, 40)};
    if ((header.info_size >= 56 || header.compression == bi_alphabitfields) &&
        read_little_endian(header.info, 52) != 0) {
        masks.push_back(read_little_endian(header.info, 52));
    }
    return masks;
}

cv::Mat decode_bit_fields(const bmp_header& header) {
    const cv::Mat packed = unpack_samples(header.raster, header.size, header.bit_count / 8, 8, 4);
    const std::vector<std::uint64_t> masks = read_bmp_masks(header);
    const bool exceeds_8_bits =
        std::ranges::any_of(masks, [](auto mask) { return std::popcount(mask) > 8; });
    const std::size_t pixel_size = packed.elemSize();
    std::vector<cv::Mat> channels;
    for (const std::uint64_t mask : masks) {
        const int shift = std::countr_zero(mask);
        require_intact(mask != 0 && mask >> shift <= 65'535,
                       "a bit field is empty or wider than 16 bits");
        cv::Mat channel(header.size, CV_16U);
        for (std::size_t index = 0; index < channel.total(); ++index) {
            const auto word =
                read_little_endian(view_bytes(packed), index * pixel_size, pixel_size);
            channel.ptr<ushort>()[index] = (word & mask) >> shift;
        }
        channel.convertTo(channels.emplace_back(), exceeds_8_bits ? CV_16U : CV_8U);
        scale_to_full_range(channels.back(), mask >> shift);
    }
    cv::Mat pixels;
    cv::merge(channels, pixels);
    return pixels;
}

/// The specification calls the fourth byte of BI_RGB unused, but FFmpeg and OpenCV store alpha
/// there. It is padding if it is 0 in every pixel, or 255 in every pixel.
cv::Mat remove_padding_channel(const cv::Mat& pixels) {
    const bool is_padded =
        pixels.channels() == 4 && (cv::mean(pixels)[3] == 0 || cv::mean(~pixels)[3] == 0);
    return is_padded ? select_channels(pixels, {0, 1, 2}) : pixels;
}

cv::Mat decode_bmp_pixels(const bmp_header& header) {
    const int bits = header.bit_count;
    const std::uint64_t compression = header.compression;
    if ((compression == bi_rle8 && bits == 8) || (compression == bi_rle4 && bits == 4)) {
        return apply_palette(decode_bmp_runs(header), read_bmp_palette(header));
    }
    if (compression == bi_rgb && (bits == 1 || bits == 2 || bits == 4 || bits == 8)) {
        return apply_palette(unpack_samples(header.raster, header.size, 1, bits, 4),
                             read_bmp_palette(header));
    }
    if (compression == bi_rgb && (bits == 24 || bits == 32)) {
        return remove_padding_channel(unpack_samples(header.raster, header.size, bits / 8, 8, 4));
    }
    if ((compression == bi_rgb || compression == bi_bitfields ||
         compression == bi_alphabitfields) &&
        (bits == 16 || bits == 32)) {
        return decode_bit_fields(header);
    }
    throw error{std::format("BMP compression {} with {} bits per pixel is not supported",
                            compression, bits)};
}

std::string encode_words(std::initializer_list<std::uint64_t> words) {
    std::string bytes;
    for (const std::uint64_t word : words) {
        bytes += encode_integer(word, 4, std::endian::little);
    }
    return bytes;
}

}  // namespace

stored_image decode_bmp(const decode_request& request) {
    std::ignore = request.select_page(1);
    const bmp_header header = read_bmp_header(request);
    stored_image image{decode_bmp_pixels(header)};
    if (header.is_bottom_up) {
        cv::flip(image.pixels, image.pixels, 0);
    }
    const std::string_view info = header.info;
    if (header.info_size >= info_header_size) {
        image.metadata.dpi =
            convert_to_dpi(read_little_endian(info, 24), read_little_endian(info, 28), 1);
    }
    if (header.info_size >= v5_header_size && get_bytes(info, 56, 4) == embedded_profile) {
        image.metadata.icc_profile =
            get_bytes(info, read_little_endian(info, 112), read_little_endian(info, 116));
    }
    return image;
}

std::string encode_bmp(const cv::Mat& pixels, const write_options& options) {
    const std::string& profile = options.metadata.icc_profile;
    const bool has_alpha = pixels.channels() == 4;
    const std::size_t info_size = has_alpha || !profile.empty() ? v5_header_size : info_header_size;
    std::string palette;
    for (unsigned level = 0; pixels.channels() == 1 && level < 256; ++level) {
        palette += encode_words({level * 0x010101});
    }
    const std::size_t stride = cv::alignSize(pixels.cols * pixels.elemSize(), 4);
    const std::size_t raster_size = stride * pixels.rows;
    const std::size_t raster_offset = file_header_size + info_size + palette.size();
    const std::size_t file_size = raster_offset + raster_size + profile.size();
    if (file_size > std::numeric_limits<std::uint32_t>::max()) {
        throw error{"this format cannot hold an image of that size: the limit is 4 GiB"};
    }
    const cv::Point_<std::uint64_t> per_meter =
        options.metadata.dpi.value_or(cv::Point2d{}) / meters_per_inch;
    const cv::Size_<std::uint64_t> size = pixels.size();
    const std::uint64_t planes_and_bit_count = 1 | (pixels.elemSize() * 8) << 16;
    std::string bytes =
        "BM" + encode_words({file_size, 0, raster_offset, info_size, size.width, size.height,
                             planes_and_bit_count, has_alpha ? bi_bitfields : bi_rgb, raster_size,
                             per_meter.x, per_meter.y, 0, 0});
    if (info_size == v5_header_size) {
        constexpr int perceptual_intent = 4;
        const std::size_t profile_offset = raster_offset + raster_size - file_header_size;
        bytes += encode_words({0xFF0000, 0xFF00, 0xFF, has_alpha ? 0xFF000000 : 0});
        bytes += profile.empty() ? "BGRs" : embedded_profile;
        bytes.append(48, '\0');  // Unused endpoints and gamma.
        bytes += encode_words(
            {perceptual_intent, profile.empty() ? 0 : profile_offset, profile.size(), 0});
    }
    bytes += palette;
    for (int y = pixels.rows - 1; y >= 0; --y) {
        const std::string_view row = view_bytes(pixels.row(y));
        bytes.append(row).append(stride - row.size(), '\0');
    }
    return std::move(bytes) + profile;
}

}  // namespace ferry::apps::image_io
