#pragma once

// Runs pipelines on a device, and compares their results with the reference.

#include <ferry/plan.hpp>

#include "reference/reference_pipeline.hpp"

namespace ferry::test {

inline constexpr std::array lane_widths{1, 4, 8, 16};

/// Returns whether FERRY_THOROUGH=1 is set. Tests then run every combination, however long its
/// kernels take to compile.
[[nodiscard]] bool is_exhaustive_run();

[[nodiscard]] device open_device_with_lanes(int lanes);

/// Returns uniform noise from 0 to get_max_value(). In a depth format, about an eighth of the
/// pixels are 0, which marks a missing reading.
[[nodiscard]] plane_list make_random_planes(const format& pixel_format, cv::Size size,
                                            cv::RNG& random);

/// Returns make_random_planes() stacked vertically. All planes must have the same width and type.
[[nodiscard]] cv::Mat make_random_image(const format& pixel_format, cv::Size size, int seed = 1);

[[nodiscard]] plane_list download_planes(const frame& source);

[[nodiscard]] plan make_plan(const ferry::device& device, const reference_pipeline& reference);

/// Runs the steps of `reference` between regions of frames whose planes have random offsets and
/// pitches, once aligned to 16 bytes and once unaligned. Checks the result, and that neither the
/// source nor any byte around the target changes.
[[nodiscard]] assertion_result check_against_reference(const ferry::device& device,
                                                       const reference_pipeline& reference,
                                                       cv::RNG& random);

}  // namespace ferry::test
