#pragma once

#include <ferry/calibration.hpp>
#include <ferry/plan.hpp>

#include "common/program.hpp"

namespace ferry::apps {

/// The options --write-calibration and --calibration-format.
struct calibration_output {
    std::filesystem::path file;
    calibration_format file_format = calibration_format::ros;
};

/// Returns a function that writes the camera of a plan's output, if `output.file` is set. It throws
/// if there is no camera, or another one than an earlier plan's. Throws if `command_line` names
/// `output.file` twice, since it would overwrite an input.
[[nodiscard]] std::function<void(const plan&)> make_calibration_writer(
    const calibration_output& output, const invocation& command_line);

}  // namespace ferry::apps
