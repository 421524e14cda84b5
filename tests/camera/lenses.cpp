#include <opencv2/calib3d.hpp>

#include <ferry/device_camera.hpp>
#include <ferry/plan.hpp>
#include <ferry/transfer.hpp>
#include <ferry/warps.hpp>

#include "camera/reference_projection.hpp"
#include "camera/test_cameras.hpp"
#include "support/devices.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

/// Returns cameras of the models that make_test_cameras() lacks.
std::vector<test_camera> make_additional_test_cameras() {
    const cv::Size size{512, 480};
    const intrinsics wide_intrinsics{240, 241, 254.5, 237};
    return {
        {"extended unified",
         {size,
          {.fx = 240, .fy = 241, .cx = 254.5, .cy = 237, .alpha = 0.63, .beta = 1.1},
          lens_model::extended_unified},
         110 * degree},
        {"field of view", {size, wide_intrinsics, lens_model::field_of_view, {0.92}}, 110 * degree},
        {"field of view, small omega",
         {size, wide_intrinsics, lens_model::field_of_view, {-0.004}},
         60 * degree},
        {"division, barrel", {size, wide_intrinsics, lens_model::division, {-0.3}}, 100 * degree},
        {"division, pincushion", {size, wide_intrinsics, lens_model::division, {0.1}}, 50 * degree},
        {"thin prism fisheye",
         {size,
          wide_intrinsics,
          lens_model::thin_prism_fisheye,
          {0.02, -4e-3, 6e-4, -9e-4, 1e-3, -1e-4, 2e-3, -1e-3}},
         100 * degree},
        {"fisheye624",
         {size,
          wide_intrinsics,
          lens_model::fisheye624,
          {-0.03, 0.1, -0.07, 0.01, 3e-3, -7e-4, 4e-4, -9e-4, -6e-4, 2e-4, 8e-4, -1e-4}},
         85 * degree}};
}

std::vector<test_camera> make_all_test_cameras() {
    std::vector<test_camera> cameras = make_test_cameras();
    std::ranges::copy(make_additional_test_cameras(), std::back_inserter(cameras));
    return cameras;
}

/// Returns a 480x270 camera with a rational lens. Its numerator and denominator are quadratics in q
/// = r^2, multiplied by (1 - q / `zero`) and (1 - q / `pole`).
camera make_cancelling_lens(double zero, double pole, const cv::Vec2d& numerator = {3.9, 0.2},
                            const cv::Vec2d& denominator = {4.4, 0.9}) {
    const auto expand = [](const cv::Vec2d& c, double root) {
        return cv::Vec3d{c[0] - 1 / root, c[1] - c[0] / root, -c[1] / root};
    };
    const cv::Vec3d n = expand(numerator, zero);
    const cv::Vec3d d = expand(denominator, pole);
    return {{480, 270},
            {300, 300, 239.5, 134.5},
            lens_model::radial_tangential,
            {n[0], n[1], 0, 0, n[2], d[0], d[1], d[2]}};
}

/// Returns the angle from the optical axis at which the reference projection stops being monotonic.
double find_monotonic_limit(const camera& lens) {
    constexpr double step = 0.1 * degree;
    double angle = step / 2;
    while (project_reference(lens, make_ray(angle + step))[0] >
           project_reference(lens, make_ray(angle))[0]) {
        angle += step;
    }
    return angle;
}

/// Runs the lens functions on the device if `gpu` is set, and otherwise on the host. An invalid
/// result is NaN.
struct lens_backend {
    std::optional<device> gpu;

    [[nodiscard]] std::string get_name() const { return gpu ? "device" : "host"; }

    [[nodiscard]] cv::Mat2d project(const camera& lens, const cv::Mat3f& points) const {
        if (!gpu) {
            return transform_elements(
                points, [&](const cv::Vec3d& point) { return project_or_nan(lens, point); });
        }
        const frame pixels{*gpu, format::pair32f, points.size()};
        device_camera{*gpu, lens}.project(upload(*gpu, points, format::xyz32f), pixels);
        return download(pixels);
    }

