#include "io/image/read_image.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "io/image/codec.hpp"
#include "io/image/exif.hpp"
#include "io/image/pixels.hpp"

namespace ferry::apps {
namespace {

using namespace image_io;
using namespace std::string_view_literals;

using decoder = stored_image (*)(const decode_request&);

constexpr std::size_t signature_size = 12;

/// Returns the decoder for a file that starts with `signature`.
decoder select_decoder(std::string_view signature) {
    constexpr auto decoders = std::to_array<std::pair<std::string_view, decoder>>({
        {"\xFF\xD8\xFF", decode_jpeg},
        {"\x89PNG", decode_png},
        {"II*\0"sv, decode_tiff},
        {"MM\0*"sv, decode_tiff},
        {"II+\0"sv, decode_tiff},
        {"MM\0+"sv, decode_tiff},
        {"\0\0\0\x0CjP  "sv, decode_jpeg2000},
        {"\xFF\x4F\xFF\x51", decode_jpeg2000},
        {"\x76\x2F\x31\x01", decode_exr},
        {"#?RADIANCE", decode_radiance},
        {"#?RGBE", decode_radiance},
        {"BM", decode_bmp},
        {"\x59\xA6\x6A\x95", decode_sun_raster},
    });
    for (const auto& [prefix, decode] : decoders) {
        if (signature.starts_with(prefix)) {
            return decode;
        }
    }
    if (signature.starts_with("RIFF") && signature.ends_with("WEBP")) {
        return decode_webp;
    }
    if (is_netpbm(signature)) {
        return decode_netpbm;
    }
    throw error{"not an image in a known format"};
}

std::string read_prefix(const std::filesystem::path& file, std::size_t size) {
    std::string bytes(size, '\0');
    read_file_into(file, std::as_writable_bytes(std::span{bytes}));
    return bytes;
}

/// Completes the metadata, and brings the pixels to one of ferry's formats.
decoded_image normalize_image(stored_image image, const read_options& options) {
    auto& [pixels, metadata] = image;
    if (pixels.channels() == 2) {
        metadata.is_gray_alpha = true;
        pixels = select_channels(pixels, {0, 0, 0, 1});
    }
    if (pixels.channels() != 4) {
        metadata.alpha = alpha_encoding::none;
    } else if (metadata.alpha == alpha_encoding::none) {
        metadata.alpha = alpha_encoding::straight;
    }
    apply_exif_fields(metadata);
    metadata.size = pixels.size();
    if (swaps_axes(metadata.orientation)) {
        metadata.size = {pixels.rows, pixels.cols};
        metadata.dpi = metadata.dpi.transform([](auto dpi) { return cv::Point2d{dpi.y, dpi.x}; });
    }
    const bool is_straight = metadata.alpha == alpha_encoding::straight;
    return {options.apply_orientation ? make_upright(pixels, metadata.orientation) : pixels,
            format::of(pixels.type())
                .with(is_straight ? alpha_mode::straight : alpha_mode::independent),
            std::move(metadata)};
}

}  // namespace

decoded_image read_image(const std::filesystem::path& file, const read_options& options) {
    const std::uintmax_t size = get_readable_size(file);
    try {
        const decoder decode =
            select_decoder(read_prefix(file, std::min<std::uintmax_t>(size, signature_size)));
        if (size > std::numeric_limits<int>::max()) {
            throw error{"the file is too large: the limit is 2 GiB"};
        }
        return normalize_image(decode({read_prefix(file, size), options}), options);
    } catch (const file_error&) {
        throw;
    } catch (const error& failure) {
        throw file_error{file, failure.what()};
    } catch (const cv::Exception& failure) {
        throw file_error{file, "cannot decode the image: " + failure.err};
    }
}

cv::Mat make_upright(const cv::Mat& stored, int orientation) {
    cv::Mat transposed;
    if (swaps_axes(orientation)) {
        cv::transpose(stored, transposed);
    } else {
        transposed = stored;
    }
    // Codes 5 to 8 are a transposition and then the flip of codes 1 to 4.
    cv::Mat upright;
    switch ((orientation - 1) % 4) {
    case 1: cv::flip(transposed, upright, 1); return upright;
    case 2: cv::flip(transposed, upright, -1); return upright;
    case 3: cv::flip(transposed, upright, 0); return upright;
    default: return transposed;
    }
}

}  // namespace ferry::apps
