#pragma once

/// @file
/// Multi-camera rigs and stereo rectification.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ferry/camera.hpp>
#include <ferry/pose.hpp>

namespace ferry {

/// A rectified view: a virtual pinhole camera with the same center as a physical camera.
struct rectification {
    /// The pinhole camera of the rectified image.
    ferry::camera camera;
    /// The rotation from the physical camera's coordinates to the rectified camera's: OpenCV's R1
    /// or R2.
    cv::Matx33d rotation;
};

/// One camera of a rig, with the other data that the calibration has for it.
struct rig_camera {
    /// The name that `rig::at()` looks up.
    std::string name;
    /// The intrinsics and lens model.
    ferry::camera camera;
    /// The camera's pose relative to the rig, if the calibration has one. The position is in metres
    /// if `pose::has_known_length_unit()`, and otherwise in the file's unit.
    std::optional<pose> mount{};
    /// The rectification that was stored with the calibration, if there is a valid one.
    std::optional<rectification> rectified{};
    /// The error message if the stored rectification is incomplete or invalid; otherwise empty.
    std::string rectification_error{};
    /// The unit of this camera's integer depth images, if the calibration states it.
    std::optional<double> depth_units_per_metre{};
    /// True if the calibration describes an image file's pixels as they are stored (COLMAP,
    /// nerfstudio). False if it describes them after the EXIF orientation is applied, as
    /// `cv::imread` returns them.
    bool ignores_exif_orientation = false;

    /// Returns `rectified`. Throws an error with the message `rectification_error` if that is not
    /// empty.
    [[nodiscard]] const std::optional<rectification>& get_stored_rectification() const;
};

/// A camera of a calibration whose lens model ferry does not implement.
struct unsupported_camera {
    std::string name;           ///< The camera's name in the calibration.
    std::string error_message;  ///< The message that `rig::at()` throws for this camera.
};

/// A set of cameras that are rigidly attached to one body.
struct rig {
    /// The cameras that can be used.
    std::vector<rig_camera> cameras;
    /// The cameras whose lens model ferry does not implement.
    std::vector<unsupported_camera> unsupported_cameras{};

    /// Returns the camera called `name`, ignoring letter case, or the only camera if `name` is
    /// empty.
    ///
    /// Throws an error that lists the cameras if none matches, or if `name` is empty and there are
    /// several, counting unsupported ones. Throws `unsupported_camera::error_message` if `name` is
    /// an unsupported camera.
    [[nodiscard]] const rig_camera& at(std::string_view name = {}) const;
};

/// The rectified views of a stereo pair. Both use the same pinhole camera, and a scene point
/// projects to the same row in both. If one camera is above the other, it projects to the same
/// column.
struct stereo_rectification {
    /// The rectified view of the first camera.
    rectification first;
    /// The rectified view of the second camera.
    rectification second;
    /// The position of the second camera in the first camera's rectified coordinates. It is (b, 0,
    /// 0) with b > 0 if the first camera is the left one and the second the right one.
    cv::Vec3d baseline;
    /// False if `baseline` may not be in metres, in which case `disparity_to_depth()` throws. See
    /// `pose::has_known_length_unit()`.
    bool has_known_length_unit = true;
};

/// Computes the rectified views of two cameras, of any lens models, from their mounts.
///
/// `rectified_camera` is the pinhole camera of both views. By default it has the image size of
/// `first`, the mean focal length of the pair, and a principal point that keeps the images
/// centered.
///
/// Throws if a camera has no mount, if the mounts have different reference frames, if the cameras
/// coincide, are one behind the other or face opposite directions, or if `rectified_camera` is not
/// a pinhole.
[[nodiscard]] stereo_rectification rectify_stereo(
    const rig_camera& first, const rig_camera& second,
    const std::optional<camera>& rectified_camera = {});

}  // namespace ferry
