#pragma once

#include <ferry/pose.hpp>
#include <ferry/step.hpp>

namespace ferry::detail {

/// Returns a step that rotates xyz32f rays from camera coordinates to world coordinates.
[[nodiscard]] step rotate_rays(const pose& camera_pose);

}  // namespace ferry::detail
