// Tests the kernels that compute in integers or fixed point, on odd widths and odd crops.

#include "reference/test_utilities.hpp"
#include "steps/random_parameters.hpp"
#include "steps/reference_graph.hpp"

namespace ferry::test {
namespace {

constexpr std::string_view fixed_point = "fixed-point 8.8";

/// Returns the expected output of `reference`, rounded to its interleaved integer format.
cv::Mat round_expected_output(const reference_pipeline& reference) {
    const pixel_function pixels = reference.evaluate_output();
    cv::Mat values{reference.get_output_size(), CV_64FC(reference.get_output_format().channels())};
    for (int y = 0; y < values.rows; ++y) {
        for (int x = 0; x < values.cols; ++x) {
            for (int channel = 0; channel < values.channels(); ++channel) {
                values.ptr<double>(y, x)[channel] = pixels({x, y})[channel].low;
            }
        }
    }
    values.convertTo(values, reference.get_output_format().depth);
    return values;
}

/// Checks that `reference` runs as one kernel of `element_type`. A fixed-point result must be
/// within the reference's tolerance, and any other result must be exact.
void check_kernel(const device& gpu, const reference_pipeline& reference,
                  std::string_view element_type, cv::RNG& random) {
    BOOST_TEST_INFO_SCOPE(reference.get_description());
    BOOST_TEST(check_against_reference(gpu, reference, random));
    const plan compiled_plan = make_plan(gpu, reference);
    // A crop of Bayer input follows the demosaicing stencil, so it may start a second pass.
    const bool is_bayer_crop =
        reference.get_input_format().is_bayer() && reference.get_steps().front().name == "crop";
    BOOST_TEST(compiled_plan.passes().size() <= (is_bayer_crop ? 2U : 1U));
    BOOST_TEST(compiled_plan.passes().at(0).element_type == element_type);
    if (element_type != fixed_point) {
        cv::Mat result;
        compiled_plan.run(reference.get_input_planes().front(), result);
        BOOST_TEST(check_bytes_equal(result, round_expected_output(reference)));
    }
}

/// Checks the steps of `append_steps` on entire images and on crops. The widths and the crops are
/// odd multiples of the size alignment of `input`. An exhaustive run uses both 8 and 16 lanes.
void check_element_type(std::string_view element_type, int default_lanes, const format& input,
                        const step_appender& append_steps) {
    const cv::Size unit = input.get_size_alignment();
    const auto to_pixels = [unit](cv::Size size) {
        return cv::Size{size.width * unit.width, size.height * unit.height};
    };
    for (const int lanes : {8, 16}) {
        if (lanes != default_lanes && !is_exhaustive_run()) {
            continue;
        }
        BOOST_TEST_INFO_SCOPE(lanes << " lanes");
        const device gpu = open_device_with_lanes(lanes);
        random_parameters random{lanes};
        for (const cv::Size size : select_for_simulator<std::vector<cv::Size>>(
                 {{5, 5}, {17, 7}, {63, 5}, {547, 37}}, {{19, 5}})) {
            for (const cv::Size corner : {cv::Size{0, 0}, cv::Size{3, 1}}) {
                reference_pipeline reference =
                    random.make_reference(input, to_pixels(size + corner * 2));
                if (!corner.empty()) {
                    reference.crop({cv::Point{to_pixels(corner)}, to_pixels(size)});
                }
                append_steps(reference);
                check_kernel(gpu, reference, element_type, random.get_generator());
            }
        }
    }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(integer_kernels)

BOOST_AUTO_TEST_CASE(median_of_mono8_is_exact_in_uint8) {
    check_element_type("uint8", 16, format::mono8,
                       [](reference_pipeline& reference) { reference.median(5); });
}

BOOST_AUTO_TEST_CASE(flips_of_bgr8_are_exact_in_uint8) {
    for (const flip_axis axis : {flip_axis::horizontal, flip_axis::vertical}) {
        check_element_type("uint8", 8, format::bgr8, [axis](reference_pipeline& reference) {
            reference.flip(axis).convert(format::rgb8);
        });
    }
}

BOOST_AUTO_TEST_CASE(linear_resize_is_within_one_level_in_fixed_point) {
    for (const auto& [lanes, input] : {std::pair{8, format::yuyv}, {16, format::nv12}}) {
        for (const double factor : {0.2, 0.5, 0.73, 1.9}) {
            check_element_type(fixed_point, lanes, input, [factor](reference_pipeline& reference) {
                const cv::Size size = reference.get_output_size();
                reference.resize({cvCeil(size.width * factor), cvCeil(size.height / factor)});
            });
        }
    }
}

BOOST_AUTO_TEST_CASE(fixed_point_resize_can_be_updated_to_any_size, *skip_on_simulator()) {
    const cv::Mat image = make_random_image(format::yuyv, {3002, 5});
    plan resizing{open_device_with_lanes(8), {resize(image.size())}, format::yuyv, image.size()};
    for (const int width : {1, 2, 97, 1400}) {
        resizing.update(0, resize({width, 3}));
        BOOST_TEST(resizing.passes().at(0).element_type == fixed_point);
        BOOST_TEST(reference_pipeline(format::yuyv, {image})
                       .resize({width, 3})
                       .check_output({run_on_host(resizing, image)}));
    }
}

BOOST_AUTO_TEST_CASE(erode_of_bgr8_is_exact_in_uint8) {
    check_element_type("uint8", 8, format::bgr8, [](reference_pipeline& reference) {
        reference.erode(3, {.border = border::constant, .fill = {200, 31, 0}});
    });
}

BOOST_AUTO_TEST_CASE(dilate_of_mono8_is_exact_in_uint8) {
    check_element_type("uint8", 16, format::mono8, [](reference_pipeline& reference) {
        reference.dilate(7, {.border = border::reflect});
    });
}

BOOST_AUTO_TEST_CASE(threshold_of_bgr8_is_exact_in_uint8) {
    check_element_type("uint8", 8, format::bgr8, [](reference_pipeline& reference) {
        reference.threshold({127, 200.5, -1});
    });
}

BOOST_AUTO_TEST_CASE(byte_lookup_of_bgr8_is_exact_in_uint8) {
    const cv::Mat table = make_random_image(format::bgr8, {256, 1});
    check_element_type("uint8", 16, format::bgr8,
                       [&](reference_pipeline& reference) { reference.lookup(table); });
}

BOOST_AUTO_TEST_CASE(channel_moves_of_bgr8_are_exact_in_uint8) {
    check_element_type("uint8", 8, format::bgr8,
                       [](reference_pipeline& reference) { reference.convert(format::rgba8); });
}

BOOST_AUTO_TEST_CASE(median_of_mono16_is_exact_in_uint16) {
    check_element_type("uint16", 8, format::mono16,
                       [](reference_pipeline& reference) { reference.median(3); });
}

BOOST_AUTO_TEST_CASE(bgr8_to_mono8_uses_fixed_point) {
    check_element_type(fixed_point, 16, format::bgr8,
                       [](reference_pipeline& reference) { reference.convert(format::mono8); });
}

BOOST_AUTO_TEST_CASE(nv12_to_bgr8_uses_fixed_point) {
    check_element_type(fixed_point, 8, format::nv12,
                       [](reference_pipeline& reference) { reference.convert(format::bgr8); });
}

BOOST_AUTO_TEST_CASE(bayer_to_bgr8_uses_fixed_point) {
    check_element_type(fixed_point, 16, format::bayer_grbg8,
                       [](reference_pipeline& reference) { reference.convert(format::bgr8); });
}

BOOST_AUTO_TEST_CASE(gaussian_of_bgr8_uses_fixed_point) {
    check_element_type(fixed_point, 8, format::bgr8,
                       [](reference_pipeline& reference) { reference.gaussian(1); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