    [[nodiscard]] cv::Mat3d unproject(const camera& lens, const cv::Mat2d& pixels) const {
        if (!gpu) {
            return transform_elements(
                pixels, [&](const cv::Vec2d& pixel) { return unproject_or_nan(lens, pixel); });
        }
        const frame rays{*gpu, format::xyz32f, pixels.size()};
        device_camera{*gpu, lens}.unproject(upload(*gpu, cv::Mat2f(pixels)), rays);
        return download(rays);
    }

    [[nodiscard]] cv::Vec2d project_point(const camera& lens, const cv::Vec3d& point) const {
        return project(lens, cv::Mat3f(1, 1, cv::Vec3f{point}))(0);
    }
    [[nodiscard]] cv::Vec3d unproject_pixel(const camera& lens, const cv::Vec2d& pixel) const {
        return unproject(lens, cv::Mat2d(1, 1, pixel))(0);
    }
};

struct backend_fixture : device_fixture {
    std::vector<lens_backend> backends{{}, {gpu}};
};

template <int Channels>
bool is_invalid(const cv::Vec<double, Channels>& value) {
    return std::ranges::all_of(value.val, [](double element) { return std::isnan(element); });
}

/// Returns a regular grid of `grid_size` positions that spans an image of `image_size`.
cv::Mat2d make_pixel_grid(cv::Size image_size, cv::Size grid_size) {
    cv::Mat2f pixels{grid_size};
    pixels.forEach([&](cv::Vec2f& pixel, const int* index) {
        pixel = cv::Vec2d{(image_size.width - 1.0) * index[1] / (grid_size.width - 1),
                          (image_size.height - 1.0) * index[0] / (grid_size.height - 1)};
    });
    return pixels;
}

/// Checks that each pixel is either invalid or survives unprojection and projection, and returns
/// the fraction of valid pixels.
double check_round_trip(const lens_backend& backend, const camera& lens) {
    const cv::Mat2d pixels =
        make_pixel_grid(lens.size(), select_for_simulator(cv::Size{161, 121}, cv::Size{9, 7}));
    const cv::Mat3d rays = backend.unproject(lens, pixels);
    const cv::Mat2d reprojected = backend.project(lens, rays);
    std::vector<cv::Vec3d> errors;
    for (int index = 0; index < static_cast<int>(pixels.total()); ++index) {
        if (!is_invalid(rays(index))) {
            errors.emplace_back(cv::norm(reprojected(index) - pixels(index)),
                                cv::norm(project_or_nan(lens, rays(index)) - pixels(index)),
                                1e4 * (cv::norm(rays(index)) - 1));
        }
    }
    BOOST_TEST_REQUIRE(!errors.empty());
    BOOST_TEST(check_near(0.01, errors, std::vector<cv::Vec3d>(errors.size())));
    return static_cast<double>(errors.size()) / static_cast<double>(pixels.total());
}

/// Returns cameras whose formulas are not monotonic or have a pole.
std::vector<std::pair<std::string, camera>> make_non_monotonic_cameras() {
    const auto make_lens = [](lens_model model, std::vector<double> distortion, double xi = 0,
                              double alpha = 0, double beta = 0) {
        return camera{
            {640, 480}, {160, 160, 320, 240, 0, xi, alpha, beta}, model, std::move(distortion)};
    };
    return {
        {"pinhole", make_lens(lens_model::pinhole, {})},
        {"barrel", make_lens(lens_model::radial_tangential, {-0.3, 0, 0, 0})},
        {"barrel that becomes monotonic again",
         make_lens(lens_model::radial_tangential, {-0.4, 0.05, 0, 0})},
        {"rational with a pole",
         make_lens(lens_model::radial_tangential, {0, 0, 0, 0, 0, -0.5, 0, 0})},
        {"fisheye", make_lens(lens_model::fisheye, {-0.1, 0, 0, 0})},
        {"double sphere", make_lens(lens_model::double_sphere, {}, -0.2, 0.7)},
        {"double sphere, low alpha", make_lens(lens_model::double_sphere, {}, 0.3, 0.3)},
        {"unified", make_lens(lens_model::unified, {}, 1.7)},
        {"unified, low xi", make_lens(lens_model::unified, {}, 0.6)},
        {"unified barrel", make_lens(lens_model::unified, {-0.3, 0, 0, 0}, 0.9)},
        {"extended unified", make_lens(lens_model::extended_unified, {}, 0, 0.7, 1.3)},
        {"extended unified, low alpha", make_lens(lens_model::extended_unified, {}, 0, 0.3, 0.8)},
        {"division", make_lens(lens_model::division, {0.2})},
        {"thin prism fisheye",
         make_lens(lens_model::thin_prism_fisheye, {-0.1, 0, 0, 0, 0, 0, 1e-4, 0})},
        {"fisheye624",
         make_lens(lens_model::fisheye624, {0, 0, 0, 0, 0, -1e-3, 0, 0, 0, 0, 0, 0})}};
}

