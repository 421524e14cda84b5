#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "calibration/format_readers.hpp"

// Converts the mounts that the format readers return to the unit and reference frames of a rig.

namespace ferry::detail {

/// The file that a camera's mount comes from, and that file's conventions.
struct mount_source {
    std::filesystem::path file;
    reference_frame frame = reference_frame::file;
    length_unit unit = length_unit::metre;
};

/// Has one element for each camera. The cameras of one file point to the same `mount_source`.
using mount_sources = std::vector<std::shared_ptr<const mount_source>>;

/// Mounts the left camera of each ROS pair, converts every mount to metres or marks its unit as
/// unknown, and tags it with its reference frame.
void resolve_mounts(camera_list& cameras, const mount_sources& sources,
                    std::optional<double> units_per_metre);

}  // namespace ferry::detail
