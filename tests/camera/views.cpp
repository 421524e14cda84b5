// Tests fit_view(), fit_stereo_view() and the panoramic lens models.

#include <ferry/view.hpp>

#include "camera/test_cameras.hpp"

namespace ferry::test {
namespace {

/// Returns the smallest distance to the edges of `target` of the outermost pixels of `source`. It
/// is negative if one lies outside. `rotation` maps the axes of `source` to those of `target`.
double get_min_margin(const camera& source, const camera& target,
                      const cv::Matx33d& rotation = cv::Matx33d::eye()) {
    double min_margin = INFINITY;
    const cv::Size size = source.size();
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; x += y % (size.height - 1) == 0 ? 1 : size.width - 1) {
            const cv::Vec2d pixel =
                project_or_nan(target, rotation * unproject_or_nan(source, cv::Vec2i{x, y}));
            if (std::isnan(pixel[0])) {
                return -INFINITY;
            }
            min_margin =
                std::min({min_margin, pixel[0], pixel[1], target.size().width - 1 - pixel[0],
                          target.size().height - 1 - pixel[1]});
        }
    }
    return min_margin;
}

void check_touches_edge(double margin) {
    BOOST_TEST(margin >= 0);
    BOOST_TEST(margin < 0.5);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(views)

BOOST_AUTO_TEST_CASE(balance_0_has_no_invalid_pixel_and_balance_1_every_source_pixel) {
    for (const auto& [name, source, max_angle] : make_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(name);
        const lens_model model =
            max_angle < 80 * degree ? lens_model::pinhole : lens_model::fisheye;
        check_touches_edge(
            get_min_margin(fit_view(source, {.balance = 0, .model = model}), source));
        check_touches_edge(
            get_min_margin(source, fit_view(source, {.balance = 1, .model = model})));
    }
}

BOOST_AUTO_TEST_CASE(balance_interpolates_the_focal_length) {
    const camera source = make_test_cameras().back().camera;
    const auto get_focal_length = [&](double balance) {
        return fit_view(source, {.balance = balance}).intrinsics().fx;
    };
    BOOST_TEST(std::abs(get_focal_length(0.25) -
                        std::lerp(get_focal_length(0), get_focal_length(1), 0.25)) < 1e-9);
}

BOOST_AUTO_TEST_CASE(field_of_view_spans_the_outer_edges) {
    const camera source = make_test_cameras().front().camera;
    for (const lens_model model : {lens_model::pinhole, lens_model::fisheye,
                                   lens_model::cylindrical, lens_model::equirectangular}) {
        const camera view = fit_view(
            source, {.horizontal_fov_degrees = 100, .model = model, .size = cv::Size{200, 51}});
        BOOST_TEST(
            check_near(1e-9, project_or_nan(view, make_ray(50 * degree)), cv::Vec2d{199.5, 25}));
    }
}

BOOST_AUTO_TEST_CASE(panoramas_map_longitude_and_latitude) {
    const double longitude = -2.5;
    const double latitude = 0.6;
    const cv::Vec3d ray{std::cos(latitude) * std::sin(longitude), std::sin(latitude),
                        std::cos(latitude) * std::cos(longitude)};
    for (const auto& [model, y] : {std::pair{lens_model::cylindrical, std::tan(latitude)},
                                   {lens_model::equirectangular, latitude}}) {
        const camera panorama{{640, 320}, {100, 90, 320, 160}, model};
        const cv::Vec2d pixel{320 + 100 * longitude, 160 + 90 * y};
        BOOST_TEST(check_near(1e-9, project_or_nan(panorama, ray * 3), pixel));
        BOOST_TEST(check_near(1e-9, unproject_or_nan(panorama, pixel), ray));
        BOOST_TEST(!panorama.unproject({0, 160}).has_value());
    }
}

BOOST_AUTO_TEST_CASE(stereo_balance_holds_for_both_cameras) {
    const camera lens = make_test_cameras().back().camera;
    const rig_camera left{"left", lens, pose{}};
    const rig_camera right{"right", lens,
                           pose::look_at({0.1, 0.002, 0}, {0.15, 0.03, 1}, {0.02, -1, 0})};
    const stereo_rectification views = rectify_stereo(left, right);
    const camera inner = fit_stereo_view(left, right, {.balance = 0});
    const camera outer = fit_stereo_view(left, right, {.balance = 1});
    check_touches_edge(std::min(get_min_margin(inner, lens, views.first.rotation.t()),
                                get_min_margin(inner, lens, views.second.rotation.t())));
    check_touches_edge(std::min(get_min_margin(lens, outer, views.first.rotation),
                                get_min_margin(lens, outer, views.second.rotation)));
}

BOOST_AUTO_TEST_CASE(invalid_options_are_named) {
    const camera source = make_test_cameras().front().camera;
    FERRY_CHECK_ERROR("balance must be from 0 to 1", fit_view(source, {.balance = 1.5}));
    FERRY_CHECK_ERROR("below 180", fit_view(source, {.horizontal_fov_degrees = 180}));
    FERRY_CHECK_ERROR("both set", fit_view(source, {.balance = 0, .horizontal_fov_degrees = 90}));
    FERRY_CHECK_ERROR("model must be", fit_view(source, {.model = lens_model::unified}));
    FERRY_CHECK_ERROR("size must be positive", fit_view(source, {.size = cv::Size{}}));
    FERRY_CHECK_ERROR("size is unknown", fit_view({{}, source.intrinsics()}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
