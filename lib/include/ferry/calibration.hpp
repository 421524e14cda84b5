#pragma once

/// @file
/// Reading and writing calibration files, and reading camera trajectories.

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include <ferry/rig.hpp>

namespace ferry {

/// Options of `read_rig()` and `read_camera()`.
struct calibration_options {
    /// The name of the camera that `read_camera()` returns. It may be empty if the file has one
    /// camera. `read_rig()` ignores it.
    std::string camera{};
    /// The lens model of a file that does not name one. If a single file is read and it names a
    /// different model, that is an error, except that a pinhole is accepted as radial-tangential.
    /// If several files are read, each keeps the model that it names.
    std::optional<lens_model> model{};
    /// The number of the files' translation units in a metre: 1000 for millimetres. It overrides
    /// the format's unit.
    ///
    /// OpenCV's format defines no unit, so without this option a baseline of up to 2 is assumed to
    /// be in metres. A longer baseline, and every nerfstudio pose, has an unknown unit; see
    /// `pose::has_known_length_unit()`.
    std::optional<double> length_units_per_metre{};
};

/// Reads all cameras of a calibration file and converts them to ferry's conventions.
///
/// The format is detected from the content: OpenCV YAML, XML or JSON, ROS camera_info or ost.txt,
/// Kalibr, EuRoC, Basalt, ORB-SLAM, ZED, KITTI, COLMAP text or binary, nerfstudio or Open3D. If the
/// file is unreadable, invalid or ambiguous, it throws an error that names the file, the key or
/// line, and the cause.
[[nodiscard]] rig read_rig(const std::filesystem::path& file,
                           const calibration_options& options = {});

/// Reads a rig that is stored in several files, such as OpenCV's intrinsics and extrinsics, or one
/// ROS or EuRoC file for each camera.
///
/// If a camera has no name or two have the same name, all cameras are named by their index: "0",
/// "1" and so on. Throws as the single-file overload does, and if `files` is empty.
[[nodiscard]] rig read_rig(const std::vector<std::filesystem::path>& files,
                           const calibration_options& options = {});

/// Reads a rig from a braced list of files, as the `std::vector` overload does.
[[nodiscard]] inline rig read_rig(std::initializer_list<std::filesystem::path> files,
                                  const calibration_options& options = {}) {
    return read_rig(std::vector(files), options);
}

/// Reads the camera that `options.camera` names. Throws as `read_rig()` and `rig::at()` do; if the
/// file has several cameras and none is selected, the error lists them.
[[nodiscard]] camera read_camera(const std::filesystem::path& file,
                                 const calibration_options& options = {});

/// The syntax and keys of the file that write_camera() writes.
enum class calibration_format : std::uint8_t {
    /// ROS's camera_info YAML, for the pinhole, radial-tangential and fisheye models. A pinhole
    /// becomes plumb_bob with coefficients of 0.
    ros,
    opencv,  ///< The YAML of cv::FileStorage, for any model.
};

/// Writes `calibration` to `file`, without loss of precision. An existing file is replaced only if
/// the new one is complete. Throws if `file_format` lacks the lens model, if the camera has no
/// size, or unless `name` consists of ASCII letters, digits and underscores, as ROS requires.
void write_camera(const std::filesystem::path& file, const camera& calibration,
                  calibration_format file_format = calibration_format::ros,
                  std::string_view name = "camera");

/// One sample of a trajectory.
struct timed_pose {
    /// The timestamp in seconds. For a JSON pose without a `time`, it is the pose's index.
    double seconds = 0;
    /// The camera's pose in the world.
    ferry::pose pose;
};

/// Reads camera-to-world poses, in file order, from a text table or from nerfstudio's or Open3D's
/// JSON.
///
/// A table's header gives the order and units of its columns, as in EuRoC's CSV files. Without a
/// header the columns are TUM's `time tx ty tz qx qy qz qw`. Quaternions are normalized. If the
/// file is unreadable, invalid, ambiguous or has no poses, it throws an error that names the file,
/// the line and the cause.
[[nodiscard]] std::vector<timed_pose> read_trajectory(const std::filesystem::path& file);

}  // namespace ferry
