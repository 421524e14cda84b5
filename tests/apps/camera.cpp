#include <set>
#include <utility>

#include <nlohmann/json.hpp>
#include <opencv2/imgcodecs.hpp>

#include "apps/command_line.hpp"
#include "camera/reports.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

using namespace ferry;
using namespace ferry::apps;
using namespace ferry::test;

namespace {

struct camera_fixture : command_line {
    camera_fixture() : command_line{FERRY_CAMERA} {}

    /// In COLMAP's convention, pixel centers lie at +0.5.
    std::string two_cameras = write_file("cameras.txt",
                                         "1 PINHOLE 64 48 50 51 32 24\n"
                                         "2 OPENCV_FISHEYE 32 32 10 10 16 16 0.01 0 0 0\n");
    /// A calibration that specifies neither the lens model nor the image size.
    std::string incomplete =
        write_file("incomplete.yml",
                   "%YAML:1.0\n"
                   "camera_matrix: {rows: 3, cols: 3, dt: d, data: [9, 0, 8, 0, 9, 6, 0, 0, 1]}\n"
                   "distortion_coefficients: {rows: 1, cols: 4, dt: d, data: [0.1, 0, 0, 0]}\n");
    std::string double_sphere =
        write_file("sphere.yaml",
                   "cam0: {camera_model: ds, intrinsics: [-0.2, 0.6, 5, 5, 8, 8],\n"
                   "       distortion_model: none, distortion_coeffs: [], resolution: [16, 16]}\n");

    [[nodiscard]] nlohmann::json run_json(const std::string& arguments) const {
        return nlohmann::json::parse(run_for_output("--json --points 100 " + arguments));
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ferry_camera, camera_fixture)

BOOST_AUTO_TEST_CASE(show_prints_calibration_without_a_device) {
    const auto show_cameras = [&](const std::string& arguments) {
        return run_json("--show --device no-such-device " + arguments).at("cameras");
    };
    const auto cameras = show_cameras(two_cameras);
    BOOST_TEST(cameras.size() == 2U);
    const auto expected = R"({"name": "1", "width": 64, "height": 48, "model": "pinhole",
                              "fx": 50, "fy": 51, "cx": 31.5, "cy": 23.5, "distortion": []})"_json;
    BOOST_TEST((cameras.at(0) == expected), cameras.dump());
    BOOST_TEST(
        (show_cameras(two_cameras + " --camera 2") == nlohmann::json::array({cameras.at(1)})));
    BOOST_TEST(show_cameras(two_cameras + " --size 32x24").at(0).at("cx").get<double>() == 15.5);
    BOOST_TEST(show_cameras(incomplete + " --model equi").at(0).at("model").get<std::string>() ==
               "fisheye");
    BOOST_TEST(show_cameras(double_sphere).at(0).at("xi").get<double>() == -0.2);
    BOOST_TEST(show_cameras(double_sphere).at(0).at("alpha").get<double>() == 0.6);
    BOOST_TEST(run_for_output("--show").starts_with("wide, 1280x720, radial-tangential\n"));
}

BOOST_AUTO_TEST_CASE(show_prints_length_units_and_unsupported_cameras) {
    const std::string matrix = "[50, 0, 32, 0, 50, 24, 0, 0, 1]";
    const std::string pair =
        write_file("pair.yaml", "M1: " + matrix + "\nM2: " + matrix +
                                    "\nD1: []\nD2: []\nR: [0, 0, 0]\nT: [-120, 0, 0]");
    BOOST_TEST(
        run_for_output("--show " + pair).contains("120 0 0 (unit unknown: see --length-unit)"));
    const auto right_camera = run_json("--show --length-unit 1000 " + pair).at("cameras").at(1);
    BOOST_TEST(right_camera.at("position").at(0).get<double>() == 0.12);
    BOOST_TEST(right_camera.at("position_in_metres").get<bool>());
    const std::string colmap = write_file("mixed.txt", "1 PINHOLE 8 6 9 9 4 3\n2 CUBIC 8 6 1\n");
    BOOST_TEST(run_json("--show " + colmap)
                   .at("unsupported_cameras")
                   .at(0)
                   .at("name")
                   .get<std::string>() == "2");
}

BOOST_AUTO_TEST_CASE(json_has_a_verified_row_for_every_method, *skip_on_simulator()) {
    const auto report = run_json("--size 32x18");
    BOOST_TEST(report.at("device").get<std::string>() == device{}.name());
    std::set<std::string> method_names;
    for (const auto& [list_key, time_key] :
         {std::pair{"poses", "queued_us"}, {"poses", "waited_us"}, {"lens", "us"}}) {
        for (const auto& entry : report.at(list_key)) {
            const auto name = entry.at("way").get<std::string>();
            method_names.insert(name);
            BOOST_TEST(entry.at(time_key).get<double>() > 0, name);
            BOOST_TEST((entry.at("verified").get<bool>() || name == "cv::undistortPoints"), name);
        }
    }
    for (const char* name :
         {"compute::copy", "enqueue_write_buffer", "map/unmap", "USE_HOST_PTR", "ALLOC_HOST_PTR",
          "constant_buffer_iterator", "float16", "ferry::constants", "default",
          "device_camera::unproject", "cv::undistortPoints", "device_camera::project",
          "cv::projectPoints"}) {
        BOOST_TEST(method_names.contains(name), name);
    }
    BOOST_TEST(method_names.contains("double16") ==
               device{}.info().id.supports_extension("cl_khr_fp64"));
}

