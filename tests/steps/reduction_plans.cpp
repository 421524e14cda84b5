// Tests that a plan that ends in a reduction supports batches, streams, threads and updates, and
// that it validates its arguments.

#include <future>

#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

/// A reduction step for mono8 images, and a function that compares its output with the reference.
struct reduction_case {
    step reduction_step;
    std::function<assertion_result(const cv::Mat& output, const cv::Mat& image)> check_output;
};

struct reduction_fixture {
    reduction_fixture() {
        for (int index = 0; index < 3; ++index) {
            images.push_back(make_uniform_image(size, CV_8UC1, 50 * index, 50 * index + 150));
            frames.push_back(upload(gpu, images.back()));
        }
    }

    [[nodiscard]] plan compile_steps(const pipeline& steps,
                                     const format& input = format::mono8) const {
        return {gpu, steps, input, size};
    }

    device gpu = open_device_with_lanes(16);
    cv::Size size = get_medium_size();
    std::vector<cv::Mat> images;
    std::vector<frame> frames;
    std::vector<reduction_case> reductions{
        {statistics(),
         [](const cv::Mat& output, const cv::Mat& image) {
             return check_statistics(read_statistics(output), format::mono8, image);
         }},
        {histogram(), [](const cv::Mat& output, const cv::Mat& image) {
             return check_histogram(read_histogram(output), format::mono8, image);
         }}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(reduction_plans, reduction_fixture)

BOOST_AUTO_TEST_CASE(run_resets_state_and_writes_only_target) {
    for (const auto& [reduction_step, check_output] : reductions) {
        const plan reduction_plan = compile_steps({reduction_step});
        const image_spec output = reduction_plan.output();
        const guarded_frame target{gpu, make_noise(output.size, output.format.mat_type()), {8, 24}};
        for (const frame& source : frames) {
            reduction_plan.run(source, target.frame().as(output.format));
        }
        const cv::Mat result = download(target.frame());
        BOOST_TEST(check_output(result, images.back()));
        BOOST_TEST(target.check_contents(result));
    }
}

BOOST_AUTO_TEST_CASE(batch_reduces_each_frame_separately) {
    for (const auto& [reduction_step, check_output] : reductions) {
        const plan reduction_plan = compile_steps({reduction_step});
        const frame batch = reduction_plan.make_batch(3);
        reduction_plan.run(frames, batch);
        for (int index = 0; index < 3; ++index) {
            BOOST_TEST(check_output(download(reduction_plan.slot(batch, index)), images[index]));
        }
    }
}

BOOST_AUTO_TEST_CASE(batch_reduces_each_crop_separately) {
    const std::vector<cv::Rect> crops{{1, 2, 19, 3}, {20, 4, 1, 1}, {{}, size}};
    for (const auto& [reduction_step, check_output] : reductions) {
        const plan reduction_plan = compile_steps({reduction_step});
        const frame batch = reduction_plan.make_batch(3);
        reduction_plan.run(frames[0], crops, batch);
        for (int index = 0; index < 3; ++index) {
            BOOST_TEST(
                check_output(download(reduction_plan.slot(batch, index)), images[0](crops[index])));
        }
    }
}

BOOST_AUTO_TEST_CASE(stream_reduces_each_frame, *skip_on_simulator()) {
    for (const auto& [reduction_step, check_output] : reductions) {
        stream reduction_stream{compile_steps({reduction_step})};
        for (const cv::Mat& image : images) {
            reduction_stream.push(image);
        }
        for (const cv::Mat& image : images) {
            BOOST_TEST(check_output(reduction_stream.pop().value().image, image));
        }
    }
}

BOOST_AUTO_TEST_CASE(concurrent_runs_are_thread_safe, *skip_on_simulator()) {
    for (const auto& [reduction_step, check_output] : reductions) {
        const plan reduction_plan = compile_steps({reduction_step});
        std::vector<std::future<cv::Mat>> outputs(12);
        for (int index = 0; std::future<cv::Mat>& output : outputs) {
            output = std::async(std::launch::async, [&, image = images[index++ % 3]] {
                return run_on_host(reduction_plan, image);
            });
        }
        for (int index = 0; std::future<cv::Mat>& output : outputs) {
            BOOST_TEST(check_output(output.get(), images[index++ % 3]));
        }
    }
}

BOOST_AUTO_TEST_CASE(run_uses_mask_contents_at_enqueue_time) {
    gpu = open_device_with_lanes(4);
    const cv::Mat image = make_random_image(format::bgr8, size);
    const frame source = upload(gpu, image);
    const std::vector masks{make_random_mask(size, 1), make_random_mask(size, 3),
                            make_random_mask(size, 5)};
    const frame mask = upload(gpu, masks[0]);
    plan reduction_plan = compile_steps({statistics({.mask = mask})}, format::bgr8);

    std::vector results{reduction_plan.run(source)};
    upload(masks[1], mask);
    results.push_back(reduction_plan.run(source));
    reduction_plan.update(0, statistics({.mask = upload_as_region(gpu, masks[2])}));
    results.push_back(reduction_plan.run(source));
    for (int index = 0; index < 3; ++index) {
        BOOST_TEST(
            check_statistics(read_statistics(results[index]), format::bgr8, image, masks[index]));
    }
}

BOOST_AUTO_TEST_CASE(update_changes_histogram_range) {
    const histogram_options initial_options{20, value_range{0, 100}};
    const histogram_options updated_options{20, value_range{33, 170}};
    plan reduction_plan = compile_steps({histogram(initial_options)});
    const frame first = reduction_plan.run(frames[0]);
    reduction_plan.update(0, histogram(updated_options));
    const frame second = reduction_plan.run(frames[0]);
    BOOST_TEST(
        check_histogram(read_histogram(first), format::mono8, images[0], {}, initial_options));
    BOOST_TEST(
        check_histogram(read_histogram(second), format::mono8, images[0], {}, updated_options));
}

BOOST_AUTO_TEST_CASE(update_rejects_different_reduction_structure) {
    plan reduction_plan = compile_steps({statistics()});
    FERRY_CHECK_ERROR("new plan", reduction_plan.update(0, histogram()));
    FERRY_CHECK_ERROR("new plan", reduction_plan.update(0, statistics({.extremes = false})));
    FERRY_CHECK_ERROR("new plan", reduction_plan.update(0, statistics({.mask = frames[1]})));
    BOOST_TEST(
        check_statistics(read_statistics(reduction_plan.run(frames[0])), format::mono8, images[0]));
}

BOOST_AUTO_TEST_CASE(reduction_must_be_last_step) {
    for (const reduction_case& reduction : reductions) {
        FERRY_CHECK_ERROR("last", compile_steps({reduction.reduction_step, scale(2)}));
        FERRY_CHECK_ERROR("last",
                          compile_steps({reduction.reduction_step, reduction.reduction_step}));
    }
}

BOOST_AUTO_TEST_CASE(mismatched_mask_is_rejected) {
    for (const auto& [expected_message, mask] :
         {std::pair{"mask", frame{gpu, format::mono16, size}},
          {"mask", frame{gpu, format::mono8, size + cv::Size{1, 0}}},
          {"device", frame{device{}, format::mono8, size}}}) {
        for (const step& masked_step : {statistics({.mask = mask}), histogram({.mask = mask}),
                                        equalize(mask), grey_world(mask)}) {
            const auto compile_and_run = [&] {
                return compile_steps({masked_step}, format::bgr8)
                    .run(frame{gpu, format::bgr8, size});
            };
            FERRY_CHECK_ERROR(expected_message, compile_and_run());
        }
    }
    FERRY_CHECK_ERROR("mask", compile_steps({resize({8, 8}), statistics({.mask = frames[0]})}));
}

BOOST_AUTO_TEST_CASE(histogram_rejects_invalid_bins_and_range) {
    for (const int bins : {-1, 0, max_bins + 1}) {
        FERRY_CHECK_ERROR("bins", compile_steps({histogram({bins})}));
    }
    for (const value_range range :
         {value_range{5, 5}, {9, 1}, {NAN, 1}, {0, NAN}, {0, INFINITY}, {-INFINITY, 0}}) {
        FERRY_CHECK_ERROR("range", compile_steps({histogram({.range = range})}));
    }
}

BOOST_AUTO_TEST_CASE(corrections_reject_unsupported_formats) {
    for (const format& input : {format::mono32f, format::depth16, format{layout::pair, CV_8U}}) {
        FERRY_CHECK_ERROR(input.name(), compile_steps({equalize()}, input));
    }
    for (const format& input : {format::mono8, format::depth16, format::xyz32f}) {
        FERRY_CHECK_ERROR(input.name(), compile_steps({grey_world()}, input));
    }
}

BOOST_AUTO_TEST_CASE(read_functions_reject_other_images) {
    const cv::Mat summary = run_on_host(compile_steps({statistics()}), images[0]);
    const cv::Mat bins = run_on_host(compile_steps({histogram()}), images[0]);
    const cv::Mat truncated = summary.colRange(0, summary.cols - 1);
    for (const cv::Mat& invalid_input :
         {cv::Mat{}, images[0], bins, truncated, make_noise(summary.size(), summary.type())}) {
        FERRY_CHECK_ERROR("statistics", read_statistics(invalid_input));
    }
    for (const cv::Mat& invalid_input : {cv::Mat{}, images[0], summary}) {
        FERRY_CHECK_ERROR("histogram", read_histogram(invalid_input));
    }
    FERRY_CHECK_ERROR("statistics", read_statistics(frames[0]));
    FERRY_CHECK_ERROR("empty", read_histogram(frame{}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
