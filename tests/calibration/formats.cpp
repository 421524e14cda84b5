#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <opencv2/core/persistence.hpp>

#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

/// The same camera in each format.
constexpr std::array<std::string_view, 9> single_camera_files{
    R"(%YAML:1.0
---
image_Width: 640
image_Height: 480
Camera_Matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 5.0e+002, 0., 320., 0.,
       510., 240., 0., 0., 1. ]
fisheye_model: 0
distCoeffs: !!opencv-matrix {rows: 4, cols: 1, dt: d, data: [-0.25, +0.125, 0., 0.]}
)",
    R"(<?xml version="1.0"?>
<opencv_storage>
<!-- synthetic -->
<cameraResolution>
  640 480</cameraResolution>
<distortion_model>plumb_bob</distortion_model>
<cameraMatrix type_id="opencv-matrix"><rows>3</rows><cols>3</cols>
  <data>500. 0. 320.
    0. 510. 240. 0. 0. 1.</data></cameraMatrix>
<dist_coeffs><_>-0.25</_><_>0.125</_><_>0</_><_>0</_></dist_coeffs>
</opencv_storage>
)",
    R"({"image_size": {"width": 640, "height": 480}, // synthetic
"fisheye_model": false, "mtx": [[500, 0, 320], [0, 510, 240], [0, 0, 1]], "dist": [[-0.25, 0.125, 0, 0]]})",
    R"(image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [500, 0, 320, 0, 510, 240, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 4, data: [-0.25, 0.125, 0, 0]}
)",
    R"(height: 480
width: 640
distortion_model: "plumb_bob"
d: [-0.25, 0.125, 0, 0]
k: [500, 0, 320, 0, 510, 240, 0, 0, 1]
r: [0, 0, 0, 0, 0, 0, 0, 0, 0]
p: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
roi: {height: 0, width: 0}
---
)",
    R"(cam0:
  camera_model: pinhole
  distortion_coeffs: [-0.25, 0.125, 0, 0]
  distortion_model: radtan
  intrinsics: [500, 510, 320, 240]
  resolution: [640, 480]
)",
    R"(# synthetic
sensor_type: camera
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 510, 320, 240] # four_coefficients numbers
distortion_model: radial-tangential
distortion_coefficients: [-0.25, 0.125, 0, 0]
)",
    "# synthetic\n7 OPENCV 640 480 500 510 320.5 240.5 -0.25 0.125 0 0\n",
    R"(calib_time: 01-Feb-2020 10:20:30
S_00: 6.4e+02 4.8e+02
K_00: 500 0 320 0 510 240 0 0 1
D_00: -0.25 0.125 0 0
)"};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(formats, calibration_fixture)

BOOST_AUTO_TEST_CASE(all_formats_and_encodings_give_same_camera) {
    const camera expected{
        {640, 480}, sample_intrinsics, lens_model::radial_tangential, {-0.25, 0.125, 0, 0}};
    for (const std::string_view sample : single_camera_files) {
        const std::string text{sample};
        const std::string upper =
            boost::replace_all_copy(boost::to_upper_copy(text), "FALSE", "false");
        for (const std::string& variant :
             {text, upper, "\xEF\xBB\xBF" + text, boost::replace_all_copy(text, "\n", "\r\n"),
              boost::replace_all_copy(text, "\n", "\r"),
              "\n" + boost::replace_all_copy(text, "\n", "\n\n")}) {
            BOOST_TEST((parse_camera(variant) == expected), variant);
        }
    }
}

BOOST_AUTO_TEST_CASE(open3d_matrix_is_column_major) {
    const camera actual = parse_camera(
        R"({"width": 640, "height": 480, "intrinsic_matrix": [500, 0, 0, 0, 510, 0, 320, 240, 1]})");
    BOOST_TEST((actual == camera{{640, 480}, sample_intrinsics}));
}

