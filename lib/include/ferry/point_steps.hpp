#pragma once

/// @file
/// Point steps, which compute each pixel from the same pixel of their input.
///
/// Arguments are in the channel order and scale of the step's input. Its white level is 255 for 8
/// bits, 65535 for 16 bits and 1 for floats. Alpha is unchanged unless an argument has a value for
/// it. A missing reading in a depth image stays missing, and the color of a point is unchanged.

#include <ferry/step.hpp>

namespace ferry {

/// Converts the channels and bit depth to `target`, and scales the white level accordingly. Gray is
/// 0.299 R + 0.587 G + 0.114 B. An added alpha channel is opaque, and straight alpha stays
/// straight; a `target` without alpha drops it, as OpenCV does. `target` is a mono or RGB format,
/// planar or interleaved, or a YUV format with two or three planes. A conversion to YUV must be the
/// last step.
///
/// `target` or the input may also be HSV or Lab, in OpenCV's ranges. As floats, H is 0 to 360, S
/// and V are 0 to 1, and L is 0 to 100. As bytes, H is 0 to 179, S, V and L are 0 to 255, and a and
/// b have an offset of 128. Lab is relative to sRGB and D65, and clamps RGB to its range.
///
/// A depth image converts between depth16 and depth32f, which is in metres. `units_per_metre` is
/// the unit of a depth16 target, and of a depth16 input without image_spec::units_per_metre. The
/// default is the unit of the input, or else 1000. A distance that depth16 cannot hold is missing.
[[nodiscard]] step convert(const format& target, std::optional<double> units_per_metre = {});

/// Stores each channel in a separate plane.
[[nodiscard]] step planar();

/// Computes `value * gain + offset`.
[[nodiscard]] step scale(const channel_values& gain, const channel_values& offset = 0.0);

/// Limits each value to the range from `low` to `high`. NaN becomes `low`.
[[nodiscard]] step clamp(const channel_values& low, const channel_values& high);

/// Converts floats to signed 8-bit integers, as ONNX's QuantizeLinear does: `round(value / scale) +
/// zero_point`, saturated. `scale` must be positive, and `zero_point` from -128 to 127. Only
/// planar() may follow.
[[nodiscard]] step quantize(double scale, int zero_point = 0);

/// Computes `(value - mean) / deviation`. The input must have a float format, and `deviation` must
/// not be 0. A depth image becomes mono32f, with NaN for missing readings.
[[nodiscard]] step normalize(const channel_values& mean, const channel_values& deviation);

/// Applies normalize() with the mean and deviation of ImageNet to an RGB or BGR image.
[[nodiscard]] step normalize_imagenet();

/// Computes `matrix * color + offset`, where `color` is the vector of the first three channels.
[[nodiscard]] step colour_matrix(const cv::Matx33d& matrix, const cv::Vec3d& offset = {});

/// Computes `white * pow(value / white, exponent)`, or 0 if the value is NaN, negative or
/// subnormal. `exponent` must be positive. Depth images are rejected.
[[nodiscard]] step gamma_curve(double exponent);

/// Clamps linear intensities to the range from 0 to white, and applies the transfer curve of sRGB
/// (IEC 61966-2-1). The input must be gray or RGB.
[[nodiscard]] step linear_to_srgb();

/// Clamps like linear_to_srgb(), and applies the inverse curve.
[[nodiscard]] step srgb_to_linear();

/// Gives white where the value is greater than `level`, and otherwise 0. A value within
/// image_spec::rounding_error of `level` counts as equal to it. A depth image gives a mono8 mask,
/// which is 0 for missing readings.
[[nodiscard]] step threshold(const channel_values& level);

/// Maps each value through `table`, which is copied. It is one row or column of 2 to 1,048,576
/// entries, which span 0 to white evenly and are interpolated linearly. It has one channel, or as
/// many as the input; a table of three channels maps a mono or depth image to BGR. The output has
/// the bit depth of `table`.
[[nodiscard]] step lookup(const cv::Mat& table);

}  // namespace ferry
