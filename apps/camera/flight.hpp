#pragma once

#include <ferry/camera.hpp>
#include <ferry/device.hpp>
#include <ferry/pose.hpp>

namespace ferry::apps {

/// Shows the scene in a window from `start` on, and moves the camera by keys and mouse until the
/// window is closed.
void fly_through_scene(const ferry::device& device, const ferry::camera& camera, const pose& start);

}  // namespace ferry::apps
