#pragma once

#include <vector>

#include <ferry/calibration.hpp>

namespace ferry::apps {

/// Returns `count` poses, evenly spaced on a circle around the scene, that look at its center.
[[nodiscard]] std::vector<pose> make_orbit(int count);

/// Returns at most `count` poses, evenly spaced from the first of `trajectory` to its last. The
/// trajectory's world frame is arbitrary, so it is moved to start at the orbit's first pose, and
/// scaled down if it could otherwise intersect the scene.
[[nodiscard]] std::vector<pose> fit_to_scene(const std::vector<timed_pose>& trajectory, int count);

}  // namespace ferry::apps