BOOST_AUTO_TEST_CASE(colmap_short_coefficient_lists_are_padded) {
    const rig actual = parse_rig(
        "1 SIMPLE_PINHOLE 8 6 9 4 3\n2 SIMPLE_RADIAL 8 6 9 4 3 0.1\n3 RADIAL_FISHEYE 8 6 9 4 3 0.1 "
        "0.2\n");
    const intrinsics expected_intrinsics{.fx = 9, .fy = 9, .cx = 3.5, .cy = 2.5};
    BOOST_TEST((actual.at("1").camera == camera{{8, 6}, expected_intrinsics}));
    BOOST_TEST(
        (actual.at("2").camera ==
         camera{{8, 6}, expected_intrinsics, lens_model::radial_tangential, {0.1, 0, 0, 0}}));
    BOOST_TEST((actual.at("3").camera ==
                camera{{8, 6}, expected_intrinsics, lens_model::fisheye, {0.1, 0.2, 0, 0}}));
}

BOOST_AUTO_TEST_CASE(xi_and_alpha_are_read_into_intrinsics) {
    const camera sphere = parse_camera(
        "camera_model: ds\nintrinsics: [-0.2, 0.6, 500, 510, 320, 240]\ndistortion_model: "
        "none\nresolution: [640, 480]");
    intrinsics expected = sample_intrinsics;
    expected.xi = -0.2;
    expected.alpha = 0.6;
    BOOST_TEST((sphere == camera{{640, 480}, expected, lens_model::double_sphere}));

    expected.xi = 0.9;
    expected.alpha = 0;
    const camera unified{{640, 480}, expected, lens_model::unified, {0.1, 0, 0, 0}};
    const std::string common_keys = "resolution: [640, 480]\ndistortion_coeffs: [0.1, 0, 0, 0]\n";
    BOOST_TEST(
        (parse_camera(common_keys + "camera_model: omni\ndistortion_model: radtan\nintrinsics: "
                                    "[0.9, 500, 510, 320, 240]") == unified));
    BOOST_TEST((parse_camera(common_keys + matrix_line + "xi: 0.9") == unified));
}

BOOST_AUTO_TEST_CASE(ros_padded_or_empty_coefficients_are_accepted) {
    BOOST_TEST(parse_camera(matrix_line + "distortion_model: equidistant\nD: [0.1, 0, 0, 0, 0]")
                   .distortion()
                   .size() == 4U);
    BOOST_TEST((parse_camera(matrix_line + "distortion_model: plumb_bob\nD: []") ==
                camera{{}, sample_intrinsics}));
}

BOOST_AUTO_TEST_CASE(ros_roi_and_binning_are_applied) {
    const std::string sensor = matrix_line +
                               "D: []\nwidth: 640\nheight: 480\nR: [0, 0, 0]\nP: [500, 0, 320, 0, "
                               "0, 510, 240, 0, 0, 0, 1, 0]\n";
    const rig_camera binned =
        parse_rig(sensor +
                  "binning_x: 2\nbinning_y: 0\nroi: {x_offset: 20, y_offset: 40, "
                  "width: 601, height: 400}")
            .at();
    // The center of the first bin is at x = 20.5 on the sensor.
    const camera expected{{300, 400}, {.fx = 250, .fy = 510, .cx = 149.75, .cy = 200}};
    BOOST_TEST((binned.camera == expected));
    BOOST_TEST((get_rectification(binned).camera == expected));

    const std::string no_roi = "roi: {x_offset: 0, y_offset: 0, width: 0, height: 0}";
    BOOST_TEST(parse_camera(sensor + "binning_x: 4\nbinning_y: 2\n" + no_roi).size() ==
               cv::Size(160, 240));
    for (const std::string& extra_keys :
         {"binning_x: 0\nbinning_y: 1\n" + no_roi, std::string{"roi: [1, 2, 3, 4]"}}) {
        BOOST_TEST((parse_camera(sensor + extra_keys) == camera{{640, 480}, sample_intrinsics}),
                   extra_keys);
    }
}

BOOST_AUTO_TEST_CASE(yaml_documents_are_merged_except_ros_messages) {
    const std::string name = path("appended.yml");
    cv::FileStorage{name, cv::FileStorage::WRITE}.write("K", cv::Mat{sample_intrinsics.matrix()});
    cv::FileStorage{name, cv::FileStorage::APPEND}.write("D", cv::Mat{cv::Mat::ones(1, 5, CV_64F)});
    BOOST_TEST(read_camera(name).distortion() == std::vector<double>(5, 1));

    const std::string message = "header: {frame_id: front}\n" + matrix_line + "D: []\n---\n";
    BOOST_TEST(parse_rig(message + message + "K: [5").at().name == "front");
}

