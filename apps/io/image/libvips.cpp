#include "io/image/libvips.hpp"

#include <algorithm>
#include <format>

#include <dlfcn.h>

#include "io/image/pixels.hpp"

/// Interposes the function through which vips_init() gets the prefix whose modules it loads. The
/// original finds all of them, and exports VIPSHOME to child processes.
extern "C" [[gnu::visibility("default")]] const char* vips_guess_prefix(const char* /*argv0*/,
                                                                        const char* /*env_name*/) {
    return "/dev/null";
}

namespace ferry::apps::image_io {
namespace {

int get_mat_depth(VipsBandFormat band_format) {
    switch (band_format) {
    case VIPS_FORMAT_UCHAR: return CV_8U;
    case VIPS_FORMAT_CHAR: return CV_8S;
    case VIPS_FORMAT_USHORT: return CV_16U;
    case VIPS_FORMAT_SHORT: return CV_16S;
    case VIPS_FORMAT_INT: return CV_32S;
    case VIPS_FORMAT_FLOAT: return CV_32F;
    case VIPS_FORMAT_DOUBLE: return CV_64F;
    default: throw error{"complex samples are not supported"};
    }
}

std::string get_blob(VipsImage* image, const char* name) {
    const void* data = nullptr;
    std::size_t size = 0;
    const bool is_present = FERRY_VIPS(vips_image_get_typeof)(image, name) != 0 &&
                            FERRY_VIPS(vips_image_get_blob)(image, name, &data, &size) == 0;
    return is_present ? std::string{static_cast<const char*>(data), size} : std::string{};
}

void* load_libvips() {
    void* const library = ::dlopen("libvips.so.42", RTLD_LAZY);
    if (library == nullptr) {
        throw error{std::string{"this format needs libvips: "} + ::dlerror()};
    }
    g_log_set_handler(
        "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, void*) {},
        nullptr);
    if (reinterpret_cast<decltype(&vips_init)>(::dlsym(library, "vips_init"))("ferry") != 0) {
        throw error{"libvips could not be initialized"};
    }
    const auto set_option = [&](const char* setter, int value) {
        reinterpret_cast<void (*)(int)>(::dlsym(library, setter))(value);
    };
    // The cache would identify a file by the address of its bytes, which is reused.
    set_option("vips_cache_set_max", 0);
    // Callers process files in parallel.
    set_option("vips_concurrency_set", 1);
    return library;
}

}  // namespace

void* find_libvips_function(const char* name) {
    static void* const library = load_libvips();
    void* const function = ::dlsym(library, name);
    if (function == nullptr) {
        throw error{std::string{"this format needs a libvips that has "} + name};
    }
    return function;
}

cv::Mat decode_pixels(VipsImage* image) {
    vips_image widened;
    if (image->BandFmt == VIPS_FORMAT_UINT) {
        require_intact(FERRY_VIPS(vips_cast_double)(image, &image, nullptr) == 0,
                       "its samples cannot be converted");
        widened.reset(image);
    }
    const int type = CV_MAKETYPE(get_mat_depth(image->BandFmt), image->Bands);
    cv::Mat pixels(image->Ysize, image->Xsize, type);
    const vips_pointer<VipsRegion> region{FERRY_VIPS(vips_region_new)(image)};
    const auto prepare_region = FERRY_VIPS(vips_region_prepare);
    constexpr int strip_height = 16;
    for (int top = 0; top < pixels.rows; top += strip_height) {
        const VipsRect strip{0, top, pixels.cols, std::min(strip_height, pixels.rows - top)};
        require_intact(prepare_region(region.get(), &strip) == 0,
                       "its pixel data cannot be decoded");
        cv::Mat(strip.height, strip.width, type, VIPS_REGION_ADDR_TOPLEFT(region),
                VIPS_REGION_LSKIP(region))
            .copyTo(pixels.rowRange(top, top + strip.height));
    }
    return pixels;
}

image_metadata get_metadata(VipsImage* image) {
    image_metadata metadata;
    metadata.icc_profile = get_blob(image, VIPS_META_ICC_NAME);
    metadata.exif = get_blob(image, VIPS_META_EXIF_NAME);
    metadata.xmp = get_blob(image, VIPS_META_XMP_NAME);
    return metadata;
}

vips_image wrap_pixels(const cv::Mat& pixels, std::string_view icc_profile) {
    const bool is_16_bit = pixels.depth() == CV_16U;
    const auto integer_format = is_16_bit ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR;
    vips_image image{FERRY_VIPS(vips_image_new_from_memory)(
        pixels.data, view_bytes(pixels).size(), pixels.cols, pixels.rows, pixels.channels(),
        pixels.depth() == CV_32F ? VIPS_FORMAT_FLOAT : integer_format)};
    if (!image) {
        throw error{"libvips could not wrap the image"};
    }
    if (pixels.channels() < 3) {
        image->Type = is_16_bit ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
    } else {
        image->Type = is_16_bit ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
    }
    if (!icc_profile.empty()) {
        FERRY_VIPS(vips_image_set_blob_copy)(image.get(), VIPS_META_ICC_NAME, icc_profile.data(),
                                             icc_profile.size());
    }
    return image;
}

cv::Mat convert_cmyk(const cv::Mat& inks, std::string_view icc_profile) {
    if (inks.channels() < 4 || (inks.depth() != CV_8U && inks.depth() != CV_16U)) {
        throw error{"a CMYK image must have 4 inks of 8 or 16 unsigned bits"};
    }
    const int bits = inks.depth() == CV_8U ? 8 : 16;
    if (has_color_space(icc_profile, "CMYK")) {
        const vips_image source = wrap_pixels(inks, icc_profile);
        source->Type = VIPS_INTERPRETATION_CMYK;
        if (VipsImage* converted = nullptr;
            FERRY_VIPS(vips_icc_transform)(source.get(), &converted, "srgb", "embedded", TRUE,
                                           "depth", bits, "intent", VIPS_INTENT_PERCEPTUAL,
                                           nullptr) == 0) {
            return swap_red_and_blue(decode_pixels(vips_image{converted}.get()));
        }
    }
    cv::Mat colors = select_channels(inks, {2, 1, 0});
    cv::Mat black = select_channels(inks, {3, 3, 3});
    cv::bitwise_not(colors, colors);
    cv::bitwise_not(black, black);
    cv::multiply(colors, black, colors, 1.0 / ((1 << bits) - 1));
    if (inks.channels() == 5) {
        cv::Mat with_alpha;
        cv::merge(std::vector{colors, select_channels(inks, {4})}, with_alpha);
        return with_alpha;
    }
    return colors;
}

}  // namespace ferry::apps::image_io
