// libvips decodes the pixels, except those that needs_libtiff() lists.

#include <algorithm>
#include <format>
#include <limits>

#include "io/image/exif.hpp"
#include "io/image/libvips.hpp"
#include "io/image/pixels.hpp"
#include "io/image/tiff_file.hpp"

namespace ferry::apps::image_io {
namespace {

alpha_encoding get_tiff_alpha(const tiff_file& file) {
    std::uint16_t count = 0;
    std::uint16_t* types = nullptr;
    TIFFGetFieldDefaulted(file.get(), TIFFTAG_EXTRASAMPLES, &count, &types);
    switch (count == 0 ? EXTRASAMPLE_UNASSALPHA : types[count - 1]) {
    case EXTRASAMPLE_ASSOCALPHA: return alpha_encoding::premultiplied;
    case EXTRASAMPLE_UNASSALPHA: return alpha_encoding::straight;
    default: return alpha_encoding::unspecified;
    }
}

/// The tags of the current directory that determine how to decode it.
struct tiff_layout {
    const tiff_file& file;
    std::uint32_t width = file.get_field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    std::uint32_t height = file.get_field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    int bits = file.get_field(TIFFTAG_BITSPERSAMPLE);
    int channel_count = file.get_field(TIFFTAG_SAMPLESPERPIXEL);
    int sample_format = file.get_field(TIFFTAG_SAMPLEFORMAT);
    int photometric = file.get_field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    int compression = file.get_field(TIFFTAG_COMPRESSION);
    bool is_planar = channel_count > 1 &&
                     file.get_field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    bool is_tiled = TIFFIsTiled(file.get()) != 0;
    alpha_encoding alpha = get_tiff_alpha(file);

    /// Of a tile or strip.
    [[nodiscard]] cv::Size_<std::uint32_t> get_block_size() const {
        if (is_tiled) {
            return {file.get_field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                    file.get_field<std::uint32_t>(TIFFTAG_TILELENGTH)};
        }
        return {width, std::min(height, file.get_field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP))};
    }
    [[nodiscard]] bool is_unsigned() const {
        return sample_format == SAMPLEFORMAT_UINT || sample_format == SAMPLEFORMAT_VOID;
    }
    [[nodiscard]] bool is_packed() const { return bits < 16 && bits != 8; }
};

/// True for samples that libvips 8.14 refuses or alters, or whose damage it does not report.
bool needs_libtiff(const tiff_layout& layout) {
    const bool is_half = layout.sample_format == SAMPLEFORMAT_IEEEFP && layout.bits == 16;
    return layout.photometric != PHOTOMETRIC_PALETTE && layout.photometric != PHOTOMETRIC_CIELAB &&
           (is_half || (layout.bits != 8 && layout.bits != 16 && layout.bits != 32) ||
            layout.is_planar || layout.compression == COMPRESSION_JPEG ||
            layout.alpha == alpha_encoding::premultiplied ||
            layout.photometric == PHOTOMETRIC_MINISWHITE);
}

/// Makes the selected page the current directory, and returns its index among all directories.
int select_tiff_page(const tiff_file& file, const decode_request& request) {
    std::vector<int> pages;
    int directory_count = 0;
    for (bool has_next = true; has_next; ++directory_count) {
        if ((file.get_field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
             (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
            pages.push_back(directory_count);
        }
        has_next = TIFFLastDirectory(file.get()) == 0;
        require_intact(!has_next || TIFFReadDirectory(file.get()) != 0,
                       "the next directory cannot be read");
    }
    if (pages.empty()) {  // As in a camera's raw file, whose first directory is a thumbnail.
        pages.push_back(0);
        std::uint16_t count = 0;
        if (toff_t* offsets = nullptr;
            TIFFSetDirectory(file.get(), 0) != 0 &&
            TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &offsets) != 0) {
            throw error{"the TIFF file has only a thumbnail outside its sub-directories"};
        }
    }
    const int index = pages[request.select_page(static_cast<int>(pages.size()))];
    require_intact(TIFFSetDirectory(file.get(), index) != 0, "the page's directory cannot be read");
    return index;
}

/// The depth whose size the samples have once unpacked. 32-bit unsigned samples get CV_32S.
int get_tiff_depth(const tiff_layout& layout) {
    const bool is_float = layout.sample_format == SAMPLEFORMAT_IEEEFP;
    const bool is_signed = layout.sample_format == SAMPLEFORMAT_INT;
    const int bits = layout.bits;
    if (layout.is_unsigned() && bits >= 1 && bits <= 16) {
        return bits <= 8 ? CV_8U : CV_16U;
    }
    if (is_signed && (bits == 8 || bits == 16)) {
        return bits == 8 ? CV_8S : CV_16S;
    }
    if ((is_signed || layout.is_unsigned()) && bits == 32) {
        return CV_32S;
    }
    switch (is_float ? bits : 0) {
    case 16: return CV_16F;
    case 32: return CV_32F;
    case 64: return CV_64F;
    default:
        throw error{std::format("TIFF SampleFormat {} with {} bits is not supported",
                                layout.sample_format, bits)};
    }
}

/// Converts half floats and 32-bit unsigned integers to types that all steps and writers accept.
cv::Mat widen_samples(cv::Mat plane, const tiff_layout& layout) {
    if (plane.depth() == CV_16F) {
        plane.convertTo(plane, CV_32F);
    } else if (plane.depth() == CV_32S && layout.is_unsigned()) {
        cv::Mat wide(plane.size(), CV_64FC(plane.channels()));
        std::copy_n(plane.ptr<std::uint32_t>(), plane.total() * plane.channels(),
                    wide.ptr<double>());
        return wide;
    }
    return plane;
}

/// Reads all strips or tiles of one plane, or of the interleaved channels.
cv::Mat read_tiff_plane(const tiff_layout& layout, int plane) {
    TIFF* const tiff = layout.file.get();
    const int channel_count = layout.is_planar ? 1 : layout.channel_count;
    const int type = CV_MAKETYPE(get_tiff_depth(layout), channel_count);
    const cv::Size block_size = layout.get_block_size();
    cv::Mat pixels(layout.height, layout.width, type);
    cv::Mat buffer(block_size, type);
    const auto capacity = static_cast<tmsize_t>(view_bytes(buffer).size());
    for (int y = 0; y < pixels.rows; y += block_size.height) {
        for (int x = 0; x < pixels.cols; x += block_size.width) {
            const tmsize_t size =
                layout.is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane),
                                                      buffer.data, capacity)
                                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane),
                                                       buffer.data, capacity);
            require_intact(size > 0, "a strip or tile cannot be decoded");
            const cv::Rect area = cv::Rect{{x, y}, block_size} & cv::Rect{{}, pixels.size()};
            const cv::Mat block =
                layout.is_packed()
                    ? unpack_samples(view_bytes(buffer), {block_size.width, area.height},
                                     channel_count, layout.bits)
                    : buffer;
            block({{}, area.size()}).copyTo(pixels(area));
        }
    }
    return pixels;
}

