#pragma once

/// @file
/// The steps on a sensor's raw image: its corrections, and demosaicing.
///
/// They must precede all other steps. Their levels are the sensor's codes, whose white level is the
/// format's maximum: 4095 for 12 bits. The first other step receives 10-bit to 14-bit images as
/// 16-bit, scaled so that white stays white. Without demosaic(), a mosaic is demosaiced bilinearly.

#include <array>

#include <ferry/step.hpp>

namespace ferry {

/// A value for each of the four sites of a Bayer pattern.
struct bayer_values {
    /// Sets all sites to `value`. This is the only form that a mono image accepts.
    bayer_values(double value) : sites{value, value, value, value} {}
    /// Sets both green sites to `green`.
    bayer_values(double red, double green, double blue) : sites{red, green, green, blue} {}
    /// Sets each site. `red_row_green` is the green in the rows that also have red.
    bayer_values(double red, double red_row_green, double blue_row_green, double blue)
        : sites{red, red_row_green, blue_row_green, blue} {}

    std::array<double, 4> sites;  ///< In the order of the last constructor.
};

/// Computes `white * (value - level) / (saturation - level)`, clamped to the range from 0 to white,
/// on a mosaic or a mono image. `saturation` is the code of a saturated pixel, by default white.
/// Each `level` must be from 0 to below `saturation`. On a raw format it must be the first step.
[[nodiscard]] step black_level(const bayer_values& level, std::optional<double> saturation = {});

/// Multiplies a mosaic or a mono image by `gains`, and clamps it to white.
///
/// `gains` is a grid of 2x2 to 1024x1024 nodes, which is copied and interpolated bilinearly. Its
/// corners lie on the image's corner pixels. It has 1, 3 or 4 channels, like bayer_values. No gain
/// may be below 1, so that a saturated pixel stays saturated.
[[nodiscard]] step lens_shading(const cv::Mat& gains);

/// Multiplies each color of a mosaic or an RGB image by its gain, which must be positive. All
/// colors are clamped to one level, so that a saturated highlight stays neutral: to white, times
/// the smallest gain if that is below 1.
[[nodiscard]] step white_balance(const bayer_values& gains);

/// The algorithm of demosaic(), from the fastest to the most accurate.
enum class demosaic_method : std::uint8_t {
    bilinear,  ///< The mean of the nearest samples of each color.
    malvar,    ///< The 5x5 linear filters of Malvar, He and Cutler (2004).
    /// The directional filters of Menon, Andriani and Calvagno (2007), with their refinement.
    menon,
};

/// Interpolates the missing colors of a Bayer mosaic, with a `reflect_101` border. The result is
/// BGR. Integer formats are clamped to their range.
[[nodiscard]] step demosaic(demosaic_method method = demosaic_method::malvar);

}  // namespace ferry
