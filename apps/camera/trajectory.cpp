#include "camera/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ferry::apps {
namespace {

constexpr double orbit_radius = 4.1;
constexpr double orbit_height = 1.7;
constexpr double first_azimuth = 0.2;
/// No object lies within this distance of the orbit's first pose.
constexpr double free_radius = 1.5;

pose get_orbit_pose(double orbit_fraction) {
    const double azimuth = first_azimuth + 2 * std::numbers::pi * orbit_fraction;
    const cv::Vec3d position{orbit_radius * std::sin(azimuth), orbit_height,
                             orbit_radius * std::cos(azimuth)};
    return pose::look_at(position, {0, 1, 0}, {0, 1, 0});
}

}  // namespace

std::vector<pose> make_orbit(int count) {
    std::vector<pose> poses(count);
    for (int index = 0; index < count; ++index) {
        poses[index] = get_orbit_pose(static_cast<double>(index) / count);
    }
    return poses;
}

std::vector<pose> fit_to_scene(const std::vector<timed_pose>& trajectory, int count) {
    const pose& first = trajectory.at(0).pose;
    double max_distance = free_radius;
    for (const timed_pose& sample : trajectory) {
        max_distance = std::max(max_distance, cv::norm(sample.pose.position() - first.position()));
    }
    std::vector<pose> poses(std::min<std::size_t>(count, trajectory.size()));
    const std::size_t interval_count = std::max<std::size_t>(poses.size() - 1, 1);
    for (std::size_t index = 0; index < poses.size(); ++index) {
        const pose relative_pose =
            first.inverse() * trajectory[index * (trajectory.size() - 1) / interval_count].pose;
        const cv::Matx33d to_camera = relative_pose.rotation().t();
        const cv::Vec3d position = relative_pose.position() * (free_radius / max_distance);
        poses[index] =
            get_orbit_pose(0) * pose::from_extrinsics(to_camera, -(to_camera * position));
    }
    return poses;
}

}  // namespace ferry::apps
