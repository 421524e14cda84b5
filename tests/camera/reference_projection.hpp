#pragma once

// The projection of each lens model in double precision. It shares no code with the library.

#include <opencv2/calib3d.hpp>

#include "camera/test_cameras.hpp"

namespace ferry::test {

/// Kannala and Brandt, 2006.
inline cv::Vec2d project_fisheye(const std::vector<double>& k, const cv::Vec3d& point) {
    const double theta = std::atan2(std::hypot(point[0], point[1]), point[2]);
    const double phi = std::atan2(point[1], point[0]);
    double radius = theta;
    for (std::size_t term = 0; term < k.size(); ++term) {
        radius += k[term] * std::pow(theta, 2 * term + 3);
    }
    return {radius * std::cos(phi), radius * std::sin(phi)};
}

/// Usenko, Demmel and Cremers, 2018.
inline cv::Vec2d project_double_sphere(double xi, double alpha, const cv::Vec3d& point) {
    const double shifted = xi * cv::norm(point) + point[2];
    const double d2 = std::hypot(point[0], point[1], shifted);
    return cv::Vec2d{point[0], point[1]} / (alpha * d2 + (1 - alpha) * shifted);
}

inline cv::Vec2d project_with_opencv(const std::vector<double>& coefficients,
                                     const cv::Vec3d& point) {
    std::vector<cv::Vec2d> normalized;
    cv::projectPoints(std::vector{point}, cv::Vec3d{}, cv::Vec3d{}, cv::Matx33d::eye(),
                      coefficients, normalized);
    return normalized.front();
}

/// Khomutenko, Garcia and Martinet, 2016.
inline cv::Vec2d project_extended_unified(double alpha, double beta, const cv::Vec3d& point) {
    const double rho = std::hypot(std::sqrt(beta) * std::hypot(point[0], point[1]), point[2]);
    return cv::Vec2d{point[0], point[1]} / (alpha * rho + (1 - alpha) * point[2]);
}

inline cv::Vec2d make_radial_position(double radius, const cv::Vec3d& point) {
    const double phi = std::atan2(point[1], point[0]);
    return {radius * std::cos(phi), radius * std::sin(phi)};
}

/// Devernay and Faugeras, 2001.
inline cv::Vec2d project_field_of_view(double omega, const cv::Vec3d& point) {
    const double radius = std::hypot(point[0], point[1]);
    return make_radial_position(std::atan2(2 * radius * std::tan(omega / 2), point[2]) / omega,
                                point);
}

/// Fitzgibbon, 2001: the ray of radius r is (r, 1 + k r^2). This finds r by bisection.
inline cv::Vec2d project_division(double k, const cv::Vec3d& point) {
    const double theta = std::atan2(std::hypot(point[0], point[1]), point[2]);
    double low = 0;
    double high = k > 0 ? 1 / std::sqrt(k) : 1e4;
    for (int iteration = 0; iteration < 80; ++iteration) {
        const double middle = (low + high) / 2;
        (std::atan2(middle, 1 + k * middle * middle) < theta ? low : high) = middle;
    }
    return make_radial_position(low, point);
}

/// Weng, Cohen and Herniou, 1992: decentering and thin prism terms at the equidistant position.
inline cv::Vec2d project_thin_prism_fisheye(const std::vector<double>& c, const cv::Vec3d& point) {
    const cv::Vec2d m = project_fisheye({}, point);
    const cv::Vec3d normalized{m[0], m[1], 1};
    return project_fisheye({c[0], c[1], c[4], c[5]}, point) - m +
           project_with_opencv({0, 0, c[2], c[3], 0, 0, 0, 0, c[6], 0, c[7], 0}, normalized);
}

/// Project Aria's model, which applies the tangential and thin prism terms after the radial
/// polynomial.
inline cv::Vec2d project_fisheye624(const std::vector<double>& c, const cv::Vec3d& point) {
    const cv::Vec2d m = project_fisheye({c.begin(), c.begin() + 6}, point);
    const double r2 = m.dot(m);
    return {
        m[0] + c[6] * (2 * m[0] * m[0] + r2) + 2 * c[7] * m[0] * m[1] + c[8] * r2 + c[9] * r2 * r2,
        m[1] + c[7] * (2 * m[1] * m[1] + r2) + 2 * c[6] * m[0] * m[1] + c[10] * r2 +
            c[11] * r2 * r2};
}

/// Projects `point` with the reference formulas, which do not check the valid domain.
inline cv::Vec2d project_reference(const camera& lens, const cv::Vec3d& point) {
    const intrinsics& k = lens.intrinsics();
    // Mei and Rives, 2007: OpenCV's model, with the projection center at a distance xi behind the
    // center of the unit sphere.
    const cv::Vec3d shifted_point = cv::normalize(point) + cv::Vec3d{0, 0, k.xi};
    cv::Vec2d m;
    switch (lens.model()) {
    case lens_model::fisheye: m = project_fisheye(lens.distortion(), point); break;
    case lens_model::double_sphere: m = project_double_sphere(k.xi, k.alpha, point); break;
    case lens_model::extended_unified: m = project_extended_unified(k.alpha, k.beta, point); break;
    case lens_model::field_of_view: m = project_field_of_view(lens.distortion()[0], point); break;
    case lens_model::division: m = project_division(lens.distortion()[0], point); break;
    case lens_model::thin_prism_fisheye:
        m = project_thin_prism_fisheye(lens.distortion(), point);
        break;
    case lens_model::fisheye624: m = project_fisheye624(lens.distortion(), point); break;
    default: m = project_with_opencv(lens.distortion(), shifted_point);
    }
    return {k.fx * m[0] + k.skew * m[1] + k.cx, k.fy * m[1] + k.cy};
}

}  // namespace ferry::test
