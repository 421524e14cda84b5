#pragma once

#include <string>
#include <string_view>

#include <ferry/calibration.hpp>
#include <ferry/error.hpp>

#include "support/checks.hpp"
#include "support/file_fixture.hpp"

namespace ferry::test {

using path_list = std::vector<std::filesystem::path>;

/// A fixture that reads calibrations from text.
struct calibration_fixture : file_fixture {
    [[nodiscard]] rig parse_rig(std::string_view text,
                                const calibration_options& options = {}) const {
        return read_rig(write_file("sample", text), options);
    }

    [[nodiscard]] camera parse_camera(std::string_view text,
                                      const calibration_options& options = {}) const {
        return read_camera(write_file("sample", text), options);
    }
};

/// The intrinsics of most test files, and the YAML line of their camera matrix.
inline constexpr intrinsics sample_intrinsics{.fx = 500, .fy = 510, .cx = 320, .cy = 240};
inline const std::string matrix_line = "K: [500, 0, 320, 0, 510, 240, 0, 0, 1]\n";

/// Returns the YAML of a Kalibr camera called `name`, with `extra_keys` appended to its mapping.
inline std::string make_kalibr_camera(const std::string& name, const std::string& extra_keys = {}) {
    return name +
           ": {camera_model: pinhole, intrinsics: [500, 510, 320, 240], resolution: [640, 480], "
           "distortion_model: none, " +
           extra_keys + "}\n";
}

inline bool is_near(const cv::Vec3d& actual, const cv::Vec3d& expected, double tolerance = 1e-9) {
    return cv::norm(actual - expected) < tolerance;
}

/// Returns the mount of `entry`. Throws if it has none.
inline pose get_mount(const rig_camera& entry) {
    return entry.mount ? *entry.mount : throw error{entry.name + " has no mount"};
}

/// Returns the stored rectification of `entry`. Throws if it has none.
inline rectification get_rectification(const rig_camera& entry) {
    return entry.rectified ? *entry.rectified : throw error{entry.name + " has no rectification"};
}

}  // namespace ferry::test
