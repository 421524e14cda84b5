#pragma once

#include <functional>
#include <string>
#include <vector>

#include <ferry/device_camera.hpp>

namespace ferry::apps {

/// The input and the output of the kernels in transform_rays.cl.
struct ray_frames {
    ray_frames(const ferry::device& device, const ferry::camera& camera);

    frame camera_rays;  ///< A direction in camera coordinates for each pixel.
    frame world_rays;   ///< An origin and a direction in world coordinates for each pixel.
};

/// Sends `camera_to_world` to the device and enqueues the kernel that computes the world rays. The
/// matrix need not outlive the call.
using transform_function = std::function<void(const cv::Matx44f& camera_to_world)>;

struct pose_upload_method {
    std::string name;
    transform_function transform_rays;
};

/// Returns every method that the device of `rays` supports, with compute::copy first.
[[nodiscard]] std::vector<pose_upload_method> make_pose_upload_methods(const ray_frames& rays);

}  // namespace ferry::apps
