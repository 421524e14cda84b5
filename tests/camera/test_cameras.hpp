#pragma once

// Cameras, poses, points and assertions for the tests of projection.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include <opencv2/core.hpp>

#include <ferry/camera.hpp>
#include <ferry/pose.hpp>

#include "support/checks.hpp"

namespace ferry::test {

inline constexpr double degree = std::numbers::pi / 180;

struct test_camera {
    std::string name;
    ferry::camera camera;
    double max_angle;  ///< An angle from the optical axis that is well inside the valid domain.
};

/// Returns typical pinhole, radial-tangential, fisheye, double sphere and unified cameras. Every
/// pixel of each is inside its valid domain.
[[nodiscard]] inline std::vector<test_camera> make_test_cameras() {
    const std::vector<double> coefficients{-0.21, 0.06, 9e-4,  -7e-4, -4e-3, 0.05,  -0.01,
                                           2e-3,  1e-3, -4e-4, -8e-4, 3e-4,  0.012, -0.02};
    const cv::Size vga{640, 480};
    const cv::Size square{512, 512};
    const intrinsics vga_intrinsics{480, 475, 322.25, 236.5};
    std::vector<test_camera> cameras{
        {"pinhole", {vga, vga_intrinsics}, 60 * degree},
        {"skewed",
         {vga,
          {480, 475, 322.25, 236.5, 3.5},
          lens_model::radial_tangential,
          {-0.1, 0.02, 1e-3, 2e-3}},
         45 * degree},
        {"pincushion",
         {vga, vga_intrinsics, lens_model::radial_tangential, {0.5, 0.1, 0, 0}},
         45 * degree},
        {"8K",
         {{7680, 4320},
          {5200, 5190, 3850.5, 2140.25},
          lens_model::radial_tangential,
          {-0.2, 0.05, 4e-4, -3e-4}},
         40 * degree},
        {"fisheye",
         {square, {190, 191, 254.5, 257}, lens_model::fisheye, {4e-3, 8e-4, -1e-3, 2e-4}},
         110 * degree},
        {"double sphere",
         {square,
          {.fx = 160, .fy = 161, .cx = 255, .cy = 257, .xi = -0.18, .alpha = 0.58},
          lens_model::double_sphere},
         110 * degree},
        {"double sphere, low alpha",
         {square,
          {.fx = 300, .fy = 301, .cx = 255, .cy = 257, .xi = 0.4, .alpha = 0.4},
          lens_model::double_sphere},
         100 * degree},
        {"unified",
         {vga, {.fx = 300, .fy = 302, .cx = 318, .cy = 243, .xi = 0.9}, lens_model::unified},
         100 * degree},
        {"unified, distorted",
         {vga,
          {.fx = 760, .fy = 757, .cx = 318, .cy = 243, .skew = 0.5, .xi = 1.7},
          lens_model::unified,
          {-0.08, 0.2, 6e-4, -9e-4}},
         110 * degree},
    };
    for (const int count : {4, 5, 8, 12, 14}) {
        cameras.push_back({std::to_string(count) + " coefficients",
                           {vga,
                            vga_intrinsics,
                            lens_model::radial_tangential,
                            {coefficients.begin(), coefficients.begin() + count}},
                           45 * degree});
    }
    return cameras;
}

/// Returns the unit ray at `angle` from the optical axis. An `azimuth` of 0 is toward +x.
[[nodiscard]] inline cv::Vec3d make_ray(double angle, double azimuth = 0) {
    return {std::sin(angle) * std::cos(azimuth), std::sin(angle) * std::sin(azimuth),
            std::cos(angle)};
}

/// Returns reproducible random points at most `max_angle` from the optical axis.
[[nodiscard]] inline cv::Mat3f make_random_points(double max_angle, cv::Size size) {
    cv::RNG random{7};
    cv::Mat3f points{size};
    for (cv::Vec3f& point : points) {
        const double angle = random.uniform(0.0, max_angle);
        const cv::Vec3d ray = make_ray(angle, random.uniform(0.0, 360 * degree));
        point = ray * random.uniform(2.0, 30.0);
    }
    return points;
}

/// Returns a pose that is not aligned with any axis. It differs for each `index`.
[[nodiscard]] inline pose make_oblique_pose(int index = 0) {
    return pose::look_at({1.0 + 0.01 * index, -0.5, 0.7}, {-2, 1.0 + 0.1 * index, 3},
                         {0.1, 1, 0.2});
}

[[nodiscard]] inline cv::Vec3d transform_to_world(const pose& camera_pose, const cv::Vec3d& point) {
    return camera_pose.rotation() * point + camera_pose.position();
}

/// Checks that no element of `actual` differs from `expected` by more than `tolerance`, and that
/// all are finite.
[[nodiscard]] inline assertion_result check_near(double tolerance, cv::InputArray actual,
                                                 cv::InputArray expected) {
    cv::Mat difference;
    cv::subtract(actual.getMat(), expected.getMat(), difference, cv::noArray(), CV_64F);
    const bool is_finite = cv::checkRange(difference);
    const double max_difference = cv::norm(difference, cv::NORM_INF);
    assertion_result result{is_finite && max_difference <= tolerance};
    result.message() << (is_finite ? "" : "not finite; ") << "the largest difference is "
                     << max_difference << ", expected at most " << tolerance;
    return result;
}

/// Returns camera::project() as a vector, with NaN for an invalid point.
[[nodiscard]] inline cv::Vec2d project_or_nan(const camera& lens, const cv::Vec3d& point) {
    const cv::Point2d pixel = lens.project(point).value_or(cv::Point2d{NAN, NAN});
    return {pixel.x, pixel.y};
}

/// Returns camera::unproject(), with NaN for an invalid pixel.
[[nodiscard]] inline cv::Vec3d unproject_or_nan(const camera& lens, const cv::Vec2d& pixel) {
    return lens.unproject({pixel[0], pixel[1]}).value_or(cv::Vec3d::all(NAN));
}

/// Returns the matrix of the results of `function` for each element of `inputs`.
template <class Element, class Function>
[[nodiscard]] auto transform_elements(const cv::Mat_<Element>& inputs, const Function& function) {
    cv::Mat_<decltype(function(inputs(0, 0)))> outputs{inputs.size()};
    std::transform(inputs.begin(), inputs.end(), outputs.begin(), function);
    return outputs;
}

}  // namespace ferry::test
