#include <cstdlib>

#include <boost/algorithm/string/split.hpp>

#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

assertion_result has_corpus(boost::unit_test::test_unit_id /*unit*/) {
    return std::getenv("FERRY_CORPUS") != nullptr;
}

std::filesystem::path get_corpus_path(const std::string& name) {
    return std::filesystem::path{std::getenv("FERRY_CORPUS")} / "calibration" / name;
}

std::vector<std::string> split_at(char separator, const std::string& text) {
    std::vector<std::string> parts;
    return boost::split(parts, text, [=](char character) { return character == separator; });
}

/// Returns the camera of a row of expected.tsv, whose columns are file, camera, width, height,
/// model, fx, fy, cx, cy and distortion.
camera parse_expected_camera(const std::vector<std::string>& row) {
    const auto parse_column = [&](std::size_t column) {
        return row.at(column).empty() ? 0 : std::stod(row[column]);
    };
    const auto model_contains = [&](const char* substring) { return row[4].contains(substring); };
    const auto parse_model_parameter = [&](const std::string& label) {
        return model_contains(label.c_str())
                   ? std::stod(row[4].substr(row[4].find(label) + label.size()))
                   : 0;
    };
    const double pixel_center_offset = row[0].starts_with("colmap") ? 0.5 : 0;
    const intrinsics parameters{.fx = parse_column(5),
                                .fy = parse_column(6),
                                .cx = parse_column(7) - pixel_center_offset,
                                .cy = parse_column(8) - pixel_center_offset,
                                .xi = parse_model_parameter("xi="),
                                .alpha = parse_model_parameter("alpha=")};
    const cv::Size size{static_cast<int>(parse_column(2)), static_cast<int>(parse_column(3))};
    if (model_contains("ds-none")) {
        return {size, parameters, lens_model::double_sphere};
    }
    std::vector<double> distortion;
    for (const std::string& coefficient : split_at(',', row.at(9))) {
        distortion.push_back(std::stod(coefficient));
    }
    distortion.resize(std::max<std::size_t>(distortion.size(), 4));
    const bool is_fisheye = model_contains("equidistant") || model_contains("fisheye");
    return {size, parameters, is_fisheye ? lens_model::fisheye : lens_model::radial_tangential,
            distortion};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(corpus, *boost::unit_test::precondition(has_corpus))

BOOST_AUTO_TEST_CASE(every_camera_matches_expected_values) {
    std::ifstream table{get_corpus_path("expected.tsv")};
    std::string line;
    std::getline(table, line);
    int row_count = 0;
    for (; std::getline(table, line); ++row_count) {
        const auto row = split_at('\t', line);
        calibration_options options{.camera = row.at(1)};
        if (row.at(4) == "(fisheye)") {
            options.model = lens_model::fisheye;
        }
        BOOST_TEST((read_camera(get_corpus_path(row[0]), options) == parse_expected_camera(row)),
                   line);
    }
    BOOST_TEST(row_count > 0);
}

BOOST_AUTO_TEST_CASE(stored_rectifications_align_baseline_with_x) {
    for (const rig& pair :
         {read_rig(path_list{get_corpus_path("ros/zed_left.yaml"),
                             get_corpus_path("ros/zed_right.yaml")}),
          read_rig(path_list{get_corpus_path("opencv/stereo_zed_intrinsics.yml"),
                             get_corpus_path("opencv/stereo_zed_extrinsics.yml")}),
          read_rig(get_corpus_path("kitti/2011_09_26_calib_cam_to_cam.txt"))}) {
        const rig_camera& left = pair.cameras.at(0);
        const pose right = get_mount(left).inverse() * get_mount(pair.cameras.at(1));
        BOOST_TEST(is_near(cv::normalize(get_rectification(left).rotation * right.position()),
                           {1, 0, 0}, 1e-3));
    }
}

BOOST_AUTO_TEST_CASE(euroc_and_kalibr_files_give_same_mount) {
    const rig sensors = read_rig(path_list{get_corpus_path("euroc/cam0_sensor.yaml"),
                                           get_corpus_path("euroc/cam1_sensor.yaml")});
    const rig chain = read_rig(get_corpus_path("kalibr/euroc_equidistant_camchain.yaml"));
    BOOST_TEST(is_near(get_mount(sensors.at("1")).position(),
                       get_mount(chain.at("cam1")).position(), 0.02));
}

BOOST_AUTO_TEST_CASE(tum_trajectories_are_read) {
    const auto ground_truth = read_trajectory(get_corpus_path("tum/freiburg1_xyz-groundtruth.txt"));
    BOOST_TEST_REQUIRE(ground_truth.size() == 3000U);
    BOOST_TEST(ground_truth[0].seconds == 1305031098.6659);
    BOOST_TEST(is_near(ground_truth[0].pose.position(), {1.3563, 0.6305, 1.638}));
    const auto estimate = read_trajectory(get_corpus_path("tum/freiburg1_xyz-ORB_kf_mono.txt"));
    BOOST_TEST_REQUIRE(estimate.size() == 32U);
    BOOST_TEST(estimate[0].pose.rotation() == cv::Matx33d::eye());
}

BOOST_AUTO_TEST_SUITE_END()
