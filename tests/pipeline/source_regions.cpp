// Tests plan::get_source_regions(): the rectangles must be sufficient, and close to minimal.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

const cv::Size input_size{64, 40};
const cv::Rect entire_input{{}, input_size};
/// The maximum number of pixels by which a rectangle may exceed the minimal one on each side.
constexpr int max_excess = 3;

/// Returns regions at the corners, along the edges and inside an output of `size`.
std::vector<cv::Rect> make_output_regions(cv::Size size) {
    const std::vector<cv::Rect> regions{{size.width / 3, size.height / 3, 5, 4},
                                        {0, 0, 1, 1},
                                        {size.width - 3, size.height - 2, 3, 2},
                                        {0, size.height / 2, size.width, 3},
                                        {size.width / 2, 0, 1, size.height}};
    return {regions.begin(), is_simulator() ? regions.begin() + 1 : regions.end()};
}

/// Checks that `region` of an output does not change if the pixels outside its source regions do.
assertion_result check_regions_suffice(const plan& compiled_plan, cv::Rect region,
                                       std::size_t output_index = 0) {
    const std::vector<cv::Rect> areas = compiled_plan.get_source_regions(region, output_index);
    std::vector<cv::Mat> sources;
    std::vector<cv::Mat> modified_sources;
    for (int index = 0; index < compiled_plan.inputs(); ++index) {
        const image_spec input = compiled_plan.input(index);
        const cv::Mat source = make_random_image(input.format, input.size, index + 1);
        const cv::Mat modified = ~source;
        if (const cv::Rect area = areas.at(index); !area.empty()) {
            source(area).copyTo(modified(area));
        }
        sources.push_back(source);
        modified_sources.push_back(modified);
    }
    std::vector<cv::Mat> expected;
    std::vector<cv::Mat> actual;
    compiled_plan.run_graph(sources, expected);
    compiled_plan.run_graph(modified_sources, actual);
    return check_bytes_equal(actual[output_index](region), expected[output_index](region));
}

cv::Rect expand_rect(cv::Rect area, int margin) {
    return area - cv::Point{margin, margin} + cv::Size{2 * margin, 2 * margin};
}

/// Returns the bounding box of the pixels that linear interpolation reads for `region`.
cv::Rect get_sampled_area(cv::Rect region, const position_map& to_input) {
    cv::Rect area;
    for (int y = region.y; y < region.br().y; ++y) {
        for (int x = region.x; x < region.br().x; ++x) {
            const cv::Point2d position = to_input(cv::Point{x, y});
            area |= cv::Rect{cv::Point{cvFloor(position.x), cvFloor(position.y)},
                             cv::Point{cvCeil(position.x) + 1, cvCeil(position.y) + 1}};
        }
    }
    return area;
}

position_map make_resize_map(cv::Size output_size) {
    return [output_size](cv::Point2d position) {
        return cv::Point2d{(position.x + 0.5) * input_size.width / output_size.width - 0.5,
                           (position.y + 0.5) * input_size.height / output_size.height - 0.5};
    };
}

struct region_fixture : device_fixture {
    /// Checks the source regions of `steps`, which read at most `radius` pixels beyond the pixels
    /// that linear interpolation at `to_input` reads.
    void check_regions(const pipeline& steps, const position_map& to_input, int radius,
                       const format& input = format::mono8) const {
        const plan compiled_plan{gpu, steps, input, input_size};
        for (const cv::Rect region : make_output_regions(compiled_plan.output().size)) {
            const cv::Rect actual = compiled_plan.get_source_regions(region).at(0);
            const cv::Rect bound =
                expand_rect(get_sampled_area(region, to_input), radius + max_excess) & entire_input;
            BOOST_TEST_INFO_SCOPE(region << " reads " << actual << ", expected at most " << bound);
            BOOST_TEST((actual & bound) == actual);
            BOOST_TEST(check_regions_suffice(compiled_plan, region));
        }
    }

