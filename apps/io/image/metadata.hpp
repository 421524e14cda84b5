#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <opencv2/core/types.hpp>

namespace ferry::apps {

/// What a file declares about the last channel of its two or four.
enum class alpha_encoding : std::uint8_t {
    none,           ///< The file has no such channel.
    straight,       ///< Opacity, with unassociated color.
    premultiplied,  ///< Opacity, by which the color is already multiplied.
    unspecified,    ///< Other data, such as an infrared band.
};

struct jpeg_parameters {
    /// The quantization tables of luma and chroma.
    std::array<std::array<std::uint16_t, 64>, 2> tables{};
    bool is_420 = false;  ///< Chroma is subsampled in both directions.
};

struct png_chunk {
    std::string type;
    std::string data;
};

/// What read_image() found besides the pixels. Strings are empty where the file has no such data.
struct image_metadata {
    int orientation = 1;  ///< The file's EXIF orientation code, from 1 to 8.
    cv::Size size;        ///< Of the upright image.
    /// Pixels per inch along the x and y axes of the upright image.
    std::optional<cv::Point2d> dpi;
    alpha_encoding alpha = alpha_encoding::none;
    bool is_gray_alpha = false;  ///< The file has two channels, which were expanded to BGRA.
    std::string icc_profile;
    std::string exif;  ///< Starts with the TIFF header.
    std::string xmp;
    std::string iptc;  ///< A JPEG file's IPTC-IIM records.
    std::optional<jpeg_parameters> jpeg;
    /// An OpenEXR file's red, green, blue and white, each as CIE x and y.
    std::optional<std::array<float, 8>> chromaticities;
    std::vector<png_chunk> png_chunks;  ///< Color space, time and text.
};

/// Describes steps that moved pixels: a crop, flip, resize, rotation or other warp.
struct geometry_change {
    /// Output pixels per source pixel along x and y: 1 for a crop or flip, 0.5 for a resize to half
    /// the size. Without a value, the DPI and the focal-plane resolution are dropped.
    std::optional<cv::Point2d> scale;
    bool swaps_axes = false;  ///< The output's rows run along the source's columns.
};

}  // namespace ferry::apps