cv::Mat read_tiff_samples(const tiff_layout& layout, const read_options& options) {
    std::vector<cv::Mat> planes(layout.is_planar ? layout.channel_count : 1);
    for (int plane = 0; plane < std::ssize(planes); ++plane) {
        planes[plane] = widen_samples(read_tiff_plane(layout, plane), layout);
    }
    cv::Mat pixels;
    cv::merge(planes, pixels);
    if (layout.is_packed() && !options.keep_stored_values) {
        scale_to_full_range(pixels, (1U << layout.bits) - 1);
    }
    if (layout.photometric == PHOTOMETRIC_MINISWHITE && !options.keep_stored_values) {
        cv::Mat gray = select_channels(pixels, {0});
        const double white = layout.is_unsigned() ? std::numeric_limits<std::uint32_t>::max() : 1;
        gray = gray.depth() < CV_32F ? ~gray : white - gray;
        cv::insertChannel(gray, pixels, 0);
    }
    return pixels;
}

cv::Mat read_tiff_ycbcr(const tiff_layout& layout) {
    if (layout.bits != 8 || layout.channel_count != 3) {
        throw error{"a YCbCr TIFF file must have 3 channels of 8 bits"};
    }
    cv::Mat rgba(layout.height, layout.width, CV_8UC4);
    // Requesting the file's own orientation returns the stored order.
    require_intact(TIFFReadRGBAImageOriented(layout.file.get(), layout.width, layout.height,
                                             rgba.ptr<std::uint32_t>(),
                                             layout.file.get_field(TIFFTAG_ORIENTATION), 1) != 0,
                   "its pixel data cannot be decoded");
    return select_channels(rgba, std::endian::native == std::endian::little ? std::vector{0, 1, 2}
                                                                            : std::vector{3, 2, 1});
}

