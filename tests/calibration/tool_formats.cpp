#include <boost/algorithm/string/replace.hpp>
#include <opencv2/core/affine.hpp>

#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

const cv::Size vga_size{640, 480};

/// Returns the ORB-SLAM keys for `sample_intrinsics`, each starting with `prefix`.
std::string make_orb_intrinsics(const std::string& prefix) {
    return boost::replace_all_copy(std::string{"@fx: 500\n@fy: 510\n@cx: 320\n@cy: 240\n"}, "@",
                                   prefix);
}

const std::string orb_preamble =
    "%YAML:1.0\nCamera.width: 640\nCamera.height: 480\nViewer.PointSize:2\n";

std::string make_zed_section(const std::string& name, const std::string& coefficients) {
    return "[" + name + "]\nfx=500\nfy = \"510\"\ncx=320\ncy=240\n" + coefficients + "\n";
}

cv::Vec3d get_view_direction(const pose& camera_pose) {
    return camera_pose.rotation() * cv::Vec3d{0, 0, 1};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tool_formats, calibration_fixture)

BOOST_AUTO_TEST_CASE(ost_file_gives_one_camera_or_a_pair) {
    const auto make_ost = [](const std::string& name) {
        return "# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[" + name +
               "]\n\ncamera matrix\n500 0 320\n0 510 240\n0 0 1\n\ndistortion\n-0.25 0.08 0 0 0\n";
    };
    const camera expected{
        vga_size, sample_intrinsics, lens_model::radial_tangential, {-0.25, 0.08, 0, 0, 0}};
    BOOST_TEST((parse_camera(make_ost("narrow_stereo")) == expected));

    const std::string rectification = "rectification\n1 0 0\n0 1 0\n0 0 1\nprojection\n400 0 300 ";
    const std::string last_rows = "\n0 400 200 0\n0 0 1 0\n";
    const rig pair = parse_rig(make_ost("stereo/left") + rectification + "0" + last_rows +
                               make_ost("stereo/right") + rectification + "-40" + last_rows);
    BOOST_TEST((pair.at("stereo/right").camera == expected));
    BOOST_TEST(get_rectification(pair.at("stereo/left")).camera.intrinsics().fx == 400);
    BOOST_TEST(is_near(rectify_stereo(pair.cameras[0], pair.cameras[1]).baseline, {0.1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(kitti_odometry_file_gives_rectified_cameras) {
    const std::string first = "P0: 500 0 320 0 0 510 240 0 0 0 1 0\n";
    const std::string second = "P1: 500 0 320 -250 0 510 240 0 0 0 1 0\n";
    const std::string third = "P2: 500 0 320 82 0 510 240 24 0 0 1 0.1\n";
    const std::vector<std::string> texts{first + second + third + "Tr: 0 -1 0 0 0 0 -1 0 1 0 0 0",
                                         first + second + third + "R_rect 1 0 0 0 1 0 0 0 1",
                                         third + second + first};
    for (const std::string& text : texts) {
        const rig actual = parse_rig(text);
        BOOST_TEST((actual.at("P2").camera == camera{{}, sample_intrinsics}));
        BOOST_TEST((get_rectification(actual.at("P1")).camera == actual.at("P1").camera));
        BOOST_TEST(is_near(get_mount(actual.at("P1")).position(), {0.5, 0, 0}));
        BOOST_TEST(is_near(get_mount(actual.at("P2")).position(), {-0.1, 0, -0.1}));
    }
}

BOOST_AUTO_TEST_CASE(open3d_parameters_have_a_column_major_extrinsic) {
    // x_camera = R x_world + (1, 2, 3), where R rotates x onto y.
    const std::string view =
        R"({"extrinsic": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1], "intrinsic":
        {"width": 640, "height": 480, "intrinsic_matrix": [500, 0, 0, 0, 510, 0, 320, 240, 1]}})";
    const rig_camera actual = parse_rig(view).at();
    BOOST_TEST((actual.camera == camera{vga_size, sample_intrinsics}));
    BOOST_TEST(is_near(get_mount(actual).position(), {-2, 1, -3}));
    BOOST_TEST(!actual.depth_units_per_metre);

    const std::string trajectory = R"({"parameters": [)" + view + "," + view + "]}";
    BOOST_TEST((parse_camera(trajectory) == actual.camera));
    BOOST_TEST(is_near(read_trajectory(write_file("path", trajectory)).at(1).pose.position(),
                       {-2, 1, -3}));
}

BOOST_AUTO_TEST_CASE(open3d_depth_scale_gives_the_depth_unit) {
    const auto read_unit = [&](const std::string& scale) {
        return parse_rig(
                   R"({"intrinsic_matrix": [500, 0, 0, 0, 510, 0, 320, 240, 1], "depth_scale": )" +
                   scale + "}")
            .at()
            .depth_units_per_metre.value_or(0);
    };
    BOOST_TEST(read_unit("4000") == 4000);
    BOOST_TEST(read_unit("0.00025") == 4000);
    FERRY_CHECK_ERROR("depth_scale: must not be negative", read_unit("-1"));
}

BOOST_AUTO_TEST_CASE(orb_slam_rgbd_settings_give_one_camera_and_the_depth_unit) {
    const camera expected{
        vga_size, sample_intrinsics, lens_model::radial_tangential, {1, 2, 3, 4, 5}};
    const std::string coefficients = "@k1: 1\n@k2: 2\n@k3: 5\n@p1: 3\n@p2: 4\n";
    for (const auto& [prefix, other_keys] :
         {std::pair{"Camera.", "Camera.bf: 40\nDepthMapFactor: 5000.0"},
          {"Camera1.", "Camera.type: \"PinHole\"\nStereo.b: 0.07\nRGBD.DepthMapFactor: 5000.0"}}) {
        const std::string undistorted =
            orb_preamble + make_orb_intrinsics(prefix) + other_keys + "\n";
        const rig actual =
            parse_rig(undistorted + boost::replace_all_copy(coefficients, "@", prefix));
        BOOST_TEST((actual.at().camera == expected));
        BOOST_TEST(actual.at().depth_units_per_metre.value_or(0) == 5000);
        BOOST_TEST((parse_camera(undistorted) == camera{vga_size, sample_intrinsics}));
    }
}

BOOST_AUTO_TEST_CASE(orb_slam_stereo_settings_give_the_baseline) {
    const std::string rows = "[1, 0, 0, 0.1,\n 0, 1, 0, 0,\n 0, 0, 1, 0";
    const std::string matrix = ": !!opencv-matrix\n  cols: 4\n  dt: f\n  rows: ";
    const std::string fisheye =
        "Camera.type: \"KannalaBrandt8\"\n" + make_orb_intrinsics("Camera.") +
        make_orb_intrinsics("Camera2.") +
        "Camera.k1: 1\nCamera.k2: 2\nCamera.k3: 3\nCamera.k4: 4\nCamera2.k1: 5\nCamera2.k2: "
        "6\nCamera2.k3: 7\nCamera2.k4: 8\nCamera.bf: 19\n" +
        "Tlr" + matrix + "3\n  data:" + rows +
        "]\nTbc: [0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1]";
    const std::string raw_side =
        "@.width: 640\n@.height: 480\n@.K: [500, 0, 320, 0, 510, 240, 0, 0, 1]\n@.D: [1, 2, 3, 4, "
        "5]\n@.R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\n@.P: [400, 0, 300, ";
    const std::string projection_end = ", 0, 400, 200, 0, 0, 0, 1, 0]\n";
    const camera pinhole{vga_size, sample_intrinsics};
    const std::vector<std::pair<std::string, camera>> cases{
        {make_orb_intrinsics("Camera.") + "Camera.bf: 50", pinhole},
        {make_orb_intrinsics("Camera1.") + "Camera.type: Rectified\nStereo.b: 0.1", pinhole},
        {make_orb_intrinsics("Camera1.") + make_orb_intrinsics("Camera2.") + "Stereo.T_c1_c2" +
             matrix + "4\n  data: " + rows + ", 0, 0, 0, 1]",
         pinhole},
        {fisheye, {vga_size, sample_intrinsics, lens_model::fisheye, {5, 6, 7, 8}}},
        {boost::replace_all_copy(raw_side, "@", "LEFT") + "0" + projection_end +
             boost::replace_all_copy(raw_side, "@", "RIGHT") + "-40" + projection_end +
             "Camera.fx: 400",
         {vga_size, sample_intrinsics, lens_model::radial_tangential, {1, 2, 3, 4, 5}}}};
    for (const auto& [text, expected] : cases) {
        BOOST_TEST_INFO_SCOPE(text);
        const rig pair = parse_rig(orb_preamble + text);
        BOOST_TEST((pair.at("right").camera == expected));
        const pose relative = get_mount(pair.at("left")).inverse() * get_mount(pair.at("right"));
        BOOST_TEST(is_near(relative.position(), {0.1, 0, 0}));
    }
    BOOST_TEST(is_near(get_mount(parse_rig(fisheye).at("right")).position(), {1, 2.1, 3}));
}

BOOST_AUTO_TEST_CASE(zed_file_gives_a_pair_in_metres_for_each_resolution) {
    std::string text =
        "; "
        "comment\n[STEREO]\nBaseline=120\nTY=1\nTZ=2\nTZ_VGA=3\nRX_HD=0.01\nCV_HD=0.02\nRZ_HD=0."
        "03\n";
    for (const char* const name :
         {"LEFT_CAM_HD", "RIGHT_CAM_HD", "LEFT_CAM_VGA", "RIGHT_CAM_VGA"}) {
        text += make_zed_section(name, "k1=-0.17\nk2=0.02\nk3=0.003\np1=0.0004");
    }
    const rig actual = parse_rig(text);
    BOOST_TEST((actual.at("LEFT_CAM_HD").camera == camera{{1280, 720},
                                                          sample_intrinsics,
                                                          lens_model::radial_tangential,
                                                          {-0.17, 0.02, 0.0004, 0, 0.003}}));
    BOOST_TEST(actual.at("RIGHT_CAM_VGA").camera.size() == cv::Size(672, 376));
    BOOST_TEST(is_near(get_mount(actual.at("RIGHT_CAM_VGA")).position(), {0.12, -0.001, -0.003}));
    const cv::Affine3d expected{cv::Vec3d{0.01, 0.02, 0.03}, {-0.12, 0.001, 0.002}};
    const rig_camera& right = actual.at("RIGHT_CAM_HD");
    BOOST_TEST(cv::norm(get_mount(right).world_to_camera(axes::opencv) - expected.matrix) < 1e-12);
    const cv::Vec3d baseline =
        get_rectification(actual.at("LEFT_CAM_HD")).rotation * get_mount(right).position();
    BOOST_TEST(is_near(cv::normalize(baseline), {1, 0, 0}));
}

BOOST_AUTO_TEST_CASE(zed_coefficient_keys_select_the_model) {
    const std::string section =
        make_zed_section("LEFT_CAM_FHD", "k1=9\n[LEFT_DISTO]\nk1=1\nk2=2\nk3=3\nk4=4");
    BOOST_TEST((parse_camera(section) ==
                camera{{1920, 1080}, sample_intrinsics, lens_model::fisheye, {1, 2, 3, 4}}));
    BOOST_TEST(parse_camera(section + "k5=5\nk6=6\np1=7\np2=8").distortion() ==
               (std::vector<double>{1, 2, 7, 8, 3, 4, 5, 6}));
    BOOST_TEST(parse_camera(make_zed_section("LEFT_CAM_FHD", "k1=9\n[LEFT_DISTO]\nk1=0"))
                   .distortion()[0] == 9);
}

BOOST_AUTO_TEST_CASE(basalt_file_gives_every_model_with_camera_to_imu_poses) {
    const auto read_basalt = [&](const std::string& type, const std::string& values) {
        const std::string mount =
            R"({"px": 1, "py": 2, "pz": 3, "qx": 0, "qy": 0.6, "qz": 0, "qw": 0.8})";
        return parse_rig(
            R"({"value0": {"T_imu_cam": [)" + mount + "," + mount +
            R"(], "resolution": [[640, 480], [640, 480]], "intrinsics": [{"camera_type": ")" +
            type + R"(", "intrinsics": {"fx": 500, "fy": 510, "cx": 320, "cy": 240)" + values +
            R"(}}, {"camera_type": "bal"}]}})");
    };
    const auto make_camera = [](lens_model model, std::vector<double> distortion,
                                const cv::Vec3d& xi_alpha_beta = {}) {
        return camera{vga_size,
                      {500, 510, 320, 240, 0, xi_alpha_beta[0], xi_alpha_beta[1], xi_alpha_beta[2]},
                      model,
                      std::move(distortion)};
    };
    const std::string four_coefficients = R"(, "k1": 1, "k2": 2, "k3": 3, "k4": 4)";
    const std::vector<std::tuple<std::string, std::string, camera>> cases{
        {"pinhole", "", make_camera(lens_model::pinhole, {})},
        {"kb4", four_coefficients, make_camera(lens_model::fisheye, {1, 2, 3, 4})},
        {"pinhole-radtan8", four_coefficients + R"(, "k5": 5, "k6": 6, "p1": 7, "p2": 8)",
         make_camera(lens_model::radial_tangential, {1, 2, 7, 8, 3, 4, 5, 6})},
        {"ds", R"(, "xi": -0.2, "alpha": 0.6)",
         make_camera(lens_model::double_sphere, {}, {-0.2, 0.6, 0})},
        {"eucm", R"(, "alpha": 0.6, "beta": 1.1)",
         make_camera(lens_model::extended_unified, {}, {0, 0.6, 1.1})},
        {"ucm", R"(, "alpha": 0.6)", make_camera(lens_model::extended_unified, {}, {0, 0.6, 1})},
        {"fov", R"(, "w": 0.9)", make_camera(lens_model::field_of_view, {0.9})}};
    for (const auto& [type, values, expected] : cases) {
        BOOST_TEST((read_basalt(type, values).at("cam0").camera == expected), type);
    }
    const rig actual = read_basalt("pinhole", "");
    BOOST_TEST(is_near(get_mount(actual.at("cam0")).position(), {1, 2, 3}));
    BOOST_TEST(is_near(get_view_direction(get_mount(actual.at("cam0"))), {0.96, 0, 0.28}));
    FERRY_CHECK_ERROR("\"bal\" is not supported", actual.at("cam1"));
}

BOOST_AUTO_TEST_CASE(kalibr_reads_eucm_and_fov) {
    const std::string start = "cam0:\n  resolution: [640, 480]\n  camera_model: ";
    const camera extended{
        vga_size, {500, 510, 320, 240, 0, 0, 0.6, 1.1}, lens_model::extended_unified};
    BOOST_TEST(
        (parse_camera(start + "eucm\n  intrinsics: [0.6, 1.1, 500, 510, 320, 240]\n  "
                              "distortion_model: none\n  distortion_coeffs: []") == extended));
    BOOST_TEST((parse_camera(matrix_line +
                             "resolution: [640, 480]\ncamera_model: eucm\nalpha: 0.6\nbeta: 1.1") ==
                extended));
    for (const double omega : {0.9, 0.0}) {
        BOOST_TEST((parse_camera(start +
                                 "pinhole\n  intrinsics: [500, 510, 320, 240]\n  distortion_model: "
                                 "fov\n  distortion_coeffs: [" +
                                 std::to_string(omega) + "]") ==
                    camera{vga_size, sample_intrinsics, lens_model::field_of_view, {omega}}));
    }
}

BOOST_AUTO_TEST_CASE(nerfstudio_intrinsics_have_half_pixel_centers) {
    const auto read_with_keys = [&](const std::string& keys) {
        return parse_camera(
            R"({"w": 640, "h": 480.0, "fl_x": 500, "fl_y": 510, "cx": 320.5, "cy": 240.5, )" +
            keys + "}");
    };
    const auto make_camera = [](lens_model model, std::vector<double> distortion) {
        return camera{vga_size, sample_intrinsics, model, std::move(distortion)};
    };
    const std::string fisheye =
        R"("camera_model": "OPENCV_FISHEYE", "k1": 1, "k2": 2, "k3": 3, "k4": 4)";
    BOOST_TEST((read_with_keys(R"("frames": [])") == make_camera(lens_model::pinhole, {})));
    BOOST_TEST((read_with_keys(R"("k1": 1, "k3": 3, "p2": 6)") ==
                make_camera(lens_model::radial_tangential, {1, 0, 0, 6, 3})));
    BOOST_TEST((read_with_keys(R"("distortion_params": [1, 2, 3, 0, 5, 6])") ==
                make_camera(lens_model::radial_tangential, {1, 2, 5, 6, 3})));
    BOOST_TEST((read_with_keys(fisheye) == make_camera(lens_model::fisheye, {1, 2, 3, 4})));
    BOOST_TEST((read_with_keys(R"("is_fisheye": true, "k1": 1)") ==
                make_camera(lens_model::fisheye, {1, 0, 0, 0})));
    BOOST_TEST((read_with_keys(fisheye + R"(, "p1": 5)") ==
                make_camera(lens_model::thin_prism_fisheye, {1, 2, 5, 0, 3, 4, 0, 0})));
    BOOST_TEST((
        read_with_keys(
            R"("camera_model": "FISHEYE624", "distortion_params": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])") ==
        make_camera(lens_model::fisheye624, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})));
    FERRY_CHECK_ERROR("k4: must be 0, got 4", read_with_keys(R"("k1": 1, "k4": 4)"));
}

