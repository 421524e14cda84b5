#include "camera/trajectory.hpp"

#include <cmath>

#include <ferry/calibration.hpp>

#include "fuzz/target.hpp"

namespace ferry::fuzz {

void check_trajectory(std::string_view bytes) {
    const auto poses = read_as_file(bytes, read_trajectory);
    if (!poses) {
        return;
    }
    require(!poses->empty(), "a trajectory has poses");
    for (const timed_pose& entry : *poses) {
        require(std::isfinite(entry.seconds), "times are finite");
        require_rigid(entry.pose.rotation(), entry.pose.position());
    }
    try {
        const cv::Vec3d start = apps::make_orbit(1).front().position();
        for (const pose& scene_pose : apps::fit_to_scene(*poses, 4)) {
            require(cv::norm(scene_pose.position() - start) < 1.501,
                    "a path stays clear of the scene");
        }
    } catch (const error&) {
        return;  // Distances may overflow.
    }
}

}  // namespace ferry::fuzz
