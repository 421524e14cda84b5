// Tests the statistics() step.

#include <limits>

#include <opencv2/imgproc.hpp>

#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

/// Runs statistics() on `image` as a region, and compares the result with the reference.
assertion_result check_statistics_step(const ferry::device& device, const format& pixel_format,
                                       const cv::Mat& image, const cv::Mat& mask = {},
                                       statistics_options options = {}) {
    options.mask = upload_as_region(device, mask);
    return check_statistics(
        read_statistics(run_on_region(device, {statistics(options)}, pixel_format, image)),
        pixel_format, image, mask, options);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(statistics_step)

BOOST_AUTO_TEST_CASE(statistics_match_known_answer) {
    const cv::Mat row = make_row<uchar>({4, 2, 9, 4, 4, 5, 5, 7});
    const std::vector<channel_statistics> channels =
        read_statistics(run_on_host(open_device_with_lanes(16), {statistics()}, row));
    BOOST_TEST_REQUIRE(channels.size() == 1U);
    BOOST_TEST(channels[0].count == 8U);
    BOOST_TEST(channels[0].sum == 40);
    BOOST_TEST(channels[0].mean == 5);
    BOOST_TEST(channels[0].deviation.value() == 2);
    BOOST_TEST((channels[0].minimum == extreme{2, {1, 0}}));
    BOOST_TEST((channels[0].maximum == extreme{9, {2, 0}}));
}

BOOST_AUTO_TEST_CASE(statistics_match_reference_at_boundary_sizes) {
    struct test_case {
        format pixel_format;
        int lanes;
        bool is_masked;
        statistics_options options{};
    };
    for (const auto& [pixel_format, lanes, is_masked, options] : {
             test_case{format::mono8, 16, false},
             test_case{format::bgr8, 4, true},
             test_case{format::mono16, 8, false},
             test_case{format::mono32f, 8, false},
             test_case{format::rgba16.as_planar(), 1, true, {.extremes = false}},
             test_case{format::bgr16f, 1, false, {.deviation = false}},
             test_case{format::depth16, 16, true, {.deviation = false, .extremes = false}},
             test_case{format::depth32f, 4, false},
         }) {
        for (const device& gpu : open_test_devices(lanes)) {
            for (const cv::Size size : get_boundary_sizes()) {
                BOOST_TEST(check_statistics_step(
                    gpu, pixel_format, make_random_image(pixel_format, size, size.area()),
                    is_masked ? make_random_mask(size) : cv::Mat{}, options));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(statistics_match_opencv, *boost::unit_test::tolerance(1e-12)) {
    const device gpu = open_device_with_lanes(4);
    const cv::Mat image = make_random_image(format::bgr8, get_medium_size());
    const cv::Mat mask = make_random_mask(image.size());
    const std::vector<channel_statistics> channels =
        read_statistics(run_on_host(gpu, {statistics({.mask = upload(gpu, mask)})}, image));
    for (int index = 0; index < 3; ++index) {
        cv::Mat channel;
        cv::extractChannel(image, channel, index);
        cv::Scalar mean;
        cv::Scalar deviation;
        cv::meanStdDev(channel, mean, deviation, mask);
        extreme minimum;
        extreme maximum;
        cv::minMaxLoc(channel, &minimum.value, &maximum.value, &minimum.at, &maximum.at, mask);
        BOOST_TEST(channels.at(index).mean == mean[0]);
        BOOST_TEST(channels.at(index).deviation.value() == deviation[0]);
        BOOST_TEST((channels.at(index).minimum == minimum));
        BOOST_TEST((channels.at(index).maximum == maximum));
    }
}

BOOST_AUTO_TEST_CASE(tied_extremes_report_first_in_row_major_order) {
    cv::RNG random{3};
    for (const auto& [pixel_format, lanes] :
         {std::pair{format::mono8, 16}, {format::depth32f, 4}}) {
        for (const device& gpu : open_test_devices(lanes)) {
            for (const cv::Size size : get_boundary_sizes()) {
                cv::Mat image{size, pixel_format.mat_type(), cv::Scalar{100}};
                for (const int value : {7, 200, 7, 200, 7, 200, 7, 200}) {
                    image.row(random(size.height)).col(random(size.width)) = value;
                }
                BOOST_TEST(check_statistics_step(gpu, pixel_format, image));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(mask_may_select_no_pixel_or_only_last_pixel) {
    for (const device& gpu : open_test_devices(4)) {
        const cv::Mat image = make_random_image(format::bgr8, get_medium_size());
        cv::Mat mask = make_constant_image(image.size(), 0);
        BOOST_TEST(check_statistics_step(gpu, format::bgr8, image, mask));
        mask.at<uchar>(mask.rows - 1, mask.cols - 1) = 1;
        BOOST_TEST(check_statistics_step(gpu, format::bgr8, image, mask));
    }
}

BOOST_AUTO_TEST_CASE(deviation_of_nearly_constant_integers_is_exact, *skip_on_simulator()) {
    for (const device& gpu : open_test_devices(8)) {
        for (const int value : {0, 65534, 65535}) {
            cv::Mat image{301, 517, CV_16UC1, cv::Scalar::all(value)};
            BOOST_TEST(check_statistics_step(gpu, format::mono16, image));
            image.at<ushort>(200, 300) ^= 1U;
            BOOST_TEST(check_statistics_step(gpu, format::mono16, image));
        }
    }
}

BOOST_AUTO_TEST_CASE(large_white_frames_are_exact, *skip_on_simulator()) {
    for (const auto& [pixel_format, lanes] : {std::pair{format::mono8, 16}, {format::mono16, 8}}) {
        for (const device& gpu : open_test_devices(lanes)) {
            for (const cv::Size size : {cv::Size{7679, 4321}, {max_side, 3}, {3, max_side}}) {
                const double max_value = get_max_value(pixel_format.depth);
                const cv::Mat image{size, pixel_format.mat_type(), cv::Scalar{max_value}};
                const channel_statistics result =
                    read_statistics(run_on_host(gpu, {statistics()}, image)).at(0);
                BOOST_TEST(result.count == image.total());
                BOOST_TEST(result.sum == max_value * size.area());
                BOOST_TEST(result.deviation.value() == 0);
                BOOST_TEST((result.minimum == extreme{max_value, {0, 0}}));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(counts_exceed_32_bits_and_squares_exceed_64_bits,
                     *skip_on_simulator() *
                         boost::unit_test::precondition([](auto) { return is_exhaustive_run(); })) {
    // The last of the 16 horizontal stripes is black.
    constexpr std::uint64_t side = 70'000;
    constexpr std::uint64_t black_count = side * side / 16;
    cv::Mat stripes{16, 1, CV_16UC1, cv::Scalar{65535}};
    stripes.row(15) = 0;
    const device gpu;
    const step enlarge = resize({side, side}, {interpolation::nearest});
    const channel_statistics result =
        read_statistics(run_on_host(gpu, {enlarge, statistics()}, stripes)).at(0);
    BOOST_TEST(result.count == side * side);
    BOOST_TEST(result.sum == 65535.0L * 15 * black_count);
    BOOST_TEST(result.deviation.value() == 65535 * std::sqrt(15.0) / 16,
               boost::test_tools::tolerance(1e-14));
    BOOST_TEST((result.minimum == extreme{0, {0, side / 16 * 15}}));
    BOOST_TEST(read_histogram(run_on_host(gpu, {enlarge, histogram({.bins = 2})}, stripes)).at(0) ==
               (bin_counts{black_count, 15 * black_count}));
}

BOOST_AUTO_TEST_CASE(floats_keep_their_error_bounds, *skip_on_simulator()) {
    for (const device& gpu : open_test_devices(8)) {
        for (const auto& [low, high] : {value_range{0.1, 0.1},
                                        {-1, 1},
                                        {-5, -3},
                                        {1000, 1000.1},
                                        {1e6, 1e6 + 100},
                                        {-1e15, 1e15},
                                        {1e-15, 2e-15}}) {
            for (const cv::Size size : {cv::Size{641, 481}, {100'003, 2}, {2, 100'003}}) {
                BOOST_TEST(check_statistics_step(gpu, format::mono32f,
                                                 make_uniform_image(size, CV_32F, low, high)));
            }
        }
        // An implementation that sums relative to the first value would lose the precision of the
        // others.
        cv::Mat image = make_uniform_image({641, 481}, CV_32F, 0, 1);
        image.at<float>(0, 0) = 1e7;
        BOOST_TEST(check_statistics_step(gpu, format::mono32f, image));
    }
}

BOOST_AUTO_TEST_CASE(nan_is_excluded_and_infinity_is_included) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    for (const device& gpu : open_test_devices(8)) {
        cv::Mat image_with_nans = make_random_image(format::mono32f, get_medium_size());
        image_with_nans.setTo(NAN, make_random_mask(image_with_nans.size()));
        for (const cv::Mat& image :
             {image_with_nans, make_row({NAN, NAN}), make_row({NAN, -2.0F, NAN}),
              make_row({1.0F, infinity, 2.0F}), make_row({infinity, 0.0F, -infinity}),
              make_row({NAN, infinity, infinity}), make_row({NAN, -infinity}),
              make_row({0.0F, -0.0F}), make_row({-0.0F, 0.0F})}) {
            BOOST_TEST(check_statistics_step(gpu, format::mono32f, image));
        }
    }
}

BOOST_AUTO_TEST_CASE(missing_depth_is_zero_or_nan) {
    for (const device& gpu : open_test_devices(4)) {
        BOOST_TEST(
            check_statistics_step(gpu, format::depth32f, make_row({0.0F, NAN, 2.5F, 0.0F, 1.5F})));
        BOOST_TEST(check_statistics_step(gpu, format::depth32f, make_row({0.0F, NAN})));
    }
}

BOOST_AUTO_TEST_CASE(packed_point_color_is_excluded) {
    const cv::Mat points = make_random_image(format::bgra32f, {9, 5});
    cv::Mat coordinates;
    cv::cvtColor(points, coordinates, cv::COLOR_BGRA2BGR);
    for (const device& gpu : open_test_devices(4)) {
        const frame output = run_on_region(gpu, {statistics()}, format::xyzrgb32f, points);
        BOOST_TEST(check_statistics(read_statistics(output), format::xyz32f, coordinates));
        BOOST_TEST(plan(gpu, {histogram()}, format::xyzrgb32f, {9, 5}).output().size.height == 3);
    }
}

BOOST_AUTO_TEST_CASE(values_are_rounded_and_saturated_after_a_stencil) {
    const cv::Mat image = make_random_image(format::mono8, get_medium_size());
    cv::Mat expected;
    cv::medianBlur(image, expected, 3);
    expected.convertTo(expected, CV_8U, 3, -250.3);
    for (const device& gpu : open_test_devices(4)) {
        const plan fused{
            gpu, {median(3), scale(3, -250.3), statistics()}, format::mono8, image.size()};
        BOOST_TEST(
            check_statistics(read_statistics(run_on_host(fused, image)), format::mono8, expected));
        BOOST_TEST(fused.passes().front().steps.size() == 3U);
    }
}

BOOST_AUTO_TEST_CASE(warped_nv12_is_measured_as_it_would_be_stored) {
    const auto size = select_for_simulator<cv::Size>({90, 62}, {10, 6});
    const cv::Mat nv12 = make_noise(format::nv12.mat_size(size), CV_8UC1);
    const cv::Mat mask = make_random_mask(get_medium_size());
    for (const device& gpu : open_test_devices(8)) {
        pipeline steps{resize(mask.size()), convert(format::mono8)};
        const cv::Mat warped = run_on_host(gpu, steps, format::nv12, nv12);
        steps.push_back(statistics({.mask = upload(gpu, mask)}));
        const plan fused{gpu, steps, format::nv12, size};
        BOOST_TEST(check_statistics(read_statistics(run_on_host(fused, nv12)), format::mono8,
                                    warped, mask));
        // A reduction computes in floats, so it follows a fixed-point kernel as a second pass.
        const pass_info first_pass = fused.passes().front();
        BOOST_TEST(first_pass.steps.size() == (first_pass.element_type == "float" ? 3U : 2U));
    }
}

BOOST_AUTO_TEST_CASE(approximated_steps_are_measured_as_they_would_be_stored) {
    const cv::Mat image = make_noise(get_medium_size(), CV_8UC3);
    for (const device& gpu : open_test_devices(8)) {
        for (pipeline steps :
             {pipeline{convert(format::mono8)}, {convert(format::mono8), gamma_curve(0.6)}}) {
            const cv::Mat stored = run_on_host(gpu, steps, image);
            steps.push_back(statistics());
            BOOST_TEST(check_statistics(read_statistics(run_on_host(gpu, steps, image)),
                                        format::mono8, stored));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
