#pragma once

// YUV in double precision, from the formulas of ITU-T H.273. It shares no code with the library.

#include <array>

#include "reference/formats.hpp"

namespace ferry::test {

/// The planes Y in [0, 1], and U and V in [-0.5, 0.5], each at its stored resolution.
using yuv_planes = std::array<cv::Mat1d, 3>;

/// Returns random codes over the full range of the bit depth, so that many colors lie outside the
/// RGB cube.
[[nodiscard]] plane_list make_random_yuv(const format& yuv_format, cv::Size size, cv::RNG& random);

[[nodiscard]] yuv_planes normalize_yuv(const format& yuv_format, const plane_list& planes);

/// Returns the difference between two adjacent luma codes, in the units of yuv_planes.
[[nodiscard]] double get_code_size(const format& yuv_format);

/// Returns the matrix from (B, G, R) in [0, 1] to normalized (Y, U, V).
[[nodiscard]] cv::Matx33d get_yuv_matrix(yuv_matrix matrix);

/// Returns the image position of the chroma sample with index (0, 0).
[[nodiscard]] cv::Point2d get_first_chroma_position(const format& yuv_format);

/// Interpolates `plane` bilinearly, with a replicated border.
[[nodiscard]] double interpolate_plane(const cv::Mat1d& plane, cv::Point2d position);

/// Interpolates the U or V `plane` at `position`, which is in luma coordinates.
[[nodiscard]] double interpolate_chroma(const format& yuv_format, const cv::Mat1d& plane,
                                        cv::Point2d position);

/// Decodes `planes` to BGR, clamped to [0, 1].
[[nodiscard]] cv::Mat3d decode_yuv(const format& yuv_format, const plane_list& planes);

/// Encodes `bgr`. Each chroma sample is the mean over a box of one block's size, centered on the
/// sample's position.
[[nodiscard]] yuv_planes encode_yuv(const format& yuv_format, const cv::Mat3d& bgr);

}  // namespace ferry::test