/// Returns linear sRGB, or luminance for LogL.
cv::Mat read_tiff_log_luv(const tiff_file& file) {
    // This changes BitsPerSample and SampleFormat.
    require_intact(TIFFSetField(file.get(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT) != 0,
                   "its LogLuv data cannot be converted to floats");
    cv::Mat pixels = read_tiff_plane({file}, 0);
    if (pixels.channels() == 3) {
        cv::transform(pixels, pixels,
                      cv::Matx33d{3.240479, -1.53715, -0.498535, -0.969256, 1.875991, 0.041556,
                                  0.055648, -0.204043, 1.057311});
    }
    return pixels;
}

cv::Mat read_with_libvips(const tiff_layout& layout, std::string_view bytes, int directory) {
    if (layout.is_planar) {  // libvips 8.14 would misplace the rows.
        throw error{"palette and CIELAB TIFF files with separate planes are not supported"};
    }
    vips_image image = load_header(FERRY_VIPS(vips_tiffload_buffer), bytes, "page", directory);
    if (layout.photometric == PHOTOMETRIC_CIELAB) {
        VipsImage* rgb = nullptr;
        const auto space = layout.bits == 8 ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_RGB16;
        require_intact(FERRY_VIPS(vips_colourspace)(image.get(), &rgb, space, nullptr) == 0,
                       "its colors cannot be converted to RGB");
        image.reset(rgb);
    }
    return decode_pixels(image.get());
}

std::string get_tiff_blob(const tiff_file& file, std::uint32_t tag) {
    std::uint32_t size = 0;
    char* data = nullptr;
    return TIFFGetField(file.get(), tag, &size, &data) != 0 ? std::string{data, size} : "";
}

image_metadata read_tiff_metadata(const tiff_layout& layout, std::string_view bytes) {
    const tiff_file& file = layout.file;
    image_metadata metadata;
    metadata.orientation = file.get_field(TIFFTAG_ORIENTATION);
    metadata.alpha = layout.alpha;
    metadata.icc_profile = get_tiff_blob(file, TIFFTAG_ICCPROFILE);
    metadata.xmp = get_tiff_blob(file, TIFFTAG_XMLPACKET);
    metadata.exif = extract_exif(bytes, TIFFCurrentDirOffset(file.get()));
    if (const int unit = file.get_field(TIFFTAG_RESOLUTIONUNIT); unit != RESUNIT_NONE) {
        metadata.dpi = convert_to_dpi(file.get_field<float>(TIFFTAG_XRESOLUTION),
                                      file.get_field<float>(TIFFTAG_YRESOLUTION),
                                      unit == RESUNIT_INCH ? meters_per_inch : 0.01);
    }
    return metadata;
}

}  // namespace

stored_image decode_tiff(const decode_request& request) {
    const tiff_file file{request.bytes};
    const int directory = select_tiff_page(file, request);
    const tiff_layout layout{file};
    const bool is_cmyk = layout.photometric == PHOTOMETRIC_SEPARATED;
    request.require_size(layout.width, layout.height);
    request.require_size(layout.get_block_size().width, layout.get_block_size().height);
    require_channel_count(
        layout.channel_count + (layout.photometric == PHOTOMETRIC_PALETTE ? 2 : 0), is_cmyk);
    if (TIFFIsCODECConfigured(layout.compression) == 0) {
        throw error{std::format("TIFF compression {} is not supported", layout.compression)};
    }
    stored_image image{{}, read_tiff_metadata(layout, request.bytes)};
    std::ignore = take_tiff_decode_error();
    if (layout.photometric == PHOTOMETRIC_YCBCR) {
        image.pixels = read_tiff_ycbcr(layout);
    } else if (layout.photometric == PHOTOMETRIC_LOGLUV || layout.photometric == PHOTOMETRIC_LOGL) {
        image.pixels = read_tiff_log_luv(file);
    } else if (layout.photometric > PHOTOMETRIC_CIELAB) {
        throw error{
            std::format("TIFF PhotometricInterpretation {} is not supported", layout.photometric)};
    } else if (needs_libtiff(layout)) {
        image.pixels = read_tiff_samples(layout, request.options);
    } else {
        image.pixels = read_with_libvips(layout, request.bytes, directory);
        if (layout.alpha == alpha_encoding::premultiplied) {  // libvips has divided by it.
            image.metadata.alpha = alpha_encoding::straight;
        }
    }
    require_intact(!take_tiff_decode_error(), "libtiff reported a decoding error");
    image.pixels = is_cmyk ? convert_cmyk(image.pixels, image.metadata.icc_profile)
                           : swap_red_and_blue(image.pixels);
    return image;
}

}  // namespace ferry::apps::image_io
