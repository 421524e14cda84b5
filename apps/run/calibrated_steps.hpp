#pragma once

#include <string>

#include <ferry/calibration.hpp>
#include <ferry/step.hpp>
#include <ferry/view.hpp>

#include "run/orientation.hpp"

// `files` is one calibration file, or several of one rig with commas between them. They are read
// immediately, and `options.camera` selects the camera. Each step applies the lens to the pixels
// that it describes: the stored ones or the upright ones.

namespace ferry::apps {

[[nodiscard]] rig_camera read_rig_camera(const std::string& files,
                                         const calibration_options& options);

[[nodiscard]] step_factory make_undistort_factory(const std::string& files,
                                                  const calibration_options& options,
                                                  const ferry::sampling& sampling,
                                                  const std::optional<view_options>& view);

/// Uses the camera's stored rectification unless `view` is set, or else computes one for a stereo
/// pair.
[[nodiscard]] step_factory make_rectify_factory(const std::string& files,
                                                const calibration_options& options,
                                                const ferry::sampling& sampling,
                                                const std::optional<view_options>& view);

}  // namespace ferry::apps
