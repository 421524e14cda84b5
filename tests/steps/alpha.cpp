// Tests the weighting of colors by straight alpha.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

constexpr format straight_bgra8 = format::bgra8.with(alpha_mode::straight);

/// Returns an image whose columns alternate between opaque white and transparent black.
cv::Mat4b make_alpha_stripes() {
    return cv::repeat(make_row<cv::Vec4b>({cv::Vec4b::all(255), cv::Vec4b::all(0)}), 8, 4);
}

/// Converts `image` to floats in [0, 1], and multiplies its colors by alpha.
cv::Mat4f premultiply_alpha(const cv::Mat& image) {
    cv::Mat4f result;
    image.convertTo(result, CV_32F, 1 / get_max_value(image.depth()));
    for (cv::Vec4f& value : result) {
        value = value.mul({value[3], value[3], value[3], 1});
    }
    return result;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(alpha_weighting, device_fixture)

BOOST_AUTO_TEST_CASE(transparent_pixels_add_no_color) {
    const cv::Mat4b halved =
        run_on_host(gpu, {resize({4, 4})}, straight_bgra8, make_alpha_stripes());
    BOOST_TEST(halved(1, 1) == cv::Vec4b(255, 255, 255, 128));
    const cv::Mat4b blurred = run_on_host(gpu, {box(3)}, straight_bgra8, make_alpha_stripes());
    BOOST_TEST(blurred(3, 3) == cv::Vec4b(255, 255, 255, 170));
}

BOOST_AUTO_TEST_CASE(blend_weights_colors_by_alpha) {
    const std::array<cv::Mat, 2> images{cv::Mat4b(4, 4, cv::Vec4b::all(200)),
                                        cv::Mat4b(4, 4, cv::Vec4b::all(0))};
    cv::Mat blended;
    plan{gpu, {blend({0.5, 0.5})}, straight_bgra8, {4, 4}}.merge(images, blended);
    BOOST_TEST(blended.at<cv::Vec4b>(0, 0) == cv::Vec4b(200, 200, 200, 100));
}

BOOST_AUTO_TEST_CASE(corrections_do_not_measure_transparent_pixels) {
    const cv::Mat image = make_row<cv::Vec4b>({{50, 100, 150, 255}, {0, 255, 0, 0}});
    BOOST_TEST(run_on_host(gpu, {grey_world()}, straight_bgra8, image).at<cv::Vec4b>(0) ==
               cv::Vec4b(100, 100, 100, 255));
}

BOOST_AUTO_TEST_CASE(channels_are_independent_by_default) {
    const cv::Mat4b halved = run_on_host(gpu, {resize({4, 4})}, make_alpha_stripes());
    BOOST_TEST(halved(1, 1) == cv::Vec4b::all(128));
}

BOOST_AUTO_TEST_CASE(result_equals_filtering_of_premultiplied_colors) {
    const cv::Mat image = make_noise({19, 11}, CV_8UC4);
    // The flip only moves pixels, but it is the stage at which the fused warps sample the source.
    const pipeline steps{flip(flip_axis::vertical), convert(format::rgba32f), rotate(30),
                         gaussian(0.6)};
    const cv::Mat actual = run_on_host(gpu, steps, straight_bgra8, image);
    BOOST_TEST(cv::norm(premultiply_alpha(actual),
                        run_on_host(gpu, steps, premultiply_alpha(image)), cv::NORM_INF) < 1e-5);
    BOOST_TEST(actual.at<cv::Vec4f>(0, 0)[3] == 0);
}

BOOST_AUTO_TEST_CASE(flip_preserves_color_of_transparent_pixels) {
    cv::Mat image = make_noise({19, 11}, CV_8UC4);
    image.row(2) = cv::Scalar{10, 20, 30, 0};
    cv::Mat expected;
    cv::flip(image, expected, 0);
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {flip(flip_axis::vertical)}, straight_bgra8, image), expected));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
