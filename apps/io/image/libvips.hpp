#pragma once

#include <memory>

#include <vips/vips.h>

#include "io/image/codec.hpp"

namespace ferry::apps::image_io {

struct vips_deleter {
    void operator()(void* object) const { g_object_unref(object); }
};
template <typename Object>
using vips_pointer = std::unique_ptr<Object, vips_deleter>;
using vips_image = vips_pointer<VipsImage>;

/// Returns the address of a libvips function. The first call loads and initializes the library,
/// without its plug-in modules, cache or log output. It is not linked, because its hundred
/// dependencies would delay the start of every run, also of those that need only JPEG.
[[nodiscard]] void* find_libvips_function(const char* name);

#define FERRY_VIPS(function)                 \
    reinterpret_cast<decltype(&(function))>( \
        ::ferry::apps::image_io::find_libvips_function(#function))

/// Reads a header with a `loader` such as vips_pngload_buffer, which takes `options` as names and
/// values. `bytes` must outlive the result.
[[nodiscard]] vips_image load_header(auto loader, std::string_view bytes, auto... options) {
    VipsImage* image = nullptr;
    require_intact(loader(const_cast<char*>(bytes.data()), bytes.size(), &image, "access",
                          VIPS_ACCESS_SEQUENTIAL, "memory", TRUE, "fail_on", VIPS_FAIL_ON_ERROR,
                          options..., nullptr) == 0,
                   "its header cannot be decoded");
    return vips_image{image};
}

/// Decodes on the calling thread, in the file's channel order. 32-bit unsigned becomes CV_64F.
[[nodiscard]] cv::Mat decode_pixels(VipsImage* image);

/// The ICC profile, EXIF and XMP that the loader found.
[[nodiscard]] image_metadata get_metadata(VipsImage* image);

/// Refers to continuous CV_8U, CV_16U or CV_32F `pixels`, which must outlive the result.
[[nodiscard]] vips_image wrap_pixels(const cv::Mat& pixels, std::string_view icc_profile);

/// Encodes `image` with a `saver` such as vips_pngsave_buffer.
[[nodiscard]] std::string save_to_string(auto saver, const vips_image& image, auto... options) {
    void* data = nullptr;
    std::size_t size = 0;
    if (saver(image.get(), &data, &size, options..., nullptr) != 0) {
        throw error{"libvips could not encode the image"};
    }
    const std::unique_ptr<void, decltype(&g_free)> owner{data, g_free};
    return {static_cast<const char*>(data), size};
}

/// Converts CV_8U or CV_16U CMYK, with or without alpha, to BGR(A): to sRGB through `icc_profile`
/// if that is a valid CMYK profile, and otherwise as ideal inks.
[[nodiscard]] cv::Mat convert_cmyk(const cv::Mat& inks, std::string_view icc_profile);

}  // namespace ferry::apps::image_io
