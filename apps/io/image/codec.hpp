#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include <ferry/error.hpp>

#include "io/image/read_image.hpp"
#include "io/image/write_image.hpp"

// The interface between read_image(), write_image() and the file formats. Failures throw a
// ferry::error, to which those two add the file name.

namespace ferry::apps::image_io {

inline constexpr double meters_per_inch = 0.0254;

struct decode_request {
    std::string_view bytes;  ///< The whole file.
    read_options options;

    /// Throws if the size that a header declares exceeds the limits. Call it before allocating.
    /// The default `pixels_per_byte` is twice what deflate reaches on constant 8-bit pixels.
    void require_size(std::uint64_t width, std::uint64_t height,
                      std::uint64_t pixels_per_byte = 2048) const;

    /// The zero-based index of the page to decode. Throws unless the options select exactly one.
    [[nodiscard]] int select_page(int page_count) const;
};

/// An image as a file stores it: gray, gray and alpha, BGR or BGRA, in the stored orientation.
struct stored_image {
    cv::Mat pixels;
    image_metadata metadata{};
};

[[nodiscard]] bool is_netpbm(std::string_view bytes);

stored_image decode_bmp(const decode_request& request);
stored_image decode_exr(const decode_request& request);
stored_image decode_jpeg(const decode_request& request);
stored_image decode_jpeg2000(const decode_request& request);
stored_image decode_netpbm(const decode_request& request);
stored_image decode_png(const decode_request& request);
stored_image decode_radiance(const decode_request& request);
stored_image decode_sun_raster(const decode_request& request);
stored_image decode_tiff(const decode_request& request);
stored_image decode_webp(const decode_request& request);

// `options.metadata` already describes `pixels`, which are continuous.
std::string encode_bmp(const cv::Mat& pixels, const write_options& options);
std::string encode_exr(const cv::Mat& pixels, const write_options& options);
std::string encode_jpeg(const cv::Mat& pixels, const write_options& options);
std::string encode_jpeg2000(const cv::Mat& pixels, const write_options& options);
std::string encode_pam(const cv::Mat& pixels, const write_options& options);
std::string encode_pfm(const cv::Mat& pixels, const write_options& options);
std::string encode_png(const cv::Mat& pixels, const write_options& options);
std::string encode_pnm(const cv::Mat& pixels, const write_options& options);
std::string encode_radiance(const cv::Mat& pixels, const write_options& options);
std::string encode_sun_raster(const cv::Mat& pixels, const write_options& options);
std::string encode_tiff(const cv::Mat& pixels, const write_options& options);
std::string encode_webp(const cv::Mat& pixels, const write_options& options);

/// Throws "the image is truncated or damaged: `cause`" unless `condition` is true.
void require_intact(bool condition, std::string_view cause);

/// Throws unless an image of `count` channels decodes to at most 4. CMYK has one more than BGR.
void require_channel_count(std::uint64_t count, bool is_cmyk = false);

/// Throws unless `bytes` has `count` bytes at `offset`.
[[nodiscard]] std::string_view get_bytes(std::string_view bytes, std::size_t offset,
                                         std::size_t count);

/// Reads an unsigned integer of `count` bytes, with the bounds check of get_bytes().
[[nodiscard]] std::uint64_t read_integer(std::string_view bytes, std::size_t offset,
                                         std::size_t count, std::endian order = std::endian::big);

[[nodiscard]] std::string encode_integer(std::uint64_t value, std::size_t count,
                                         std::endian order = std::endian::big);

/// Converts a resolution in pixels per `unit_in_meters`. Returns nothing unless it is positive.
[[nodiscard]] std::optional<cv::Point2d> convert_to_dpi(double x, double y, double unit_in_meters);

/// Whether the ICC profile's data color space is `signature`: "RGB ", "GRAY" or "CMYK".
[[nodiscard]] bool has_color_space(std::string_view icc_profile, std::string_view signature);

}  // namespace ferry::apps::image_io
