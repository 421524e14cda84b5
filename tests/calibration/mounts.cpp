#include <format>

#include <ferry/depth.hpp>
#include <ferry/stereo.hpp>

#include "calibration/fixture.hpp"
#include "support/devices.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

const std::string identity_rotation = "[1, 0, 0, 0, 1, 0, 0, 0, 1]";

std::string make_ros_file(const std::string& name, double focal_length, double baseline) {
    return std::format(
        "camera_name: {0}\nD: []\n{1}R: {2}\nP: [{3}, 0, 300, {4}, 0, {3}, 200, 0, 0, 0, 1, 0]",
        name, matrix_line, identity_rotation, focal_length, -focal_length * baseline);
}

/// Returns an OpenCV file with a pair of 8x2 cameras whose focal length is 100.
std::string make_opencv_pair(double baseline) {
    const std::string matrix = "[100, 0, 3.5, 0, 100, 0.5, 0, 0, 1]";
    return std::format(
        "image_size: [8, 2]\nM1: {0}\nM2: {0}\nD1: []\nD2: []\nR: {1}\nT: [{2}, 0, 0]\n", matrix,
        identity_rotation, -baseline);
}

pose get_relative_pose(const rig_camera& first, const rig_camera& second) {
    return get_mount(first).inverse() * get_mount(second);
}

struct device_calibration_fixture : calibration_fixture, device_fixture {};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(mounts, calibration_fixture)

BOOST_AUTO_TEST_CASE(cameras_of_different_ros_pairs_have_no_relative_pose) {
    for (const double rear_focal_length : {400.0, 450.0}) {
        const path_list front{write_file("a", make_ros_file("front_left", 400, 0)),
                              write_file("b", make_ros_file("front_right", 400, 0.1))};
        const path_list rear{write_file("c", make_ros_file("rear_left", rear_focal_length, 0)),
                             write_file("d", make_ros_file("rear_right", rear_focal_length, 0.2))};
        const rig combined = read_rig({front[0], front[1], rear[0], rear[1]});
        BOOST_TEST(is_near(
            get_relative_pose(combined.at("front_left"), combined.at("front_right")).position(),
            {0.1, 0, 0}));
        BOOST_TEST(
            is_near(rectify_stereo(combined.at("rear_left"), combined.at("rear_right")).baseline,
                    {0.2, 0, 0}));
        FERRY_CHECK_ERROR("do not relate",
                          rectify_stereo(combined.at("front_left"), combined.at("rear_right")));
        FERRY_CHECK_ERROR("do not relate",
                          get_relative_pose(combined.at("front_right"), combined.at("rear_right")));
        FERRY_CHECK_ERROR("do not relate",
                          get_relative_pose(read_rig(front).cameras[0], read_rig(rear).cameras[0]));

        // Composing each mount with the pose of its pair's origin relates the two pairs.
        const pose rear_origin = pose::from_extrinsics(cv::Matx33d::eye(), {0, 0, 1});
        const pose relative_pose = (pose{} * get_mount(combined.at("front_left"))).inverse() *
                                   (rear_origin * get_mount(combined.at("rear_right")));
        BOOST_TEST(is_near(relative_pose.position(), {0.2, 0, -1}));
    }
}

BOOST_AUTO_TEST_CASE(files_are_related_only_through_shared_body_frame) {
    const auto write_sensor = [&](const std::string& name, int x) {
        return write_file(
            name, make_kalibr_camera(
                      name, std::format("T_imu_cam: [1, 0, 0, {}, 0, 1, 0, 0, 0, 0, 1, 0]", x)));
    };
    const std::string pair = write_file("pair", make_opencv_pair(0.1));
    const rig combined =
        read_rig(path_list{write_sensor("cam0", 1), write_sensor("cam1", 4), pair});
    BOOST_TEST(
        is_near(get_relative_pose(combined.at("cam0"), combined.at("cam1")).position(), {3, 0, 0}));
    BOOST_TEST(get_relative_pose(combined.at("cam0"), combined.at("cam1")).has_known_length_unit());
    FERRY_CHECK_ERROR("do not relate", get_relative_pose(combined.at("cam0"), combined.at("M2")));
    BOOST_TEST(is_near(get_relative_pose(read_rig(pair).at("M1"), combined.at("M2")).position(),
                       {0.1, 0, 0}));
}