    [[nodiscard]] cv::Rect get_corner_region(const pipeline& steps) const {
        return plan{gpu, steps, format::mono8, input_size}.get_source_regions({0, 0, 1, 1}).at(0);
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(source_regions, region_fixture)

BOOST_AUTO_TEST_CASE(stencils_add_their_radii) {
    check_regions({box(5, {.border = border::reflect}), scale(0.5), box(3)}, std::identity{}, 3);
}

BOOST_AUTO_TEST_CASE(crop_and_flip_move_the_region) {
    check_regions(
        {crop({7, 5, 40, 30}), flip(flip_axis::horizontal)},
        [](cv::Point2d position) { return cv::Point2d{46 - position.x, 5 + position.y}; }, 0);
}

BOOST_AUTO_TEST_CASE(resize_scales_the_region) {
    for (const cv::Size size : {cv::Size{19, 13}, {90, 51}}) {
        check_regions({resize(size)}, make_resize_map(size), 0);
    }
}

BOOST_AUTO_TEST_CASE(cubic_and_area_sampling_include_all_taps) {
    check_regions({resize({90, 51}, {interpolation::cubic})}, make_resize_map({90, 51}), 1);
    check_regions({resize({10, 7}, {interpolation::area})}, make_resize_map({10, 7}), 3);
}

BOOST_AUTO_TEST_CASE(bayer_input_includes_demosaicing_radius) {
    check_regions({resize({19, 13})}, make_resize_map({19, 13}), 1, format::bayer_rggb8);
}

BOOST_AUTO_TEST_CASE(undistort_bounds_the_curved_region) {
    const camera lens = make_euroc_camera().scaled(input_size);
    check_regions(
        {undistort(lens)},
        [&, pinhole = lens.undistorted()](cv::Point2d position) {
            return lens.project(pinhole.unproject(position).value()).value();
        },
        0);
}

BOOST_AUTO_TEST_CASE(region_includes_pixels_that_border_reflects) {
    for (const border mode : {border::reflect, border::replicate}) {
        const plan shift{gpu,
                         {affine(make_translation(25.5, -17.25), {}, {.border = mode})},
                         format::mono8,
                         input_size};
        for (const cv::Rect region : make_output_regions(input_size)) {
            BOOST_TEST_INFO(region);
            BOOST_TEST(check_regions_suffice(shift, region));
        }
    }
}

BOOST_AUTO_TEST_CASE(each_input_has_its_own_region) {
    graph steps;
    const graph::image first = steps.add_input(format::mono8, input_size);
    const graph::image second = steps.add_input(format::mono8, {32, 20});
    const graph::image small = steps.add_steps(first, {resize({32, 20})});
    steps.add_output(small);
    steps.add_output(steps.add_merge({small, second}, {absolute_difference()}));
    const plan compiled_plan{gpu, steps};

    const cv::Rect region{10, 6, 5, 4};
    const std::vector<cv::Rect> preview_areas = compiled_plan.get_source_regions(region, 0);
    const std::vector<cv::Rect> merge_areas = compiled_plan.get_source_regions(region, 1);
    BOOST_TEST(preview_areas.at(1).empty());
    BOOST_TEST(merge_areas.at(0) == preview_areas.at(0));
    BOOST_TEST(merge_areas.at(1) == region);
    BOOST_TEST(check_regions_suffice(compiled_plan, region, 0));
    BOOST_TEST(check_regions_suffice(compiled_plan, region, 1));
}

BOOST_AUTO_TEST_CASE(update_moves_the_region) {
    plan window{gpu, {crop({7, 5, 20, 20})}, format::mono8, input_size};
    BOOST_TEST(window.get_source_regions({1, 2, 3, 4}).at(0) == cv::Rect(8, 7, 3, 4));
    window.update(0, crop({30, 9, 20, 20}));
    BOOST_TEST(window.get_source_regions({1, 2, 3, 4}).at(0) == cv::Rect(31, 11, 3, 4));
}

BOOST_AUTO_TEST_CASE(unbounded_steps_need_entire_input) {
    const step stencil_without_reach{
        "right_neighbor", [](const image_spec& input) {
            return std::vector{stage{
                .type = stage::kind::stencil, .output = input, .code = "c[0] = TAP(1, 0).c[0];"}};
        }};
    BOOST_TEST(get_corner_region({stencil_without_reach}) == entire_input);
    BOOST_TEST(get_corner_region({warp_step("shift", "position.x += 1;")}) == entire_input);
    BOOST_TEST(get_corner_region({statistics()}) == entire_input);
    BOOST_TEST(get_corner_region({equalize()}) == entire_input);
}

BOOST_AUTO_TEST_CASE(region_must_lie_inside_output) {
    const plan shrink{gpu, {resize({19, 13})}, format::mono8, input_size};
    constexpr int max_int = std::numeric_limits<int>::max();
    for (const cv::Rect region :
         {cv::Rect{-1, 0, 4, 4}, {16, 0, 4, 4}, {0, 13, 1, 1}, {4, 4, -2, 2}, {1, 0, max_int, 1}}) {
        FERRY_CHECK_ERROR("19x13", shrink.get_source_regions(region));
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
