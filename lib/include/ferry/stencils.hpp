#pragma once

/// @file
/// Stencil steps: filters that compute each pixel from its neighbors, channel by channel.
///
/// The default border is `reflect_101` unless a step states another. A width must be odd, and at
/// most ferry::max_stencil_width. Depth images and colored points are rejected. Colors with
/// straight alpha are weighted by their alpha.

#include <ferry/step.hpp>

namespace ferry {

/// The maximum width and height of a stencil, in pixels.
inline constexpr int max_stencil_width = 1023;

/// Applies a Gaussian blur with a radius of ceil(3 * `sigma`) pixels. `sigma` must be in (0, 170].
[[nodiscard]] step gaussian(double sigma, const sampling& options = {});

/// Computes the mean over a square of `width` by `width` pixels.
[[nodiscard]] step box(int width, const sampling& options = {});

/// Selects the output of sobel().
enum class gradient : std::uint8_t {
    magnitude,  ///< The Euclidean norm of the two derivatives.
    x,          ///< The signed horizontal derivative.
    y,          ///< The signed vertical derivative.
};

/// Applies the unscaled 3x3 Sobel operator. Alpha is unchanged. The x and y components are signed:
/// the plan's constructor throws if they reach an integer output without a point step that maps
/// them, such as `scale(0.5, 128)`.
[[nodiscard]] step sobel(gradient component = gradient::magnitude, const sampling& options = {});

/// Computes a weighted sum as cv::filter2D does: `weights` is centered and not mirrored. It must
/// have one channel, finite values and an odd width and height. It is copied.
[[nodiscard]] step convolve(const cv::Mat& weights, const sampling& options = {});

/// Computes the minimum over a square of `width` by `width` pixels. The default border is
/// `replicate`.
[[nodiscard]] step erode(int width, const sampling& options = {});

/// Computes the maximum over a square of `width` by `width` pixels. The default border is
/// `replicate`.
[[nodiscard]] step dilate(int width, const sampling& options = {});

/// Computes the median over a square whose `width` is 3 or 5. The default border is `replicate`.
[[nodiscard]] step median(int width, const sampling& options = {});

}  // namespace ferry