BOOST_FIXTURE_TEST_CASE(depth_requires_unit_for_implausible_baseline, device_calibration_fixture) {
    const auto compute_depth = [&](const rig& pair) {
        const stereo_rectification views = stereo_rectifier{gpu, pair, format::mono32f}.geometry();
        cv::Mat depth;
        plan{gpu, {disparity_to_depth(views)}, format::mono32f, {8, 2}}.run(cv::Mat1f(2, 8, 4.0F),
                                                                            depth);
        return depth.at<float>(0);
    };
    const std::string projection = "[100, 0, 3.5, 0, 0, 100, 0.5, 0, 0, 0, 1, 0]";
    for (const std::string& rectification_keys :
         {std::string{},
          std::format("R1: {0}\nR2: {0}\nP1: {1}\nP2: {1}", identity_rotation, projection)}) {
        const std::string millimetres = make_opencv_pair(120) + rectification_keys;
        BOOST_TEST(std::abs(compute_depth(parse_rig(make_opencv_pair(0.12) + rectification_keys)) -
                            3) < 1e-5);
        BOOST_TEST(
            std::abs(compute_depth(parse_rig(millimetres, {.length_units_per_metre = 1000})) - 3) <
            1e-5);
        BOOST_TEST(std::abs(compute_depth(parse_rig(millimetres, {.length_units_per_metre = 1})) -
                            3000) < 1e-2);
        BOOST_TEST(is_near(
            stereo_rectifier(gpu, parse_rig(millimetres), format::mono32f).geometry().baseline,
            {120, 0, 0}));
        FERRY_CHECK_ERROR("length_units_per_metre", compute_depth(parse_rig(millimetres)));
    }
    FERRY_CHECK_ERROR("must be positive",
                      parse_rig(make_opencv_pair(1), {.length_units_per_metre = 0}));
}

BOOST_FIXTURE_TEST_CASE(depth_camera_rejects_mount_of_unknown_unit, device_calibration_fixture) {
    const rig pair = parse_rig(make_opencv_pair(120));
    const device_camera first{gpu, pair.at("M1").camera, get_mount(pair.at("M1"))};
    const device_camera second{gpu, pair.at("M2").camera, get_mount(pair.at("M2"))};
    const frame depth{gpu, format::depth32f, {8, 2}};
    FERRY_CHECK_ERROR(
        "length_units_per_metre",
        depth_camera{first}.register_to(second, depth, frame{gpu, format::depth32f, {8, 2}}));
    FERRY_CHECK_ERROR("length_units_per_metre",
                      depth_camera{second}.to_cloud(depth, frame{gpu, format::xyz32f, {8, 2}}));
}

BOOST_FIXTURE_TEST_CASE(invalid_rectification_keys_fail_only_rectification,
                        device_calibration_fixture) {
    const std::string kitti =
        "S_00: 64 48\nK_00: 50 0 32 0 51 24 0 0 1\nD_00: 0 0 0 0 0\nR_rect_00: 1 0 0 0 1 0 0 0 1\n";
    const std::string projection = ": 40 0 30 5 0 40 20 0 0 0 1 0\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {kitti + "P_rect_00" + projection, "sample: S_rect_00: missing key"},
        {kitti + "S_rect_00: 60 40\nP_rct_00" + projection, "sample: P_rect_00: missing key"},
        {matrix_line + "D: []\nR: [1, 2]\nP" + projection, "sample: R: expected 9 numbers, got 2"},
        {make_opencv_pair(0.1) + "P1" + projection + "P2" + projection, "sample: R1: missing key"}};
    for (const auto& [text, message] : cases) {
        const rig_camera first = parse_rig(text).cameras.at(0);
        BOOST_TEST(!first.rectified);
        FERRY_CHECK_ERROR(message, first.get_stored_rectification());
        FERRY_CHECK_ERROR(message, stereo_rectifier(gpu, first, first, format::mono32f));
    }
}

BOOST_AUTO_TEST_SUITE_END()
