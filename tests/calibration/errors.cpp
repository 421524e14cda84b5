#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

std::string repeat_text(std::string_view text, int count) {
    std::string result;
    while (count-- > 0) {
        result += text;
    }
    return result;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(errors, calibration_fixture)

BOOST_AUTO_TEST_CASE(four_coefficients_require_model_option) {
    const std::string text = matrix_line + "D: [0.1, 0, 0, 0]\n";
    FERRY_CHECK_ERROR("sample: D: four coefficients may be fisheye or radial-tangential",
                      parse_camera(text));
    BOOST_TEST((parse_camera(text, {.model = lens_model::fisheye}).model() == lens_model::fisheye));
    FERRY_CHECK_ERROR(
        "but the model option is fisheye",
        parse_camera(text + "distortion_model: plumb_bob", {.model = lens_model::fisheye}));
}

BOOST_AUTO_TEST_CASE(missing_coefficients_require_pinhole_model) {
    FERRY_CHECK_ERROR("sample: distortion_coefficients: missing key", parse_camera(matrix_line));
    BOOST_TEST((parse_camera(matrix_line, {.model = lens_model::pinhole}) ==
                camera{{}, sample_intrinsics}));
}

BOOST_AUTO_TEST_CASE(error_names_file_key_and_cause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"# nothing\n", "the file is empty"},
        {std::string{"\1\0\0", 3}, "the file is not UTF-8 text"},
        {"colour: red", "unknown calibration format"},
        {"K: [1, 2", "line 1: invalid YAML"},
        {"a: 1\n---\nK: [1, 2", "line 3: invalid YAML"},
        {",", "unknown calibration format"},
        {matrix_line + "---\n" + matrix_line, "K: duplicate key"},
        {"<a>\n<b>", "line 2: invalid XML"},
        {R"({"K": [NaN]})", "K: invalid JSON"},
        {"D: [0, 0, 0, 0, 0]", "camera_matrix: missing key"},
        {"K: [1, 2, 3]", "K: expected 9 numbers, got 3"},
        {"K: {rows: 3, cols: 3, data: [1]}", "K: rows x cols is 3x3, but data has 1 numbers"},
        {"K: [0, 0, 1, 0, 1, 1, 0, 0, 1]", "K: the focal lengths must be positive"},
        {matrix_line + "D: [.Nan]", "D: \".Nan\" is not a finite number"},
        {matrix_line + "D: 0,5 0 0 0 0", "D: \"0,5\" is not a finite number"},
        {matrix_line + "D:", "D: expected a number, got no value"},
        {matrix_line + "D: [0, 0, 0]", "D: the radial-tangential model takes"},
        {matrix_line + "distortion_model: cubic", "distortion_model: unknown lens model 'cubic'"},
        {matrix_line + "camera_model: fisheye\nfisheye_model: 0", "fisheye_model: 0 contradicts"},
        {matrix_line + "camera_model: ds\ndistortion_model: radtan",
         "distortion_model: radtan is not supported"},
        {matrix_line + "camera_model: scaramuzza\ndistortion_model: none",
         "camera_model: unknown lens"},
        {matrix_line + "distortion_model: radtan\nxi: 1",
         "xi: must be 0 unless the lens model is unified or double-sphere, got 1"},
        {matrix_line + "D: [0.1, 0, 0, 0, 0, 0]", "D: the radial-tangential model takes"},
        {matrix_line + "distortion_model: equi\nD: [0, 0, 0, 0, 1]", "D: the fisheye model takes"},
        {R"({"K": [-.Inf]})", "K: \"-.Inf\" is not a finite number"},
        {matrix_line + "image_width: 640", "image_height: missing key"},
        {matrix_line + "resolution: [6.5, 4]",
         "resolution: expected a non-negative integer number of pixels, got 6.5"},
        {matrix_line + "camera_matrix: []", "camera_matrix and K are aliases of the same key"},
        {matrix_line + matrix_line, "K: duplicate key"},
        {R"({"K": 1, "K": 2})", "K: duplicate key"},
        {"<a><K>1</K><K>2</K></a>", "K: duplicate key"},
        {"cam0: {camera_model: omni, distortion_model: equi}",
         "cam0: distortion_model: equi is not supported"},
        {make_kalibr_camera("cam0", "T_cam_imu: [" + repeat_text("2, ", 16) + "]"),
         "cam0: T_cam_imu: the last row of the pose matrix"},
        {"\n1 CUBIC 8 6 9 9 4 3 1", "camera 1: the COLMAP model \"CUBIC\" is not supported"},
        {"1 0.5 0.5 0.5 0.5 1 2 3 1 a.png", "line 1: expected COLMAP's"},
        {"[LEFT_CAM_HD]\nfx=1,5", "LEFT_CAM_HD: fx: \"1,5\" is not a finite number"},
        {"[image]\n640", "line 2: expected a key"},
        {"[front]\ncamera matrix\n1 2 3", "front: camera matrix: expected 9 numbers, got 3"},
        {"Camera.fx: 1\nCamera.type: Cubic",
         "Camera.type: expected PinHole, Rectified or KannalaBrandt8, got \"Cubic\""},
        {"Camera1.fx: 1", "Camera1.fy: missing key"},
        {"P0: 1 2 3", "P0: expected 12 numbers, got 3"},
        {R"({"intrinsics": [{"camera_type": "ds"}], "T_imu_cam": []})",
         "T_imu_cam: expected 1 items, one for each camera, got 0"},
        {R"({"fl_x": 1, "camera_model": "EQUIRECTANGULAR"})",
         "camera_model: \"EQUIRECTANGULAR\" is not supported"},
        {R"({"frames": [{"transform_matrix": []}]})", "frames[0]: fl_x: missing key"},
        {"1 PINHOLE 8 6 9 4 3", "line 1: expected 4 parameters for PINHOLE, got 3"},
        {repeat_text("1 PINHOLE 8 6 9 9 4 3\n", 2), "line 2: duplicate camera id 1"},
    };
    for (const auto& [text, message] : cases) {
        FERRY_CHECK_ERROR("sample: " + message, parse_rig(text));
    }
    FERRY_CHECK_ERROR("absent: the file cannot be read", read_rig(path("absent")));
    FERRY_CHECK_ERROR("cannot be read", read_rig(path()));
}

