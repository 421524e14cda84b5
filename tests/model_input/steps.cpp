// Tests the steps that shape and quantize a model's input.

#include "reference/test_utilities.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(model_input_steps, device_fixture)

BOOST_AUTO_TEST_CASE(resize_shorter_side_rounds_the_longer_side_down) {
    const auto get_output_size = [&](cv::Size input) {
        return resize_shorter_side(256).fit({format::bgr8, input}).back().output.size;
    };
    BOOST_TEST(get_output_size({1920, 1080}) == cv::Size(455, 256));
    BOOST_TEST(get_output_size({427, 640}) == cv::Size(256, 383));
    BOOST_TEST(get_output_size({100, 100}) == cv::Size(256, 256));
}

BOOST_AUTO_TEST_CASE(crop_center_rounds_ties_to_even) {
    const cv::Mat image = make_noise({13, 11}, CV_8UC1);
    // The exact offsets are 2.5 and 1.5.
    BOOST_TEST(
        check_bytes_equal(run_on_host(gpu, {crop_center({8, 8})}, image), image({2, 2, 8, 8})));
}

BOOST_AUTO_TEST_CASE(crop_center_pads_a_short_side) {
    const cv::Mat image = make_noise({13, 5}, CV_8UC1);
    cv::Mat expected = make_constant_image({8, 8}, 9);
    image({2, 0, 8, 5}).copyTo(expected.rowRange(1, 6));
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {crop_center({8, 8}, 9)}, image), expected));
}

BOOST_AUTO_TEST_CASE(pad_to_multiple_extends_right_and_bottom) {
    for (const cv::Size size : {cv::Size{17, 8}, {24, 1}}) {
        const cv::Mat image = make_noise(size, CV_8UC1);
        cv::Mat expected = make_constant_image({24, 8}, 114);
        image.copyTo(expected({{}, size}));
        BOOST_TEST(check_bytes_equal(run_on_host(gpu, {pad_to_multiple(8, 114)}, image), expected));
    }
}

BOOST_AUTO_TEST_CASE(clamp_limits_values_and_replaces_nan) {
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {clamp(-1, 2)}, make_row<float>({-3, 0.5, 7, NAN, INFINITY})),
        make_row<float>({-1, 0.5, 2, -1, 2})));
    const cv::Mat3b colors(1, 1, cv::Vec3b{5, 100, 250});
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {clamp({10, 0, 0}, {255, 90, 252})}, colors),
                                 cv::Mat3b(1, 1, cv::Vec3b{10, 90, 250})));
}

BOOST_AUTO_TEST_CASE(quantize_rounds_ties_to_even_before_the_zero_point) {
    const cv::Mat values = make_row<float>({0, 0.125, 0.375, -0.375, 1, 100, -100});
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {quantize(0.25, -3)}, values),
                                 make_row<std::int8_t>({-3, -3, -1, -5, 1, 127, -128})));
}

BOOST_AUTO_TEST_CASE(quantized_tensor_is_planar_int8) {
    const cv::Mat3b image(4, 20, cv::Vec3b{0, 51, 255});
    cv::Mat expected(12, 20, CV_8SC1, cv::Scalar{127});
    expected.rowRange(4, 8) = -77;
    expected.rowRange(8, 12) = -128;
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {convert(format::rgb32f), quantize(1.0 / 255, -128), planar()}, image),
        expected));
}

BOOST_AUTO_TEST_CASE(invalid_arguments_are_named) {
    const auto make_plan_of = [&](const pipeline& steps, const format& input = format::mono32f) {
        return plan{gpu, steps, input, {8, 8}};
    };
    FERRY_CHECK_ERROR("length", resize_shorter_side(0));
    FERRY_CHECK_ERROR("size", crop_center({0, 4}));
    FERRY_CHECK_ERROR("multiple", pad_to_multiple(-1));
    FERRY_CHECK_ERROR("low", make_plan_of({clamp(2, 1)}));
    FERRY_CHECK_ERROR("scale", make_plan_of({quantize(0)}));
    FERRY_CHECK_ERROR("zero_point", make_plan_of({quantize(1, 128)}));
    FERRY_CHECK_ERROR("float", make_plan_of({quantize(1)}, format::mono8));
    FERRY_CHECK_ERROR("quantize", make_plan_of({quantize(1), resize({4, 4})}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
