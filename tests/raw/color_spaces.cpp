// Tests sRGB's transfer curve, HSV and Lab.

#include <opencv2/imgproc.hpp>

#include "raw/reference_raw.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

struct color_fixture : device_fixture {
    cv::Mat3b bytes = make_noise(select_for_simulator<cv::Size>({100, 50}, {9, 4}), CV_8UC3);
    cv::Mat3f floats;

    color_fixture() {
        bytes(0, 0) = {0, 0, 0};
        bytes(0, 1) = {255, 255, 255};
        bytes(0, 2) = {1, 0, 255};  // Its hue is just below 360 degrees.
        bytes.convertTo(floats, CV_32F, 1.0 / 255);
    }
};

cv::Mat convert_with_opencv(const cv::Mat& image, cv::ColorConversionCodes code) {
    cv::Mat result;
    cv::cvtColor(image, result, code);
    return result;
}

/// The formulas of CIE 15, with the primaries of sRGB.
cv::Vec3d convert_to_lab(const cv::Vec3f& bgr) {
    const auto decode = [](double value) {
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    const cv::Matx33d to_xyz{0.412453, 0.357580, 0.180423, 0.212671, 0.715160,
                             0.072169, 0.019334, 0.119193, 0.950227};
    cv::Vec3d xyz = to_xyz * cv::Vec3d{decode(bgr[2]), decode(bgr[1]), decode(bgr[0])};
    const cv::Vec3d white = to_xyz * cv::Vec3d::all(1);
    for (int axis = 0; axis < 3; ++axis) {
        const double ratio = xyz[axis] / white[axis];
        xyz[axis] = ratio > std::pow(6.0 / 29, 3) ? std::cbrt(ratio) : ratio * 841 / 108 + 4.0 / 29;
    }
    return {116 * xyz[1] - 16, 500 * (xyz[0] - xyz[1]), 200 * (xyz[1] - xyz[2])};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(color_spaces, color_fixture)

BOOST_AUTO_TEST_CASE(srgb_curves_match_formula) {
    cv::Mat1f linear(1, select_for_simulator(2000, 30));
    for (int index = 0; index < linear.cols; ++index) {
        linear(index) = static_cast<float>(std::pow(1.2 * index / linear.cols - 0.1, 3));
    }
    const cv::Mat1d encoded = transform_elements(linear, encode_srgb);
    BOOST_TEST(check_near(5e-6, run_on_host(gpu, {linear_to_srgb()}, linear), encoded));
    BOOST_TEST(check_near(0.6, run_on_host(gpu, {linear_to_srgb(), convert(format::mono8)}, linear),
                          encoded * 255));
    BOOST_TEST(check_near(5e-6, run_on_host(gpu, {srgb_to_linear()}, cv::Mat1f(encoded)),
                          cv::min(cv::max(linear, 0), 1)));
    BOOST_TEST(
        check_bytes_equal(run_on_host(gpu, {srgb_to_linear(), linear_to_srgb()}, bytes), bytes));
}

BOOST_AUTO_TEST_CASE(hsv_matches_opencv) {
    const cv::Mat hsv = convert_with_opencv(floats, cv::COLOR_BGR2HSV);
    BOOST_TEST(check_near(5e-3, run_on_host(gpu, {convert(format::hsv32f)}, bytes), hsv));
    BOOST_TEST(
        check_near(1e-4, run_on_host(gpu, {convert(format::bgr32f)}, format::hsv32f, hsv), floats));

    const cv::Mat3b expected = convert_with_opencv(bytes, cv::COLOR_BGR2HSV);
    cv::Mat3b actual = run_on_host(gpu, {convert(format::hsv8)}, bytes);
    std::ranges::transform(
        actual, expected, actual.begin(), [](cv::Vec3b color, const cv::Vec3b& other) {
            BOOST_REQUIRE(color[0] < 180);
            color[0] = std::abs(color[0] - other[0]) == 179 ? other[0]
                                                            : color[0];  // 0 and 179 are adjacent.
            return color;
        });
    BOOST_TEST(check_near(1, actual, expected));
    BOOST_TEST(check_near(1, run_on_host(gpu, {convert(format::rgb8)}, format::hsv8, expected),
                          convert_with_opencv(expected, cv::COLOR_HSV2RGB)));
}

BOOST_AUTO_TEST_CASE(lab_matches_formula_and_opencv) {
    const cv::Mat3d lab = transform_elements(floats, convert_to_lab);
    BOOST_TEST(check_near(2e-3, run_on_host(gpu, {convert(format::lab32f)}, floats), lab));
    BOOST_TEST(check_near(
        1e-4, run_on_host(gpu, {convert(format::bgr32f)}, format::lab32f, cv::Mat3f(lab)), floats));

    const cv::Mat actual = run_on_host(gpu, {convert(format::lab8)}, bytes);
    const auto encode_as_bytes = [](const cv::Vec3d& color) {
        return cv::Vec3d{color[0] * 2.55, color[1] + 128, color[2] + 128};
    };
    BOOST_TEST(check_near(0.6, actual, transform_elements(lab, encode_as_bytes)));
    // OpenCV's 8-bit conversion uses coarse tables.
    BOOST_TEST(check_near(3, actual, convert_with_opencv(bytes, cv::COLOR_BGR2Lab)));
}

BOOST_AUTO_TEST_CASE(unsupported_formats_are_named) {
    FERRY_CHECK_ERROR("hsv", plan{gpu, {convert({layout::hsv, CV_16U})}, format::bgr8, {8, 8}});
    FERRY_CHECK_ERROR("linear_to_srgb", plan{gpu, {linear_to_srgb()}, format::depth16, {8, 8}});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
