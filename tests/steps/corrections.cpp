// Tests equalize() and grey_world(), which compute statistics of an image and then correct it.

#include <opencv2/imgproc.hpp>

#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

cv::Mat run_correction(const ferry::device& device, const pipeline& steps, const cv::Mat& image) {
    return download(run_on_region(device, steps, format::of(image.type()), image));
}

cv::Mat equalize_with_opencv(const cv::Mat& image) {
    cv::Mat result;
    cv::equalizeHist(image, result);
    return result;
}

/// Returns a low-contrast BGRA image. No gray value is near a rounding tie, which float arithmetic
/// could round differently from the reference.
cv::Mat make_low_contrast_image(cv::Size size) {
    cv::Mat image = make_uniform_image(size, CV_8UC4, 90, 150);
    cv::Mat rounded;
    compute_gray_values(image).convertTo(rounded, CV_8U);
    cv::Mat fraction;
    cv::subtract(compute_gray_values(image), rounded, fraction, cv::noArray(), CV_64F);
    cv::add(image, cv::Scalar{1}, image, cv::abs(fraction) > 0.49);
    return image;
}

cv::Mat apply_gains(const cv::Mat& image, const cv::Scalar& gains) {
    cv::Mat result;
    cv::multiply(image, gains, result);
    return result;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(corrections)

BOOST_AUTO_TEST_CASE(equalize_matches_opencv) {
    for (const device& gpu : open_test_devices(16)) {
        BOOST_TEST(check_bytes_equal(
            run_correction(gpu, {equalize()}, make_row<uchar>({50, 50, 51, 90, 90})),
            make_row<uchar>({0, 0, 85, 255, 255})));
        for (const cv::Size size : get_boundary_sizes()) {
            const cv::Mat image = make_uniform_image(size, CV_8UC1, 60, 110, size.area());
            const cv::Mat result = run_correction(gpu, {equalize()}, image);
            BOOST_TEST(check_near(1, result, apply_equalization(image)));
            BOOST_TEST(check_near(1, result, equalize_with_opencv(image)));
        }
    }
}

BOOST_AUTO_TEST_CASE(equalize_preserves_constant_image, *skip_on_simulator()) {
    for (const device& gpu : open_test_devices(16)) {
        for (const int value : {0, 77, 255}) {
            const cv::Mat image = make_constant_image(get_medium_size(), value);
            BOOST_TEST(check_bytes_equal(run_correction(gpu, {equalize()}, image), image));
        }
    }
}

BOOST_AUTO_TEST_CASE(equalize_of_mono16_matches_reference, *skip_on_simulator()) {
    for (const device& gpu : open_test_devices(8)) {
        for (const auto& [low, high] : {value_range{0, 65536}, {1000, 5096}, {65533, 65536}}) {
            const cv::Mat image = make_uniform_image({641, 203}, CV_16UC1, low, high);
            BOOST_TEST(
                check_near(1, run_correction(gpu, {equalize()}, image), apply_equalization(image)));
        }
    }
}

BOOST_AUTO_TEST_CASE(equalize_of_colors_uses_masked_pixels) {
    const cv::Mat image = make_low_contrast_image(get_medium_size());
    const cv::Mat midtone_mask = cv::abs(compute_gray_values(image) - 120) < 10;
    for (const device& gpu : open_test_devices(4)) {
        for (const cv::Mat& mask : {midtone_mask, make_constant_image(image.size(), 0)}) {
            BOOST_TEST(
                check_near(1, run_correction(gpu, {equalize(upload_as_region(gpu, mask))}, image),
                           apply_equalization(image, mask)));
        }
    }
}

BOOST_AUTO_TEST_CASE(equalize_twice_composes_with_other_steps, *skip_on_simulator()) {
    const cv::Mat image = make_uniform_image(get_medium_size(), CV_8UC1, 60, 110);
    const cv::Rect region{5, 3, 101, 40};
    cv::Mat mirrored;
    cv::flip(image, mirrored, 1);
    const cv::Mat expected = 255 - equalize_with_opencv(equalize_with_opencv(mirrored)(region));
    const pipeline steps{flip(flip_axis::horizontal), equalize(), crop(region), equalize(),
                         scale(-1, 255)};
    for (const device& gpu : open_test_devices(1)) {
        BOOST_TEST(check_near(1, run_correction(gpu, steps, image), expected));
    }
}

BOOST_AUTO_TEST_CASE(equalize_measures_each_input_in_batches_and_in_place, *skip_on_simulator()) {
    const device gpu = open_device_with_lanes(16);
    const plan equalize_plan{gpu, {equalize()}, format::mono8, get_medium_size()};
    std::vector<cv::Mat> images;
    std::vector<frame> frames;
    for (const int low : {0, 100, 200}) {
        images.push_back(make_uniform_image(get_medium_size(), CV_8UC1, low, low + 40));
        frames.push_back(upload(gpu, images.back()));
    }
    const frame batch = equalize_plan.make_batch(3);
    equalize_plan.run(frames, batch);
    for (const frame& aliased_frame : frames) {
        equalize_plan.run(aliased_frame, aliased_frame);
    }
    for (int index = 0; index < 3; ++index) {
        BOOST_TEST(check_near(1, download(equalize_plan.slot(batch, index)),
                              apply_equalization(images[index])));
        BOOST_TEST(check_near(1, download(frames[index]), apply_equalization(images[index])));
    }
}

BOOST_AUTO_TEST_CASE(grey_world_uses_masked_pixels) {
    for (const device& gpu : open_test_devices(8)) {
        const auto run_gray_world = [&](const cv::Mat& image, const cv::Mat& mask) {
            return run_correction(gpu, {grey_world(upload_as_region(gpu, mask))}, image);
        };
        BOOST_TEST(check_bytes_equal(
            run_gray_world(make_row<cv::Vec4b>({{50, 100, 150, 9}, {200, 7, 30, 200}}),
                           make_row<uchar>({1, 0})),
            make_row<cv::Vec4b>({{100, 100, 100, 9}, {255, 7, 20, 200}})));
        BOOST_TEST(check_bytes_equal(
            run_gray_world(make_row<cv::Vec4b>({{0, 60, 120, 9}, {33, 7, 30, 200}}),
                           make_row<uchar>({1, 0})),
            make_row<cv::Vec4b>({{0, 60, 60, 9}, {33, 7, 15, 200}})));
        for (const cv::Size size : get_boundary_sizes()) {
            const cv::Mat image =
                apply_gains(make_random_image(format::bgra8, size), {0.4, 1, 0.7, 1});
            for (const cv::Mat& mask : {make_random_mask(size), make_constant_image(size, 0)}) {
                BOOST_TEST(
                    check_near(1, run_gray_world(image, mask), apply_gray_world(image, mask)));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(grey_world_twice_composes_with_other_steps, *skip_on_simulator()) {
    const cv::Mat image =
        apply_gains(make_random_image(format::bgr32f, get_medium_size()), {0.4, 1, 0.7});
    // The negative gain gives the second grey_world() a channel with a negative mean.
    const cv::Scalar gains{2, -0.5, 1};
    cv::Mat expected;
    cv::flip(apply_gray_world(apply_gains(apply_gray_world(image), gains)), expected, 0);
    const pipeline steps{grey_world(), scale(gains), grey_world(), flip(flip_axis::vertical)};
    for (const device& gpu : open_test_devices(4)) {
        BOOST_TEST(check_near(1e-5, run_correction(gpu, steps, image), expected));
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
