#include <array>

#include <ferry/merges.hpp>
#include <ferry/statistics.hpp>

#include "stream/stream_fixture.hpp"

namespace ferry::test {
namespace {

/// The inputs are two mono8 images and a smaller bgr8 image. The outputs are the difference of the
/// first two, the third plus `brightness_offset`, and the histogram of the difference.
struct graph_stream_fixture : device_fixture {
    static constexpr int brightness_offset = 7;
    static constexpr std::size_t scale_step_index = 0;

    [[nodiscard]] plan make_plan() const {
        graph steps;
        const graph::image left = steps.add_input(format::mono8, gray_size);
        const graph::image right = steps.add_input(format::mono8, gray_size);
        const graph::image color = steps.add_input(format::bgr8, color_size);
        const graph::image brightened = steps.add_steps(color, {scale(1.0, brightness_offset)});
        const graph::image difference = steps.add_merge({left, right}, {absolute_difference()});
        steps.add_output(difference);
        steps.add_output(brightened);
        steps.add_output(steps.add_steps(difference, {histogram({.bins = 2})}));
        return {gpu, steps};
    }

    [[nodiscard]] std::vector<cv::Mat> make_inputs(std::uint64_t tag) const {
        const int seed = 3 * static_cast<int>(tag);
        return {make_noise(gray_size, CV_8UC1, seed + 1), make_noise(gray_size, CV_8UC1, seed + 2),
                make_noise(color_size, CV_8UC3, seed + 3)};
    }

    static void check_outputs(const std::vector<cv::Mat>& outputs,
                              const std::vector<cv::Mat>& inputs, int offset = brightness_offset) {
        BOOST_TEST_REQUIRE(outputs.size() == 3U);
        cv::Mat difference;
        cv::absdiff(inputs[0], inputs[1], difference);
        BOOST_TEST(check_bytes_equal(outputs[0], difference));
        BOOST_TEST(check_bytes_equal(outputs[1], inputs[2] + cv::Scalar::all(offset)));
        BOOST_TEST(read_histogram(outputs[2]).at(0).at(1) ==
                   static_cast<std::uint64_t>(cv::countNonZero(difference >= 128)));
    }

    cv::Size gray_size{38, 6};
    cv::Size color_size{9, 4};
    plan graph_plan = make_plan();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(graph_streams, graph_stream_fixture)

BOOST_AUTO_TEST_CASE(push_copies_every_input_and_result_holds_every_output) {
    stream frame_stream{graph_plan};
    for (std::uint64_t tag = 0; tag < 3; ++tag) {
        std::vector<cv::Mat> inputs = make_inputs(tag);
        BOOST_TEST(frame_stream.push(inputs, {.tag = tag}));
        for (cv::Mat& input : inputs) {
            input.setTo(0);
        }
    }
    for (std::uint64_t tag = 0; tag < 3; ++tag) {
        const stream_result result = frame_stream.pop().value();
        BOOST_TEST(result.ticket.tag == tag);
        check_outputs(result.images, make_inputs(tag));
        BOOST_TEST(check_bytes_equal(result.image, result.images[0]));
        BOOST_TEST(result.device_frames.empty());
    }
}

BOOST_AUTO_TEST_CASE(push_lent_calls_on_free_once_for_all_inputs) {
    stream frame_stream{graph_plan};
    const std::vector<cv::Mat> inputs = make_inputs(0);
    std::vector<cv::Mat> stream_images;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        stream_images.push_back(frame_stream.lend(index));
        BOOST_TEST(stream_images.back().size() == inputs[index].size());
        BOOST_TEST(stream_images.back().type() == inputs[index].type());
        inputs[index].copyTo(stream_images.back());
    }
    int free_count = 0;
    BOOST_TEST(frame_stream.push_lent(stream_images, {}, [&] { ++free_count; }));
    BOOST_TEST(free_count == 0);
    check_outputs(frame_stream.pop().value().images, inputs);
    BOOST_TEST(free_count == 1);
}

BOOST_AUTO_TEST_CASE(one_image_may_serve_several_inputs_and_frames) {
    stream frame_stream{graph_plan};
    const std::vector<cv::Mat> inputs = make_inputs(0);
    const std::vector<cv::Mat> repeated_inputs{inputs[1], inputs[1], inputs[2]};
    frame_stream.push_lent(inputs);
    frame_stream.push_lent(repeated_inputs);
    check_outputs(frame_stream.pop().value().images, inputs);
    check_outputs(frame_stream.pop().value().images, repeated_inputs);
}

BOOST_AUTO_TEST_CASE(results_on_device_returns_every_output) {
    stream frame_stream{graph_plan, {.results_on_device = true}};
    frame_stream.push(make_inputs(0));
    const stream_result result = frame_stream.pop().value();
    BOOST_TEST(result.images.empty());
    std::vector<cv::Mat> outputs;
    outputs.reserve(result.device_frames.size());
    for (const frame& output : result.device_frames) {
        outputs.push_back(read_raw_plane(output));
    }
    check_outputs(outputs, make_inputs(0));
    BOOST_TEST(check_bytes_equal(read_raw_plane(result.on_device), outputs[0]));
}

BOOST_AUTO_TEST_CASE(step_changes_affect_only_their_frame) {
    stream frame_stream{graph_plan};
    const std::vector<cv::Mat> inputs = make_inputs(0);
    frame_stream.push(inputs, {.changes = {{scale_step_index, scale(1.0, 20.0)}}});
    frame_stream.push(inputs, {.changes = {{scale_step_index, convert(format::mono8)}}});
    frame_stream.push(inputs);
    check_outputs(frame_stream.pop().value().images, inputs, 20);
    BOOST_CHECK_THROW(static_cast<void>(frame_stream.pop()), frame_error);
    check_outputs(frame_stream.pop().value().images, inputs);
}

BOOST_AUTO_TEST_CASE(invalid_image_list_error_names_count_or_index) {
    stream frame_stream{graph_plan};
    const std::vector<cv::Mat> inputs = make_inputs(0);
    FERRY_CHECK_ERROR("count is 1, expected 3", frame_stream.push(inputs[0]));
    FERRY_CHECK_ERROR("count is 2, expected 3", frame_stream.push_lent(std::span{inputs}.first(2)));
    FERRY_CHECK_ERROR("images[1]: ",
                      frame_stream.push(std::array{inputs[0], inputs[2], inputs[2]}));
    FERRY_CHECK_ERROR(
        "images[2]: image size is 9x3, expected 9x4",
        frame_stream.push_lent(std::array{inputs[0], inputs[1], inputs[2].rowRange(0, 3)}));
    FERRY_CHECK_ERROR("input_index is 3, expected 0 to 2", frame_stream.lend(3));
    BOOST_TEST(frame_stream.get_in_flight_count() == 0);
}

BOOST_AUTO_TEST_CASE(merge_pipeline_takes_one_image_for_each_input) {
    stream frame_stream{plan{gpu, {absolute_difference()}, format::mono8, gray_size}};
    const std::vector<cv::Mat> inputs = make_inputs(0);
    frame_stream.push(std::array{inputs[0], inputs[1]});
    cv::Mat expected;
    cv::absdiff(inputs[0], inputs[1], expected);
    BOOST_TEST(check_bytes_equal(frame_stream.pop().value().image, expected));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
