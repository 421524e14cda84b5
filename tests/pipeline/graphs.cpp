// Tests running plans of graphs: frames, host images, batches, updates and aliased memory.

#include "mock/opencl_mock.hpp"
#include "reference/statistics.hpp"
#include "reference/test_utilities.hpp"
#include "steps/reference_graph.hpp"

namespace ferry::test {
namespace {

const cv::Size source_size{37, 23};
const cv::Size preview_size{18, 11};
const cv::Size tensor_size{12, 12};

/// The indices of steps in make_fan_out_graph().
constexpr std::size_t gain_step_index = 0;
constexpr std::size_t resize_step_index = 1;
constexpr std::size_t letterbox_step_index = 2;

/// Returns a graph that scales `image`, and has three outputs: a preview, a planar tensor and the
/// statistics of the preview in gray.
reference_graph make_fan_out_graph(const cv::Mat& image, double gain = 0.9, double fill = 114,
                                   cv::Size output_size = preview_size) {
    reference_graph result;
    const auto scaled = result.add_steps(result.add_input({format::bgr8, {image}}),
                                         [&](reference_pipeline& steps) { steps.scale(gain); });
    const auto preview =
        result.add_steps(scaled, [&](reference_pipeline& steps) { steps.resize(output_size); });
    result.add_output(preview);
    result.add_output(result.add_steps(scaled, [&](reference_pipeline& steps) {
        steps.letterbox(tensor_size, fill).convert(format::rgb32f).planar();
    }));
    result.add_statistics_output(
        result.add_steps(preview, [](reference_pipeline& steps) { steps.convert(format::mono8); }));
    return result;
}

/// Returns a graph of a bgr8 and a larger mono16 input. Its outputs are the mirrored first input,
/// and the difference of both inputs at the size of the first.
reference_graph make_two_input_graph(const cv::Mat& color, const cv::Mat& gray) {
    reference_graph result;
    const auto first = result.add_input({format::bgr8, {color}});
    const auto second = result.add_input({format::mono16, {gray}});
    result.add_output(result.add_steps(
        first, [](reference_pipeline& steps) { steps.flip(flip_axis::horizontal); }));
    result.add_output(result.add_absolute_difference(
        first, result.add_steps(second, [&](reference_pipeline& steps) {
            steps.resize(color.size()).convert(format::bgr8);
        })));
    return result;
}

std::vector<frame> make_targets(const plan& compiled_plan, const frame_options& options = {}) {
    std::vector<frame> targets;
    for (int index = 0; index < compiled_plan.get_output_count(); ++index) {
        const image_spec output = compiled_plan.output(index);
        targets.emplace_back(compiled_plan.device(), output.format, output.size, options);
    }
    return targets;
}

std::vector<frame> make_batches(const plan& compiled_plan, int slot_count) {
    std::vector<frame> batches(compiled_plan.get_output_count());
    for (std::size_t index = 0; index < batches.size(); ++index) {
        batches[index] = compiled_plan.make_batch(slot_count, index);
    }
    return batches;
}

std::vector<frame> get_slots(const plan& compiled_plan, std::vector<frame> batches,
                             int slot_index) {
    for (std::size_t index = 0; index < batches.size(); ++index) {
        batches[index] = compiled_plan.slot(batches[index], slot_index, index);
    }
    return batches;
}

/// Uploads the host `results` of `compiled_plan`, for reference_graph::check_outputs().
std::vector<frame> upload_results(const plan& compiled_plan, const std::vector<cv::Mat>& results) {
    std::vector<frame> frames(results.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
        frames[index] =
            upload(compiled_plan.device(), results[index], compiled_plan.output(index).format);
    }
    return frames;
}

struct fan_out_fixture : device_fixture {
    cv::Mat image = make_random_image(format::bgr8, source_size);
    reference_graph reference = make_fan_out_graph(image);
    plan fan_out{gpu, reference.get_graph()};
    std::vector<frame> sources = reference.upload_inputs(gpu);
};

struct two_input_fixture : device_fixture {
    cv::Mat color = make_random_image(format::bgr8, preview_size);
    cv::Mat gray = make_random_image(format::mono16, source_size);
    reference_graph reference = make_two_input_graph(color, gray);
    plan compare{gpu, reference.get_graph()};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(graphs)

BOOST_FIXTURE_TEST_CASE(plan_describes_each_input_and_output, two_input_fixture) {
    BOOST_TEST(compare.inputs() == 2);
    BOOST_TEST(compare.input(0).size == preview_size);
    BOOST_TEST(compare.input(1).size == source_size);
    BOOST_TEST(compare.input(1).format.name() == "mono16");
    BOOST_TEST(compare.get_output_count() == 2);
    BOOST_TEST(compare.output(1).size == preview_size);
    BOOST_TEST(compare.output(1).format.name() == "bgr8");

    const std::vector<pass_info> passes = compare.passes();
    const auto flip_pass =
        std::ranges::find(passes, std::vector<std::string>{"flip"}, &pass_info::steps);
    BOOST_TEST_REQUIRE((flip_pass != passes.end()));
    BOOST_TEST(flip_pass->bytes_read == color.total() * color.elemSize());
    BOOST_TEST(flip_pass->bytes_written == color.total() * color.elemSize());
}

BOOST_FIXTURE_TEST_CASE(run_graph_writes_new_and_existing_frames, fan_out_fixture) {
    BOOST_TEST(reference.check_outputs(fan_out.run_graph(sources)));

    std::vector<frame> targets = make_targets(fan_out);
    const guarded_frame preview{gpu, make_noise(preview_size, CV_8UC3), {5, 7}};
    targets[0] = preview.frame();
    fan_out.run_graph(sources, targets);
    BOOST_TEST(reference.check_outputs(targets));
    BOOST_TEST(preview.check_contents(download(targets[0])));
}

BOOST_FIXTURE_TEST_CASE(run_graph_allocates_and_reuses_host_targets, fan_out_fixture) {
    std::vector<cv::Mat> results(5);
    fan_out.run_graph(std::array{image}, results);
    BOOST_TEST_REQUIRE(results.size() == 3U);
    BOOST_TEST(reference.check_outputs(upload_results(fan_out, results)));

    const cv::Mat next_image = make_random_image(format::bgr8, source_size, 2);
    const guarded_mat preview{results[0], {1, 7}};
    cv::Mat blob{std::vector{1, 3, tensor_size.height, tensor_size.width}, CV_32F};
    results = {preview.mat(), blob};
    fan_out.run_graph(std::array{next_image}, results);
    BOOST_TEST(preview.check_contents(results[0]));
    results[1] = blob.reshape(1, std::vector{3 * tensor_size.height, tensor_size.width});
    BOOST_TEST(make_fan_out_graph(next_image).check_outputs(upload_results(fan_out, results)));
}

BOOST_FIXTURE_TEST_CASE(inputs_may_differ_in_format_and_size, two_input_fixture) {
    BOOST_TEST(reference.check_outputs(compare.run_graph(reference.upload_inputs(gpu))));
    std::vector<cv::Mat> results;
    compare.run_graph(std::array{color, gray}, results);
    BOOST_TEST(reference.check_outputs(upload_results(compare, results)));
}

BOOST_FIXTURE_TEST_CASE(any_target_may_alias_a_source, two_input_fixture) {
    for (const int aliased_index : {0, 1}) {
        BOOST_TEST_INFO_SCOPE("output " << aliased_index);
        const std::vector<frame> sources = reference.upload_inputs(gpu);
        std::vector<frame> targets = make_targets(compare);
        targets[aliased_index] = sources[0];
        compare.run_graph(sources, targets);
        BOOST_TEST(reference.check_outputs(targets));

        std::vector<cv::Mat> results(2);
        results[aliased_index] = color.clone();
        compare.run_graph(std::array{results[aliased_index], gray}, results);
        BOOST_TEST(reference.check_outputs(upload_results(compare, results)));
    }
}

BOOST_FIXTURE_TEST_CASE(source_may_overlap_both_targets, two_input_fixture) {
    const frame parent{gpu, format::bgr8, {preview_size.width * 2, preview_size.height}};
    const frame source = parent.region({{5, 0}, preview_size});
    upload(color, source);
    const std::array targets{parent.region({{0, 0}, preview_size}),
                             parent.region({{preview_size.width, 0}, preview_size})};
    compare.run_graph(std::array{source, upload(gpu, gray)}, targets);
    BOOST_TEST(reference.check_outputs(targets));
}

BOOST_FIXTURE_TEST_CASE(output_that_later_steps_read_may_be_write_only, device_fixture) {
    reference_graph reference;
    const auto filtered = reference.add_steps(
        reference.add_input({format::mono8, {make_random_image(format::mono8, source_size)}}),
        [](reference_pipeline& steps) { steps.median(5); });
    reference.add_output(filtered);
    reference.add_output(reference.add_steps(
        filtered, [](reference_pipeline& steps) { steps.resize(preview_size); }));
    reference.add_statistics_output(filtered);

    const plan compiled_plan{gpu, reference.get_graph()};
    for (const access kernel_access : {access::write, access::read_write}) {
        const std::vector<frame> targets = make_targets(compiled_plan, {.kernels = kernel_access});
        compiled_plan.run_graph(reference.upload_inputs(gpu), targets);
        BOOST_TEST(reference.check_outputs(targets));
    }
}

BOOST_FIXTURE_TEST_CASE(reduced_output_is_computed_once, device_fixture) {
    const cv::Mat image = make_random_image(format::bgr8, source_size);
    const auto expected = reference_pipeline{format::bgr8, {image}}
                              .undistort(make_euroc_camera().scaled(source_size))
                              .gamma(0.8);
    graph steps;
    const graph::image result =
        steps.add_steps(steps.add_input(format::bgr8, source_size), expected.get_steps());
    BOOST_TEST(steps.add_output(result) == 0U);
    BOOST_TEST(steps.add_output(steps.add_steps(result, {statistics()})) == 1U);

    const plan compiled_plan{gpu, steps};
    const std::vector<pass_info> passes = compiled_plan.passes();
    BOOST_TEST_REQUIRE(passes.size() == 2U);
    BOOST_TEST(passes[1].steps == std::vector<std::string>{"statistics"},
               boost::test_tools::per_element());
    std::vector<cv::Mat> results;
    compiled_plan.run_graph(std::array{image}, results);
    BOOST_TEST(expected.check_output({results[0]}));
    BOOST_TEST(check_statistics(read_statistics(results[1]), format::bgr8, results[0]));
}

BOOST_FIXTURE_TEST_CASE(unused_inputs_and_steps_add_no_pass, device_fixture) {
    reference_graph reference;
    const auto unused = reference.add_input({format::mono16, {make_noise({9, 5}, CV_16UC1)}});
    const auto used = reference.add_input({format::bgr8, {make_noise(preview_size, CV_8UC3)}});
    reference.add_steps(unused, [](reference_pipeline& steps) { steps.box(3); });
    reference.add_output(reference.add_steps(
        used, [](reference_pipeline& steps) { steps.flip(flip_axis::horizontal); }));

    const plan compiled_plan{gpu, reference.get_graph()};
    BOOST_TEST(compiled_plan.passes().size() == 1U);
    BOOST_TEST(reference.check_outputs(compiled_plan.run_graph(reference.upload_inputs(gpu))));
}

BOOST_FIXTURE_TEST_CASE(one_image_may_be_several_outputs, device_fixture) {
    reference_graph reference;
    const auto input = reference.add_input({format::bgr8, {make_noise(preview_size, CV_8UC3)}});
    const auto mirrored = reference.add_steps(
        input, [](reference_pipeline& steps) { steps.flip(flip_axis::horizontal); });
    for (const auto& result : {mirrored, input, mirrored}) {
        reference.add_output(result);
    }
    const plan compiled_plan{gpu, reference.get_graph()};
    BOOST_TEST(reference.check_outputs(compiled_plan.run_graph(reference.upload_inputs(gpu))));
}

BOOST_FIXTURE_TEST_CASE(plan_runs_max_input_and_output_count, device_fixture) {
    reference_graph reference;
    for (int index = 0; index < max_graph_images; ++index) {
        reference.add_output(
            reference.add_input({format::bgr8, {make_noise({4 + index % 5, 4}, CV_8UC3, index)}}));
    }
    const plan compiled_plan{gpu, reference.get_graph()};
    BOOST_TEST(reference.check_outputs(compiled_plan.run_graph(reference.upload_inputs(gpu))));
}

BOOST_FIXTURE_TEST_CASE(batch_of_sources_fills_slots_of_each_output, two_input_fixture) {
    const int run_count = select_for_simulator(19, 2);
    std::vector<reference_graph> references;
    std::vector<frame> sources;
    for (int index = 0; index < run_count; ++index) {
        references.push_back(
            make_two_input_graph(make_random_image(format::bgr8, preview_size, 2 * index + 1),
                                 make_random_image(format::mono16, source_size, 2 * index + 2)));
        std::ranges::copy(references.back().upload_inputs(gpu), std::back_inserter(sources));
    }
    const std::vector<frame> batches = make_batches(compare, run_count + 1);
    compare.run_graph(reference.upload_inputs(gpu), get_slots(compare, batches, run_count));
    compare.run_graph_batch(sources, batches);
    references.push_back(reference);  // The last slot must keep its contents.
    for (int index = 0; index <= run_count; ++index) {
        BOOST_TEST_INFO("slot " << index);
        BOOST_TEST(references[index].check_outputs(get_slots(compare, batches, index)));
    }
}

BOOST_FIXTURE_TEST_CASE(batch_of_crops_fills_slots_of_each_output, fan_out_fixture) {
    const std::vector<cv::Rect> crops{{{0, 0}, source_size}, {3, 1, 9, 20}, {6, 15, 31, 8}};
    const std::vector<frame> batches = make_batches(fan_out, 3);
    fan_out.run_graph_batch(sources[0], crops, batches);
    for (int index = 0; index < 3; ++index) {
        BOOST_TEST_INFO(crops[index]);
        BOOST_TEST(make_fan_out_graph(image(crops[index]))
                       .check_outputs(get_slots(fan_out, batches, index)));
    }
}

BOOST_FIXTURE_TEST_CASE(update_changes_all_dependent_outputs_without_compiling, fan_out_fixture) {
    const std::vector<frame> earlier_results = fan_out.run_graph(sources);
    const cv::Size new_size{21, 9};
    std::vector<frame> results;
    const driver_call_counts calls = count_driver_calls([&] {
        fan_out.update(gain_step_index, scale(0.4));
        fan_out.update(resize_step_index, resize(new_size));
        fan_out.update(letterbox_step_index, letterbox(tensor_size, 30));
        results = fan_out.run_graph(sources);
    });
    BOOST_TEST(calls.build_count == 0);
    BOOST_TEST(fan_out.output(0).size == new_size);
    BOOST_TEST(make_fan_out_graph(image, 0.4, 30, new_size).check_outputs(results));
    BOOST_TEST(reference.check_outputs(earlier_results));
}

BOOST_FIXTURE_TEST_CASE(changes_apply_to_one_run_without_compiling, fan_out_fixture) {
    const std::vector<frame> targets = make_targets(fan_out);
    fan_out.run_graph(sources, targets);
    const std::array changes{step_change{letterbox_step_index, letterbox(tensor_size, 30)},
                             step_change{gain_step_index, scale(1.7)}};
    BOOST_TEST(
        count_driver_calls([&] { fan_out.run_graph(sources, targets, changes); }).build_count == 0);
    BOOST_TEST(make_fan_out_graph(image, 1.7, 30).check_outputs(targets));
    BOOST_TEST(reference.check_outputs(fan_out.run_graph(sources)));
}

BOOST_FIXTURE_TEST_CASE(rejected_update_leaves_plan_unchanged, fan_out_fixture) {
    FERRY_CHECK_ERROR("structure", fan_out.update(resize_step_index,
                                                  resize(preview_size, {interpolation::cubic})));
    FERRY_CHECK_ERROR("step index 7", fan_out.update(7, scale(1)));
    FERRY_CHECK_ERROR("structure",
                      fan_out.run_graph(sources, make_targets(fan_out),
                                        std::array{step_change{gain_step_index, box(3)}}));
    BOOST_TEST(reference.check_outputs(fan_out.run_graph(sources)));
}

BOOST_FIXTURE_TEST_CASE(replace_step_affects_only_later_plans, fan_out_fixture) {
    graph steps = reference.get_graph();
    const plan earlier_plan{gpu, steps};
    steps.replace_step(gain_step_index, scale(0.4));
    BOOST_TEST(make_fan_out_graph(image, 0.4).check_outputs(plan{gpu, steps}.run_graph(sources)));
    BOOST_TEST(reference.check_outputs(earlier_plan.run_graph(sources)));
}

BOOST_FIXTURE_TEST_CASE(steady_state_allocates_and_compiles_nothing, fan_out_fixture) {
    const std::vector<frame> targets = make_targets(fan_out);
    const auto run_once = [&] {
        fan_out.run_graph(sources, targets);
        gpu.finish();
    };
    run_once();
    const driver_call_counts calls = count_driver_calls(run_once);
    BOOST_TEST(calls.buffer_count == 0);
    BOOST_TEST(calls.build_count == 0);
}

BOOST_FIXTURE_TEST_CASE(to_source_follows_path_of_output, fan_out_fixture) {
    const auto map_position = [&](cv::Point2d position, std::size_t output_index) {
        return cv::Vec2d{fan_out.to_source(position, output_index).value()};
    };
    const cv::Vec2d preview_position{4.5 * 37 / 18 - 0.5, 6.5 * 23 / 11 - 0.5};
    BOOST_TEST(check_near(1e-9, map_position({4, 6}, 0), preview_position));
    // The letterbox holds a 12x7 image, below 2 rows of padding.
    BOOST_TEST(check_near(1e-9, map_position({4, 6}, 1),
                          cv::Vec2d{4.5 * 37 / 12 - 0.5, 4.5 * 23 / 7 - 0.5}));
    BOOST_TEST(check_near(1e-9, map_position({4, 6}, 2), preview_position));

    const cv::Rect2d box = fan_out.to_source(cv::Rect2d{0, 2, 12, 7}, 1).value();
    BOOST_TEST(
        check_near(1e-9, cv::Vec4d{box.x, box.y, box.width, box.height}, cv::Vec4d{0, 0, 37, 23}));
}

BOOST_FIXTURE_TEST_CASE(plan_rejects_invalid_input_and_output_indices, two_input_fixture) {
    FERRY_CHECK_ERROR("input_index is 2", compare.input(2));
    FERRY_CHECK_ERROR("output_index is 2", compare.output(2));
    FERRY_CHECK_ERROR("output_index is 2", compare.make_batch(1, 2));
    FERRY_CHECK_ERROR("output_index is 2", compare.slot(compare.make_batch(1), 0, 2));
    FERRY_CHECK_ERROR("output_index is 2", compare.to_source(cv::Point2d{}, 2));
    FERRY_CHECK_ERROR("output_index is 2", compare.to_source(cv::Rect2d{0, 0, 1, 1}, 2));
    FERRY_CHECK_ERROR("output_index is 2", compare.get_source_regions({0, 0, 1, 1}, 2));
}

BOOST_FIXTURE_TEST_CASE(run_graph_rejects_mismatched_images, two_input_fixture) {
    const std::vector<frame> sources = reference.upload_inputs(gpu);
    const std::vector<frame> targets = make_targets(compare);
    FERRY_CHECK_ERROR("sources is 1", compare.run_graph(std::array{sources[0]}, targets));
    FERRY_CHECK_ERROR("targets is 1", compare.run_graph(sources, std::array{targets[0]}));
    FERRY_CHECK_ERROR("sources[1]", compare.run_graph(std::array{sources[0], sources[0]}));
    FERRY_CHECK_ERROR("targets[1]", compare.run_graph(sources, std::array{targets[0], sources[1]}));
    FERRY_CHECK_ERROR("empty", compare.run_graph(sources, std::array{targets[0], frame{}}));
    FERRY_CHECK_ERROR("overlap", compare.run_graph(sources, std::array{targets[0], targets[0]}));
    FERRY_CHECK_ERROR(
        "read-only",
        compare.run_graph(sources, std::array{targets[0], targets[1].read_only_view()}));

    std::vector<cv::Mat> results;
    FERRY_CHECK_ERROR("sources is 1", compare.run_graph(std::array{color}, results));
    FERRY_CHECK_ERROR("CV_8UC3", compare.run_graph(std::array{color, color}, results));
    results.assign(2, color.clone());
    FERRY_CHECK_ERROR("overlap", compare.run_graph(std::array{color, gray}, results));
}

BOOST_FIXTURE_TEST_CASE(single_output_calls_reject_several_outputs, fan_out_fixture) {
    const frame target = make_targets(fan_out).front();
    const frame batch = fan_out.make_batch(1);
    FERRY_CHECK_ERROR("run_graph", fan_out.run(sources[0]));
    FERRY_CHECK_ERROR("run_graph", fan_out.run(sources[0], target));
    FERRY_CHECK_ERROR("run_graph", run_on_host(fan_out, image));
    FERRY_CHECK_ERROR("run_graph", fan_out.merge(sources));
    FERRY_CHECK_ERROR("run_graph", fan_out.run(sources, batch));
    FERRY_CHECK_ERROR("run_graph",
                      fan_out.run(sources[0], std::array{cv::Rect{0, 0, 9, 9}}, batch));
}

BOOST_FIXTURE_TEST_CASE(run_graph_batch_rejects_mismatched_counts, two_input_fixture) {
    std::vector<frame> sources = reference.upload_inputs(gpu);
    const std::vector<frame> batches = make_batches(compare, 1);
    FERRY_CHECK_ERROR("batches is 1", compare.run_graph_batch(sources, std::array{batches[0]}));
    FERRY_CHECK_ERROR("overlap",
                      compare.run_graph_batch(sources, std::array{batches[0], batches[0]}));
    FERRY_CHECK_ERROR(
        "expected 2",
        compare.run_graph_batch(sources[0], std::array{cv::Rect{{}, preview_size}}, batches));
    sources.push_back(sources[0]);
    FERRY_CHECK_ERROR("sources is 3", compare.run_graph_batch(sources, batches));
    sources.push_back(sources[1]);
    FERRY_CHECK_ERROR("no slot 1", compare.run_graph_batch(sources, batches));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
