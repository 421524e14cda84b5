#include "io/image/write_image.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "io/image/codec.hpp"
#include "io/image/exif.hpp"
#include "io/image/pixels.hpp"
#include "io/image/xmp.hpp"

namespace ferry::apps {
namespace {

using namespace image_io;
namespace fs = std::filesystem;

template <int... Values>
constexpr unsigned bit_set = ((1U << Values) | ... | 0U);

struct output_format {
    std::string_view extensions;  ///< Each is followed by a space.
    std::string (*encode)(const cv::Mat&, const write_options&);
    unsigned depths;          ///< A bit_set of the depths whose range it holds.
    unsigned exact_depths;    ///< Those that it returns unchanged.
    unsigned channel_counts;  ///< A bit_set. Gray is expanded to BGR where 1 is missing.
    int max_side = 1 << 20;

    [[nodiscard]] bool has_extension(std::string_view extension) const {
        return extension.starts_with('.') && extensions.contains(std::string{extension} + ' ');
    }
    [[nodiscard]] bool holds_channels(int count) const {
        return count <= 4 && (channel_counts >> count & 1) != 0;
    }
    [[nodiscard]] bool holds_type(int type) const {
        const int count = CV_MAT_CN(type);
        return (depths >> CV_MAT_DEPTH(type) & 1) != 0 && count != 2 &&
               (holds_channels(count) || (count == 1 && holds_channels(3)));
    }
};

constexpr unsigned only_8u = bit_set<CV_8U>;
constexpr unsigned only_32f = bit_set<CV_32F>;
constexpr unsigned unsigned_depths = bit_set<CV_8U, CV_16U>;
constexpr unsigned depths_within_float = unsigned_depths | bit_set<CV_8S, CV_16S, CV_32F>;
constexpr unsigned tiff_depths = depths_within_float | bit_set<CV_32S, CV_64F>;
constexpr unsigned any_channels = bit_set<1, 2, 3, 4>;

constexpr auto output_formats = std::to_array<output_format>({
    {".png ", encode_png, unsigned_depths, unsigned_depths, any_channels, 1'000'000},
    {".jpg .jpeg .jpe ", encode_jpeg, only_8u, 0, bit_set<1, 3>, 65'500},
    {".tif .tiff ", encode_tiff, tiff_depths, tiff_depths, any_channels},
    {".webp ", encode_webp, only_8u, only_8u, bit_set<3, 4>, 16'383},
    {".jp2 ", encode_jpeg2000, unsigned_depths, unsigned_depths, any_channels},
    {".exr ", encode_exr, only_32f, only_32f, any_channels},
    {".hdr .pic ", encode_radiance, only_32f, 0, bit_set<3>},
    {".pfm ", encode_pfm, depths_within_float, only_32f, bit_set<1, 3>},
    {".pam ", encode_pam, unsigned_depths, unsigned_depths, any_channels},
    {".pnm .pxm ", encode_pnm, unsigned_depths, unsigned_depths, bit_set<1, 3>},
    {".ppm ", encode_pnm, unsigned_depths, unsigned_depths, bit_set<3>},
    {".pgm ", encode_pnm, unsigned_depths, unsigned_depths, bit_set<1>},
    {".pbm ", nullptr, 0, 0, 0},  // One bit holds no sample type.
    {".bmp .dib ", encode_bmp, only_8u, only_8u, bit_set<1, 3, 4>},
    {".sr .ras ", encode_sun_raster, only_8u, only_8u, bit_set<1, 3>},
});

const output_format& select_output_format(const fs::path& file, int type) {
    require_writable(file);
    std::string extension = file.extension().string();
    std::ranges::transform(extension, extension.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    for (const output_format& candidate : output_formats) {
        if (!candidate.has_extension(extension)) {
            continue;
        }
        if (!candidate.holds_type(type)) {
            throw file_error{
                file, std::format("this format would lose the range or channels of {}; try {}",
                                  format::of(type).name(),
                                  output_formats[0].holds_type(type) ? ".png" : ".tiff")};
        }
        return candidate;
    }
    throw file_error{file, "the extension names no image format; try .png"};
}

/// Converts `pixels` to the channels and the alpha encoding that `target` stores.
cv::Mat convert_for_format(cv::Mat pixels, const image_metadata& source,
                           const output_format& target) {
    if (pixels.channels() == 1 && !target.holds_channels(1)) {
        return select_channels(pixels, {0, 0, 0});
    }
    if (pixels.channels() == 4) {
        // OpenEXR is premultiplied, TIFF has a tag for it, and the other formats are straight.
        if (target.encode == encode_exr) {
            pixels = source.alpha == alpha_encoding::straight ? multiply_by_alpha(pixels) : pixels;
        } else if (target.encode != encode_tiff && source.alpha == alpha_encoding::premultiplied) {
            pixels = divide_by_alpha(pixels);
        }
        if (source.is_gray_alpha && target.holds_channels(2) && is_gray(pixels)) {
            return select_channels(pixels, {0, 3});
        }
    }
    return pixels.isContinuous() ? pixels : pixels.clone();
}

/// Returns `options` with metadata that is true of `pixels`.
write_options update_metadata(write_options options, const cv::Mat& pixels) {
    image_metadata& metadata = options.metadata;
    const bool changes_geometry =
        options.geometry || (!metadata.size.empty() && metadata.size != pixels.size());
    const geometry_change geometry = options.geometry.value_or(
        changes_geometry ? geometry_change{} : geometry_change{cv::Point2d{1, 1}});
    const std::optional<cv::Point2d>& scale = geometry.scale;
    const bool is_transposed = geometry.swaps_axes;
    if (is_transposed) {
        std::swap(metadata.size.width, metadata.size.height);
        metadata.dpi =
            metadata.dpi.transform([](cv::Point2d dpi) { return cv::Point2d{dpi.y, dpi.x}; });
    }
    const image_changes changes{
        .size = pixels.size(),
        .scale = scale,
        .swaps_axes = swaps_axes(metadata.orientation) != is_transposed,
        .moves_pixels = changes_geometry || metadata.orientation != 1,
        .keeps_field_of_view = scale &&
                               std::abs(metadata.size.width * scale->x - pixels.cols) < 1 &&
                               std::abs(metadata.size.height * scale->y - pixels.rows) < 1,
        .keeps_profile =
            has_color_space(metadata.icc_profile, pixels.channels() < 3 ? "GRAY" : "RGB "),
    };
    if (!changes.keeps_profile) {
        metadata.icc_profile.clear();
    }
    metadata.dpi = metadata.dpi && scale
                       ? convert_to_dpi(metadata.dpi->x * scale->x, metadata.dpi->y * scale->y,
                                        meters_per_inch)
                       : std::nullopt;
    metadata.exif = update_exif(metadata.exif, changes);
    metadata.xmp = update_xmp(metadata.xmp, changes);
    return options;
}

std::string encode_image(const cv::Mat& pixels, const write_options& options,
                         const output_format& target) {
    if (options.quality && (*options.quality < 1 || *options.quality > 100)) {
        throw error{std::format("quality must be from 1 to 100, got {}", *options.quality)};
    }
    if (pixels.empty() || std::max(pixels.cols, pixels.rows) > target.max_side) {
        throw error{
            std::format("this format cannot hold an image of that size, {}x{}: a side "
                        "must be from 1 to {}",
                        pixels.cols, pixels.rows, target.max_side)};
    }
    const cv::Mat stored = convert_for_format(pixels, options.metadata, target);
    return target.encode(stored, update_metadata(options, stored));
}

}  // namespace

bool is_image_extension(std::string_view extension) {
    return std::ranges::any_of(output_formats, [&](const output_format& candidate) {
        return candidate.has_extension(extension);
    });
}

void require_writable_image(const fs::path& file, int type) {
    select_output_format(file, type);
}

void require_lossless_image(const fs::path& file, int type) {
    const output_format& target = select_output_format(file, type);
    if ((target.exact_depths >> CV_MAT_DEPTH(type) & 1) == 0 ||
        !target.holds_channels(CV_MAT_CN(type))) {
        throw file_error{file, "this format would change the values; try .tiff or .npy"};
    }
}

void write_image(const fs::path& file, const cv::Mat& pixels, const write_options& options) {
    const output_format& target = select_output_format(file, pixels.type());
    std::string bytes;
    try {
        bytes = encode_image(pixels, options, target);
    } catch (const error& failure) {
        throw file_error{file, failure.what()};
    }
    write_file_atomically(file, std::as_bytes(std::span{bytes}));
}

}  // namespace ferry::apps