BOOST_AUTO_TEST_CASE(output_writes_one_file_numbered_files_or_a_directory, *skip_on_simulator()) {
    const std::string small_run = "--points 100 --size 32x18 ";
    BOOST_TEST(run_for_output(small_run + "-o one.png").starts_with("Device: " + device{}.name()));
    const cv::Mat first = cv::imread(path("one.png"));
    BOOST_TEST(first.size() == cv::Size(32, 18));

    BOOST_TEST(run_json("--size 32x18 --frames 2 -o turn.png").at("pictures").get<int>() == 2);
    BOOST_TEST(check_bytes_equal(cv::imread(path("turn-0000.png")), first));
    BOOST_TEST(cv::PSNR(cv::imread(path("turn-0001.png")), first) < 25);

    const std::string distant_path =
        write_file("far.txt", "0 900 -70 5 0.5 0.5 0.5 0.5\n1 950 -70 5 0.5 0.5 0.5 0.5\n");
    BOOST_TEST(
        run_json("--size 32x18 -o new/frames --path " + distant_path).at("pictures").get<int>() ==
        2);
    BOOST_TEST(cv::PSNR(cv::imread(path("new/frames/frame-0000.png")), first) > 40);
    BOOST_TEST(cv::PSNR(cv::imread(path("new/frames/frame-0001.png")), first) < 25);
}

BOOST_AUTO_TEST_CASE(opencv_baseline_depends_on_lens_model, *skip_on_simulator()) {
    const auto fisheye = run_json(incomplete + " --model fisheye --size 16x12").at("lens").back();
    BOOST_TEST(fisheye.at("way").get<std::string>() == "cv::fisheye::projectPoints");
    const auto last_row = run_json(double_sphere + " -o round.png").at("lens").back();
    BOOST_TEST(last_row.at("speedup").is_null());
    BOOST_TEST(cv::imread(path("round.png")).at<cv::Vec3b>(0, 0) == cv::Vec3b());
}

BOOST_AUTO_TEST_CASE(invalid_arguments_fail_before_rendering) {
    check_fails("none.yaml", "none.yaml");
    check_fails(write_file("text.yaml", "words"), "text.yaml");
    check_fails(two_cameras, "cameras.txt: there are 2 cameras; choose one of 1, 2");
    check_fails(two_cameras + " --show --camera 3", "1, 2");
    check_fails(two_cameras + " --camera 3", "cameras.txt: there is no camera");
    check_fails("--model fisheye", "ferry-camera: the built-in calibration: ");
    check_fails(incomplete, "fisheye");
    check_fails(incomplete + " --model fisheye", "--size");
    check_fails("--model no-such-model", "double-sphere");
    check_fails("--path none.txt", "none.txt");
    check_fails("--path " + write_file("empty.txt", "# no poses\n"), "empty.txt");
    check_fails("--output a.txt", "names no image format");
    check_fails("--output none/a.png", "none/a.png");
    check_fails("--size 640", "'640' is not a size");
    check_fails("--frames 0", "--frames must be from 1 to 1000000, got 0");
    check_fails("--points 0", "--points");
    check_fails("--seconds nan", "--seconds");
    check_fails("--device no-such-device", device{}.name());
    check_fails("--frames many", "--frames", 2);
}

BOOST_AUTO_TEST_CASE(upload_that_lags_by_one_pose_fails_verification) {
    const camera lens{{8, 6}, {5, 5, 3.5, 2.5}};
    const ray_frames rays{device{}, lens};
    const pose_upload_method correct = make_pose_upload_methods(rays).back();
    const pose_upload_method lagging{
        "lagging", [&, previous = cv::Matx44f::eye()](const cv::Matx44f& matrix) mutable {
            correct.transform_rays(std::exchange(previous, matrix));
        }};
    BOOST_TEST(verify_pose_uploads({correct, lagging, correct}, rays.world_rays,
                                   get_pixel_angle(lens)) == (std::vector{true, false, true}));

    camera_results results{"", {"", lens}, 0, {}, {{"correct", true}}, {}};
    BOOST_CHECK_NO_THROW(require_verified(results));
    results.poses.push_back({"lagging", false});
    results.lens.push_back({{"inaccurate", false}, "rays"});
    FERRY_CHECK_ERROR("wrong results from lagging; inaccurate", require_verified(results));
}

BOOST_AUTO_TEST_SUITE_END()
