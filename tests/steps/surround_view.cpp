// Tests surround_view() with four fisheye cameras on a simulated vehicle.

#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

/// Returns the color of the ground plane z = 0 at `point`: sinusoids with periods of several
/// meters.
cv::Vec3d get_ground_color(const cv::Vec3d& point) {
    return {128 + 90 * std::sin(point[0]), 128 + 90 * std::cos(0.8 * point[1]),
            128 + 90 * std::sin(0.5 * (point[0] + point[1]))};
}

cv::Vec3d get_ground_point(const ground_grid& ground, cv::Point position) {
    return ground.origin + position.x * ground.across + position.y * ground.down;
}

/// Renders the ground plane as seen from `view`.
cv::Mat render_ground(const placed_camera& view) {
    cv::Mat3b image{view.camera.size(), cv::Vec3b{}};
    for (int y = 0; y < image.rows; ++y) {
        for (int x = 0; x < image.cols; ++x) {
            const cv::Vec3d ray =
                view.pose.rotation() * unproject_or_nan(view.camera, cv::Vec2i{x, y});
            if (const cv::Vec3d& origin = view.pose.position(); ray[2] < 0) {
                image(y, x) = get_ground_color(origin - origin[2] / ray[2] * ray);
            }
        }
    }
    return image;
}

/// Returns four different fisheye cameras on the sides of a vehicle, looking outward and down.
/// `heading` is in degrees.
std::vector<placed_camera> make_vehicle_cameras(double heading) {
    std::vector<placed_camera> cameras;
    for (int side = 0; side < 4; ++side) {
        const double angle = (heading + 90 * side) * degree;
        const cv::Vec3d outward{std::cos(angle), std::sin(angle), 0};
        const cv::Vec3d up{0, 0, 1};
        cameras.push_back({{{160, 120},
                            {60.0 + side, 61, 79.5 - side, 59.5},
                            lens_model::fisheye,
                            {0.02, -0.003 * side, 0, 0}},
                           pose::look_at(outward + 2 * up, 5 * outward, up)});
    }
    return cameras;
}

/// Returns the distance in pixels from the projection of `point` to the nearest outermost row or
/// column of the image of `view`. It is negative if `point` is not visible.
double get_image_margin(const placed_camera& view, const cv::Vec3d& point) {
    const std::optional<cv::Point2d> projection =
        view.camera.project(view.pose.rotation().t() * (point - view.pose.position()));
    const cv::Size size = view.camera.size();
    return projection ? std::min({projection->x, projection->y, size.width - 1 - projection->x,
                                  size.height - 1 - projection->y})
                      : -1;
}

struct vehicle_fixture {
    /// Computes the expected surround view of `images` in double precision.
    [[nodiscard]] reference_image compute_expected_view(const std::vector<cv::Mat>& images) const {
        std::vector<pixel_function> ground_views;
        ground_views.reserve(cameras.size());
        for (int index = 0; const auto& [lens, camera_pose] : cameras) {
            ground_views.push_back(reference_pipeline{format::bgr8, {images[index++]}}
                                       .ground_view(lens, camera_pose, ground)
                                       .evaluate_output());
        }
        return {ground.size, [&](cv::Point position) {
                    interval_pixel sum{};
                    double total_weight = 0;
                    for (int index = 0; const placed_camera& view : cameras) {
                        const double weight = std::max(
                            0.0, get_image_margin(view, get_ground_point(ground, position)));
                        add_weighted_pixel(sum, ground_views[index++](position), weight);
                        total_weight += weight;
                    }
                    if (total_weight == 0) {
                        return interval_pixel{make_exact(fill[0]), make_exact(fill[1]),
                                              make_exact(fill[2])};
                    }
                    interval_pixel mean{};
                    add_weighted_pixel(mean, sum, 1 / total_weight);
                    return mean;
                }};
    }

    [[nodiscard]] plan make_surround_plan(const ferry::device& device,
                                          const format& input = format::bgr8) const {
        return {device, {surround_view(cameras, ground, fill)}, input, {160, 120}};
    }

    std::vector<placed_camera> cameras = make_vehicle_cameras(0);
    /// The side of `ground` in pixels. The grid covers 8x8 m.
    int side = select_for_simulator(67, 9);
    ground_grid ground{{side, side}, {-4, 4, 0}, {8.0 / side, 0, 0}, {0, -8.0 / side, 0}};
    cv::Scalar fill{255, 0, 250};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(surround_views, vehicle_fixture)

BOOST_AUTO_TEST_CASE(four_fisheye_views_reconstruct_ground, *skip_on_simulator()) {
    std::vector<cv::Mat> images;
    std::ranges::transform(cameras, std::back_inserter(images), render_ground);
    cv::Mat3b expected{ground.size};
    std::array<int, 5> pixels_by_camera_count{};
    for (int index = 0; index < ground.size.area(); ++index) {
        const cv::Vec3d point = get_ground_point(ground, {index % side, index / side});
        const auto camera_count = std::ranges::count_if(
            cameras, [&](const placed_camera& view) { return get_image_margin(view, point) > 0; });
        expected(index) = camera_count > 0 ? get_ground_color(point) : cv::Vec3d{fill.val};
        ++pixels_by_camera_count.at(camera_count);
    }
    BOOST_TEST_REQUIRE(std::min({pixels_by_camera_count[0], pixels_by_camera_count[1],
                                 pixels_by_camera_count[2]}) > 100);

    const plan surround_plan = make_surround_plan(open_device_with_lanes(8));
    cv::Mat result;
    surround_plan.merge(images, result);
    BOOST_TEST(surround_plan.inputs() == 4);
    BOOST_TEST(surround_plan.passes().size() == 1U);
    // The rendered images are rounded, and are interpolated between pixels up to 0.2 m apart.
    BOOST_TEST(check_near(2, result, expected));
}

BOOST_AUTO_TEST_CASE(samples_are_weighted_by_image_margin_after_update) {
    std::vector<cv::Mat> images;
    for (const int seed : {1, 2, 3, 4}) {
        images.push_back(make_random_image(format::bgr8, {160, 120}, seed));
    }
    for (const device& gpu : open_test_devices(8)) {
        plan surround_plan = make_surround_plan(gpu);
        for (const double heading : {17, 50}) {
            cameras = make_vehicle_cameras(heading);
            surround_plan.update(0, surround_view(cameras, ground, fill));
            cv::Mat result;
            surround_plan.merge(images, result);
            BOOST_TEST(check_encoded_image(format::bgr8, {result}, compute_expected_view(images)));
        }
    }
}

BOOST_AUTO_TEST_CASE(surround_view_rejects_invalid_arguments) {
    const device gpu;
    FERRY_CHECK_ERROR("depth", make_surround_plan(gpu, format::depth16));
    cameras[2].camera = cameras[2].camera.scaled({80, 60});
    FERRY_CHECK_ERROR("80x60", make_surround_plan(gpu));
    cameras.resize(max_merged_frames + 1, cameras[0]);
    FERRY_CHECK_ERROR("16", make_surround_plan(gpu));
    cameras.clear();
    FERRY_CHECK_ERROR("surround_view", make_surround_plan(gpu));
    cameras = make_vehicle_cameras(0);
    ground.origin[0] = NAN;
    FERRY_CHECK_ERROR("finite", make_surround_plan(gpu));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
