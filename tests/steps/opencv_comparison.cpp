// Compares steps with OpenCV, as an independent check of the conventions: directions, pixel
// centers, channel orders and borders.

#include <opencv2/imgproc.hpp>

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

struct image_fixture : device_fixture {
    cv::Mat image = make_random_image(format::bgr8, {46, 30});
    cv::Mat expected;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(opencv_comparison, image_fixture, *skip_on_simulator())

BOOST_AUTO_TEST_CASE(resize_matches_opencv) {
    for (const auto& [method, flag] : {std::pair{interpolation::cubic, cv::INTER_CUBIC},
                                       {interpolation::area, cv::INTER_AREA}}) {
        cv::resize(image, expected, {17, 13}, 0, 0, flag);
        BOOST_TEST(check_near(1, run_on_host(gpu, {resize({17, 13}, {method})}, image), expected));
    }
}

BOOST_AUTO_TEST_CASE(affine_and_rotate_match_opencv) {
    // The inverse of `matrix` gives multiples of 1/32 pixel, so OpenCV's fixed-point positions are
    // exact.
    const cv::Matx23d matrix{2, 0.5, -3.25, 0, 1, 2.5};
    cv::warpAffine(image, expected, matrix, image.size(), cv::INTER_LINEAR, cv::BORDER_REFLECT);
    cv::rotate(expected.clone(), expected, cv::ROTATE_90_CLOCKWISE);
    const pipeline steps{affine(matrix, {}, {.border = border::reflect}), rotate(90)};
    BOOST_TEST(check_near(1, run_on_host(gpu, steps, image), expected));
}

BOOST_AUTO_TEST_CASE(gaussian_matches_opencv) {
    image.convertTo(expected, CV_32F);
    cv::GaussianBlur(expected, expected, {9, 9}, 1.3);
    BOOST_TEST(check_near(1, run_on_host(gpu, {gaussian(1.3)}, image), expected));
}

BOOST_AUTO_TEST_CASE(stacked_i420_decoding_matches_opencv) {
    // OpenCV clamps luma to at least 16 before it converts.
    const cv::Mat stacked = cv::max(make_random_image(format::mono8, {46, 45}), 16);
    cv::cvtColor(stacked, expected, cv::COLOR_YUV2BGR_I420);
    BOOST_TEST(check_near(1, run_on_host(gpu, {}, format::i420, stacked), expected));
}

BOOST_AUTO_TEST_CASE(demosaicing_matches_opencv) {
    const cv::Mat mosaic = make_random_image(format::mono8, image.size());
    // OpenCV names a Bayer pattern by its second row and column, and replicates the outermost
    // pixels.
    cv::cvtColor(mosaic, expected, cv::COLOR_BayerBG2BGR);
    const cv::Rect inner{1, 1, 44, 28};
    BOOST_TEST(
        check_near(1, run_on_host(gpu, {}, format::bayer_rggb8, mosaic)(inner), expected(inner)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
