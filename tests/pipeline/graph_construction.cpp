// Tests the numbering and limits of a graph, and the errors for graphs that a plan cannot compile.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

struct graph_fixture {
    graph steps;
    graph::image color = steps.add_input(format::bgr8, {16, 12});
    graph::image gray = steps.add_input(format::mono8, {8, 6});

    /// Compiles the graph with the additional output `result`.
    [[nodiscard]] plan compile_output(graph::image result) const {
        graph copy = steps;
        copy.add_output(result);
        return {device{}, copy};
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(graph_construction, graph_fixture)

BOOST_AUTO_TEST_CASE(inputs_outputs_and_steps_are_numbered_in_order) {
    const graph::image small = steps.add_steps(color, {resize({8, 6}), convert(format::mono8)});
    const graph::image difference = steps.add_merge({gray, small}, {absolute_difference()});
    BOOST_TEST(steps.add_output(difference) == 0U);
    BOOST_TEST(steps.add_output(small) == 1U);

    BOOST_TEST(steps.get_inputs().at(1).size == cv::Size(8, 6));
    BOOST_TEST(steps.get_outputs().at(1).index == small.index);
    BOOST_TEST(steps.get_steps().at(2).name == "absolute_difference");
    BOOST_TEST(steps.get_segments().at(gray.index).input_index.value() == 1U);
    const graph::segment merge = steps.get_segments().at(difference.index);
    BOOST_TEST(!merge.input_index.has_value());
    BOOST_TEST(merge.sources.at(1).index == small.index);
    BOOST_TEST(merge.first_step == 2U);
    BOOST_TEST(merge.step_count == 1U);
}

BOOST_AUTO_TEST_CASE(graph_enforces_limits) {
    while (std::ssize(steps.get_inputs()) < max_graph_images) {
        steps.add_input(format::mono8, {8, 6});
    }
    FERRY_CHECK_ERROR("64 inputs", steps.add_input(format::mono8, {8, 6}));
    while (std::ssize(steps.get_outputs()) < max_graph_images) {
        steps.add_output(color);
    }
    FERRY_CHECK_ERROR("64 outputs", steps.add_output(color));
    steps.add_steps(color, pipeline(max_pipeline_steps, scale(1)));
    FERRY_CHECK_ERROR("256 steps", plan{device{}, (steps.add_steps(gray, {scale(1)}), steps)});
}

BOOST_AUTO_TEST_CASE(graph_rejects_invalid_arguments) {
    const graph::image unknown{2};
    FERRY_CHECK_ERROR("source", steps.add_steps(unknown, {scale(1)}));
    FERRY_CHECK_ERROR("sources", steps.add_merge({color, unknown}, {absolute_difference()}));
    FERRY_CHECK_ERROR("result", steps.add_output(unknown));
    FERRY_CHECK_ERROR("step index 0", steps.replace_step(0, scale(1)));
    FERRY_CHECK_ERROR("752x480", steps.add_input({format::bgr8, {16, 12}, make_euroc_camera()}));
    BOOST_TEST(steps.get_segments().size() == 2U);
    BOOST_TEST(steps.get_steps().empty());
}

BOOST_AUTO_TEST_CASE(plan_rejects_graph_without_output) {
    FERRY_CHECK_ERROR("no output", plan{device{}, steps});
    FERRY_CHECK_ERROR("no output", plan{device{}, graph{}});
}

BOOST_AUTO_TEST_CASE(plan_names_rejected_step_by_graph_index) {
    steps.add_output(steps.add_steps(color, {scale(2), resize({4, 4})}));
    FERRY_CHECK_ERROR("step 2 (normalize) cannot take a 8x6 mono8 image",
                      compile_output(steps.add_steps(gray, {normalize(0.5, 2)})));
}

BOOST_AUTO_TEST_CASE(plan_rejects_step_after_reduction) {
    const graph::image result = steps.add_steps(color, {statistics()});
    FERRY_CHECK_ERROR("last step", compile_output(steps.add_steps(result, {scale(2)})));
}

BOOST_AUTO_TEST_CASE(plan_rejects_step_after_yuv_encoding) {
    const graph::image result = steps.add_steps(color, {convert(format::nv12)});
    FERRY_CHECK_ERROR("last step", compile_output(steps.add_steps(result, {scale(2)})));
}

BOOST_AUTO_TEST_CASE(plan_rejects_invalid_merges) {
    const auto compile_merge = [&](const std::vector<graph::image>& sources,
                                   const pipeline& merge) {
        graph copy = steps;
        copy.add_output(copy.add_merge(sources, merge));
        return plan{device{}, copy};
    };
    const step difference = absolute_difference();
    FERRY_CHECK_ERROR("8x6", compile_merge({color, gray}, {convert(format::bgr8), difference}));
    FERRY_CHECK_ERROR("mono8", compile_merge({color, gray}, {resize({4, 4}), difference}));
    FERRY_CHECK_ERROR("none of them merges", compile_merge({color, color}, {scale(2)}));
    FERRY_CHECK_ERROR("3", compile_merge({color, color, color}, {difference}));
    FERRY_CHECK_ERROR("not 0", compile_merge({}, {difference}));
    FERRY_CHECK_ERROR("merge", compile_merge({color, color}, {difference, difference}));
    FERRY_CHECK_ERROR("merge", compile_output(steps.add_steps(color, {difference})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
