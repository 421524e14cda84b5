#pragma once

#include <ferry/rig.hpp>

#include "camera/lens_benchmark.hpp"
#include "camera/pose_benchmark.hpp"

namespace ferry::apps {

struct camera_results {
    std::string device_name;
    rig_camera camera;
    std::size_t image_count = 0;
    timing render_time;  ///< Per image, from the pose to the pixels on the host.
    std::vector<pose_result> poses;
    std::vector<lens_result> lens;
};

[[nodiscard]] std::string format_rig_text(const rig& cameras);
[[nodiscard]] std::string format_rig_json(const rig& cameras);
[[nodiscard]] std::string format_text_report(const camera_results& results);
[[nodiscard]] std::string format_json_report(const camera_results& results);

/// Throws an error that lists the rows that failed verification, if there are any. OpenCV's
/// undistortPoints is exempt: it stops after a few iterations, and has no rays from 90 degrees on.
void require_verified(const camera_results& results);

}  // namespace ferry::apps
