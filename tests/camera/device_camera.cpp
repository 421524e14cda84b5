#include <ferry/device_camera.hpp>
#include <ferry/transfer.hpp>

#include "camera/test_cameras.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

camera make_small_barrel_camera() {
    return {{37, 5}, {30, 31, 18.2, 2.1}, lens_model::radial_tangential, {-0.2, 0.05, 1e-3, -2e-3}};
}

/// Computes the ray of each pixel on the host, in world coordinates.
cv::Mat3d compute_host_rays(const camera& lens, const pose& camera_pose = {}) {
    cv::Mat3d rays{lens.size()};
    rays.forEach([&](cv::Vec3d& ray, const int* index) {
        ray = camera_pose.rotation() * unproject_or_nan(lens, cv::Vec2d(index[1], index[0]));
    });
    return rays;
}

/// Returns a view of `pixels` as xyz32f, since a guarded_frame with three channels has a BGR
/// format.
frame view_as_xyz(const frame& pixels) {
    return {pixels.device(), pixels.buffer(), format::xyz32f, pixels.size(),
            plane_placement{pixels.offset(), pixels.pitch()}};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(device_cameras, device_fixture)

BOOST_AUTO_TEST_CASE(rays_are_cached_and_independent_of_pose) {
    for (const test_camera& entry : make_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(entry.name);
        const camera lens =
            entry.camera.scaled(select_for_simulator(cv::Size{131, 67}, cv::Size{19, 3}));
        const device_camera gpu_camera{gpu, lens, make_oblique_pose()};
        BOOST_TEST(check_near(2e-5, download(gpu_camera.rays()), compute_host_rays(lens)));
        BOOST_TEST(&gpu_camera.rays() == &device_camera{gpu_camera}.rays());
        BOOST_TEST((gpu_camera.rays().kernel_access() == access::read));
    }
}

BOOST_AUTO_TEST_CASE(rays_near_pole_are_accurate_or_invalid) {
    // The numerator and denominator are both 0 near a radius of 1.6, which the image corners
    // include.
    const camera lens{{2880, 1860},
                      {1500, 1500, 1440, 930},
                      lens_model::radial_tangential,
                      {-0.1, -0.12, -2e-4, 1e-4, 0.007, 0.3, -0.25, 0}};
    cv::Mat2f pixels(1, select_for_simulator(20'000, 20));
    cv::RNG{1}.fill(pixels, cv::RNG::UNIFORM, cv::Scalar{0, 0}, cv::Scalar{600, 400});
    const frame directions{gpu, format::xyz32f, pixels.size()};
    device_camera{gpu, lens}.unproject(upload(gpu, pixels), directions);
    const cv::Mat3f rays = download(directions);
    int valid_count = 0;
    double max_error = 0;
    for (int index = 0; index < pixels.cols; ++index) {
        if (const auto reprojected = lens.project(rays(index))) {
            ++valid_count;
            max_error =
                std::max(max_error, cv::norm(cv::Vec2d{*reprojected} - cv::Vec2d{pixels(index)}));
        }
    }
    BOOST_TEST(valid_count > pixels.cols / 4);
    BOOST_TEST(max_error < 0.01);
}

BOOST_AUTO_TEST_CASE(enqueued_kernels_keep_their_pose) {
    device_camera gpu_camera{gpu, make_small_barrel_camera()};
    std::vector<frame> results(select_for_simulator(300, 3));
    for (int index = 0; frame& directions : results) {
        directions = frame{gpu, format::xyz32f, make_small_barrel_camera().size()};
        gpu_camera.set_pose(make_oblique_pose(index++));
        gpu_camera.world_rays(directions);
    }
    for (int index = 0; const frame& directions : results) {
        BOOST_TEST(
            check_near(1e-5, download(directions),
                       compute_host_rays(make_small_barrel_camera(), make_oblique_pose(index++))));
    }
}

BOOST_AUTO_TEST_CASE(set_pose_updates_matrices_of_all_copies) {
    const device_camera gpu_camera{gpu, make_small_barrel_camera()};
    const pose camera_pose = make_oblique_pose();
    device_camera{gpu_camera}.set_pose(camera_pose);
    BOOST_TEST(
        check_near(1e-6, gpu_camera.matrices().at(0), camera_pose.camera_to_world(axes::opencv)));
    BOOST_TEST(
        check_near(1e-6, gpu_camera.matrices().at(1), camera_pose.world_to_camera(axes::opencv)));
}

BOOST_AUTO_TEST_CASE(project_and_unproject_stay_in_bounds_for_any_layout) {
    const camera lens = make_small_barrel_camera();
    const pose camera_pose = make_oblique_pose();
    const device_camera gpu_camera{gpu, lens, camera_pose};
    for (const cv::Size size : {cv::Size{1, 1},
                                {7, 1},
                                {16, 1},
                                {17, 3},
                                {1, 33},
                                {select_for_simulator(10'007, 65), 1}}) {
        const cv::Mat3f camera_points = make_random_points(35 * degree, size);
        const cv::Mat3f points = transform_elements(camera_points, [&](const cv::Vec3d& point) {
            return transform_to_world(camera_pose, point);
        });
        const cv::Mat2d expected_pixels = transform_elements(
            camera_points, [&](const cv::Vec3d& point) { return project_or_nan(lens, point); });
        const cv::Mat3d expected_rays =
            transform_elements(camera_points, [&](const cv::Vec3d& point) -> cv::Vec3d {
                return camera_pose.rotation() * cv::normalize(point);
            });
        for (const placement layout : {placement{}, {.shift = 4, .padding = 20}}) {
            BOOST_TEST_INFO_SCOPE(size << " shifted by " << layout.shift);
            const guarded_frame input{gpu, points, layout};
            const guarded_frame pixels{gpu, make_noise(size, CV_32FC2), layout};
            const guarded_frame rays{gpu, make_noise(size, CV_32FC3), layout};
            gpu_camera.project(view_as_xyz(input.frame()), pixels.frame());
            gpu_camera.unproject(pixels.frame(), view_as_xyz(rays.frame()));
            BOOST_TEST(check_near(1e-3, read_raw_plane(pixels.frame()), expected_pixels));
            BOOST_TEST(check_near(1e-5, read_raw_plane(rays.frame()), expected_rays));
            BOOST_TEST(input.check_contents(points));
            BOOST_TEST(pixels.check_contents(read_raw_plane(pixels.frame())));
            BOOST_TEST(rays.check_contents(read_raw_plane(rays.frame())));
        }
    }
}

BOOST_AUTO_TEST_CASE(world_rays_writes_only_its_region) {
    const cv::Rect area{{3, 2}, make_small_barrel_camera().size()};
    cv::Mat canvas = make_noise({45, 9}, CV_32FC3);
    const frame canvas_frame = upload(gpu, canvas, format::xyz32f);
    device_camera{gpu, make_small_barrel_camera(), make_oblique_pose()}.world_rays(
        canvas_frame.region(area));
    const cv::Mat written = download(canvas_frame);
    BOOST_TEST(check_near(1e-5, written(area),
                          compute_host_rays(make_small_barrel_camera(), make_oblique_pose())));
    written(area).copyTo(canvas(area));
    BOOST_TEST(check_bytes_equal(written, canvas));
}

BOOST_AUTO_TEST_CASE(lens_source_works_in_custom_kernel) {
    // The typedef fails to compile if lens_source() leaves one of these unprefixed names defined.
    const kernel round_trip_kernel{gpu, lens_source() + R"(
        typedef float real, lanes, lens, project, unproject, distort, LANES;
        kernel void round_trip(constant ferry_lens* camera_lens, global const float* points, global float* pixels, global float* rays) {
            const size_t i = get_global_id(0);
            const float2 pixel = ferry_project(camera_lens, vload3(i, points));
            vstore2(pixel, i, pixels);
            vstore3(ferry_unproject(camera_lens, pixel), i, rays);
        })",
                                   "round_trip"};
    const cv::Size size{select_for_simulator(200, 6), 1};
    const cv::Range valid_columns{1, size.width};
    const frame pixels{gpu, format::pair32f, size};
    const frame rays{gpu, format::xyz32f, size};
    for (const test_camera& entry : make_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(entry.name);
        cv::Mat3f points = make_random_points(entry.max_angle, size);
        points(0) = {0, 0, -1};
        const device_camera gpu_camera{gpu, entry.camera, make_oblique_pose()};
        round_trip_kernel({size}, gpu_camera.lens(),
                          argument::pointer_to(reads(upload(gpu, points))),
                          argument::pointer_to(writes(pixels)), argument::pointer_to(writes(rays)));
        const cv::Mat3f valid_points = points.colRange(valid_columns);
        BOOST_TEST(check_near(0.005, download(pixels).colRange(valid_columns),
                              transform_elements(valid_points, [&](const cv::Vec3d& point) {
                                  return project_or_nan(entry.camera, point);
                              })));
        BOOST_TEST(check_near(2e-5, download(rays).colRange(valid_columns),
                              transform_elements(valid_points, [](const cv::Vec3d& point) {
                                  return cv::normalize(point);
                              })));
        BOOST_TEST(std::isnan(download(pixels).at<float>(0)));
        BOOST_TEST(std::isnan(download(rays).at<float>(0)));
    }
}

BOOST_AUTO_TEST_CASE(invalid_frames_are_rejected) {
    const device_camera gpu_camera{gpu, make_small_barrel_camera()};
    const frame points{gpu, format::xyz32f, {8, 1}};
    const frame pixels{gpu, format::pair32f, {8, 1}};
    FERRY_CHECK_ERROR("xyz32f", gpu_camera.project(pixels, pixels));
    FERRY_CHECK_ERROR("pair32f", gpu_camera.unproject(points, points));
    FERRY_CHECK_ERROR("7x1", gpu_camera.project(points, pixels.region({0, 0, 7, 1})));
    FERRY_CHECK_ERROR("37x5", gpu_camera.world_rays(points));
    FERRY_CHECK_ERROR("read-only",
                      gpu_camera.world_rays(frame{gpu, format::xyz32f, {37, 5}}.read_only_view()));
    FERRY_CHECK_ERROR(
        "shares its OpenCL buffer",
        gpu_camera.unproject(frame{gpu, points.buffer(), format::pair32f, {8, 1}}, points));
    FERRY_CHECK_ERROR("empty", gpu_camera.project({}, pixels));
    FERRY_CHECK_ERROR("another device",
                      gpu_camera.project(points, frame(device{}, format::pair32f, {8, 1})));
    FERRY_CHECK_ERROR(
        "size", device_camera(gpu, camera({}, make_small_barrel_camera().intrinsics())).rays());
}

BOOST_AUTO_TEST_SUITE_END()
