// libvips codes the pixels. It reports neither the precision nor the metadata boxes.

#include <cmath>

#include "io/image/libvips.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps::image_io {
namespace {

constexpr std::string_view exif_uuid = "JpgTiffExif->JP2";
constexpr std::string_view xmp_uuid =
    "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC";

/// Calls `visit(type, data)` for each box of a file or superbox.
void visit_boxes(std::string_view bytes, const auto& visit) {
    while (bytes.size() >= 8) {
        std::uint64_t size = read_integer(bytes, 0, 4);
        const std::size_t header_size = size == 1 ? 16 : 8;
        if (size <= 1) {
            size = size == 0 ? bytes.size() : read_integer(bytes, 8, 8);
        }
        require_intact(size >= header_size, "a box is smaller than its header");
        visit(bytes.substr(4, 4), get_bytes(bytes, header_size, size - header_size));
        bytes.remove_prefix(size);
    }
}

std::string encode_box(std::string_view type, std::string_view data) {
    return encode_integer(data.size() + 8, 4).append(type).append(data);
}

struct jp2_contents {
    std::string_view codestream;
    std::uint64_t color_space = 0;  ///< The value of EnumCS, or 0.
    image_metadata metadata;
};

void read_header_box(std::string_view type, std::string_view data, jp2_contents& contents) {
    if (type == "pclr") {
        throw error{"JPEG 2000 files with a palette are not supported"};
    }
    if (type == "colr" && read_integer(data, 0, 1) == 1) {
        contents.color_space = read_integer(data, 3, 4);
    } else if (type == "colr" && data.size() > 3) {
        contents.metadata.icc_profile = data.substr(3);
    } else if (type == "res ") {
        // Vertical and horizontal 16-bit fractions, and then the two decimal exponents.
        visit_boxes(data, [&](auto /*type*/, std::string_view fields) {
            const auto read_axis = [&](std::size_t axis) {
                const auto exponent = static_cast<std::int8_t>(read_integer(fields, 8 + axis, 1));
                return std::pow(10.0, exponent) * read_integer(fields, 4 * axis, 2) /
                       read_integer(fields, 4 * axis + 2, 2);
            };
            contents.metadata.dpi = convert_to_dpi(read_axis(1), read_axis(0), 1);
        });
    }
}

jp2_contents read_boxes(std::string_view bytes) {
    jp2_contents contents;
    if (bytes.starts_with("\xFF\x4F")) {
        contents.codestream = bytes;
        return contents;
    }
    visit_boxes(bytes, [&](std::string_view type, std::string_view data) {
        if (type == "jp2h") {
            visit_boxes(data, [&](auto... box) { read_header_box(box..., contents); });
        } else if (type == "jp2c" && contents.codestream.empty()) {
            contents.codestream = data;
        } else if (type == "uuid" && data.starts_with(exif_uuid)) {
            contents.metadata.exif = data.substr(exif_uuid.size());
        } else if (type == "uuid" && data.starts_with(xmp_uuid)) {
            contents.metadata.xmp = data.substr(xmp_uuid.size());
        }
    });
    return contents;
}

/// Undoes the shift by which libvips aligns samples to their most significant bit.
void restore_precision(cv::Mat& pixels, int precision, const read_options& options) {
    const int aligned_bits = std::min(32, static_cast<int>(pixels.elemSize1()) * 8);
    if (precision < aligned_bits) {
        pixels.convertTo(pixels, -1, std::ldexp(1.0, precision - aligned_bits));
        if (!options.keep_stored_values && (pixels.depth() == CV_8U || pixels.depth() == CV_16U)) {
            scale_to_full_range(pixels, (1U << precision) - 1);
        }
    }
}

/// Converts full-range BT.601 YCbCr to RGB.
cv::Mat convert_sycc(const cv::Mat& pixels) {
    const double zero = pixels.depth() == CV_8U ? 128 : 32'768;
    cv::Mat rgb;
    cv::transform(pixels, rgb,
                  cv::Matx34d{1, 0, 1.402, -1.402 * zero, 1, -0.344136, -0.714136, 1.058272 * zero,
                              1, 1.772, 0, -1.772 * zero});
    return rgb;
}

std::string encode_resolution_box(cv::Point2d dpi) {
    std::string fractions;
    std::string exponents;
    for (const double per_meter : {dpi.y / meters_per_inch, dpi.x / meters_per_inch}) {
        const int exponent = cvCeil(std::log10(per_meter / 65'535));
        fractions +=
            encode_integer(cvRound(per_meter / std::pow(10.0, exponent)), 2) + encode_integer(1, 2);
        exponents += static_cast<char>(exponent);
    }
    return encode_box("res ", encode_box("resc", fractions + exponents));
}

std::string encode_header_boxes(std::string_view original, const image_metadata& metadata) {
    std::string boxes;
    visit_boxes(original, [&](std::string_view type, std::string_view data) {
        boxes += type == "colr" && !metadata.icc_profile.empty()
                     ? encode_box(type, std::string{"\2\0\0", 3} + metadata.icc_profile)
                     : encode_box(type, data);
    });
    boxes = encode_box("jp2h", metadata.dpi ? boxes + encode_resolution_box(*metadata.dpi) : boxes);
    if (!metadata.exif.empty()) {
        boxes += encode_box("uuid", std::string{exif_uuid} + metadata.exif);
    }
    if (!metadata.xmp.empty()) {
        boxes += encode_box("uuid", std::string{xmp_uuid} + metadata.xmp);
    }
    return boxes;
}

}  // namespace

stored_image decode_jpeg2000(const decode_request& request) {
    std::ignore = request.select_page(1);
    auto [codestream, color_space, metadata] = read_boxes(request.bytes);
    // The offsets are those of the SIZ segment's fields.
    const auto read_field = [siz = codestream](std::size_t offset, std::size_t size) {
        return read_integer(siz, offset, size);
    };
    request.require_size(read_field(8, 4) - read_field(16, 4),
                         read_field(12, 4) - read_field(20, 4));
    const int precision = static_cast<int>(read_field(42, 1) & 0x7F) + 1;
    constexpr int cmyk = 12;
    constexpr int sycc = 18;
    const bool is_cmyk = color_space == cmyk || has_color_space(metadata.icc_profile, "CMYK");
    require_channel_count(read_field(40, 2), is_cmyk);
    // Given only a codestream, libvips converts YCbCr if and only if it is 4:2:0.
    const bool is_sycc = color_space == sycc && read_field(40, 2) == 3;
    const vips_image image =
        load_header(FERRY_VIPS(vips_jp2kload_buffer), is_sycc ? codestream : request.bytes);
    cv::Mat pixels = decode_pixels(image.get());
    restore_precision(pixels, precision, request.options);
    if (is_sycc && (read_field(46, 1) == 1 || read_field(47, 1) == 1)) {
        pixels = convert_sycc(pixels);
    }
    return {is_cmyk ? convert_cmyk(pixels, metadata.icc_profile) : swap_red_and_blue(pixels),
            std::move(metadata)};
}

std::string encode_jpeg2000(const cv::Mat& pixels, const write_options& options) {
    const cv::Mat rgb = swap_red_and_blue(pixels);
    // libvips's Q is a PSNR target in decibels.
    const std::string encoded = save_to_string(
        FERRY_VIPS(vips_jp2ksave_buffer), wrap_pixels(rgb, {}), "lossless",
        options.quality ? FALSE : TRUE, "Q", 20 + options.quality.value_or(0) * 3 / 10);
    std::string jp2;
    visit_boxes(encoded, [&](std::string_view type, std::string_view data) {
        jp2 +=
            type == "jp2h" ? encode_header_boxes(data, options.metadata) : encode_box(type, data);
    });
    return jp2;
}

}  // namespace ferry::apps::image_io