/// Undistorts an image whose two channels hold each pixel's coordinates, so that each output pixel
/// holds the position that it was sampled at.
cv::Mat2f find_sampled_positions(const device& gpu, const camera& lens, const camera& target) {
    const cv::Mat2f coordinates = make_pixel_grid(lens.size(), lens.size());
    cv::Mat positions;
    plan{gpu, {undistort(lens, target)}, format::pair32f, lens.size()}.run(coordinates, positions);
    return positions;
}

/// Returns, for each pixel of `target`, the reference projection of its ray in `lens`.
cv::Mat2d find_reference_positions(const camera& lens, const camera& target) {
    const cv::Matx33d to_ray = target.intrinsics().matrix().inv();
    return transform_elements(
        make_pixel_grid(target.size(), target.size()), [&](const cv::Vec2d& pixel) {
            return project_reference(lens, to_ray * cv::Vec3d{pixel[0], pixel[1], 1});
        });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(lenses, backend_fixture)

BOOST_AUTO_TEST_CASE(every_model_matches_reference) {
    for (const test_camera& entry : make_all_test_cameras()) {
        cv::Mat3f points = make_random_points(entry.max_angle, {select_for_simulator(1000, 20), 1});
        points(0) = {0, 0, 3};
        const cv::Mat2d pixels = transform_elements(
            points, [&](const cv::Vec3d& point) { return project_reference(entry.camera, point); });
        const cv::Mat3d rays =
            transform_elements(points, [](const cv::Vec3d& point) { return cv::normalize(point); });
        for (const lens_backend& backend : backends) {
            BOOST_TEST_INFO_SCOPE(entry.name << " on the " << backend.get_name());
            BOOST_TEST(check_near(backend.gpu ? 0.005 : 1e-8, backend.project(entry.camera, points),
                                  pixels));
            BOOST_TEST(check_near(backend.gpu ? 2e-5 : 1e-8,
                                  backend.unproject(entry.camera, pixels), rays));
        }
    }
}

BOOST_AUTO_TEST_CASE(fisheye_matches_opencv_in_front_of_camera) {
    const camera lens{
        {}, {190, 191, 254.5, 257, 1.9}, lens_model::fisheye, {0.03, -0.01, 4e-3, -5e-4}};
    const cv::Mat3f points = make_random_points(89 * degree, {select_for_simulator(1000, 20), 1});
    cv::Mat expected;
    cv::fisheye::projectPoints(cv::Mat3d(points), expected, cv::Vec3d{}, cv::Vec3d{},
                               lens.intrinsics().matrix(), lens.distortion(), 0.01);
    for (const lens_backend& backend : backends) {
        BOOST_TEST(check_near(backend.gpu ? 0.005 : 1e-8, backend.project(lens, points), expected));
    }
}

BOOST_AUTO_TEST_CASE(typical_lenses_round_trip_every_pixel) {
    for (const test_camera& entry : make_all_test_cameras()) {
        for (const lens_backend& backend : backends) {
            BOOST_TEST_INFO_SCOPE(entry.name << " on the " << backend.get_name());
            BOOST_TEST(check_round_trip(backend, entry.camera) >= 0.999);
        }
    }
}

BOOST_AUTO_TEST_CASE(pixels_outside_valid_domain_are_invalid) {
    for (const auto& [name, lens] : make_non_monotonic_cameras()) {
        BOOST_TEST_INFO_SCOPE(name);
        BOOST_TEST(std::abs(check_round_trip(backends[0], lens) -
                            check_round_trip(backends[1], lens)) < 0.02);
    }
}

BOOST_AUTO_TEST_CASE(valid_domain_ends_where_model_stops_being_monotonic) {
    cv::Mat3f sweep(1, 180);
    for (int angle = 0; angle < sweep.cols; ++angle) {
        sweep(angle) = make_ray(angle * degree, angle);
    }
    for (const auto& [name, lens] : make_non_monotonic_cameras()) {
        const double limit = find_monotonic_limit(lens) / degree;
        for (const lens_backend& backend : backends) {
            const cv::Mat2d pixels = backend.project(lens, sweep);
            for (int angle = 0; angle < sweep.cols; ++angle) {
                BOOST_TEST(
                    (std::abs(angle - limit) < 1 || is_invalid(pixels(angle)) == (angle > limit)),
                    name << " on the " << backend.get_name() << " at " << angle << " of " << limit
                         << " degrees");
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(unproject_continues_past_cancelled_pole) {
    // If the zero precedes the pole, the formula maps no ray to a ring of pixels.
    const std::vector<std::tuple<std::string, camera, double>> cases{
        {"zero after the pole", make_cancelling_lens(0.60002, 0.6), 0.995},
        {"zero before the pole", make_cancelling_lens(0.59998, 0.6), 0.98},
        {"exact cancellation", make_cancelling_lens(0.6, 0.6), 0.9999},
        {"two poles",
         make_cancelling_lens(0.600002, 0.6, {3.9 - 1 / 0.300001, -3.9 / 0.300001},
                              {4.4 - 1 / 0.3, -4.4 / 0.3}),
         0.99}};
    for (const auto& [name, lens, min_valid_fraction] : cases) {
        const cv::Mat2d pixels =
            make_pixel_grid(lens.size(), select_for_simulator(lens.size(), cv::Size{4, 3}));
        for (const lens_backend& backend : backends) {
            BOOST_TEST_INFO_SCOPE(name << " on the " << backend.get_name());
            const cv::Mat3d rays = backend.unproject(lens, pixels);
            std::vector<cv::Vec3d> valid_rays;
            std::vector<cv::Vec2d> expected;
            for (int index = 0; index < static_cast<int>(pixels.total()); ++index) {
                if (!is_invalid(rays(index))) {
                    valid_rays.push_back(rays(index));
                    expected.push_back(pixels(index));
                }
            }
            BOOST_TEST_REQUIRE(static_cast<double>(expected.size()) /
                                   static_cast<double>(pixels.total()) >=
                               min_valid_fraction);
            std::vector<cv::Vec2d> actual;
            cv::projectPoints(valid_rays, cv::Vec3d{}, cv::Vec3d{}, lens.intrinsics().matrix(),
                              lens.distortion(), actual);
            BOOST_TEST(check_near(0.01, actual, expected));
        }
    }
}

BOOST_AUTO_TEST_CASE(undistort_has_no_gap_at_cancelled_pole) {
    // The pole's circle has a radius of 232 pixels, and this view shows 228 to 236.
    const camera target{{select_for_simulator(160, 8), 2}, {6000, 300, -4560, 0}};
    const cv::Mat2d expected = find_reference_positions(make_cancelling_lens(1e9, 1e9), target);
    for (const double zero : {0.60002, 0.59998}) {
        BOOST_TEST(check_near(
            1.0, find_sampled_positions(gpu, make_cancelling_lens(zero, 0.6), target), expected));
    }
}

BOOST_AUTO_TEST_CASE(undistort_samples_reference_position_in_every_model) {
    const camera target{{17, 13}, {14, 14, 8, 6}};
    for (const test_camera& entry : make_additional_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(entry.name);
        BOOST_TEST(check_near(0.005, find_sampled_positions(gpu, entry.camera, target),
                              find_reference_positions(entry.camera, target)));
    }
}

BOOST_AUTO_TEST_CASE(additional_models_have_names_and_matching_pinhole) {
    for (const test_camera& entry : make_additional_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(entry.name);
        BOOST_TEST((parse_lens_model(to_string(entry.camera.model())) == entry.camera.model()));
        const cv::Vec3d ray = make_ray(0.1 * degree, 1);
        BOOST_TEST(check_near(1e-4, project_or_nan(entry.camera.undistorted(), ray),
                              project_reference(entry.camera, ray)));
    }
}

BOOST_AUTO_TEST_CASE(zero_coefficients_give_pinhole_projection) {
    const camera pinhole{{}, {500, 510, 320, 240}};
    const cv::Vec3d ray = make_ray(40 * degree, 1);
    for (const lens_model model : {lens_model::field_of_view, lens_model::division}) {
        const camera lens{{}, pinhole.intrinsics(), model, {0}};
        for (const lens_backend& backend : backends) {
            BOOST_TEST(check_near(1e-3, backend.project_point(lens, ray),
                                  project_reference(pinhole, ray)));
            BOOST_TEST(check_near(
                1e-6, backend.unproject_pixel(lens, project_reference(pinhole, ray)), ray));
        }
    }
    FERRY_CHECK_ERROR("omega", camera({}, pinhole.intrinsics(), lens_model::field_of_view, {4}));
    FERRY_CHECK_ERROR("beta must be positive",
                      camera({}, pinhole.intrinsics(), lens_model::extended_unified));
    FERRY_CHECK_ERROR("beta must be 0", camera({}, {.fx = 1, .fy = 1, .beta = 1}));
}

BOOST_AUTO_TEST_CASE(degenerate_and_non_finite_inputs_are_invalid) {
    for (const test_camera& entry : make_all_test_cameras()) {
        for (const lens_backend& backend : backends) {
            BOOST_TEST_INFO_SCOPE(entry.name << " on the " << backend.get_name());
            for (const cv::Vec3d& point :
                 {cv::Vec3d{}, {0, 0, -1}, {NAN, 0, 1}, {0, 0, NAN}, {INFINITY, 0, 1}}) {
                BOOST_TEST(is_invalid(backend.project_point(entry.camera, point)), point);
            }
            BOOST_TEST(is_invalid(backend.unproject_pixel(entry.camera, {NAN, 5})));
            BOOST_TEST(is_invalid(backend.unproject_pixel(entry.camera, {5, INFINITY})));
        }
    }
}

BOOST_AUTO_TEST_CASE(known_failure_cases_of_other_libraries_are_correct) {
    constexpr auto radial = lens_model::radial_tangential;
    const camera euroc{{752, 480},
                       {458.654, 457.296, 367.215, 248.375},
                       radial,
                       {-0.28340811, 0.07395907, 0.00019359, 1.76187114e-05}};
    const camera pincushion{{}, {100, 100, 4, 3}, radial, {0.5, 0, 0, 0}};
    const camera barrel{{}, {500, 500, 320, 240}, radial, {-0.3, 0, 0, 0}};
    const camera fisheye{{}, {300, 300, 640, 480}, lens_model::fisheye, {0, 0, 0, 0}};
    const camera kinect{{640, 480}, {525, 525, 319.5, 239.5}};
    for (const lens_backend& backend : backends) {
        BOOST_TEST_INFO_SCOPE(backend.get_name());
        const cv::Vec3d corner_ray = backend.unproject_pixel(euroc.undistorted(), {0, 0});
        BOOST_TEST(check_near(1e-3, backend.project_point(euroc, corner_ray),
                              cv::Vec2d(73.7134, 49.9357)));
        BOOST_TEST(check_near(2e-6, backend.unproject_pixel(euroc, {0, 0}),
                              cv::Vec3d(-0.660515, -0.448346, 0.602250)));
        const cv::Vec3d steep_ray = backend.unproject_pixel(pincushion, {304, 3});
        BOOST_TEST(check_near(1e-3, backend.project_point(pincushion.undistorted(), steep_ray),
                              cv::Vec2d(149.616, 3)));
        BOOST_TEST(
            check_near(1e-3, backend.project_point(barrel, {0.5, 0, 1}), cv::Vec2d(551.25, 240)));
        BOOST_TEST(is_invalid(backend.project_point(barrel, {1.8, 0, 1})));
        BOOST_TEST(check_near(5e-3, backend.project_point(fisheye, make_ray(100 * degree)),
                              cv::Vec2d(1163.60, 480)));
        const cv::Vec3d depth_ray = backend.unproject_pixel(kinect, {420, 140});
        BOOST_TEST(
            check_near(2e-6, depth_ray * (2 / depth_ray[2]), cv::Vec3d(0.382857, -0.379048, 2)));
    }
}

BOOST_AUTO_TEST_SUITE_END()
