#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

// The transform x' = R x + (1, 2, 3), where R rotates x onto y. The translation of its inverse is
// (-2, 1, -3).
const std::string rotation_text = "[0, -1, 0, 1, 0, 0, 0, 0, 1]";
const std::string transform_text = "[[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]";
const cv::Matx33d expected_rotation{0, -1, 0, 1, 0, 0, 0, 0, 1};

std::string make_side_text(const std::string& side) {
    return "M" + side + matrix_line.substr(1) + "D" + side + ": [0, 0, 0, 0, 0]\n";
}

std::string make_projection_text(const std::string& translation) {
    return "[400, 0, 300, " + translation + ", 0, 400, 200, 0, 0, 0, 1, 0]\n";
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(rigs, calibration_fixture)

BOOST_AUTO_TEST_CASE(kalibr_chain_accumulates_in_numeric_order) {
    const std::string chain_key = "T_cn_cnm1: " + transform_text;
    const rig actual =
        parse_rig(make_kalibr_camera("cam11", chain_key) + make_kalibr_camera("cam10", chain_key) +
                  make_kalibr_camera("cam9"));
    BOOST_TEST(is_near(get_mount(actual.cameras.at(0)).position(), {0, 0, 0}));
    BOOST_TEST(is_near(get_mount(actual.cameras.at(1)).position(), {-2, 1, -3}));
    BOOST_TEST(is_near(get_mount(actual.cameras.at(2)).position(), {-1, 3, -6}));
    BOOST_TEST(!parse_rig(make_kalibr_camera("cam0") + make_kalibr_camera("cam2", chain_key))
                    .at("cam2")
                    .mount);
}

BOOST_AUTO_TEST_CASE(body_transform_direction_depends_on_key) {
    const auto read_position = [&](const std::string& key) {
        return get_mount(parse_rig(make_kalibr_camera("cam0", key + ": " + transform_text)).at())
            .position();
    };
    BOOST_TEST(is_near(read_position("T_cam_imu"), {-2, 1, -3}));
    BOOST_TEST(is_near(read_position("T_imu_cam"), {1, 2, 3}));
    BOOST_TEST(is_near(read_position("T_BS"), {1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(opencv_pair_is_read_from_one_or_two_files) {
    const std::string intrinsics_text = make_side_text("1") + make_side_text("2");
    const std::string extrinsics_text =
        "R: " + rotation_text + "\nT: [1, 2, 3]\nR1: [0, 0, 0]\nR2: " + rotation_text +
        "\nP1: " + make_projection_text("0") + "P2: " + make_projection_text("-40");
    for (const rig& actual : {parse_rig(intrinsics_text + extrinsics_text),
                              read_rig(path_list{write_file("extrinsics", extrinsics_text),
                                                 write_file("intrinsics", intrinsics_text)})}) {
        BOOST_TEST(is_near(get_mount(actual.at("M1")).position(), {0, 0, 0}));
        BOOST_TEST(is_near(get_mount(actual.at("M2")).position(), {-2, 1, -3}));
        BOOST_TEST(get_rectification(actual.at("M2")).rotation == expected_rotation);
        BOOST_TEST(get_rectification(actual.at("M2")).camera.intrinsics().fx == 400);
    }
    FERRY_CHECK_ERROR("together with the intrinsics", parse_rig(extrinsics_text));
    BOOST_TEST(parse_rig(make_side_text("_left") + make_side_text("_right")).cameras.at(1).name ==
               "M_right");
}

BOOST_AUTO_TEST_CASE(opencv_pair_without_extrinsics_is_mounted_from_projections) {
    const rig actual = parse_rig(
        make_side_text("1") + make_side_text("2") + "R1: " + rotation_text +
        "\nR2: [0, 0, 0]\nP1: " + make_projection_text("0") + "P2: " + make_projection_text("-40"));
    BOOST_TEST(is_near(get_mount(actual.at("M1")).position(), {0, 0, 0}));
    BOOST_TEST(is_near(get_mount(actual.at("M2")).position(), {0, -0.1, 0}));
    BOOST_TEST(cv::norm(get_mount(actual.at("M2")).rotation() - expected_rotation.t()) < 1e-9);
}

BOOST_AUTO_TEST_CASE(overflowing_mount_is_rejected) {
    const std::string intrinsics_text = make_side_text("1") + make_side_text("2");
    const std::string extrinsics_text = "R: [0, 0, 0.8]\nT: [1.7e308, 1.7e308, 0]";
    FERRY_CHECK_ERROR("sample: a camera's translation overflows",
                      parse_rig(intrinsics_text + extrinsics_text));
    FERRY_CHECK_ERROR("extrinsics: a camera's translation overflows",
                      read_rig(path_list{write_file("intrinsics", intrinsics_text),
                                         write_file("extrinsics", extrinsics_text)}));
}

BOOST_AUTO_TEST_CASE(ros_pair_is_mounted_from_projections) {
    const std::string common_keys =
        matrix_line + "D: [0, 0, 0, 0, 0]\ncamera_name: same\nR: " + rotation_text + "\nP: ";
    const std::string left = write_file("left", common_keys + make_projection_text("0"));
    const rig actual =
        read_rig(path_list{left, write_file("right", common_keys + make_projection_text("-40"))});
    BOOST_TEST(is_near(get_mount(actual.at("0")).position(), {0, 0, 0}));
    BOOST_TEST(is_near(get_mount(actual.at("1")).position(), {0.1, 0, 0}));
    BOOST_TEST(cv::norm(get_mount(actual.at("1")).rotation() - expected_rotation) < 1e-9);
    BOOST_TEST(!read_rig(left).at("same").mount);

    const std::string unrelated =
        write_file("unrelated", common_keys + "[400, 0, 300, 0, 0, 400, 201, 0, 0, 0, 1, 0]");
    const rig three_cameras = read_rig(path_list{unrelated, path("right"), left});
    BOOST_TEST(!three_cameras.at("0").mount);
    BOOST_TEST(is_near(get_mount(three_cameras.at("2")).position(), {0, 0, 0}));
    BOOST_TEST(!read_rig(path_list{unrelated, path("right")}).at("0").mount);
}

BOOST_AUTO_TEST_CASE(side_keys_override_shared_size_and_model) {
    const rig actual = parse_rig(make_side_text("_left") + make_side_text("_right") +
                                 "distortion_model_left: equidistant\nresolution_left: [64, 48]\n"
                                 "distortion_model: plumb_bob\nwidth: 32\nheight: 24");
    BOOST_TEST((actual.at("M_left").camera ==
                camera{{64, 48}, sample_intrinsics, lens_model::fisheye, {0, 0, 0, 0}}));
    BOOST_TEST(
        (actual.at("M_right").camera ==
         camera{{32, 24}, sample_intrinsics, lens_model::radial_tangential, {0, 0, 0, 0, 0}}));
}

BOOST_AUTO_TEST_CASE(zero_matrices_mean_no_rectification) {
    const rig actual =
        parse_rig(make_side_text("1") + make_side_text("2") +
                  "R1: [0, 0, 0, 0, 0, 0, 0, 0, 0]\nP1: " + make_projection_text("0") +
                  "R2: " + rotation_text + "\nP2: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]");
    BOOST_TEST(!actual.at("M1").rectified);
    BOOST_TEST(!actual.at("M2").rectified);
}

BOOST_AUTO_TEST_CASE(model_option_applies_only_to_files_without_model) {
    const std::string text_without_model = matrix_line + "D: [0.1, 0, 0, 0]\n";
    const rig actual =
        read_rig(path_list{write_file("unnamed", text_without_model),
                           write_file("named", text_without_model + "distortion_model: plumb_bob")},
                 {.model = lens_model::fisheye});
    BOOST_TEST((actual.at("0").camera.model() == lens_model::fisheye));
    BOOST_TEST((actual.at("1").camera.model() == lens_model::radial_tangential));
}

BOOST_AUTO_TEST_CASE(kitti_gives_mounts_and_rectified_sizes) {
    const rig actual = parse_rig(
        "S_02: 64 48\nK_02: 50 0 32 0 51 24 0 0 1\nD_02: 0 0 0 0 0\nR_02: 0 -1 0 1 0 0 0 0 "
        "1\nT_02: 1 2 3\n"
        "S_rect_02: 60 40\nR_rect_02: 1 0 0 0 1 0 0 0 1\nP_rect_02: 40 0 30 5 0 40 20 0 0 0 1 0\n");
    BOOST_TEST(is_near(get_mount(actual.at("02")).position(), {-2, 1, -3}));
    BOOST_TEST((get_rectification(actual.at()).camera ==
                camera{{60, 40}, {.fx = 40, .fy = 40, .cx = 30, .cy = 20}}));
}

BOOST_AUTO_TEST_CASE(read_camera_requires_name_for_several_cameras) {
    const std::string pair = make_kalibr_camera("cam0") + make_kalibr_camera("cam1");
    FERRY_CHECK_ERROR("cam1", parse_camera(pair));
    BOOST_TEST((parse_camera(pair, {.camera = "CAM1"}).intrinsics() == sample_intrinsics));
}

BOOST_AUTO_TEST_SUITE_END()
