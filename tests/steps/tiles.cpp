// Tests images that span several tiles in both directions, with the device's default schedules.

#include <functional>

#include "reference/test_utilities.hpp"
#include "steps/random_parameters.hpp"

namespace ferry::test {
namespace {

using tile_step_builder = std::function<void(reference_pipeline&, random_parameters&)>;

/// Checks the pipeline of `add_steps` at two sizes. Only the first width is a multiple of the
/// vector width, for which a GPU has a separate code path.
void check_tiled_sizes(int lanes, const format& input, const tile_step_builder& add_steps) {
    BOOST_TEST_INFO_SCOPE(lanes << " lanes, " << input.name());
    const device gpu = open_device_with_lanes(lanes);
    random_parameters random{lanes};
    for (const cv::Size size : {select_for_simulator<cv::Size>({1088, 80}, {16, 16}),
                                select_for_simulator<cv::Size>({1101, 71}, {21, 9})}) {
        reference_pipeline reference = random.make_reference(input, size);
        add_steps(reference, random);
        BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
    }
}

cv::Size scale_size(cv::Size size, double x_factor, double y_factor) {
    return {cvRound(size.width * x_factor), cvRound(size.height * y_factor)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(tiles)

BOOST_AUTO_TEST_CASE(resize_matches_reference_with_each_border) {
    const std::array inputs{format::bgr8, format::nv12, format::bgr32f, format::yuyv,
                            format::bgr16};
    for (int index = 0; index < (is_exhaustive_run() ? 32 : 8); ++index) {
        const interpolation method = all_interpolations[(3 - index / 2 % 4)];
        const border border_mode = all_borders[(index + index / 8) % 4];
        check_tiled_sizes(
            index % 2 == index / 4 % 2 ? 4 : 16, inputs[std::max(index - 1, 0) % inputs.size()],
            [&](reference_pipeline& reference, random_parameters& random) {
                // Each axis shrinks at one of the two sizes, and grows at the other.
                const bool is_first_size = reference.get_output_size().width % 16 == 0;
                reference.resize(scale_size(reference.get_output_size(), is_first_size ? 0.19 : 1.3,
                                            is_first_size ? 1.7 : 0.3),
                                 {method, border_mode, random.make_color(reference)});
            });
    }
}

BOOST_AUTO_TEST_CASE(halving_matches_reference) {
    const std::array inputs{format::bgr8,  format::bgr8, format::mono8,
                            format::mono8, format::bgr8, format::bgra8};
    for (int index = 0; const format& input : inputs) {
        const interpolation method = index < 3 ? interpolation::area : interpolation::linear;
        const int lanes = std::array{4, 8, 16, 4, 1, 8}.at(index++);
        check_tiled_sizes(lanes, input, [&](reference_pipeline& reference, random_parameters&) {
            // At the odd size, the window starts at an odd column and row.
            const cv::Size size = reference.get_output_size();
            const cv::Point origin{size.width % 2, size.height % 2};
            const cv::Size half_size{size.width / 2, size.height / 2};
            reference.crop({origin, half_size * 2}).resize(half_size, {method});
        });
    }
}

BOOST_AUTO_TEST_CASE(flips_and_letterbox_match_reference) {
    for (const int lanes : {4, 8}) {
        check_tiled_sizes(
            lanes, format::bgr8, [](reference_pipeline& reference, random_parameters& random) {
                reference.flip(flip_axis::horizontal).flip(flip_axis::vertical);
                reference.letterbox(reference.get_output_size() + cv::Size{0, 9},
                                    random.make_color(reference), interpolation::nearest);
            });
    }
}

BOOST_AUTO_TEST_CASE(undistort_of_bgr8_matches_reference) {
    check_tiled_sizes(
        4, format::bgr8, [](reference_pipeline& reference, random_parameters& random) {
            reference.undistort(random.make_distorted_camera(reference.get_output_size()));
        });
}

BOOST_AUTO_TEST_CASE(narrow_and_wide_gaussians_match_reference) {
    for (const auto& [lanes, sigma] : {std::pair{4, 0.6}, {16, 0.6}, {1, 2.0}, {0, 3.0}}) {
        check_tiled_sizes(lanes, format::bgr8,
                          [sigma](reference_pipeline& reference, random_parameters& /*random*/) {
                              reference.gaussian(sigma);
                          });
    }
}

BOOST_AUTO_TEST_CASE(lookups_of_bgr8_match_reference) {
    for (const int lanes : {4, 8, 16}) {
        check_tiled_sizes(
            lanes, format::bgr8, [lanes](reference_pipeline& reference, random_parameters& random) {
                reference.crop(random.make_region(reference.get_output_size()));
                reference.lookup(random.make_table(lanes == 8 ? format::bgr8 : format::mono8, 256));
                // After gamma() the values are fractional, so the second table is interpolated.
                reference.gamma(0.7).lookup(random.make_table(format::mono8, 256));
            });
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
