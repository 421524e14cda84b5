#include "camera/pose_benchmark.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/core.hpp>

#include <ferry/transfer.hpp>

#include "camera/scene.cl.hpp"
#include "camera/trajectory.hpp"

namespace ferry::apps {
namespace {

constexpr int verified_pose_count = 3;
constexpr int waited_frame_count = 20;
constexpr double max_verified_pixel_count = 1280 * 720;

std::vector<cv::Matx44f> make_orbit_matrices(int count) {
    std::vector<cv::Matx44f> matrices(count);
    std::ranges::transform(make_orbit(count), matrices.begin(), [](const ferry::pose& pose) {
        return cv::Matx44f{pose.camera_to_world(axes::opencv)};
    });
    return matrices;
}

/// Verification traces dozens of images, which is slow on a CPU device, so it limits their size.
ferry::camera scale_for_verification(const ferry::camera& camera) {
    const cv::Size2d size = camera.size();
    const double scale = std::min(1.0, std::sqrt(max_verified_pixel_count / size.area()));
    return camera.scaled({cvCeil(size.width * scale), cvCeil(size.height * scale)});
}

/// Times each method along an orbit, waiting either after each frame or only after the last.
std::vector<benchmark_result> time_pose_uploads(const ferry::device& device,
                                                const std::vector<pose_upload_method>& methods,
                                                bool wait_per_frame, seconds budget) {
    const int frame_count = wait_per_frame ? waited_frame_count : queued_frame_count;
    const std::vector<cv::Matx44f> path = make_orbit_matrices(frame_count);
    benchmark suite;
    for (const pose_upload_method& method : methods) {
        const auto run_path = [&] {
            for (const cv::Matx44f& matrix : path) {
                method.transform_rays(matrix);
                if (wait_per_frame || &matrix == &path.back()) {
                    device.finish();
                }
            }
        };
        suite.add({.name = method.name, .run = run_path, .frames_per_call = frame_count});
    }
    return suite.measure(budget);
}

}  // namespace

float get_pixel_angle(const ferry::camera& camera) {
    return static_cast<float>(1 / camera.undistorted().intrinsics().fx);
}

std::vector<bool> verify_pose_uploads(const std::vector<pose_upload_method>& methods,
                                      const frame& world_rays, float pixel_angle) {
    const kernel trace{world_rays.device(), embedded::scene_cl, "trace"};
    const cv::Size size{world_rays.size().width / 2, world_rays.size().height};
    const auto render = [&](const pose_upload_method& method, const cv::Matx44f& matrix) {
        frame image{world_rays.device(), format::bgr8, size};
        method.transform_rays(matrix);
        trace({size}, reads(world_rays), writes(image), pixel_angle);
        return image;
    };
    const std::vector<cv::Matx44f> path = make_orbit_matrices(verified_pose_count);
    std::vector<cv::Mat> expected(path.size());
    std::ranges::transform(path, expected.begin(), [&](const cv::Matx44f& matrix) {
        return download(render(methods.front(), matrix));
    });
    std::vector<bool> verified;
    for (const pose_upload_method& method : methods) {
        std::vector<frame> images;
        std::ranges::transform(path, std::back_inserter(images),
                               [&](const cv::Matx44f& matrix) { return render(method, matrix); });
        verified.push_back(
            std::ranges::equal(images, expected, [](const frame& image, const cv::Mat& reference) {
                return cv::norm(download(image), reference, cv::NORM_INF) == 0;
            }));
    }
    return verified;
}

std::vector<pose_result> benchmark_pose_uploads(const ferry::device& device,
                                                const ferry::camera& camera, seconds budget) {
    const ferry::camera verified_camera = scale_for_verification(camera);
    const ray_frames rays{device, verified_camera};
    const std::vector<bool> verified = verify_pose_uploads(
        make_pose_upload_methods(rays), rays.world_rays, get_pixel_angle(verified_camera));

    const auto methods = make_pose_upload_methods({device, camera.scaled({timed_ray_count, 1})});
    const auto queued = time_pose_uploads(device, methods, false, budget * 2 / 3);
    const auto waited = time_pose_uploads(device, methods, true, budget / 3);

    std::vector<pose_result> results(methods.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
        results[index] = {methods[index].name, verified[index], queued[index].time,
                          waited[index].time};
    }
    return results;
}

}  // namespace ferry::apps
