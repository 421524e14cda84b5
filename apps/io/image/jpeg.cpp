// JPEG uses libjpeg directly. libvips 8.14 reports neither the quantization tables nor the kind of
// a warning, adds EXIF tags on saving, and takes 1.8 times as long to decode and encode.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <memory>

#include <jerror.h>
#include <jpeglib.h>
#include <opencv2/core.hpp>

#include "io/image/exif.hpp"
#include "io/image/libvips.hpp"

namespace ferry::apps::image_io {
namespace {

constexpr int app1_marker = JPEG_APP0 + 1;
constexpr int icc_marker = JPEG_APP0 + 2;
constexpr int photoshop_marker = JPEG_APP0 + 13;
constexpr std::string_view photoshop_prefix{"Photoshop 3.0\0", 14};
/// Starts Photoshop's IPTC resource, whose name is empty. A 32-bit size follows.
constexpr std::string_view iptc_header{"8BIM\4\4\0\0", 8};
constexpr std::string_view xmp_prefix{"http://ns.adobe.com/xap/1.0/\0", 29};

[[noreturn]] void throw_jpeg_error(j_common_ptr codec) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    codec->err->format_message(codec, message.data());
    const int code = codec->err->msg_code;
    const bool is_damaged =
        codec->is_decompressor && code != JERR_BAD_PRECISION && code != JERR_SOF_UNSUPPORTED;
    throw error{std::format("{}: {}", is_damaged ? "the image is truncated or damaged" : "libjpeg",
                            message.data())};
}

/// After a warning libjpeg substitutes the missing pixels, unless it is one of these.
void handle_jpeg_message(j_common_ptr codec, int level) {
    constexpr std::array harmless_warnings{JWRN_ADOBE_XFORM, JWRN_BOGUS_ICC, JWRN_EXTRANEOUS_DATA,
                                           JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
    if (level < 0 && !std::ranges::contains(harmless_warnings, codec->err->msg_code)) {
        throw_jpeg_error(codec);
    }
}

/// A jpeg_compress_struct or jpeg_decompress_struct whose errors throw.
template <typename Struct>
class jpeg_codec : public Struct {
public:
    explicit jpeg_codec(void (*create)(Struct*, int, std::size_t)) : Struct{} {
        this->err = jpeg_std_error(&errors_);
        errors_.error_exit = throw_jpeg_error;
        errors_.emit_message = handle_jpeg_message;
        create(this, JPEG_LIB_VERSION, sizeof(Struct));
    }
    jpeg_codec(const jpeg_codec&) = delete;
    jpeg_codec& operator=(const jpeg_codec&) = delete;
    ~jpeg_codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Struct*>(this))); }

private:
    jpeg_error_mgr errors_{};
};

/// Appends the compressed data to a string.
struct string_destination : jpeg_destination_mgr {
    std::string bytes;

    string_destination() : jpeg_destination_mgr{} {
        init_destination = [](j_compress_ptr codec) { grow_buffer(codec); };
        empty_output_buffer = grow_buffer;
        term_destination = [](j_compress_ptr codec) {
            auto& self = static_cast<string_destination&>(*codec->dest);
            self.bytes.resize(self.bytes.size() - self.free_in_buffer);
        };
    }

    static boolean grow_buffer(j_compress_ptr codec) {
        auto& self = static_cast<string_destination&>(*codec->dest);
        const std::size_t used_size = self.bytes.size();
        self.free_in_buffer = std::max<std::size_t>(used_size, 1 << 16);
        self.bytes.resize(used_size + self.free_in_buffer);
        self.next_output_byte = reinterpret_cast<JOCTET*>(&self.bytes[used_size]);
        return TRUE;
    }
};

jpeg_parameters get_jpeg_parameters(const jpeg_decompress_struct& codec) {
    jpeg_parameters parameters;
    parameters.tables[0].fill(255);
    parameters.tables[1].fill(255);
    parameters.is_420 = true;
    for (int index = 0; index < codec.num_components; ++index) {
        const jpeg_component_info& component = codec.comp_info[index];
        require_intact(component.quant_table != nullptr, "a component appears in no scan");
        auto& table = parameters.tables[std::min(index, 1)];
        std::ranges::transform(table, component.quant_table->quantval, table.begin(),
                               std::ranges::min);
        parameters.is_420 &=
            index == 0 || (component.h_samp_factor * 2 <= codec.max_h_samp_factor &&
                           component.v_samp_factor * 2 <= codec.max_v_samp_factor);
    }
    return parameters;
}

/// Photoshop's other resources are not kept: they include a thumbnail, slices and paths.
std::string_view find_iptc_records(std::string_view resources) {
    const std::size_t offset = resources.find(iptc_header);
    if (offset == std::string_view::npos || resources.size() - offset < iptc_header.size() + 4) {
        return {};
    }
    resources.remove_prefix(offset + iptc_header.size());
    return resources.substr(4, read_integer(resources, 0, 4));
}