BOOST_AUTO_TEST_CASE(nerfstudio_poses_have_opengl_axes) {
    const std::string matrix =
        R"("transform_matrix": [[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])";
    const std::string per_frame =
        R"({"w": 640, "h": 480, "fl_y": 510, "cx": 320.5, "cy": 240.5, "frames": [
        {"file_path": "a.png", "fl_x": 500, )" +
        matrix + R"(}, {"file_path": "b.png", "fl_x": 600, )" + matrix + "}]}";
    const rig views = parse_rig(per_frame);
    BOOST_TEST(views.at("b.png").camera.intrinsics().fx == 600);
    BOOST_TEST(views.at("b.png").ignores_exif_orientation);
    BOOST_TEST(!get_mount(views.at("a.png")).has_known_length_unit());
    const std::vector<timed_pose> poses = read_trajectory(write_file("path", per_frame));
    BOOST_TEST(poses.at(1).seconds == 1);
    for (const pose& camera_pose : {get_mount(views.at("a.png")), poses[1].pose}) {
        BOOST_TEST(is_near(camera_pose.position(), {1, 2, 3}));
        BOOST_TEST(is_near(get_view_direction(camera_pose), {0, 0, -1}));
        BOOST_TEST(is_near(camera_pose.rotation() * cv::Vec3d{0, 1, 0}, {0, -1, 0}));
    }
    const rig merged = parse_rig(R"({"fl_x": 500, )" + per_frame.substr(1));
    BOOST_TEST((merged.at().camera == camera{vga_size, sample_intrinsics}));
    BOOST_TEST(!merged.at().mount);
}

BOOST_AUTO_TEST_SUITE_END()
