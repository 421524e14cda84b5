#pragma once

// Reference formulas for raw images, in double precision.

#include <ferry/raw.hpp>

namespace ferry::test {

inline constexpr std::array all_bayer_layouts{layout::bayer_rggb, layout::bayer_grbg,
                                              layout::bayer_gbrg, layout::bayer_bggr};

/// Returns the index in bayer_values::sites of the pixel at `position`.
[[nodiscard]] int get_site_index(layout pattern, cv::Point position);

/// Returns uniform noise of `bits` bits.
[[nodiscard]] cv::Mat1w make_random_codes(cv::Size size, int bits);

/// Returns the bytes in which `packed_format` stores `codes`.
[[nodiscard]] cv::Mat1b pack_codes(const cv::Mat1w& codes, const format& packed_format);

/// Returns the BGR image of `mosaic`, without clamping. `method` is Malvar's or Menon's.
[[nodiscard]] cv::Mat3d demosaic_reference(const cv::Mat1d& mosaic, layout pattern,
                                           demosaic_method method);

/// Returns sRGB's encoding of the linear `value`, clamped to the range from 0 to 1.
[[nodiscard]] double encode_srgb(double value);

}  // namespace ferry::test
