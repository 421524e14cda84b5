#pragma once

/// @file
/// Projection and ray generation on an OpenCL device, and the lens functions for custom kernels.

#include <memory>
#include <string>

#include <ferry/camera.hpp>
#include <ferry/constants.hpp>
#include <ferry/pose.hpp>
#include <ferry/step.hpp>

namespace ferry {

/// A camera and its pose in a device's constant memory. Copies share both, so `set_pose()` on one
/// copy affects the others.
///
/// Points and rays are frames of `format::xyz32f`, and pixel positions are frames of
/// `format::pair32f`. Any single-plane format with the same `cv::Mat` type is accepted too. A list
/// of N elements is a frame of N x 1 or of any other shape. An invalid element has NaN in every
/// channel. A valid ray projects back to within 0.01 pixel of its pixel position, or to within
/// 1.2e-6 of the image width if the image is wider than 8K.
///
/// The member functions enqueue kernels on the device's queue and do not wait for them. They throw
/// if a frame is empty, belongs to another device or has the wrong type or size, or if the output
/// is read-only or shares an OpenCL buffer with the input.
class device_camera {
public:
    /// Copies the lens parameters of `camera`, and `pose`, to the constant memory of `device`.
    device_camera(const ferry::device& device, const ferry::camera& camera,
                  const ferry::pose& pose = {});

    /// Returns the device that holds the camera.
    [[nodiscard]] const ferry::device& device() const noexcept;
    /// Returns the camera that was passed to the constructor.
    [[nodiscard]] const ferry::camera& camera() const noexcept;
    /// Returns the most recently set pose.
    [[nodiscard]] ferry::pose pose() const;

    /// Replaces the pose without blocking. Kernels that are already enqueued use the previous pose.
    void set_pose(const ferry::pose& pose);

    /// Returns a read-only frame with the unit ray through each pixel, in camera coordinates. The
    /// first call computes it, and later calls return the same frame. Throws if the camera's size
    /// is unknown.
    [[nodiscard]] const frame& rays() const;

    /// Writes `rays()`, rotated into world coordinates, to `directions`, which must have the
    /// camera's size.
    void world_rays(const frame& directions) const;

    /// Projects `points`, in world coordinates, to `pixels`. The frames must have the same size.
    void project(const frame& points, const frame& pixels) const;

    /// Writes the unit ray through each position in `pixels` to `directions`, in world coordinates.
    /// The frames must have the same size.
    void unproject(const frame& pixels, const frame& directions) const;

    /// Returns the argument for a kernel parameter of type `constant ferry_lens*`; see
    /// `lens_source()`. The argument refers to this camera and must not outlive it.
    [[nodiscard]] argument lens() const;

    /// Returns the camera-to-world matrix followed by the world-to-camera matrix, both row-major
    /// and for `axes::opencv`. As a kernel argument they fill one parameter, such as
    /// `constant float4*`. A launch reads the pose that was set before it was enqueued.
    [[nodiscard]] const constants<cv::Matx44f>& matrices() const noexcept;

private:
    struct state;
    std::shared_ptr<state> state_;
};

/// Returns a step that replaces each pixel by the xyz32f unit ray through it, in the world
/// coordinates of `camera_pose`. Its input must have the size of `calibration`.
[[nodiscard]] step pixel_rays(const camera& calibration, const pose& camera_pose = {});

/// Returns a step that projects xyz32f world points to pair32f pixel positions, like
/// device_camera::project().
[[nodiscard]] step project_points(const camera& calibration, const pose& camera_pose = {});

/// Returns a step that maps pair32f pixel positions to xyz32f unit rays in world coordinates, like
/// device_camera::unproject().
[[nodiscard]] step unproject_pixels(const camera& calibration, const pose& camera_pose = {});

/// Returns OpenCL C source to prepend to a custom kernel.
///
/// It defines the type `ferry_lens` and the two functions below. They use camera coordinates and
/// return NaN outside the lens's valid domain. `ferry_unproject` returns a unit ray.
///
///     float2 ferry_project(constant ferry_lens* lens, float3 point);
///     float3 ferry_unproject(constant ferry_lens* lens, float2 pixel);
///
/// Every name that remains defined after this source starts with `ferry_`.
[[nodiscard]] std::string lens_source();

}  // namespace ferry
