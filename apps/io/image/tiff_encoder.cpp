// The encoder is libtiff's: libvips 8.14 writes no EXIF data, and always writes a resolution.

#include "io/image/codec.hpp"
#include "io/image/pixels.hpp"
#include "io/image/tiff_directory.hpp"
#include "io/image/tiff_file.hpp"

namespace ferry::apps::image_io {
namespace {

void require_tiff_success(bool is_success) {
    if (!is_success) {
        throw error{"libtiff could not encode the image; a TIFF file holds at most 4 GiB"};
    }
}

void set_field(const tiff_file& file, std::uint32_t tag, auto... values) {
    require_tiff_success(TIFFSetField(file.get(), tag, values...) != 0);
}

std::uint16_t get_extra_sample_type(alpha_encoding alpha) {
    switch (alpha) {
    case alpha_encoding::premultiplied: return EXTRASAMPLE_ASSOCALPHA;
    case alpha_encoding::unspecified: return EXTRASAMPLE_UNSPECIFIED;
    default: return EXTRASAMPLE_UNASSALPHA;
    }
}

void set_layout_fields(const tiff_file& file, const cv::Mat& pixels, alpha_encoding alpha) {
    set_field(file, TIFFTAG_IMAGEWIDTH, pixels.cols);
    set_field(file, TIFFTAG_IMAGELENGTH, pixels.rows);
    set_field(file, TIFFTAG_SAMPLESPERPIXEL, pixels.channels());
    set_field(file, TIFFTAG_BITSPERSAMPLE, static_cast<int>(pixels.elemSize1() * 8));
    set_field(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set_field(file, TIFFTAG_PHOTOMETRIC,
              pixels.channels() < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (pixels.channels() % 2 == 0) {
        const std::uint16_t type = get_extra_sample_type(alpha);
        set_field(file, TIFFTAG_EXTRASAMPLES, 1, &type);
    }
    if (pixels.depth() >= CV_32F) {
        set_field(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    } else {
        const bool is_unsigned = pixels.depth() == CV_8U || pixels.depth() == CV_16U;
        set_field(file, TIFFTAG_SAMPLEFORMAT, is_unsigned ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT);
        set_field(file, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
        set_field(file, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    }
    set_field(file, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(file.get(), 0));
}

void set_metadata_fields(const tiff_file& file, const image_metadata& metadata) {
    const auto set_blob = [&](std::uint32_t tag, const std::string& bytes) {
        if (!bytes.empty()) {
            set_field(file, tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
        }
    };
    set_blob(TIFFTAG_ICCPROFILE, metadata.icc_profile);
    set_blob(TIFFTAG_XMLPACKET, metadata.xmp);
    if (metadata.dpi) {
        set_field(file, TIFFTAG_XRESOLUTION, metadata.dpi->x);
        set_field(file, TIFFTAG_YRESOLUTION, metadata.dpi->y);
        set_field(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    }
}

/// EXIF data is itself a TIFF file. Placed after the header that libtiff has just written to
/// `bytes`, its offsets stay valid, and the image's directory can point to its EXIF and GPS ones.
void embed_exif(const tiff_file& file, std::string& bytes, std::string_view exif) {
    constexpr std::size_t header_size = 8;  // libexif puts the first directory right after it.
    bytes += exif.substr(header_size);
    for (const tiff_entry& entry : read_tiff_directory(exif, header_size)) {
        if (entry.tag == TIFFTAG_EXIFIFD || entry.tag == TIFFTAG_GPSIFD) {
            set_field(file, entry.tag, entry.get_integer());
        } else if (entry.is_descriptive_text()) {
            set_field(file, entry.tag, std::string{entry.value}.c_str());
        }
    }
}

}  // namespace

std::string encode_tiff(const cv::Mat& pixels, const write_options& options) {
    const image_metadata& metadata = options.metadata;
    std::string bytes;
    const tiff_file file{bytes, metadata.exif.starts_with("MM") ? "wb" : "wl"};
    set_layout_fields(file, pixels, metadata.alpha);
    set_metadata_fields(file, metadata);
    if (!metadata.exif.empty()) {
        embed_exif(file, bytes, metadata.exif);
    }
    // libtiff modifies the rows that it encodes.
    cv::Mat rows = pixels.channels() < 3 ? pixels.clone() : swap_red_and_blue(pixels);
    for (int y = 0; y < rows.rows; ++y) {
        require_tiff_success(TIFFWriteScanline(file.get(), rows.ptr(y), y, 0) == 1);
    }
    require_tiff_success(TIFFWriteDirectory(file.get()) != 0);
    return bytes;
}

}  // namespace ferry::apps::image_io
