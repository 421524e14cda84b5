// libvips decompresses the RGBE pixels, but ignores their orientation. Its conversions to and from
// floats do not preserve 0 and 1, so they are done here.

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "io/image/libvips.hpp"

namespace ferry::apps::image_io {
namespace {

/// The exponent's bias, plus the 8 bits of a mantissa.
constexpr int rgbe_exponent_offset = 128 + 8;

/// The EXIF code for a resolution line such as "-Y 480 +X 640".
int read_radiance_orientation(std::string_view bytes) {
    const std::size_t header_end = bytes.find("\n\n");
    require_intact(header_end != std::string_view::npos, "its header has no end");
    bytes.remove_prefix(header_end + 2);
    std::string axes{bytes.substr(0, bytes.find('\n'))};
    std::erase_if(axes, [](char letter) { return !std::string_view{"+-XY"}.contains(letter); });
    constexpr std::array codes{"-Y+X", "-Y-X", "+Y-X", "+Y+X", "+X-Y", "-X-Y", "-X+Y", "+X+Y"};
    const auto* const code = std::ranges::find(codes, axes);
    require_intact(code != codes.end(), "its resolution line is invalid");
    return static_cast<int>(code - codes.begin()) + 1;
}

cv::Vec4b encode_rgbe(const cv::Vec3f& bgr) {
    if (!std::ranges::all_of(bgr.val, [](float value) { return value >= 0 && value < 1e38F; })) {
        throw error{"this format holds only finite values that are not negative; try .exr"};
    }
    const float maximum = std::ranges::max(bgr.val);
    if (maximum < 1e-32F) {
        return {};
    }
    const int exponent = std::ilogb(maximum) - 7;
    const cv::Vec3b mantissas = bgr * std::ldexp(1.0F, -exponent);
    return {mantissas[2], mantissas[1], mantissas[0],
            static_cast<uchar>(exponent + rgbe_exponent_offset)};
}

}  // namespace

stored_image decode_radiance(const decode_request& request) {
    std::ignore = request.select_page(1);
    const vips_image image = load_header(FERRY_VIPS(vips_radload_buffer), request.bytes);
    request.require_size(image->Xsize, image->Ysize);
    if (image->Type == VIPS_INTERPRETATION_XYZ) {
        throw error{"Radiance files in XYZE format are not supported; convert it to RGBE"};
    }
    const cv::Mat4b rgbe = decode_pixels(image.get());
    cv::Mat3f pixels(rgbe.size());
    std::transform(rgbe.begin(), rgbe.end(), pixels.begin(), [](const cv::Vec4b& pixel) {
        const float unit = pixel[3] == 0 ? 0 : std::ldexp(1.0F, pixel[3] - rgbe_exponent_offset);
        return cv::Vec3f(pixel[2], pixel[1], pixel[0]) * unit;
    });
    stored_image result{pixels};
    result.metadata.orientation = read_radiance_orientation(request.bytes);
    return result;
}

std::string encode_radiance(const cv::Mat& pixels, const write_options& /*options*/) {
    std::string bytes = std::format("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {} +X {}\n",
                                    pixels.rows, pixels.cols);
    for (const cv::Vec3f& pixel : std::span{pixels.ptr<cv::Vec3f>(), pixels.total()}) {
        const cv::Vec4b rgbe = encode_rgbe(pixel);
        bytes.append(reinterpret_cast<const char*>(rgbe.val), 4);
    }
    return bytes;
}

}  // namespace ferry::apps::image_io
