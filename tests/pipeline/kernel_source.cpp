// Tests what the author of a step sees of a kernel: its length, and the location of compile errors.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

/// Returns a point step that lacks the semicolon of its second line.
step make_invalid_tint_step() {
    return point_step("tint", "pixel.x *= gain;\npixel.y *= gain\npixel.z *= gain;",
                      {{"gain", {0.5F}}});
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(kernel_source, device_fixture)

BOOST_AUTO_TEST_CASE(compile_error_names_step_and_line, *skip_on_simulator()) {
    FERRY_CHECK_ERROR("step 1 (tint), line 2: expected ';'",
                      plan{gpu, {scale(2), make_invalid_tint_step()}, format::bgr8, {16, 12}});
}

BOOST_AUTO_TEST_CASE(compile_error_uses_step_index_of_graph, *skip_on_simulator()) {
    graph steps;
    const graph::image input = steps.add_input(format::bgr8, {16, 12});
    steps.add_output(steps.add_steps(input, {scale(2), convert(format::mono8)}));
    steps.add_output(steps.add_steps(input, {make_invalid_tint_step()}));
    FERRY_CHECK_ERROR("step 2 (tint), line 2: expected ';'", plan{gpu, steps});
}

BOOST_AUTO_TEST_CASE(bgr8_to_mono8_has_few_lines) {
    for (const int lanes : {1, 4, 8}) {
        BOOST_TEST_INFO_SCOPE(lanes << " lanes");
        const plan to_gray{
            open_device_with_lanes(lanes), {convert(format::mono8)}, format::bgr8, {1920, 1080}};
        const std::string source = to_gray.passes().at(0).source;
        BOOST_TEST(source.contains("kernel "));
        BOOST_TEST(std::ranges::count(source, '\n') < 400);
    }
}

BOOST_AUTO_TEST_CASE(kernel_for_aligned_rows_is_not_used_for_other_regions) {
    const device four_lanes = open_device_with_lanes(4);
    const cv::Size size{32, 5};
    const plan to_rgb{four_lanes, {convert(format::rgb8)}, format::bgr8, size};
    cv::Mat parent(size.height, 64, CV_8UC3);
    cv::RNG{1}.fill(parent, cv::RNG::UNIFORM, 0, 256);
    for (const auto& [source_x, target_x] : {std::pair{0, 16}, {1, 16}, {16, 3}, {4, 4}}) {
        BOOST_TEST_INFO_SCOPE("source_x " << source_x << ", target_x " << target_x);
        const cv::Rect source_region{{source_x, 0}, size};
        const cv::Rect target_region{{target_x, 0}, size};
        cv::Mat expected = parent.clone();
        cv::mixChannels(parent(source_region), expected(target_region), {0, 2, 1, 1, 2, 0});
        const frame target = upload(four_lanes, parent);
        to_rgb.run(upload(four_lanes, parent).region(source_region),
                   target.region(target_region).as(format::rgb8));
        BOOST_TEST(cv::norm(download(target), expected, cv::NORM_INF) == 0);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
