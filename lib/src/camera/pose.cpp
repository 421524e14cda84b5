#include <opencv2/core.hpp>
#include <opencv2/core/affine.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/pose.hpp>

#include "camera/length_unit_check.hpp"
#include "camera/rotation.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

/// Returns the matrix that converts camera coordinates between OpenCV's axes and those of
/// `convention`. It is its own inverse.
cv::Matx44d make_axis_conversion(axes convention) {
    const double sign = convention == axes::opengl ? -1 : 1;
    return cv::Matx44d::diag({1, sign, sign, 1});
}

}  // namespace

void detail::require_rotation(const cv::Matx33d& matrix) {
    constexpr double max_error = 3e-3;
    const double error = cv::norm(matrix * matrix.t() - cv::Matx33d::eye(), cv::NORM_L2);
    const bool is_orthonormal = error < max_error;  // It is false if `error` is NaN.
    if (!is_orthonormal || cv::determinant(matrix) < 0) {
        fail(
            "the rotation matrix must be finite and orthonormal with determinant 1, got "
            "determinant {:g} and |R R^T - I| = {:g} (limit {:g})",
            cv::determinant(matrix), error, max_error);
    }
}

void detail::require_known_length_unit(bool is_known) {
    if (!is_known) {
        fail(
            "the calibration does not state its unit of length, and metres cannot be assumed; set "
            "calibration_options::length_units_per_metre (1000 for millimetres)");
    }
}

pose pose::from_camera_to_world(const cv::Matx44d& matrix, axes convention) {
    if (!cv::checkRange(matrix)) {
        detail::fail("the pose matrix must be finite, got [{}]", detail::join(matrix.val, " "));
    }
    if (cv::norm(matrix.row(3) - cv::Matx14d{0, 0, 0, 1}) > 1e-3) {
        detail::fail(
            "the last row of the pose matrix must be [0 0 0 1], got [{}]; the matrix may be "
            "transposed",
            detail::join(matrix.row(3).val, " "));
    }
    const cv::Affine3d transform{matrix * make_axis_conversion(convention)};
    detail::require_rotation(transform.rotation());
    return {transform.rotation(), transform.translation()};
}

pose pose::from_world_to_camera(const cv::Matx44d& matrix, axes convention) {
    return from_camera_to_world(make_axis_conversion(convention) * matrix, axes::opencv).inverse();
}

pose pose::from_extrinsics(const cv::Matx33d& rotation, const cv::Vec3d& translation) {
    return from_world_to_camera(cv::Affine3d{rotation, translation}.matrix, axes::opencv);
}

pose pose::look_at(const cv::Vec3d& position, const cv::Vec3d& target, const cv::Vec3d& up) {
    const cv::Vec3d forward = cv::normalize(target - position);
    const cv::Vec3d normal = forward.cross(cv::normalize(up));
    const bool is_valid = cv::norm(normal) > 1e-9;  // It is false for NaN.
    if (!is_valid) {
        detail::fail(
            "look_at: target - position must be finite, non-zero and not parallel to up, got "
            "position = [{}], target = [{}] and up = [{}]",
            detail::join(position.val, " "), detail::join(target.val, " "),
            detail::join(up.val, " "));
    }
    const cv::Vec3d right = cv::normalize(normal);
    return {detail::make_matrix_from_rows(right, forward.cross(right), forward).t(), position};
}

cv::Matx44d pose::camera_to_world(axes convention) const {
    return cv::Affine3d{rotation_, position_}.matrix * make_axis_conversion(convention);
}

cv::Matx44d pose::world_to_camera(axes convention) const {
    return make_axis_conversion(convention) * inverse().camera_to_world(axes::opencv);
}

pose pose::inverse() const {
    pose result = *this;
    // A rotation from a file is only nearly orthonormal, so its transpose would be inexact.
    result.rotation_ = rotation_.inv();
    result.position_ = -(result.rotation_ * position_);
    std::swap(result.reference_frame_id_, result.local_frame_id_);
    return result;
}

pose pose::operator*(const pose& inner) const {
    if (local_frame_id_ != 0 && inner.reference_frame_id_ != 0 &&
        local_frame_id_ != inner.reference_frame_id_) {
        detail::fail(
            "the poses have different reference frames: the calibration files do not relate these "
            "cameras");
    }
    pose result{rotation_ * inner.rotation_, rotation_ * inner.position_ + position_};
    result.reference_frame_id_ = reference_frame_id_;
    result.local_frame_id_ = inner.local_frame_id_;
    result.has_known_length_unit_ = has_known_length_unit_ && inner.has_known_length_unit_;
    return result;
}

pose pose::with_reference_frame(std::size_t frame_id) const {
    pose result = *this;
    result.reference_frame_id_ = frame_id;
    return result;
}

pose pose::with_unknown_length_unit() const {
    pose result = *this;
    result.has_known_length_unit_ = false;
    return result;
}

}  // namespace ferry
