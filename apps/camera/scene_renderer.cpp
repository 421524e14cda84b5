#include "camera/scene_renderer.hpp"

#include <ferry/constants.hpp>
#include <ferry/device_camera.hpp>

#include "camera/pose_benchmark.hpp"
#include "camera/scene.cl.hpp"
#include "camera/transform_rays.cl.hpp"

namespace ferry::apps {

scene_renderer::scene_renderer(const ferry::device& device, const ferry::camera& camera)
    : camera_rays_{device_camera{device, camera}.rays()},
      world_rays_{device, format::xyz32f, {2 * camera.size().width, camera.size().height}},
      image_{device, format::bgr8, camera.size()},
      transform_rays_{device, embedded::transform_rays_cl, "transform_by_float16"},
      trace_{device, embedded::scene_cl, "trace"},
      pixel_angle_{get_pixel_angle(camera)} {}

const frame& scene_renderer::render_image(const pose& camera_pose) const {
    const cv::Matx44f camera_to_world = camera_pose.camera_to_world(axes::opencv);
    transform_rays_({image_.size()}, reads(camera_rays_), writes(world_rays_),
                    as_float16(camera_to_world));
    trace_({image_.size()}, reads(world_rays_), writes(image_), pixel_angle_);
    return image_;
}

}  // namespace ferry::apps
