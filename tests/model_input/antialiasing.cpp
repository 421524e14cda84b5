// Tests sampling::antialias and interpolation::lanczos against the reference formulas.

#include "reference/test_utilities.hpp"
#include "steps/random_parameters.hpp"

namespace ferry::test {
namespace {

constexpr std::array antialiased_methods{interpolation::linear, interpolation::cubic,
                                         interpolation::lanczos};

sampling make_antialiased(interpolation method, std::optional<border> border_mode = {}) {
    return {.interpolation = method, .border = border_mode, .fill = 0.25, .antialias = true};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(antialiasing)

BOOST_FIXTURE_TEST_CASE(weights_are_truncated_and_normalized_at_the_edges, device_fixture) {
    // Halving has the weights 1, 3, 3, 1, of which the outermost lies outside the image.
    const cv::Mat row = make_row<float>({7, 14, 28, 56, 0, 7});
    const cv::Mat actual = run_on_host(gpu, {resize({3, 1}, {.antialias = true})}, row);
    BOOST_TEST(check_near(1e-4, actual, make_row<float>({13, 33.25, 11})));
}

BOOST_AUTO_TEST_CASE(resize_matches_reference_for_each_method_and_width) {
    const std::array inputs{format::bgr8,  format::nv12,  format::mono32f, format::yuyv,
                            format::bgr16, format::mono8, format::bgra8,   format::bayer_rggb8};
    for (int index = 0; index < (is_exhaustive_run() ? 96 : 8); ++index) {
        const int lanes = lane_widths.at((index + 1 + index / 24) % 4);
        BOOST_TEST_INFO_SCOPE("case " << index << ", " << lanes << " lanes");
        const device gpu = open_device_with_lanes(lanes);
        random_parameters random{index};
        const sampling options = make_antialiased(antialiased_methods.at(index % 3));
        // The first case has several tiles, the second several chunks, and the third enlarges.
        for (const auto& [input_size, output_size] :
             {select_for_simulator<std::pair<cv::Size, cv::Size>>({{320, 24}, {131, 9}},
                                                                  {{32, 12}, {19, 5}}),
              select_for_simulator<std::pair<cv::Size, cv::Size>>({{602, 90}, {5, 4}},
                                                                  {{22, 18}, {4, 4}}),
              {{6, 4}, {17, 7}}}) {
            reference_pipeline reference =
                random.make_reference(inputs.at(index % inputs.size()), input_size);
            BOOST_TEST(check_against_reference(gpu, reference.resize(output_size, options),
                                               random.get_generator()));
        }
    }
}

BOOST_FIXTURE_TEST_CASE(bytes_keep_float_accuracy_with_hundreds_of_taps, device_fixture,
                        *skip_on_simulator()) {
    random_parameters random{5};
    for (const format& input : {format::bgr8, format::mono8}) {
        reference_pipeline reference = random.make_reference(input, {150, 301});
        reference.resize({9, 4}, make_antialiased(interpolation::cubic))
            .convert({input.order, CV_32F});
        BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
    }
}

BOOST_FIXTURE_TEST_CASE(resize_matches_reference_with_each_border, device_fixture) {
    random_parameters random{1};
    for (const border mode : {border::constant, border::reflect, border::reflect_101}) {
        reference_pipeline reference = random.make_reference(format::mono32f, {37, 19});
        reference.resize({9, 6}, make_antialiased(interpolation::cubic, mode));
        BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
    }
}

BOOST_FIXTURE_TEST_CASE(tensor_chains_match_reference_in_one_pass, device_fixture) {
    random_parameters random{2};
    const auto size = select_for_simulator<cv::Size>({120, 68}, {30, 16});
    reference_pipeline classifier = random.make_reference(format::nv12, size);
    classifier.resize({21, 12}, make_antialiased(interpolation::cubic)).crop({6, 1, 10, 10});
    reference_pipeline detector = random.make_reference(format::bgr8, size);
    detector.crop({1, 1, size.width - 2, size.height - 1}).letterbox({16, 16}, 114, {}, true);
    for (reference_pipeline* reference : {&classifier, &detector}) {
        reference->convert(format::rgb32f).normalize_imagenet().planar();
        BOOST_TEST(check_against_reference(gpu, *reference, random.get_generator()));
        BOOST_TEST(make_plan(gpu, *reference).passes().size() == 1U);
    }
}

BOOST_FIXTURE_TEST_CASE(flipped_and_yuv_outputs_match_reference, device_fixture) {
    random_parameters random{3};
    reference_pipeline reference = random.make_reference(format::bgr8, {40, 22});
    reference.resize({18, 10}, {.antialias = true})
        .flip(flip_axis::horizontal)
        .convert(format::nv12);
    BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
}

BOOST_AUTO_TEST_CASE(shrinking_warps_match_reference) {
    for (int index = 0; const interpolation method : antialiased_methods) {
        BOOST_TEST_INFO_SCOPE("case " << index);
        const device gpu = open_device_with_lanes(lane_widths.at(index));
        random_parameters random{index++};
        const auto size = select_for_simulator<cv::Size>({75, 48}, {19, 12});
        const camera lens = make_euroc_camera().scaled(size);
        reference_pipeline reference = random.make_reference(format::bgr8, size);
        if (method == interpolation::cubic) {
            reference.affine(random.make_affine(size, size / 3), size / 3,
                             make_antialiased(method, border::replicate));
        } else {
            reference.undistort(lens, lens.undistorted().scaled(size / 3),
                                make_antialiased(method));
        }
        BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
    }
}

BOOST_FIXTURE_TEST_CASE(depth_images_are_not_filtered, device_fixture) {
    const cv::Mat depth = make_random_image(format::depth16, {18, 12});
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {resize({6, 4}, {.antialias = true})}, format::depth16, depth),
        run_on_host(gpu, {resize({6, 4})}, format::depth16, depth)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
