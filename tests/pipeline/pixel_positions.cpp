// Tests point steps that read `position`, which is the pixel's position in the step's own image.

#include "steps/reference_graph.hpp"
#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

using node = reference_graph::node;

step make_ramp_step(cv::Point2f slope) {
    return point_step("ramp", "pixel.x += dot(position, vload2(0, slope));",
                      {{"slope", {slope.x, slope.y}}});
}

struct position_fixture {
    reference_graph reference;

    node add_noise(const format& pixel_format) {
        return reference.add_input({pixel_format,
                                    {make_random_image(pixel_format, select_for_simulator<cv::Size>(
                                                                         {531, 37}, {21, 9}))}});
    }

    /// Adds the dot product of `slope` and the position to the first channel of `source`.
    node add_ramp(const node& source, cv::Point2f slope) {
        return reference.add_point_step(
            source, make_ramp_step(slope),
            [slope](cv::Point position, std::span<const interval_pixel> pixels) {
                interval_pixel pixel = pixels.front();
                pixel[0] = pixel[0] * 1.0 + make_exact(position.x) * slope.x +
                           make_exact(position.y) * slope.y;
                return pixel;
            });
    }

    /// Checks a ramp before and another ramp after the steps of `append_steps`.
    void check_ramps_around(int lanes, const format& pixel_format,
                            const step_appender& append_steps) {
        const node first_ramp = add_ramp(add_noise(pixel_format), {0.125F, 1});
        check_output(lanes, add_ramp(reference.add_steps(first_ramp, append_steps), {-0.25F, 2}));
    }

    void check_output(int lanes, const node& result) {
        reference.add_output(result);
        for (const device& gpu : open_test_devices(lanes)) {
            const plan compiled_plan{gpu, reference.get_graph()};
            BOOST_TEST(
                reference.check_outputs(compiled_plan.run_graph(reference.upload_inputs(gpu))));
        }
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pixel_positions, position_fixture)

BOOST_AUTO_TEST_CASE(position_counts_pixels_of_interleaved_image) {
    check_output(16, add_ramp(add_noise(format::bgr8), {0.25F, -2}));
}

BOOST_AUTO_TEST_CASE(position_before_and_after_crop) {
    check_ramps_around(8, format::mono32f, [](reference_pipeline& steps) {
        steps.crop({cv::Point{5, 3}, steps.get_output_size() - cv::Size{7, 4}});
    });
}

BOOST_AUTO_TEST_CASE(position_before_and_after_flip) {
    check_ramps_around(8, format::mono8,
                       [](reference_pipeline& steps) { steps.flip(flip_axis::horizontal); });
}

BOOST_AUTO_TEST_CASE(position_before_and_after_resize) {
    check_ramps_around(4, format::mono32f, [](reference_pipeline& steps) {
        steps.resize(steps.get_output_size() * 2 / 3);
    });
}

BOOST_AUTO_TEST_CASE(position_before_and_after_rotation) {
    check_ramps_around(1, format::mono16, [](reference_pipeline& steps) {
        steps.rotate(3, {.border = border::reflect});
    });
}

BOOST_AUTO_TEST_CASE(position_before_and_after_stencil) {
    check_ramps_around(8, format::bgr8, [](reference_pipeline& steps) {
        steps.box(5, {.border = border::reflect});
    });
}

BOOST_AUTO_TEST_CASE(position_between_stencils) {
    const node blurred = reference.add_steps(add_noise(format::mono32f),
                                             [](reference_pipeline& steps) { steps.box(3); });
    check_output(4,
                 reference.add_steps(add_ramp(blurred, {0.5F, 3}), [](reference_pipeline& steps) {
                     steps.box(5, {.border = border::replicate});
                 }));
}

BOOST_AUTO_TEST_CASE(position_between_warps_refers_to_intermediate_image) {
    // Linear interpolation reproduces a ramp, so it is irrelevant whether the warps are composed.
    const node black = reference.add_input({format::mono32f, {cv::Mat1f::zeros(19, 45)}});
    const node resized =
        reference.add_steps(black, [](reference_pipeline& steps) { steps.resize({30, 14}); });
    check_output(8, reference.add_steps(add_ramp(resized, {0.5F, 3}),
                                        [](reference_pipeline& steps) { steps.resize({13, 9}); }));
}

BOOST_AUTO_TEST_CASE(position_in_batch_is_relative_to_crop_and_slot) {
    const device gpu;
    const plan ramp{gpu, {make_ramp_step({1, 10}), crop({1, 1, 3, 2})}, format::mono8, {20, 12}};
    const frame batch = ramp.make_batch(2);
    ramp.run(upload(gpu, make_constant_image({20, 12}, 0)),
             std::array{cv::Rect{3, 1, 9, 5}, cv::Rect{11, 6, 6, 6}}, batch);
    const cv::Mat expected = make_row<uchar>({11, 12, 13, 21, 22, 23}).reshape(1, 2);
    BOOST_TEST(check_bytes_equal(download(batch), cv::repeat(expected, 2, 1)));
}

BOOST_AUTO_TEST_CASE(parameter_or_variable_may_be_named_position) {
    const device gpu;
    const cv::Mat row = make_row<float>({1, 2, 3, 4, 5});
    const step with_parameter = point_step("add", "pixel += position;", {{"position", {7}}});
    const step with_variable = point_step("add", "float position = 7; pixel += position;");
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {with_parameter, with_variable}, row), row + 14));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
