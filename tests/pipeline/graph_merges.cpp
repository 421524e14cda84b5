// Tests graphs whose paths differ before a merge, and batches of crops of such graphs.

#include <ferry/ferry.hpp>

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

/// Returns the graph that merges the inputs `first` and `second`, after their own steps.
graph make_two_path_graph(const image_spec& first, const pipeline& first_steps,
                          const image_spec& second, const pipeline& second_steps,
                          const pipeline& merging_steps) {
    graph steps;
    const graph::image first_result = steps.add_steps(steps.add_input(first), first_steps);
    const graph::image second_result = steps.add_steps(steps.add_input(second), second_steps);
    steps.add_output(steps.add_merge({first_result, second_result}, merging_steps));
    return steps;
}

cv::Mat merge_on_host(const plan& merging, const cv::Mat& first, const cv::Mat& second) {
    cv::Mat result;
    merging.merge(std::array{first, second}, result);
    return result;
}

/// Checks that a batch with the one rectangle `region` equals a run on a copy of that rectangle.
void check_crop_batch(const device& gpu, const std::function<graph(cv::Size)>& make_graph,
                      const format& input) {
    const cv::Size size{24, 16};
    const cv::Rect region{6, 4, 14, 10};
    const frame source{gpu, input, size};
    upload(make_noise(input.mat_size(size), input.mat_type()), source);
    const plan uncropped{gpu, make_graph(size)};
    const std::array batches{uncropped.make_batch(1)};
    uncropped.run_graph_batch(source, std::array{region}, batches);
    const frame expected = plan{gpu, make_graph(region.size())}.run(source.region(region));
    BOOST_TEST(cv::norm(download(batches[0]), download(expected), cv::NORM_INF) <= 1);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(graph_merges, device_fixture)

BOOST_AUTO_TEST_CASE(surround_view_weights_by_sampled_position_after_different_steps) {
    const image_spec input{format::mono8, {24, 16}};
    const step view = surround_view(
        {{camera{input.size, {12, 12, 12, 8}}, {}}, {camera{input.size, {12, 12, 3, 8}}, {}}},
        {{10, 6}, {-1.5, -0.5, 1}, {0.3, 0, 0}, {0, 0.2, 0}});
    const cv::Mat first = make_random_image(input.format, input.size, 1);
    const cv::Mat second = make_random_image(input.format, input.size, 2);
    const cv::Mat expected = merge_on_host({gpu, {view}, input}, first, second);
    const cv::Mat actual = merge_on_host(
        {gpu, make_two_path_graph(input, {}, input, {scale(1)}, {view})}, first, second);
    BOOST_TEST(cv::norm(actual, expected, cv::NORM_INF) <= 1);
    FERRY_CHECK_ERROR(
        "sampled positions",
        plan(gpu, make_two_path_graph(input, {}, input,
                                      {resize(input.size, {interpolation::nearest})}, {view})));
}

BOOST_AUTO_TEST_CASE(ties_survive_the_rounding_errors_of_any_input) {
    const image_spec input{format::mono8, {5, 5}};
    plan mean{gpu, make_two_path_graph(input, {}, input, {gaussian(0.6)},
                                       {blend({0.5, 0.5}), threshold(0)})};
    const plan difference{gpu, make_two_path_graph(input, {}, input, {gaussian(0.6)},
                                                   {absolute_difference(), threshold(0)})};
    for (int level = 1; level < 255; level += select_for_simulator(1, 50)) {
        const cv::Mat constant = make_constant_image(input.size, level);
        mean.update(2, threshold(level));
        BOOST_TEST_REQUIRE(cv::countNonZero(merge_on_host(mean, constant, constant)) == 0);
        BOOST_TEST_REQUIRE(cv::countNonZero(merge_on_host(difference, constant, constant)) == 0);
    }
}

BOOST_AUTO_TEST_CASE(inputs_in_different_units_are_rejected) {
    const image_spec millimetres{format::depth16, {4, 4}};
    const image_spec finer{.format = format::depth16, .size = {4, 4}, .units_per_metre = 5000};
    FERRY_CHECK_ERROR("units_per_metre", plan(gpu, make_two_path_graph(millimetres, {}, finer, {},
                                                                       {absolute_difference()})));
}

BOOST_AUTO_TEST_CASE(disparities_are_not_interpolated_before_a_merge) {
    const cv::Mat disparities = make_row<float>({0, 10});
    const plan to_depth{gpu,
                        {resize({4, 1}), blend({0.5, 0.5}), disparity_to_depth(100, 0.1)},
                        format::mono32f,
                        {2, 1}};
    BOOST_TEST(cv::norm(merge_on_host(to_depth, disparities, disparities),
                        make_row<float>({0, 0, 1, 1})) < 1e-5);
}

BOOST_AUTO_TEST_CASE(two_yuv_outputs_of_one_image_are_encoded_once_each) {
    graph steps;
    const graph::image encoded =
        steps.add_steps(steps.add_input(format::bgr8, {8, 4}), {median(5), convert(format::nv12)});
    steps.add_output(encoded);
    const std::array sources{make_random_image(format::bgr8, {8, 4})};
    const cv::Mat expected = run_on_host(plan{gpu, steps}, sources[0]);
    steps.add_output(encoded);
    std::vector<cv::Mat> results;
    plan{gpu, steps}.run_graph(sources, results);
    BOOST_TEST(check_bytes_equal(results[0], expected));
    BOOST_TEST(check_bytes_equal(results[1], expected));
}

BOOST_AUTO_TEST_CASE(crops_reach_stored_copies_side_images_and_chroma_passes) {
    const step subtract{
        "subtract", [](const image_spec& input) {
            return std::vector{stage{.output = input,
                                     .code = "c[0] += 9.0f - 0.5f * SIDE_PIXEL(0).c[0];",
                                     .side_formats = {format::mono8}}};
        }};
    check_crop_batch(
        gpu,
        [](cv::Size size) {
            graph steps;
            const graph::image input = steps.add_input(format::mono8, size);
            steps.add_output(steps.add_merge({input, steps.add_steps(input, {median(3)})},
                                             {blend({0.5, 0.5}), resize({7, 5})}));
            return steps;
        },
        format::mono8);
    check_crop_batch(
        gpu,
        [&](cv::Size size) {
            graph steps;
            const graph::image input = steps.add_input(format::mono8, size);
            steps.add_output(steps.add_steps(input, {subtract, resize({7, 5})}, {input}));
            return steps;
        },
        format::mono8);
    const format sited = format::i420.with(chroma_siting::left);
    check_crop_batch(
        gpu,
        [&](cv::Size size) {
            graph steps;
            steps.add_output(
                steps.add_steps(steps.add_input(sited, size), {scale(1), crop({2, 2, 8, 6})}));
            return steps;
        },
        sited);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
