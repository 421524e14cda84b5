#include "camera/lens_benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <iterator>

#include <opencv2/calib3d.hpp>

#include <ferry/device_camera.hpp>
#include <ferry/error.hpp>
#include <ferry/transfer.hpp>

#include "camera/trajectory.hpp"

namespace ferry::apps {
namespace {

constexpr double tolerance_px = 0.01;
// The boundary of the lens model's valid domain differs slightly between float and double.
constexpr double max_validity_mismatch_fraction = 0.01;

/// Accumulates the differences between an implementation's pixels and those of ferry::camera.
struct pixel_errors {
    double max_error_px = 0;
    std::size_t validity_mismatch_count = 0;  ///< Points that only one of the two finds valid.

    /// An invalid point is empty in `expected`, and NaN in `actual`.
    void add(const std::optional<cv::Point2d>& expected, const cv::Point2d& actual) {
        if (expected.has_value() == std::isnan(actual.x + actual.y)) {
            ++validity_mismatch_count;
        } else if (expected) {
            max_error_px = std::max(max_error_px, cv::norm(*expected - actual));
        }
    }
};

struct lens_implementation {
    std::string name;
    std::function<void()> run;                 ///< Blocks until the output is complete.
    std::function<pixel_errors()> get_errors;  ///< Checks the output of the latest `run`.
};

/// OpenCV's calib3d has only these three models, and it ignores skew.
bool is_supported_by_opencv(const ferry::camera& camera) {
    const lens_model model = camera.model();
    return (model == lens_model::pinhole || model == lens_model::radial_tangential ||
            model == lens_model::fisheye) &&
           camera.intrinsics().skew == 0;
}

/// The last of `implementations` is OpenCV's. It is omitted if OpenCV does not support `camera`.
std::vector<lens_result> run_lens_task(const std::string& task, const ferry::camera& camera,
                                       std::size_t point_count,
                                       std::vector<lens_implementation> implementations,
                                       seconds budget) {
    const bool has_opencv = is_supported_by_opencv(camera);
    if (!has_opencv) {
        implementations.pop_back();
    }
    benchmark suite;
    for (const lens_implementation& candidate : implementations) {
        const auto verify = [&] {
            candidate.run();
            const pixel_errors errors = candidate.get_errors();
            const double mismatch_fraction = static_cast<double>(errors.validity_mismatch_count) /
                                             static_cast<double>(point_count);
            return verification{errors.max_error_px <= tolerance_px &&
                                    mismatch_fraction <= max_validity_mismatch_fraction,
                                errors.max_error_px};
        };
        suite.add({.name = candidate.name, .run = candidate.run, .verify = verify});
    }
    const std::vector<benchmark_result> rows = suite.measure(budget);
    const auto opencv_time = has_opencv ? std::optional{rows.back().time} : std::nullopt;
    std::vector<lens_result> results(rows.size());
    std::ranges::transform(rows, results.begin(), [&](const benchmark_result& row) {
        return lens_result{row, task, point_count, opencv_time};
    });
    return results;
}

/// A ray is correct if it projects back onto its pixel.
pixel_errors get_ray_errors(const ferry::camera& camera, const cv::Mat3f& rays) {
    pixel_errors errors;
    for (int y = 0; y < rays.rows; ++y) {
        for (int x = 0; x < rays.cols; ++x) {
            const cv::Point2d pixel(x, y);
            if (std::isnan(rays(y, x)[0])) {
                errors.validity_mismatch_count += camera.unproject(pixel) ? 1 : 0;
            } else {
                errors.add(camera.project(rays(y, x)), pixel);
            }
        }
    }
    return errors;
}

std::vector<lens_result> benchmark_rays(const ferry::device& device, const ferry::camera& camera,
                                        seconds budget) {
    cv::Mat2f pixels{camera.size()};
    pixels.forEach(
        [](cv::Vec2f& pixel, const int* index) { pixel = cv::Vec2i{index[1], index[0]}; });
    const frame device_pixels = upload(device, pixels);
    const frame rays{device, format::xyz32f, pixels.size()};
    const device_camera lens{device, camera};
    const auto unproject = [&] {
        lens.unproject(device_pixels, rays);
        device.finish();
    };

    frame first_rays;
    const auto compute_first_rays = [&] {
        first_rays = device_camera{device, camera}.rays();
        device.finish();
    };

    const bool is_fisheye = camera.model() == lens_model::fisheye;
    cv::Mat normalized_points;  // On the plane z = 1.
    const auto undistort_points = [&, pixel_list = pixels.reshape(2, 1),
                                   matrix = camera.intrinsics().matrix()] {
        if (is_fisheye) {
            cv::fisheye::undistortPoints(pixel_list, normalized_points, matrix,
                                         camera.distortion());
        } else {
            cv::undistortPoints(pixel_list, normalized_points, matrix, camera.distortion());
        }
    };
    const auto get_opencv_errors = [&] {
        cv::Mat opencv_rays;
        cv::convertPointsToHomogeneous(normalized_points, opencv_rays);
        return get_ray_errors(camera, opencv_rays.reshape(3, pixels.rows));
    };
    return run_lens_task("rays", camera, pixels.total(),
                         {{"device_camera::unproject", unproject,
                           [&] { return get_ray_errors(camera, download(rays)); }},
                          {"device_camera::rays, first call", compute_first_rays,
                           [&] { return get_ray_errors(camera, download(first_rays)); }},
                          {is_fisheye ? "cv::fisheye::undistortPoints" : "cv::undistortPoints",
                           undistort_points, get_opencv_errors}},
                         budget);
}

/// Returns random visible points in world coordinates. They lie well in front of the camera, where
/// OpenCV's formulas are valid.
cv::Mat3f make_visible_points(const ferry::device& device, const ferry::camera& camera,
                              const ferry::pose& pose, int count) {
    constexpr float min_ray_z = 0.1F;
    const cv::Mat3f rays = download(device_camera{device, camera}.rays());
    std::vector<cv::Vec3f> forward_rays;
    std::ranges::copy_if(std::span{rays[0], rays.total()}, std::back_inserter(forward_rays),
                         [](const cv::Vec3f& ray) { return ray[2] > min_ray_z; });
    if (forward_rays.empty()) {
        throw error{std::format("the camera has no pixel whose ray has z > {}", min_ray_z)};
    }
    cv::RNG random;
    cv::Mat3f points(1, count);
    for (cv::Vec3f& point : points) {
        const cv::Vec3d ray = forward_rays[random(forward_rays.size())];
        point = pose.position() + pose.rotation() * ray * random.uniform(5.0, 50.0);
    }
    return points;
}

std::vector<lens_result> benchmark_projection(const ferry::device& device,
                                              const ferry::camera& camera, int point_count,
                                              seconds budget) {
    const pose camera_pose = make_orbit(1).front();
    const pose world_to_camera = camera_pose.inverse();
    const cv::Matx33d rotation = world_to_camera.rotation();
    const cv::Vec3d& translation = world_to_camera.position();
    const cv::Mat3f points = make_visible_points(device, camera, camera_pose, point_count);
    const auto get_errors = [&](const cv::Mat2f& projected) {
        pixel_errors errors;
        for (int index = 0; index < point_count; ++index) {
            const cv::Vec3d point = rotation * cv::Vec3d{points(index)} + translation;
            errors.add(camera.project(point), cv::Point2f{projected(index)});
        }
        return errors;
    };

    const frame device_points = upload(device, points, format::xyz32f);
    const frame device_pixels{device, format::pair32f, points.size()};
    const device_camera lens{device, camera, camera_pose};
    const auto project = [&] {
        lens.project(device_points, device_pixels);
        device.finish();
    };

    const bool is_fisheye = camera.model() == lens_model::fisheye;
    cv::Vec3d rotation_vector;
    cv::Rodrigues(rotation, rotation_vector);
    cv::Mat pixels;
    const auto project_points = [&, matrix = camera.intrinsics().matrix()] {
        if (is_fisheye) {
            cv::fisheye::projectPoints(points, pixels, rotation_vector, translation, matrix,
                                       camera.distortion());
        } else {
            cv::projectPoints(points, rotation_vector, translation, matrix, camera.distortion(),
                              pixels);
        }
    };
    return run_lens_task(
        "project", camera, points.total(),
        {{"device_camera::project", project, [&] { return get_errors(download(device_pixels)); }},
         {is_fisheye ? "cv::fisheye::projectPoints" : "cv::projectPoints", project_points,
          [&] { return get_errors(pixels); }}},
        budget);
}

}  // namespace

std::vector<lens_result> benchmark_lens_functions(const ferry::device& device,
                                                  const ferry::camera& camera, int point_count,
                                                  seconds budget) {
    std::vector<lens_result> results = benchmark_rays(device, camera, budget / 2);
    std::ranges::move(benchmark_projection(device, camera, point_count, budget / 2),
                      std::back_inserter(results));
    return results;
}

}  // namespace ferry::apps