BOOST_AUTO_TEST_CASE(yaml_error_names_invalid_whitespace) {
    FERRY_CHECK_ERROR("indent with spaces", parse_rig("a:\n\tb: 1\n\tc: 2"));
    FERRY_CHECK_ERROR("no-break spaces", parse_rig("a:\n  b:\xC2\xA0x\n  c: 2"));
}

BOOST_AUTO_TEST_CASE(documents_beyond_limits_are_rejected) {
    FERRY_CHECK_ERROR("larger than 8 MiB", parse_rig("a: " + std::string(8 << 20, 'b')));
    FERRY_CHECK_ERROR("nested", parse_rig("a: " + repeat_text("[", 5000) + repeat_text("]", 5000)));
    FERRY_CHECK_ERROR("nested", parse_rig("a: &self [*self]"));
    FERRY_CHECK_ERROR("nested", parse_rig(repeat_text(R"({"a":)", 5000)));
    FERRY_CHECK_ERROR("nested", parse_rig(repeat_text("<a>", 100) + repeat_text("</a>", 100)));
    FERRY_CHECK_ERROR("larger than 64 MiB", parse_rig(std::string((64 << 20) + 1, '1')));
    FERRY_CHECK_ERROR("1 MiB of YAML", parse_rig("a: " + std::string(1 << 20, 'b')));
    for (const std::string_view separator : {"1,", "[", "- ", "a:\n", "---\n"}) {
        FERRY_CHECK_ERROR("80000 YAML separators",
                          parse_rig("a:\n" + repeat_text(separator, 80'000)));
    }
    FERRY_CHECK_ERROR("250000 values", parse_rig(R"({"a": [)" + repeat_text("1,", 250'000)));
    FERRY_CHECK_ERROR("K: has more than 250000 values",
                      parse_rig("K: " + repeat_text("1 ", 250'001)));
    FERRY_CHECK_ERROR("250000 values", parse_rig("a: &a [" + repeat_text("1,", 600) + "]\nb: [" +
                                                 repeat_text("*a,", 600) + "]"));
    FERRY_CHECK_ERROR("attributes", parse_rig("<a" + repeat_text(" b=''", 10'000) + "/>"));
    FERRY_CHECK_ERROR("64 sections", parse_rig(repeat_text("[a]\n", 65)));
    FERRY_CHECK_ERROR("250000 values", parse_rig("[a]\n" + repeat_text("b=1\n", 250'000)));
    FERRY_CHECK_ERROR("XML tags", parse_rig(repeat_text("<a>", 100'000)));
    FERRY_CHECK_ERROR("expands", parse_rig("a: &a " + repeat_text("x", 10'000) + "\nb: [" +
                                           repeat_text("*a, ", 1000) + "]"));
}

BOOST_AUTO_TEST_SUITE_END()
