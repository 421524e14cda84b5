// Tests the histogram() step.

#include <numeric>

#include <opencv2/imgproc.hpp>

#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

/// Runs histogram() on `image` as a region, and compares the result with the reference.
assertion_result check_histogram_step(const ferry::device& device, const format& pixel_format,
                                      const cv::Mat& image, histogram_options options = {},
                                      const cv::Mat& mask = {}) {
    options.mask = upload_as_region(device, mask);
    return check_histogram(
        read_histogram(run_on_region(device, {histogram(options)}, pixel_format, image)),
        pixel_format, image, mask, options);
}

/// Returns an image that contains each value of the integer `depth` once.
cv::Mat make_all_levels_image(int depth) {
    cv::Mat1i levels(depth == CV_8U ? 1 : 256, 256);
    std::iota(levels.begin(), levels.end(), 0);
    cv::Mat image;
    levels.convertTo(image, depth);
    return image;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(histograms)

BOOST_AUTO_TEST_CASE(range_is_half_open) {
    const cv::Mat row = make_row<uchar>({9, 10, 19, 20, 20, 29, 39, 40});
    const step three_bins = histogram({.bins = 3, .range = value_range{10, 40}});
    BOOST_TEST(read_histogram(run_on_host(open_device_with_lanes(16), {three_bins}, row)).at(0) ==
               (bin_counts{2, 3, 1}));
}

BOOST_AUTO_TEST_CASE(histogram_matches_reference_at_boundary_sizes) {
    for (const auto& [pixel_format, lanes, is_masked] : {std::tuple{format::mono8, 16, false},
                                                         {format::bgra8, 4, true},
                                                         {format::rgb16.as_planar(), 1, false},
                                                         {format::depth16, 8, true}}) {
        for (const device& gpu : open_test_devices(lanes)) {
            for (const cv::Size size : get_boundary_sizes()) {
                BOOST_TEST(check_histogram_step(
                    gpu, pixel_format, make_random_image(pixel_format, size, size.area()), {},
                    is_masked ? make_random_mask(size) : cv::Mat{}));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(histogram_matches_opencv) {
    const cv::Mat image = make_random_image(format::mono8, get_medium_size());
    cv::Mat1f expected;
    cv::calcHist(std::vector{image}, {0}, cv::noArray(), expected, {256}, {0, 256});
    BOOST_TEST(
        read_histogram(run_on_host(open_device_with_lanes(16), {histogram()}, image)).at(0) ==
        bin_counts(expected.begin(), expected.end()));
}

BOOST_AUTO_TEST_CASE(every_integer_level_maps_to_correct_bin, *skip_on_simulator()) {
    const std::vector<histogram_options> option_sets{
        {1},
        {7},
        {255},
        {1000},
        {max_bins - 1},
        {max_bins},
        {49, value_range{0, 49}},
        {30, value_range{10, 220}},
        {13, value_range{-20.5, 99.25}},
        {5, value_range{100.25, 100.75}},
        {3, value_range{-9, -1}},
        {999, value_range{1000, 60'940}},
        {4097, value_range{-1e6, 1e6}},
    };
    for (const auto& [pixel_format, lanes] : {std::pair{format::mono8, 16}, {format::mono16, 8}}) {
        for (const device& gpu : open_test_devices(lanes)) {
            for (const histogram_options& options : option_sets) {
                BOOST_TEST(check_histogram_step(
                    gpu, pixel_format, make_all_levels_image(pixel_format.depth), options));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(max_bins_are_supported_in_each_channel, *skip_on_simulator()) {
    const format pixel_format = format::rgb16.as_planar();
    for (const device& gpu : open_test_devices(1)) {
        BOOST_TEST(check_histogram_step(gpu, pixel_format,
                                        make_random_image(pixel_format, {641, 203}), {max_bins}));
    }
}

BOOST_AUTO_TEST_CASE(single_bin_counts_all_pixels_of_large_frame, *skip_on_simulator()) {
    for (const device& gpu : open_test_devices(16)) {
        const cv::Mat white = make_constant_image({4099, 4097}, 255);
        bin_counts expected(256);
        expected.back() = white.total();
        BOOST_TEST(read_histogram(run_on_host(gpu, {histogram()}, white)).at(0) == expected);
    }
}

BOOST_AUTO_TEST_CASE(zero_mask_gives_zero_counts) {
    for (const device& gpu : open_test_devices(4)) {
        BOOST_TEST(check_histogram_step(gpu, format::bgra8,
                                        make_random_image(format::bgra8, get_medium_size()), {},
                                        make_constant_image(get_medium_size(), 0)));
    }
}

BOOST_AUTO_TEST_CASE(floats_at_and_beyond_range_limits_are_binned_correctly) {
    const cv::Mat edge_values =
        make_row({0.0F, -0.0F, 1.0F, std::nextafter(1.0F, 0.0F), std::nextafter(1.0F, 2.0F),
                  -1e-30F, -0.25F, std::nextafter(-0.25F, -1.0F), 1.5F, std::nextafter(1.5F, 0.0F),
                  3e38F, -3e38F, NAN, INFINITY, -INFINITY});
    // A multiple of 1/64 lies either exactly on a bin edge or far from one.
    cv::Mat quantized;
    make_uniform_image(get_medium_size(), CV_32S, -40, 120).convertTo(quantized, CV_32F, 1.0 / 64);
    for (const device& gpu : open_test_devices(4)) {
        BOOST_TEST(check_histogram_step(gpu, format::mono32f, edge_values.colRange(0, 4), {10}));
        FERRY_CHECK_ERROR("10 values outside",
                          check_histogram_step(gpu, format::mono32f, edge_values, {10}));
        BOOST_TEST(
            check_histogram_step(gpu, format::mono32f, edge_values, {3, value_range{-0.25, 1.5}}));
        BOOST_TEST(
            check_histogram_step(gpu, format::mono32f, cv::min(cv::max(quantized, 0), 1), {10}));
        BOOST_TEST(check_histogram_step(gpu, format::mono32f, quantized, {10, value_range{0, 1}}));
        BOOST_TEST(
            check_histogram_step(gpu, format::mono32f, quantized, {7, value_range{-0.25, 1.5}}));
    }
}

BOOST_AUTO_TEST_CASE(mask_and_values_apply_after_fused_warp) {
    const cv::Mat image = make_random_image(format::mono8, get_medium_size());
    cv::Mat expected;
    cv::rotate(image, expected, cv::ROTATE_90_CLOCKWISE);
    expected.convertTo(expected, CV_8U, 2, -99.7);
    const cv::Mat mask = make_random_mask(expected.size());
    for (const device& gpu : open_test_devices(8)) {
        const plan fused{gpu,
                         {rotate(90), scale(2, -99.7), histogram({.mask = upload(gpu, mask)})},
                         format::mono8,
                         image.size()};
        BOOST_TEST(check_histogram(read_histogram(run_on_host(fused, image)), format::mono8,
                                   expected, mask));
        BOOST_TEST(fused.passes().front().steps.size() == 3U);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
