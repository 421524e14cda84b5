#include <format>

#include <boost/algorithm/string/predicate.hpp>
#include <opencv2/core.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/rig.hpp>

#include "camera/rotation.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;

namespace {

/// Returns the names of `cameras` for an error message, truncated if there are many.
std::string format_camera_names(const std::vector<rig_camera>& cameras) {
    constexpr std::size_t max_name_count = 20;
    std::vector<std::string_view> names;
    for (std::size_t index = 0; index < std::min(cameras.size(), max_name_count); ++index) {
        names.emplace_back(cameras[index].name);
    }
    return std::format("{}{}", detail::join(names, ", "),
                       cameras.size() > max_name_count ? " and more" : "");
}

const pose& get_mount(const rig_camera& entry) {
    if (!entry.mount) {
        fail(
            "camera '{}' has no mount: the calibration does not specify where it is mounted; "
            "if another file does, read both files together",
            entry.name);
    }
    return *entry.mount;
}

/// Returns the rotation from the first camera's coordinates to rectified coordinates, in which the
/// x or y axis is along the baseline and the z axis is closest to the mean view direction.
/// `relative_pose` is the pose of the second camera relative to the first.
cv::Matx33d compute_rectifying_rotation(const pose& relative_pose) {
    const cv::Vec3d& baseline = relative_pose.position();
    const cv::Vec3d view_direction =
        cv::Vec3d{0, 0, 1} + relative_pose.rotation() * cv::Vec3d{0, 0, 1};
    // The sign of `baseline_axis` keeps the images upright for either order of the cameras.
    const int axis = std::abs(baseline[0]) >= std::abs(baseline[1]) ? 0 : 1;
    const cv::Vec3d baseline_axis = cv::normalize(baseline[axis] < 0 ? -baseline : baseline);
    const cv::Vec3d forward = view_direction - baseline_axis * view_direction.dot(baseline_axis);
    if (cv::norm(baseline) == 0 || cv::norm(forward) < 1e-3) {
        fail(
            "stereo rectification needs a sideways baseline, got [{}]: the cameras coincide, are "
            "one behind the other or face opposite directions",
            detail::join(baseline.val, " "));
    }
    const cv::Vec3d z = cv::normalize(forward);
    return axis == 0 ? detail::make_matrix_from_rows(baseline_axis, z.cross(baseline_axis), z)
                     : detail::make_matrix_from_rows(baseline_axis.cross(z), baseline_axis, z);
}

/// Returns the center of the image of `source`, or its principal point if the size is unknown.
cv::Point2d get_image_center(const camera& source) {
    const cv::Size size = source.size();
    return size.empty() ? cv::Point2d{source.intrinsics().cx, source.intrinsics().cy}
                        : cv::Point2d{(size.width - 1) / 2.0, (size.height - 1) / 2.0};
}

/// Returns the position of the image center of `source` in a rectified view with `rotation` and
/// `focal_length`, relative to that view's principal point.
cv::Point2d get_center_offset(const camera& source, const cv::Matx33d& rotation,
                              double focal_length) {
    const cv::Vec3d ray =
        rotation * source.unproject(get_image_center(source)).value_or(cv::Vec3d{0, 0, 1});
    if (ray[2] <= 0) {
        fail(
            "stereo rectification needs cameras side by side, but the ray through an image center "
            "points behind the rectified view (z = {:g})",
            ray[2]);
    }
    return cv::Point2d{ray[0], ray[1]} * (focal_length / ray[2]);
}

/// Returns the default rectified camera, which keeps the two images centered on average.
camera make_centered_camera(const camera& first, const cv::Matx33d& first_rotation,
                            const camera& second, const cv::Matx33d& second_rotation) {
    const intrinsics first_intrinsics = first.undistorted().intrinsics();
    const intrinsics second_intrinsics = second.undistorted().intrinsics();
    const double focal_length =
        (first_intrinsics.fx + first_intrinsics.fy + second_intrinsics.fx + second_intrinsics.fy) /
        4;
    const cv::Point2d mean_offset = (get_center_offset(first, first_rotation, focal_length) +
                                     get_center_offset(second, second_rotation, focal_length)) /
                                    2;
    const cv::Point2d principal_point = get_image_center(first) - mean_offset;
    return {first.size(), {focal_length, focal_length, principal_point.x, principal_point.y}};
}

}  // namespace

const std::optional<rectification>& rig_camera::get_stored_rectification() const {
    if (!rectification_error.empty()) {
        throw error{rectification_error};
    }
    return rectified;
}

const rig_camera& rig::at(std::string_view name) const {
    if (cameras.empty()) {
        fail("the rig has no cameras");
    }
    if (name.empty()) {
        // An image may belong to an unsupported camera, so those count too.
        if (const std::size_t count = cameras.size() + unsupported_cameras.size(); count > 1) {
            fail("there are {} cameras; choose one of {}", count, format_camera_names(cameras));
        }
        return cameras.front();
    }
    for (const rig_camera& entry : cameras) {
        if (boost::iequals(entry.name, name)) {
            return entry;
        }
    }
    for (const unsupported_camera& entry : unsupported_cameras) {
        if (boost::iequals(entry.name, name)) {
            fail("camera {}: {}", entry.name, entry.error_message);
        }
    }
    fail("there is no camera '{}'; choose one of {}", name, format_camera_names(cameras));
}

stereo_rectification rectify_stereo(const rig_camera& first, const rig_camera& second,
                                    const std::optional<camera>& rectified_camera) {
    if (rectified_camera && rectified_camera->model() != lens_model::pinhole) {
        fail("rectified_camera must have the pinhole model, got {}",
             to_string(rectified_camera->model()));
    }
    const pose relative_pose = get_mount(first).inverse() * get_mount(second);
    const cv::Matx33d first_rotation = compute_rectifying_rotation(relative_pose);
    const cv::Matx33d second_rotation = first_rotation * relative_pose.rotation();
    const camera pinhole_camera =
        rectified_camera
            ? *rectified_camera
            : make_centered_camera(first.camera, first_rotation, second.camera, second_rotation);
    return {{pinhole_camera, first_rotation},
            {pinhole_camera, second_rotation},
            first_rotation * relative_pose.position(),
            relative_pose.has_known_length_unit()};
}

}  // namespace ferry
