// libvips codes the pixels and the ICC profile. It cannot omit pHYs or detect animation, and it
// ignores the chunks after the pixels, so the other metadata is handled here.

#include <algorithm>
#include <cmath>
#include <format>

#include <zlib.h>

#include "io/image/libvips.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

constexpr std::size_t png_signature_size = 8;
constexpr std::string_view xmp_keyword{"XML:com.adobe.xmp\0", 18};
/// Follows the keyword of an uncompressed iTXt chunk that has no language.
constexpr std::string_view plain_text_flags{"\0\0\0\0", 4};

/// Calls `visit(type, data, whole_chunk)` up to IEND, and throws if that is missing.
void visit_chunks(std::string_view png, const auto& visit) {
    std::string_view type;
    for (std::size_t offset = png_signature_size; type != "IEND";) {
        const std::string_view chunk = get_bytes(png, offset, read_integer(png, offset, 4) + 12);
        type = chunk.substr(4, 4);
        visit(type, chunk.substr(8, chunk.size() - 12), chunk);
        offset += chunk.size();
    }
}

std::string encode_chunk(std::string_view type, std::string_view data) {
    const std::string body = std::string{type}.append(data);
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
    return encode_integer(data.size(), 4) + body + encode_integer(checksum, 4);
}

/// Whether a chunk stays true whatever happens to the pixels. The excluded text holds copies of
/// EXIF and XMP data, thumbnails included.
bool is_copied_chunk(std::string_view type, std::string_view data) {
    if (type == "tEXt" || type == "zTXt" || type == "iTXt") {
        return std::ranges::none_of(
            std::array{"XML:com.adobe.xmp", "Raw profile type", "exif:", "tiff:", "Thumb::"},
            [&](const char* prefix) { return data.starts_with(prefix); });
    }
    return std::ranges::contains(std::array{"gAMA", "cHRM", "sRGB", "cICP", "tIME"}, type);
}

/// Reads the hexadecimal text in which Exiv2 and ImageMagick store EXIF data: a line each for the
/// name and the length, and then the digits.
std::string read_raw_exif_profile(VipsImage* image) {
    const std::unique_ptr<char*, decltype(&g_strfreev)> fields{
        FERRY_VIPS(vips_image_get_fields)(image), g_strfreev};
    std::string exif;
    for (char* const* field = fields.get(); *field != nullptr && exif.empty(); ++field) {
        const std::string_view name = *field;
        const char* value = nullptr;
        if ((name.ends_with("Raw profile type exif") || name.ends_with("Raw profile type APP1")) &&
            FERRY_VIPS(vips_image_get_string)(image, *field, &value) == 0) {
            const std::string_view text = value;
            std::string digits{text.substr(text.find('\n', text.find('\n', 1) + 1) + 1)};
            std::erase(digits, '\n');
            for (std::size_t index = 0; index + 1 < digits.size(); index += 2) {
                exif += static_cast<char>(g_ascii_xdigit_value(digits[index]) * 16 +
                                          g_ascii_xdigit_value(digits[index + 1]));
            }
        }
    }
    return exif;
}

std::string encode_metadata_chunks(const image_metadata& metadata) {
    std::string chunks;
    for (const auto& [type, data] : metadata.png_chunks) {
        if (type != "sRGB" || metadata.icc_profile.empty()) {  // They exclude each other.
            chunks += encode_chunk(type, data);
        }
    }
    if (metadata.dpi) {
        const cv::Point2d per_meter = *metadata.dpi / meters_per_inch;
        chunks += encode_chunk("pHYs", encode_integer(std::llround(per_meter.x), 4) +
                                           encode_integer(std::llround(per_meter.y), 4) + '\1');
    }
    if (!metadata.exif.empty()) {
        chunks += encode_chunk("eXIf", metadata.exif);
    }
    if (!metadata.xmp.empty()) {
        chunks += encode_chunk("iTXt",
                               std::format("{}{}{}", xmp_keyword, plain_text_flags, metadata.xmp));
    }
    return chunks;
}

}  // namespace

stored_image decode_png(const decode_request& request) {
    const std::uint64_t width = read_integer(request.bytes, 16, 4);
    const std::uint64_t height = read_integer(request.bytes, 20, 4);
    if (std::max(width, height) > 1'000'000) {
        throw error{"the image is too large to decode: a PNG's side is at most 1000000"};
    }
    request.require_size(width, height);
    const vips_image image = load_header(FERRY_VIPS(vips_pngload_buffer), request.bytes);
    image_metadata metadata = get_metadata(image.get());
    int frame_count = 0;
    visit_chunks(request.bytes, [&](auto type, std::string_view data, auto /*chunk*/) {
        if (type == "fcTL" || (type == "IDAT" && frame_count == 0)) {
            ++frame_count;
        } else if (type == "eXIf") {
            metadata.exif = data;
        } else if (type == "iTXt" && data.starts_with(xmp_keyword) &&
                   data.substr(xmp_keyword.size()).starts_with(plain_text_flags)) {
            metadata.xmp = data.substr(xmp_keyword.size() + plain_text_flags.size());
        } else if (type == "pHYs" && data.size() == 9 && data[8] == 1) {
            metadata.dpi = convert_to_dpi(read_integer(data, 0, 4), read_integer(data, 4, 4), 1);
        } else if (is_copied_chunk(type, data)) {
            metadata.png_chunks.emplace_back(std::string{type}, std::string{data});
        }
    });
    if (frame_count > 1 && request.options.page != 1) {
        throw error{
            std::format("the file is an animated PNG of {} frames, of which only the first "
                        "can be read; select it with --page 1",
                        frame_count)};
    }
    std::ignore = request.select_page(1);
    if (metadata.exif.empty()) {
        metadata.exif = read_raw_exif_profile(image.get());
    }
    return {swap_red_and_blue(decode_pixels(image.get())), std::move(metadata)};
}

std::string encode_png(const cv::Mat& pixels, const write_options& options) {
    const cv::Mat rgb = swap_red_and_blue(pixels);
    const std::string encoded = save_to_string(
        FERRY_VIPS(vips_pngsave_buffer), wrap_pixels(rgb, options.metadata.icc_profile),
        "compression", 1, "filter", VIPS_FOREIGN_PNG_FILTER_SUB);
    std::string png = encoded.substr(0, png_signature_size);
    png.reserve(encoded.size());
    visit_chunks(encoded, [&](auto type, auto /*data*/, std::string_view chunk) {
        if (type == "IHDR") {
            png.append(chunk).append(encode_metadata_chunks(options.metadata));
        } else if (type != "pHYs" && type != "eXIf") {
            png += chunk;
        }
    });
    return png;
}

}  // namespace ferry::apps::image_io