image_metadata read_jpeg_metadata(jpeg_decompress_struct& codec) {
    image_metadata metadata;
    metadata.jpeg = get_jpeg_parameters(codec);
    if (codec.density_unit == 1 || codec.density_unit == 2) {
        metadata.dpi = convert_to_dpi(codec.X_density, codec.Y_density,
                                      codec.density_unit == 1 ? meters_per_inch : 0.01);
    }
    for (const auto* marker = codec.marker_list; marker != nullptr; marker = marker->next) {
        const std::string_view data{reinterpret_cast<char*>(marker->data), marker->data_length};
        if (data.starts_with(exif_prefix) && metadata.exif.empty()) {
            metadata.exif = data;
        } else if (data.starts_with(xmp_prefix) && metadata.xmp.empty()) {
            metadata.xmp = data.substr(xmp_prefix.size());
        } else if (data.starts_with(photoshop_prefix) && metadata.iptc.empty()) {
            metadata.iptc = find_iptc_records(data);
        }
    }
    JOCTET* profile = nullptr;
    if (unsigned size = 0; jpeg_read_icc_profile(&codec, &profile, &size)) {
        const std::unique_ptr<JOCTET, void (*)(void*)> owner{profile, std::free};
        metadata.icc_profile.assign(reinterpret_cast<char*>(profile), size);
    }
    return metadata;
}

/// Sets the lowest quality from 95 up whose tables are nowhere coarser than the source's.
void set_matching_quality(jpeg_compress_struct& codec,
                          const std::optional<jpeg_parameters>& source) {
    const auto is_as_fine = [&](int index) {
        return std::ranges::equal(codec.quant_tbl_ptrs[index]->quantval, source->tables[index],
                                  std::less_equal{});
    };
    for (int quality = 95; quality <= 100; ++quality) {
        jpeg_set_quality(&codec, quality, TRUE);
        if (!source || (is_as_fine(0) && is_as_fine(1))) {
            return;
        }
    }
}

void set_density(jpeg_compress_struct& codec, cv::Point2d dpi) {
    if (std::min(dpi.x, dpi.y) >= 1 && std::max(dpi.x, dpi.y) <= 65'535) {
        codec.density_unit = 1;
        codec.X_density = cvRound(dpi.x);
        codec.Y_density = cvRound(dpi.y);
    }
}

/// Writes `data` unless it is empty or exceeds one segment.
void write_segment(jpeg_compress_struct& codec, int marker, std::string_view prefix,
                   std::string_view data) {
    constexpr std::size_t max_segment_size = 65'533;
    const std::string segment = std::string{prefix}.append(data);
    if (!data.empty() && segment.size() <= max_segment_size) {
        jpeg_write_marker(&codec, marker, reinterpret_cast<const JOCTET*>(segment.data()),
                          segment.size());
    }
}

}  // namespace

stored_image decode_jpeg(const decode_request& request) {
    std::ignore = request.select_page(1);
    jpeg_codec<jpeg_decompress_struct> codec{jpeg_CreateDecompress};
    jpeg_mem_src(&codec, reinterpret_cast<const uchar*>(request.bytes.data()),
                 request.bytes.size());
    for (const int marker : {app1_marker, icc_marker, photoshop_marker}) {
        jpeg_save_markers(&codec, marker, 0xFFFF);
    }
    jpeg_read_header(&codec, TRUE);
    // A constant baseline image takes two bits for each 8x8 block.
    request.require_size(codec.image_width, codec.image_height, 256);
    require_intact(codec.out_color_space != JCS_UNKNOWN, "its color space is unknown");
    if (codec.out_color_space == JCS_RGB) {
        codec.out_color_space = JCS_EXT_BGR;
    }
    jpeg_start_decompress(&codec);
    stored_image image{cv::Mat(codec.output_height, codec.output_width,
                               CV_MAKETYPE(CV_8U, codec.output_components)),
                       read_jpeg_metadata(codec)};
    while (codec.output_scanline < codec.output_height) {
        JSAMPROW row = image.pixels.ptr(codec.output_scanline);
        jpeg_read_scanlines(&codec, &row, 1);
    }
    jpeg_finish_decompress(&codec);
    if (codec.out_color_space == JCS_CMYK) {
        cv::bitwise_not(image.pixels, image.pixels);  // By Adobe's convention, 0 is full coverage.
        image.pixels = convert_cmyk(image.pixels, image.metadata.icc_profile);
    }
    return image;
}

std::string encode_jpeg(const cv::Mat& pixels, const write_options& options) {
    const image_metadata& metadata = options.metadata;
    string_destination destination;
    jpeg_codec<jpeg_compress_struct> codec{jpeg_CreateCompress};
    codec.dest = &destination;
    codec.image_width = pixels.cols;
    codec.image_height = pixels.rows;
    codec.input_components = pixels.channels();
    codec.in_color_space = pixels.channels() == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
    jpeg_set_defaults(&codec);
    if (options.quality) {
        jpeg_set_quality(&codec, *options.quality, TRUE);
    } else {
        set_matching_quality(codec, metadata.jpeg);
    }
    // A rotation exchanges the axes, so only 4:4:4 is no coarser than 4:2:2.
    if (metadata.jpeg && !metadata.jpeg->is_420) {
        codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
    }
    set_density(codec, metadata.dpi.value_or(cv::Point2d{}));
    jpeg_start_compress(&codec, TRUE);
    write_segment(codec, app1_marker, exif_prefix, metadata.exif);
    write_segment(codec, app1_marker, xmp_prefix, metadata.xmp);
    write_segment(codec, photoshop_marker,
                  std::format("{}{}{}", photoshop_prefix, iptc_header,
                              encode_integer(metadata.iptc.size(), 4)),
                  metadata.iptc + std::string(metadata.iptc.size() % 2, '\0'));
    if (!metadata.icc_profile.empty()) {
        jpeg_write_icc_profile(&codec, reinterpret_cast<const JOCTET*>(metadata.icc_profile.data()),
                               metadata.icc_profile.size());
    }
    for (int y = 0; y < pixels.rows; ++y) {
        auto* row = const_cast<JSAMPROW>(pixels.ptr(y));
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    return std::move(destination.bytes);
}

}  // namespace ferry::apps::image_io
