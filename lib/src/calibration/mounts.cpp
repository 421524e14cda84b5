#include "calibration/mounts.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/core.hpp>
#include <opencv2/core/affine.hpp>

#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

/// A longer baseline is more likely in millimetres, centimetres or calibration board squares.
constexpr double max_plausible_baseline_metres = 2;

/// Returns true if the two cameras can be a rectified pair: their rectified intrinsics have the
/// same fx, fy and cy.
bool can_be_rectified_pair(const rig_camera& first, const rig_camera& second) {
    if (!first.rectified || !second.rectified) {
        return false;
    }
    constexpr double tolerance_px = 1e-3;
    const intrinsics& a = first.rectified->camera.intrinsics();
    const intrinsics& b = second.rectified->camera.intrinsics();
    return std::max({std::abs(a.fx - b.fx), std::abs(a.fy - b.fy), std::abs(a.cy - b.cy)}) <
           tolerance_px;
}

/// Returns the index of the left camera of the ROS pair to which camera `index` belongs, or `index`
/// if there is none. A left camera's projection has no baseline, so it has no mount yet.
std::size_t find_left_camera(const camera_list& cameras, const mount_sources& sources,
                             std::size_t index) {
    std::vector<std::size_t> left_indices;
    std::vector<std::size_t> right_indices;
    for (std::size_t candidate = 0; candidate < cameras.size(); ++candidate) {
        if (sources[candidate]->frame == reference_frame::ros_pair &&
            can_be_rectified_pair(cameras[index], cameras[candidate])) {
            (cameras[candidate].mount ? right_indices : left_indices).push_back(candidate);
        }
    }
    if (left_indices.empty()) {
        return index;
    }
    // Only simulated pairs have identical projections. They are matched by the order of their
    // files.
    if (left_indices.size() == right_indices.size()) {
        return left_indices[std::ranges::find(right_indices, index) - right_indices.begin()];
    }
    return *std::prev(std::upper_bound(left_indices.begin() + 1, left_indices.end(), index));
}

/// Mounts each left camera that has a right one. Returns, for each camera, the index of the camera
/// whose file defines its reference frame.
std::vector<std::size_t> pair_ros_cameras(camera_list& cameras, const mount_sources& sources) {
    std::vector<std::size_t> origin_indices(cameras.size());
    for (std::size_t index = 0; index < cameras.size(); ++index) {
        const bool is_right =
            sources[index]->frame == reference_frame::ros_pair && cameras[index].mount;
        origin_indices[index] = is_right ? find_left_camera(cameras, sources, index) : index;
    }
    for (std::size_t index = 0; index < cameras.size(); ++index) {
        if (rig_camera& left = cameras[origin_indices[index]];
            origin_indices[index] != index && left.rectified) {
            left.mount = make_rectified_mount(*left.rectified, {});
        }
    }
    return origin_indices;
}

/// Returns the identifier for pose::with_reference_frame(). A file has the same identifier in every
/// call of read_rig().
std::size_t get_frame_id(const mount_source& source) {
    if (source.frame == reference_frame::body || source.frame == reference_frame::world) {
        return static_cast<std::size_t>(source.frame);
    }
    return hash_value(std::filesystem::absolute(source.file).lexically_normal());
}

pose convert_to_metres(const pose& mount, length_unit unit, std::optional<double> units_per_metre) {
    if (!units_per_metre && unit == length_unit::millimetre) {
        units_per_metre = 1000;
    }
    const cv::Vec3d position = mount.position() / units_per_metre.value_or(1);
    // Finite numbers may still overflow when poses are inverted, chained or scaled.
    if (!cv::checkRange(position)) {
        fail("a camera's translation overflows double precision: its position is ({}, {}, {})",
             position[0], position[1], position[2]);
    }
    if (units_per_metre) {
        return pose::from_camera_to_world(cv::Affine3d{mount.rotation(), position}.matrix,
                                          axes::opencv);
    }
    const bool is_implausible =
        unit == length_unit::unspecified && cv::norm(position) > max_plausible_baseline_metres;
    return is_implausible || unit == length_unit::arbitrary ? mount.with_unknown_length_unit()
                                                            : mount;
}

}  // namespace

void resolve_mounts(camera_list& cameras, const mount_sources& sources,
                    std::optional<double> units_per_metre) {
    const std::vector<std::size_t> origin_indices = pair_ros_cameras(cameras, sources);
    for (std::size_t index = 0; index < cameras.size(); ++index) {
        if (std::optional<pose>& mount = cameras[index].mount) {
            const pose original = *mount;
            mount = with_error_context(sources[index]->file.string(), [&] {
                        return convert_to_metres(original, sources[index]->unit, units_per_metre);
                    }).with_reference_frame(get_frame_id(*sources[origin_indices[index]]));
        }
    }
}

}  // namespace ferry::detail