BOOST_AUTO_TEST_CASE(model_keys_are_combined) {
    const auto read_model_name = [&](const std::string& keys,
                                     const calibration_options& options = {}) {
        return std::string{to_string(parse_camera(matrix_line + keys, options).model())};
    };
    const std::string four_coefficients = "D: [0.1, 0, 0, 0]\n";
    BOOST_TEST(read_model_name(four_coefficients +
                               "camera_model: omni\ndistortion_model: radtan\nxi: 1.7") ==
               "unified");
    BOOST_TEST(read_model_name("camera_model: ds\ndistortion_model: none\nxi: 0\nalpha: 0.6") ==
               "double-sphere");
    BOOST_TEST(read_model_name("camera_model: unified\nxi: 1.1") == "unified");
    BOOST_TEST(read_model_name(four_coefficients +
                               "camera_model: pinhole\nfisheye_model: 1\nxi: 0") == "fisheye");

    const std::string product_name_keys = four_coefficients + "camera_model: Logitech C920\n";
    BOOST_TEST(read_model_name(product_name_keys, {.model = lens_model::fisheye}) == "fisheye");
    BOOST_TEST(read_model_name(product_name_keys + "distortion_model: equidistant") == "fisheye");
    FERRY_CHECK_ERROR("camera_model: unknown lens model", read_model_name(product_name_keys));

    for (const lens_model requested : {lens_model::pinhole, lens_model::radial_tangential}) {
        BOOST_TEST(read_model_name("distortion_model: plumb_bob\nD: []", {.model = requested}) ==
                   "pinhole");
    }
}

BOOST_AUTO_TEST_CASE(file_storage_output_is_read_except_base64) {
    for (const std::string name : {".yml", ".xml", ".json"}) {
        const auto write_storage = [&](int flags) {
            cv::FileStorage storage{name, cv::FileStorage::MEMORY | flags};
            storage.writeComment("a 5\" lens");
            storage << "K" << cv::Mat{sample_intrinsics.matrix()} << "D"
                    << cv::Mat::zeros(1, 5, CV_64F);
            storage << "rms" << std::nan("") << "note" << "it's \\' .Nan, at 12:00";
            storage << "image_size" << "{:" << "width" << 640 << "unused" << "[:" << 1 << 2 << "]"
                    << "text" << "a, b:c" << "height" << 480 << "}";
            return storage.releaseAndGetString();
        };
        BOOST_TEST(parse_camera(write_storage(cv::FileStorage::WRITE)).size() == cv::Size(640, 480),
                   name);
        FERRY_CHECK_ERROR("K: data: Base64 is not supported",
                          parse_camera(write_storage(cv::FileStorage::WRITE_BASE64)));
    }
}

BOOST_AUTO_TEST_CASE(flow_syntax_and_unused_keys_are_accepted) {
    for (const std::string& text : std::vector<std::string>{
             "{" + matrix_line + ", D: []}", matrix_line + "D: []\nnote: a, b:c\nnote: d",
             R"({"K": [500, 0, 320, 0, 510, 240, 0, 0, 1], /* " */ "D": [], "a": .Inf, "a": 2})",
             "<a><K>500 0 320 0 510 240 0 0 1</K><lens_model>pinhole</lens_model><b/><b/></a>"}) {
        BOOST_TEST(
            (parse_camera(text, {.model = lens_model::pinhole}) == camera{{}, sample_intrinsics}),
            text);
    }
}

BOOST_AUTO_TEST_CASE(bundled_calibrations_have_documented_properties) {
    const std::string directory = FERRY_DATA_DIRECTORY "/calibrations/";
    const camera wide = read_camera(directory + "wide.yaml");
    BOOST_TEST(wide.size() == cv::Size(1280, 720));
    BOOST_TEST(wide.unproject({0, 0}).has_value());
    BOOST_TEST(
        read_camera(directory + "fisheye.yaml").unproject({0, 511}).value_or(cv::Vec3d{})[2] < 0);
    BOOST_TEST(is_near(get_mount(read_rig(directory + "stereo.yaml").at("cam1")).position(),
                       {0.12, 0, 0}, 0.005));
}

BOOST_AUTO_TEST_SUITE_END()
