// Tests that fusion preserves the meaning of steps: discarded detail, exact ties, signs and units.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

const sampling nearest_sampling{.interpolation = interpolation::nearest};
const sampling area_sampling{.interpolation = interpolation::area};

cv::Matx23d make_zoom(double factor) {
    return {factor, 0, 0, 0, factor, 0};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fusion_semantics, device_fixture)

BOOST_AUTO_TEST_CASE(enlarging_after_shrinking_gives_flat_blocks) {
    const cv::Mat1b image = make_noise({32, 16}, CV_8UC1);
    const cv::Mat1b actual = run_on_host(
        gpu, {resize({8, 4}, nearest_sampling), resize({32, 16}, nearest_sampling)}, image);
    for (int y = 0; y < image.rows; ++y) {
        for (int x = 0; x < image.cols; ++x) {
            BOOST_TEST_REQUIRE(actual(y, x) == image(y / 4 * 4 + 2, x / 4 * 4 + 2));
        }
    }
}

BOOST_AUTO_TEST_CASE(only_warps_that_undo_shrinking_start_a_pass) {
    const auto count_passes = [&](const pipeline& steps) {
        return plan{gpu, steps, format::mono8, {32, 16}}.passes().size();
    };
    BOOST_TEST(count_passes({resize({16, 8}), resize({8, 4})}) == 1);
    BOOST_TEST(count_passes({resize({64, 32}), resize({8, 4})}) == 1);
    BOOST_TEST(count_passes({resize({32, 8}), resize({8, 16})}) == 2);
    BOOST_TEST(count_passes({resize({8, 16}), rotate(90), resize({16, 32})}) == 2);
    BOOST_TEST(count_passes({resize({8, 4}), warp_step("zoom", "position *= 0.25f;")}) == 2);
}

BOOST_AUTO_TEST_CASE(update_splits_a_pass_when_a_warp_begins_to_enlarge) {
    cv::Mat image;
    make_noise({32, 16}, CV_8UC1).convertTo(image, CV_32F);
    plan zoom{gpu, {resize({8, 4}), affine(make_zoom(1))}, format::mono32f, image.size()};
    BOOST_TEST(zoom.passes().size() == 1);
    zoom.update(1, affine(make_zoom(4)));
    const cv::Mat expected =
        run_on_host(gpu, {affine(make_zoom(4))}, run_on_host(gpu, {resize({8, 4})}, image));
    BOOST_TEST(check_bytes_equal(run_on_host(zoom, image), expected));
    zoom.update(1, affine(make_zoom(1)));
    BOOST_TEST(zoom.passes().size() == 2);
}

BOOST_AUTO_TEST_CASE(threshold_treats_mean_of_equal_values_as_tie) {
    constexpr int side = 21;
    const auto levels = select_for_simulator<std::vector<int>>({1, 7, 100, 173, 254}, {100});
    for (const step& averaging_step :
         {box(3), box(7), gaussian(1.3), resize({7, 7}, area_sampling),
          resize({17, 13}, {.interpolation = interpolation::cubic}), convert(format::mono8)}) {
        BOOST_TEST_INFO_SCOPE(averaging_step.name);
        for (const int level : levels) {
            const cv::Mat constant_image(side, side, CV_8UC3, cv::Scalar::all(level));
            const cv::Mat at_level =
                run_on_host(gpu, {averaging_step, threshold(level)}, constant_image);
            BOOST_TEST(cv::countNonZero(at_level.reshape(1)) == 0, "level " << level);
            const cv::Mat above_level =
                run_on_host(gpu, {averaging_step, threshold(level - 0.01)}, constant_image);
            BOOST_TEST(cv::countNonZero(above_level.reshape(1) != 255) == 0, "level " << level);
        }
    }
}

BOOST_AUTO_TEST_CASE(histogram_keeps_mean_of_equal_floats_on_bin_edge) {
    for (int bin = 1; bin <= 8; ++bin) {
        const cv::Mat1f constant_image(8, 8, static_cast<float>(bin) / 8);
        const bin_counts counts =
            read_histogram(
                run_on_host(gpu, {gaussian(0.9), histogram({.bins = 8})}, constant_image))
                .at(0);
        BOOST_TEST(counts.at(std::min(bin, 7)) == 64);
    }
}

BOOST_AUTO_TEST_CASE(histogram_reports_floats_outside_its_default_range) {
    const cv::Mat values = make_row<float>({-0.5F, 0, 0.5F, 1, 2, NAN});
    FERRY_CHECK_ERROR("2 values outside",
                      read_histogram(run_on_host(gpu, {histogram({2})}, values)));
    BOOST_TEST(read_histogram(run_on_host(gpu, {histogram({2})}, values.colRange(1, 4))).at(0) ==
               (bin_counts{1, 2}));
}

