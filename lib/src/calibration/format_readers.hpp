#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <ferry/calibration.hpp>

#include "calibration/value_readers.hpp"

// The readers of the calibration formats. A reader returns an empty result if the document is not
// in its format, and throws if it is in that format but invalid. A camera that the file does not
// name has an empty name.

namespace ferry::detail {

using camera_list = std::vector<rig_camera>;

/// The coordinate frame in which a file expresses its mounts.
enum class reference_frame : std::uint8_t {
    file,      ///< A frame that is unrelated to that of any other file.
    body,      ///< The IMU or body, which all files share.
    world,     ///< Open3D's world, which all files share.
    ros_pair,  ///< The left rectified view of a stereo pair, which has a file for each camera.
};

/// The unit of a file's translations.
enum class length_unit : std::uint8_t {
    metre,
    millimetre,
    unspecified,  ///< Assumed to be metres if the baseline is then plausible.
    arbitrary,    ///< The unknown scale of a reconstruction.
};

/// The cameras of one file, with mounts that are still in the file's reference frame and unit.
struct parsed_file {
    camera_list cameras{};
    reference_frame frame = reference_frame::file;
    length_unit unit = length_unit::metre;
    std::vector<unsupported_camera> unsupported_cameras{};

    [[nodiscard]] bool is_empty() const { return cameras.empty() && unsupported_cameras.empty(); }
};

[[nodiscard]] parsed_file read_basalt(const document_node& document);
[[nodiscard]] parsed_file read_euroc(const document_node& document);
[[nodiscard]] parsed_file read_kalibr(const document_node& document);
[[nodiscard]] parsed_file read_kitti(const document_node& document);
[[nodiscard]] parsed_file read_kitti_odometry(const document_node& document);
[[nodiscard]] parsed_file read_nerfstudio(const document_node& document);
[[nodiscard]] parsed_file read_open3d(const document_node& document);
[[nodiscard]] parsed_file read_orb_slam(const document_node& document);
/// Reads one camera or a stereo pair in OpenCV's format, or one camera in ROS's, which is OpenCV's
/// with more keys. These formats may omit the lens model, in which case `default_model` applies.
[[nodiscard]] parsed_file read_opencv_or_ros(const document_node& document,
                                             optional_model default_model);

// The INI formats. `sections` is the result of parse_ini().
[[nodiscard]] parsed_file read_ost(const document_node& sections, optional_model default_model);
[[nodiscard]] parsed_file read_zed(const document_node& sections);

// COLMAP's cameras.txt and cameras.bin, which are read without building a tree.
[[nodiscard]] parsed_file read_colmap_text(std::string_view text);
[[nodiscard]] bool is_colmap_binary(std::string_view bytes);
[[nodiscard]] parsed_file read_colmap_binary(std::string_view bytes);

// The JSON trajectory formats. Each returns no poses if `document` is not in its format.
[[nodiscard]] std::vector<timed_pose> read_nerfstudio_poses(const document_node& document);
[[nodiscard]] std::vector<timed_pose> read_open3d_poses(const document_node& document);

/// Returns true if `document` has the R or T of an OpenCV stereo pair.
[[nodiscard]] bool has_stereo_extrinsics(const document_node& document);
/// Sets the mounts and rectifications of `first` and `second`, as far as `document` has them.
void add_stereo_extrinsics(const document_node& document, rig_camera& first, rig_camera& second);

}  // namespace ferry::detail
