#pragma once

#include "camera/pose_upload_methods.hpp"
#include "common/benchmark.hpp"

namespace ferry::apps {

inline constexpr int queued_frame_count = 200;
inline constexpr int timed_ray_count = 16;

/// The times are per frame: one pose upload and one kernel over `timed_ray_count` rays.
struct pose_result {
    std::string name;
    bool verified = false;
    timing queued{};  ///< With one wait after `queued_frame_count` frames.
    timing waited{};  ///< With a wait after each frame.
};

/// Returns the angle of a central pixel in radians, which the ray tracer uses to filter the floor.
[[nodiscard]] float get_pixel_angle(const ferry::camera& camera);

/// Returns for each of `methods` whether several poses, queued without waiting, render exactly the
/// images that the first method renders when it waits after each pose. The methods must write to
/// `world_rays`.
[[nodiscard]] std::vector<bool> verify_pose_uploads(const std::vector<pose_upload_method>& methods,
                                                    const frame& world_rays, float pixel_angle);

/// Verifies and times the methods of make_pose_upload_methods(), and keeps their order.
[[nodiscard]] std::vector<pose_result> benchmark_pose_uploads(const ferry::device& device,
                                                              const ferry::camera& camera,
                                                              seconds budget);

}  // namespace ferry::apps
