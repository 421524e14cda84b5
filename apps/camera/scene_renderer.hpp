#pragma once

#include <ferry/camera.hpp>
#include <ferry/kernel.hpp>
#include <ferry/pose.hpp>

namespace ferry::apps {

/// Ray-traces the scene through one camera. Its rays are computed on the device once; after that,
/// only the pose is sent for each image.
class scene_renderer {
public:
    scene_renderer(const ferry::device& device, const ferry::camera& camera);

    /// Enqueues the image for `camera_pose`, into a frame that the next call overwrites.
    [[nodiscard]] const frame& render_image(const pose& camera_pose) const;

private:
    frame camera_rays_;
    frame world_rays_;
    frame image_;
    kernel transform_rays_;
    kernel trace_;
    float pixel_angle_;
};

}  // namespace ferry::apps