BOOST_AUTO_TEST_CASE(signed_gradient_needs_a_format_or_step_that_keeps_its_sign) {
    const cv::Mat descending_ramp = cv::repeat(make_row<uchar>({40, 30, 20, 10}), 4, 1);
    FERRY_CHECK_ERROR("negative values", run_on_host(gpu, {sobel(gradient::x)}, descending_ramp));
    FERRY_CHECK_ERROR(
        "negative values",
        run_on_host(gpu, {sobel(gradient::y), box(3), statistics()}, descending_ramp));
    BOOST_TEST(
        run_on_host(gpu, {sobel(gradient::x), scale(0.5, 128)}, descending_ramp).at<uchar>(1, 1) ==
        88);
    BOOST_TEST(run_on_host(gpu, {sobel(gradient::x), convert(format::mono32f)}, descending_ramp)
                       .at<float>(1, 1) == -80.0F / 255,
               boost::test_tools::tolerance(1e-6F));
}

BOOST_AUTO_TEST_CASE(threshold_of_depths_is_a_mask) {
    const plan mask{gpu, {threshold(5)}, format::depth32f, {5, 1}};
    BOOST_TEST(mask.output().format.name() == "mono8");
    BOOST_TEST(check_bytes_equal(run_on_host(mask, make_row<float>({0, 1, 4, 9, NAN})),
                                 make_row<uchar>({0, 0, 0, 255, 0})));
    FERRY_CHECK_ERROR("distances", plan(gpu, {gamma_curve(2)}, format::depth32f, {5, 1}));
}

BOOST_AUTO_TEST_CASE(depth_unit_propagates_to_next_plan) {
    const plan quantize{
        gpu, {convert(format::depth16, 5000), flip(flip_axis::vertical)}, format::depth32f, {1, 1}};
    BOOST_TEST(quantize.output().units_per_metre.value() == 5000);
    const plan to_metres{gpu, {convert(format::depth32f)}, quantize.output()};
    BOOST_TEST(run_on_host(to_metres, make_row<ushort>({10000})).at<float>(0) == 2,
               boost::test_tools::tolerance(1e-6F));
    FERRY_CHECK_ERROR("expected the input's unit 5000",
                      plan(gpu, {convert(format::depth32f, 1000)}, quantize.output()));
}

BOOST_AUTO_TEST_CASE(disparity_unit_is_kept_or_must_be_stated) {
    const cv::Mat disparities = make_row<short>({16 * 10});
    const format matcher_format = format::of(CV_16S);
    FERRY_CHECK_ERROR("units_per_pixel",
                      run_on_host(gpu, {scale(2), disparity_to_depth(100, 0.5)}, disparities));
    const plan to_floats{gpu, {flip(flip_axis::vertical)}, matcher_format, {1, 1}};
    const plan to_depth{gpu, {disparity_to_depth(100, 0.5)}, to_floats.output()};
    BOOST_TEST(run_on_host(to_depth, run_on_host(to_floats, disparities)).at<float>(0) == 5,
               boost::test_tools::tolerance(1e-6F));
}

BOOST_AUTO_TEST_CASE(resize_does_not_interpolate_invalid_disparities) {
    const cv::Mat disparities = make_row<short>({160, -16, -16, 160});
    const cv::Mat depths =
        run_on_host(gpu, {resize({2, 1}), disparity_to_depth(100, 0.5)}, disparities);
    BOOST_TEST(cv::norm(depths, make_row<float>({0, 5}), cv::NORM_INF) < 1e-5);
    // Other signed images, such as elevations, are interpolated.
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {resize({2, 1})}, disparities),
                                 make_row<float>({72, 72})));
}

BOOST_AUTO_TEST_CASE(area_sampling_averages_entire_box, *skip_on_simulator()) {
    // The output pixel at (1, 1) covers the central 200x200 pixels of the source.
    cv::Mat1f image(600, 600, 0.0F);
    image(cv::Rect{200, 200, 200, 200}) = 0.25F;
    image(cv::Rect{268, 268, 64, 64}) = 1.0F;
    constexpr double gain = 1.0 / 200;
    const cv::Matx33d shrink{gain, 0, gain / 2 - 0.5, 0, gain, gain / 2 - 0.5, 0, 0, 1};
    const double expected = cv::mean(image(cv::Rect{200, 200, 200, 200}))[0];
    for (const step& warp : {affine(shrink.get_minor<2, 3>(0, 0), {}, area_sampling),
                             perspective(shrink, {}, area_sampling)}) {
        BOOST_TEST(run_on_host(gpu, {warp}, image).at<float>(1, 1) == expected,
                   boost::test_tools::tolerance(1e-4));
    }
    const sampling reflected_area_sampling{interpolation::area, border::reflect};
    FERRY_CHECK_ERROR(
        "resize the image first",
        run_on_host(gpu, {affine(make_zoom(gain), {}, reflected_area_sampling)}, image));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
