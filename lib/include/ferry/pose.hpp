#pragma once

/// @file
/// The position and orientation of a camera.

#include <cstddef>
#include <cstdint>

#include <opencv2/core/matx.hpp>

namespace ferry {

/// The axis convention of camera coordinates. It does not affect world coordinates, which the
/// caller defines.
enum class axes : std::uint8_t {
    opencv,  ///< x right, y down, z forward.
    opengl,  ///< x right, y up, z backward.
};

/// The position and orientation of a camera in the world: a rigid transform.
///
/// Every conversion to or from a matrix names the direction of the transform and the camera's axis
/// convention. Matrices act on column vectors.
class pose {
public:
    /// Constructs the identity pose: the camera is at the world's origin, and its OpenCV axes
    /// coincide with the world's axes.
    pose() = default;

    /// Returns the pose whose camera-to-world transform is `matrix`, for camera axes of
    /// `convention`. Throws unless `matrix` is finite and rigid to within 0.001.
    [[nodiscard]] static pose from_camera_to_world(const cv::Matx44d& matrix, axes convention);
    /// Returns the pose whose world-to-camera transform is `matrix`, for camera axes of
    /// `convention`. Throws unless `matrix` is finite and rigid to within 0.001.
    [[nodiscard]] static pose from_world_to_camera(const cv::Matx44d& matrix, axes convention);

    /// Returns the pose for OpenCV's extrinsics, `x_camera = rotation * x_world + translation`.
    /// Throws unless they are finite and `rotation` is a rotation matrix to within 0.001.
    [[nodiscard]] static pose from_extrinsics(const cv::Matx33d& rotation,
                                              const cv::Vec3d& translation);

    /// Returns the pose of a camera at `position` that looks at `target`, rolled so that `up`
    /// points upward in the image. Throws if `target` equals `position`, if the view direction is
    /// parallel to `up`, or if a value is not finite.
    [[nodiscard]] static pose look_at(const cv::Vec3d& position, const cv::Vec3d& target,
                                      const cv::Vec3d& up);

    /// Returns the transform from camera coordinates, with axes of `convention`, to world
    /// coordinates.
    [[nodiscard]] cv::Matx44d camera_to_world(axes convention) const;
    /// Returns the transform from world coordinates to camera coordinates with axes of
    /// `convention`.
    [[nodiscard]] cv::Matx44d world_to_camera(axes convention) const;

    /// Returns the camera center in world coordinates.
    [[nodiscard]] const cv::Vec3d& position() const noexcept { return position_; }
    /// Returns the rotation from camera coordinates, with OpenCV axes, to world coordinates.
    [[nodiscard]] const cv::Matx33d& rotation() const noexcept { return rotation_; }

    /// Returns the inverse transform: the pose of the world in camera coordinates.
    [[nodiscard]] pose inverse() const;

    /// Composes two poses. `body * mount` is the world pose of a camera whose pose relative to the
    /// body is `mount`. `a.inverse() * b` is the pose of `b` relative to `a`, and throws if `a` and
    /// `b` have different reference frames.
    [[nodiscard]] pose operator*(const pose& inner) const;

    /// Returns a copy that is tagged with `frame_id`, which identifies the coordinate frame that
    /// the pose is expressed in. The default, 0, is compatible with every frame. `read_rig()` tags
    /// each mount.
    [[nodiscard]] pose with_reference_frame(std::size_t frame_id) const;

    /// Returns a copy for which `has_known_length_unit()` is false. Its inverse and its products
    /// with other poses inherit that.
    [[nodiscard]] pose with_unknown_length_unit() const;

    /// Returns false if the position may not be in metres; see
    /// `calibration_options::length_units_per_metre`. Functions that need metres throw for such a
    /// pose.
    [[nodiscard]] bool has_known_length_unit() const noexcept { return has_known_length_unit_; }

private:
    pose(const cv::Matx33d& rotation, const cv::Vec3d& position)
        : rotation_{rotation}, position_{position} {}

    cv::Matx33d rotation_ = cv::Matx33d::eye();
    cv::Vec3d position_;
    std::size_t reference_frame_id_ = 0;
    std::size_t local_frame_id_ = 0;  ///< The reference frame of the inverse.
    bool has_known_length_unit_ = true;
};

}  // namespace ferry
