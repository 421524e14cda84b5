#pragma once

// Reference formulas and input generators for the depth tests.

#include <ferry/depth.hpp>

#include "reference/test_utilities.hpp"

namespace ferry::test {

/// Returns all lane counts, or on the simulator one that GPUs use and one that CPUs use.
[[nodiscard]] inline std::vector<int> get_tested_lane_counts() {
    return select_for_simulator(std::vector<int>{lane_widths.begin(), lane_widths.end()}, {4, 8});
}

/// Returns the reading at `coordinates` in metres, or NaN if it is missing.
[[nodiscard]] inline double get_depth_in_metres(const cv::Mat& depth, cv::Point coordinates,
                                                const depth_options& options) {
    const double value = depth.depth() == CV_16U
                             ? depth.at<ushort>(coordinates) / options.units_per_metre
                             : depth.at<float>(coordinates);
    return value > 0 && value < 1e30 ? value : NAN;
}

/// Returns the point at `position` and `reading` in the axes of `lens`, or NaN if there is none.
[[nodiscard]] inline cv::Vec3d unproject_depth(const camera& lens, const cv::Vec2d& position,
                                               double reading, depth_measure measure) {
    const cv::Vec3d ray = unproject_or_nan(lens, position);
    if (measure == depth_measure::range) {
        return ray * reading;
    }
    return ray * (ray[2] > 0 ? reading / ray[2] : NAN);
}

/// Converts `metres` to a depth image of `type`, which is CV_16U or CV_32F.
[[nodiscard]] inline cv::Mat encode_depth(const cv::Mat& metres, int type,
                                          const depth_options& options) {
    cv::Mat depth;
    metres.convertTo(depth, type, type == CV_16U ? options.units_per_metre : 1);
    return depth;
}

/// Replaces each reading, with `probability`, by a random kind of missing value.
inline void invalidate_random_readings(cv::Mat depth, double probability, cv::RNG& random) {
    const std::array<float, 5> missing_values{0, -1, NAN, INFINITY, FLT_MAX};
    for (int index = 0; index < static_cast<int>(depth.total()); ++index) {
        if (random.uniform(0.0, 1.0) >= probability) {
            continue;
        }
        if (depth.depth() == CV_16U) {
            depth.at<ushort>(index) = 0;
        } else {
            depth.at<float>(index) = missing_values[random(missing_values.size())];
        }
    }
}

}  // namespace ferry::test
