#include <opencv2/calib3d.hpp>

#include <ferry/rig.hpp>

#include "camera/test_cameras.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

pose make_mount(const cv::Vec3d& position, const cv::Vec3d& rotation_vector = {}) {
    cv::Matx33d rotation;
    cv::Rodrigues(rotation_vector, rotation);
    return pose::from_extrinsics(rotation, -(rotation * position));
}

/// Projects `point`, in rig coordinates, into the rectified `view` of `source`.
cv::Vec2d project_rectified(const rig_camera& source, const rectification& view,
                            const cv::Vec3d& point) {
    return project_or_nan(
        view.camera,
        view.rotation * transform_to_world(source.mount.value_or(pose{}).inverse(), point));
}

camera make_pinhole_camera(double focal_length) {
    return {{640, 480}, {focal_length, focal_length, 319.5, 239.5}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(cameras)

BOOST_AUTO_TEST_CASE(scaled_and_cropped_transform_pixels_like_the_image) {
    BOOST_TEST(make_pinhole_camera(500).scaled({320, 240}).intrinsics().cx == 159.5);
    for (const test_camera& entry : make_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(entry.name);
        const cv::Size size = entry.camera.size();
        const camera scaled = entry.camera.scaled({333, 901});
        const camera cropped = entry.camera.cropped({-7, 40, 100, 900});
        BOOST_TEST(scaled.size() == cv::Size(333, 901));
        BOOST_TEST(cropped.size() == cv::Size(100, 900));
        for (const cv::Vec3f& point : make_random_points(entry.max_angle, {5, 1})) {
            const cv::Vec2d pixel = project_or_nan(entry.camera, point);
            const cv::Vec2d half{0.5, 0.5};
            const cv::Vec2d factor{333.0 / size.width, 901.0 / size.height};
            BOOST_TEST(
                check_near(1e-9, project_or_nan(scaled, point), (pixel + half).mul(factor) - half));
            BOOST_TEST(check_near(1e-9, project_or_nan(cropped, point), pixel - cv::Vec2d(-7, 40)));
        }
    }
}

BOOST_AUTO_TEST_CASE(undistorted_matches_near_principal_point) {
    for (const test_camera& entry : make_test_cameras()) {
        BOOST_TEST_INFO_SCOPE(entry.name);
        const camera pinhole_camera = entry.camera.undistorted();
        const cv::Vec3d ray = make_ray(0.5 / pinhole_camera.intrinsics().fx);
        BOOST_TEST((pinhole_camera.model() == lens_model::pinhole));
        BOOST_TEST(pinhole_camera.intrinsics().skew == 0);
        BOOST_TEST(check_near(1e-3, project_or_nan(pinhole_camera, ray),
                              project_or_nan(entry.camera, ray)));
    }
}

BOOST_AUTO_TEST_CASE(for_size_sets_only_unknown_size) {
    const camera unknown_size_camera{{}, make_pinhole_camera(500).intrinsics()};
    BOOST_TEST((unknown_size_camera.for_size({640, 480}) == make_pinhole_camera(500)));
    BOOST_TEST((unknown_size_camera != make_pinhole_camera(500)));
    BOOST_TEST((make_pinhole_camera(500).for_size({640, 480}) == make_pinhole_camera(500)));
    FERRY_CHECK_ERROR("640x480", make_pinhole_camera(500).for_size({320, 240}));
    FERRY_CHECK_ERROR("size", unknown_size_camera.scaled({320, 240}));
    FERRY_CHECK_ERROR("0x240", make_pinhole_camera(500).scaled({0, 240}));
    FERRY_CHECK_ERROR("0x0", make_pinhole_camera(500).cropped({}));
}

BOOST_AUTO_TEST_CASE(constructor_error_names_invalid_parameter) {
    const intrinsics valid_intrinsics{500, 500, 320, 240};
    FERRY_CHECK_ERROR("fx", camera({}, {0, 500, 320, 240}));
    FERRY_CHECK_ERROR("fy", camera({}, {500, -1, 320, 240}));
    FERRY_CHECK_ERROR("cx", camera({}, {500, 500, NAN, 240}));
    FERRY_CHECK_ERROR("skew", camera({}, {500, 500, 320, 240, INFINITY}));
    FERRY_CHECK_ERROR("xi", camera({}, {500, 500, 320, 240, 0, 0.5}));
    FERRY_CHECK_ERROR("alpha",
                      camera({}, {500, 500, 320, 240, 0, 0, 1.5}, lens_model::double_sphere));
    FERRY_CHECK_ERROR("-1x480", camera({-1, 480}, valid_intrinsics));
    FERRY_CHECK_ERROR("finite", camera({}, valid_intrinsics, lens_model::fisheye, {0, NAN, 0, 0}));
    FERRY_CHECK_ERROR("coefficients", camera({}, valid_intrinsics, lens_model::pinhole, {0.1}));
    FERRY_CHECK_ERROR("coefficients",
                      camera({}, valid_intrinsics, lens_model::fisheye, {1, 2, 3, 4, 5}));
    FERRY_CHECK_ERROR("coefficients", camera({}, valid_intrinsics, lens_model::radial_tangential,
                                             {1, 2, 3, 4, 5, 6}));
    FERRY_CHECK_ERROR("matrix", intrinsics::from_matrix(valid_intrinsics.matrix().t()));
    BOOST_TEST((intrinsics::from_matrix(valid_intrinsics.matrix()) == valid_intrinsics));
}

BOOST_AUTO_TEST_CASE(parse_lens_model_accepts_names_and_aliases) {
    for (const test_camera& entry : make_test_cameras()) {
        BOOST_TEST((parse_lens_model(to_string(entry.camera.model())) == entry.camera.model()));
    }
    BOOST_TEST((parse_lens_model("Double_Sphere") == lens_model::double_sphere));
    BOOST_TEST((parse_lens_model("plumb_bob") == lens_model::radial_tangential));
    BOOST_TEST((parse_lens_model("EQUIDISTANT") == lens_model::fisheye));
    FERRY_CHECK_ERROR("double-sphere", parse_lens_model("periscope"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(poses)

BOOST_AUTO_TEST_CASE(opengl_camera_looks_along_negative_z) {
    const pose camera_pose = pose::look_at({1, 2, 5}, {1, 2, 0}, {0, 1, 0});
    const cv::Matx44d opengl{1, 0, 0, 1, 0, 1, 0, 2, 0, 0, 1, 5, 0, 0, 0, 1};
    const cv::Matx44d opencv{1, 0, 0, 1, 0, -1, 0, 2, 0, 0, -1, 5, 0, 0, 0, 1};
    BOOST_TEST(check_near(1e-12, camera_pose.camera_to_world(axes::opengl), opengl));
    BOOST_TEST(check_near(1e-12, camera_pose.camera_to_world(axes::opencv), opencv));
}

BOOST_AUTO_TEST_CASE(factory_functions_give_same_pose) {
    const pose camera_pose = make_oblique_pose();
    const cv::Matx44d expected = camera_pose.camera_to_world(axes::opencv);
    for (const axes convention : {axes::opencv, axes::opengl}) {
        const cv::Matx44d camera_to_world_matrix = camera_pose.camera_to_world(convention);
        BOOST_TEST(check_near(1e-12, camera_pose.world_to_camera(convention),
                              camera_to_world_matrix.inv()));
        for (const pose& actual :
             {pose::from_camera_to_world(camera_to_world_matrix, convention),
              pose::from_world_to_camera(camera_to_world_matrix.inv(), convention)}) {
            BOOST_TEST(check_near(1e-12, actual.camera_to_world(axes::opencv), expected));
        }
    }
    const cv::Matx33d world_to_camera_rotation = camera_pose.rotation().t();
    const pose actual = pose::from_extrinsics(world_to_camera_rotation,
                                              -(world_to_camera_rotation * camera_pose.position()));
    BOOST_TEST(check_near(1e-12, actual.camera_to_world(axes::opencv), expected));
}

BOOST_AUTO_TEST_CASE(composition_and_inverse_match_matrices) {
    const auto to_matrix = [](const pose& camera_pose) {
        return camera_pose.camera_to_world(axes::opencv);
    };
    const pose body = make_oblique_pose(0);
    const pose mount = make_oblique_pose(30);
    BOOST_TEST(check_near(1e-12, to_matrix(body * mount), to_matrix(body) * to_matrix(mount)));
    BOOST_TEST(check_near(1e-12, to_matrix(body.inverse()), to_matrix(body).inv()));
}

BOOST_AUTO_TEST_CASE(non_rigid_transform_is_rejected) {
    const auto make_diagonal_pose = [](const cv::Vec4d& values) {
        return pose::from_camera_to_world(cv::Matx44d::diag(values), axes::opencv);
    };
    BOOST_CHECK_NO_THROW(make_diagonal_pose({1.0001, 1, 1, 1}));
    FERRY_CHECK_ERROR("rotation", make_diagonal_pose({2, 2, 2, 1}));
    FERRY_CHECK_ERROR("rotation", make_diagonal_pose({1, 1, -1, 1}));
    FERRY_CHECK_ERROR("finite", make_diagonal_pose({1, NAN, 1, 1}));
    FERRY_CHECK_ERROR("finite", pose::from_extrinsics(cv::Matx33d::eye(), {0, INFINITY, 0}));
    FERRY_CHECK_ERROR(
        "row", pose::from_world_to_camera(make_oblique_pose().world_to_camera(axes::opengl).t(),
                                          axes::opengl));
    FERRY_CHECK_ERROR("target", pose::look_at({1, 2, 3}, {1, 2, 3}, {0, 1, 0}));
    FERRY_CHECK_ERROR("up", pose::look_at({0, 0, 0}, {0, 3, 0}, {0, 1, 0}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(rigs)

BOOST_AUTO_TEST_CASE(at_selects_camera_by_name_or_only_camera) {
    const rig pair{{{"left", make_pinhole_camera(400)}, {"right", make_pinhole_camera(500)}}};
    const rig single{{pair.cameras.front()}};
    BOOST_TEST(pair.at("RIGHT").name == "right");
    BOOST_TEST(single.at().name == "left");
    FERRY_CHECK_ERROR("left, right", pair.at());
    FERRY_CHECK_ERROR("left, right", pair.at("middle"));
}

BOOST_AUTO_TEST_CASE(rectified_views_differ_only_by_disparity) {
    const std::vector<test_camera> all_cameras = make_test_cameras();
    const pose body = make_oblique_pose();
    for (const cv::Vec3d& offset :
         {cv::Vec3d{0.2, 0.01, -0.02}, {-0.2, 0.02, 0.01}, {0.01, 0.3, 0.02}, {0.02, -0.3, 0}}) {
        const int baseline_axis = std::abs(offset[0]) > std::abs(offset[1]) ? 0 : 1;
        for (std::size_t index = 1; index < all_cameras.size(); ++index) {
            BOOST_TEST_INFO_SCOPE(all_cameras[index].name << " at " << offset);
            const rig_camera first{"first", all_cameras[index - 1].camera, body};
            const rig_camera second{"second", all_cameras[index].camera,
                                    body * make_mount(offset, {0.03, -0.05, 0.02})};
            const stereo_rectification views = rectify_stereo(first, second);
            BOOST_TEST((views.first.camera == views.second.camera));
            BOOST_TEST(views.first.camera.size() == first.camera.size());
            BOOST_TEST(cv::determinant(views.first.rotation) > 0.999);
            BOOST_TEST(cv::trace(views.first.rotation) > 2.9);  // The view is not upside down.
            BOOST_TEST(std::abs(std::abs(views.baseline[baseline_axis]) - cv::norm(offset)) <
                       1e-12);
            const intrinsics& rectified_intrinsics = views.first.camera.intrinsics();
            for (const cv::Vec3d point : make_random_points(30 * degree, {3, 1})) {
                const double depth = (views.first.rotation * point)[2];
                cv::Vec2d disparity;
                disparity[baseline_axis] =
                    (baseline_axis == 0 ? rectified_intrinsics.fx : rectified_intrinsics.fy) *
                    views.baseline[baseline_axis] / depth;
                const cv::Vec3d rig_point = transform_to_world(body, point);
                BOOST_TEST(check_near(1e-8,
                                      project_rectified(first, views.first, rig_point) -
                                          project_rectified(second, views.second, rig_point),
                                      disparity));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(disparity_matches_known_depth) {
    const rig_camera left{"left", make_pinhole_camera(450), pose{}};
    const rig_camera right{"right", make_pinhole_camera(450), make_mount({0.11, 0, 0})};
    const stereo_rectification views = rectify_stereo(left, right);
    const cv::Vec3d point{0.3, 0.2, 5.5};
    BOOST_TEST(check_near(1e-12, views.baseline, cv::Vec3d(0.11, 0, 0)));
    BOOST_TEST(check_near(
        1e-9,
        project_rectified(left, views.first, point) - project_rectified(right, views.second, point),
        cv::Vec2d(9, 0)));
}

BOOST_AUTO_TEST_CASE(default_rectified_camera_compensates_yaw) {
    const rig_camera left{"left", make_pinhole_camera(500), pose{}};
    const rig_camera right{"right", make_pinhole_camera(500),
                           make_mount(0.1 * make_ray(91 * degree))};
    const cv::Vec2d center{319.5, 239.5};
    const auto get_center_shift = [&](const stereo_rectification& views) {
        return cv::norm(project_rectified(left, views.first, {0, 0, 1}) - center);
    };
    BOOST_TEST(std::abs(get_center_shift(rectify_stereo(left, right, make_pinhole_camera(500))) -
                        8.73) < 0.005);
    BOOST_TEST(get_center_shift(rectify_stereo(left, right)) < 0.5);
}

BOOST_AUTO_TEST_CASE(rectify_stereo_rejects_missing_or_degenerate_baseline) {
    const rig_camera first{"first", make_pinhole_camera(500), pose{}};
    FERRY_CHECK_ERROR("unmounted_camera",
                      rectify_stereo(first, {"unmounted_camera", first.camera}));
    FERRY_CHECK_ERROR("coincide", rectify_stereo(first, {"second", first.camera, pose{}}));
    FERRY_CHECK_ERROR("behind",
                      rectify_stereo(first, {"second", first.camera, make_mount({0, 0, 1})}));
}

BOOST_AUTO_TEST_SUITE_END()
