// Tests plans with several inputs: blend(), absolute_difference() and per_frame().

#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

std::vector<cv::Mat> make_random_images(const format& pixel_format, cv::Size size, int count) {
    std::vector<cv::Mat> images(count);
    for (int seed = 0; cv::Mat& image : images) {
        image = make_random_image(pixel_format, size, ++seed);
    }
    return images;
}

std::vector<reference_pipeline> make_noise_references(const format& pixel_format, cv::Size size,
                                                      int count) {
    std::vector<reference_pipeline> references;
    for (const cv::Mat& image : make_random_images(pixel_format, size, count)) {
        references.emplace_back(pixel_format, plane_list{image});
    }
    return references;
}

/// Runs `merge_plan` on the inputs of `references`. Those at even indices are uploaded as regions.
plane_list run_merge(const plan& merge_plan, const std::vector<reference_pipeline>& references) {
    std::vector<frame> sources;
    for (const reference_pipeline& reference : references) {
        const cv::Mat& image = reference.get_input_planes().front();
        sources.push_back(
            sources.size() % 2 == 0
                ? upload_as_region(merge_plan.device(), image, reference.get_input_format())
                : upload(merge_plan.device(), image, reference.get_input_format()));
    }
    return download_planes(merge_plan.merge(sources));
}

reference_image compute_weighted_sum(const std::vector<reference_pipeline>& references,
                                     const std::vector<double>& weights,
                                     const cv::Scalar& offset = {}) {
    std::vector<pixel_function> terms;
    std::ranges::transform(references, std::back_inserter(terms),
                           &reference_pipeline::evaluate_output);
    return {references.front().get_output_size(), [&](cv::Point position) {
                interval_pixel sum{};
                std::ranges::transform(offset.val, sum.begin(), make_exact);
                for (std::size_t index = 0; index < terms.size(); ++index) {
                    add_weighted_pixel(sum, terms[index](position), weights.at(index));
                }
                return sum;
            }};
}

/// Returns a per_frame() step that applies the step at `index` of each of `references`.
step make_per_frame_step(const std::vector<reference_pipeline>& references, int index) {
    std::vector<step> alternatives;
    std::ranges::transform(
        references, std::back_inserter(alternatives),
        [index](const reference_pipeline& reference) { return reference.get_steps().at(index); });
    return per_frame(alternatives);
}

cv::Mat compute_absolute_difference(const cv::Mat& first, const cv::Mat& second) {
    cv::Mat difference;
    cv::absdiff(first, second, difference);
    return difference;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(merges)

BOOST_AUTO_TEST_CASE(blend_matches_opencv) {
    const cv::Scalar offset = cv::Scalar::all(-20);
    for (const device& gpu : open_test_devices(8)) {
        for (const cv::Size size : get_boundary_sizes()) {
            const std::vector<cv::Mat> images = make_random_images(format::bgra8, size, 2);
            const plan blend_plan{gpu, {blend({1.3, -0.2}, offset)}, format::bgra8, size};
            cv::Mat result;
            blend_plan.merge(images, result);
            cv::Mat expected;
            cv::addWeighted(images[0], 1.3, images[1], -0.2, offset[0], expected);
            BOOST_TEST(check_near(1, result, expected));
        }
    }
}

BOOST_AUTO_TEST_CASE(blend_of_max_input_count_uses_one_pass) {
    const std::vector<reference_pipeline> references = make_noise_references(
        format::mono16, select_for_simulator<cv::Size>({131, 9}, {5, 2}), max_merged_frames);
    const std::vector<double> weights =
        make_uniform_image({max_merged_frames, 1}, CV_64F, -0.05, 0.17);
    for (const device& gpu : open_test_devices(4)) {
        const plan blend_plan{
            gpu, {blend(weights, 300)}, format::mono16, references[0].get_output_size()};
        BOOST_TEST(blend_plan.inputs() == max_merged_frames);
        BOOST_TEST(blend_plan.passes().size() == 1U);
        BOOST_TEST(check_encoded_image(format::mono16, run_merge(blend_plan, references),
                                       compute_weighted_sum(references, weights, {300})));
    }
}

BOOST_AUTO_TEST_CASE(absolute_difference_is_exact_in_place) {
    for (const device& gpu : open_test_devices(16)) {
        for (const cv::Size size : get_boundary_sizes()) {
            const std::vector<cv::Mat> images = make_random_images(format::bgr8, size, 2);
            const plan difference_plan{gpu, {absolute_difference()}, format::bgr8, size};
            for (const int target : {0, 1}) {
                const std::array guarded{guarded_frame{gpu, images[0], {1, 7}},
                                         guarded_frame{gpu, images[1], {6, 0}}};
                difference_plan.merge(std::array{guarded[0].frame(), guarded[1].frame()},
                                      guarded[target].frame());
                BOOST_TEST(guarded[target].check_contents(
                    compute_absolute_difference(images[0], images[1])));
                BOOST_TEST(guarded[1 - target].check_contents(images[1 - target]));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(sources_and_target_may_be_overlapping_regions) {
    const device gpu = open_device_with_lanes(16);
    const cv::Rect area{{}, get_medium_size()};
    const cv::Rect shifted = area + cv::Point{1, 1};
    const cv::Mat image = make_random_image(format::bgr8, area.size() + cv::Size{2, 2});
    const cv::Mat expected = compute_absolute_difference(image(area), image(shifted));
    const plan difference_plan{gpu, {absolute_difference()}, format::bgr8, area.size()};

    const frame parent = upload(gpu, image);
    const frame target = parent.region(area + cv::Point{2, 2});
    difference_plan.merge(std::array{parent.region(area), parent.region(shifted)}, target);
    BOOST_TEST(check_bytes_equal(download(target), expected));

    cv::Mat host_region = image(shifted);
    difference_plan.merge(std::array{image(area), host_region}, host_region);
    BOOST_TEST(check_bytes_equal(image(shifted), expected));
}

BOOST_AUTO_TEST_CASE(depth_difference_propagates_missing_readings) {
    for (const device& gpu : open_test_devices(1)) {
        const plan difference_plan{gpu, {absolute_difference()}, format::depth16, {6, 1}};
        cv::Mat result;
        difference_plan.merge(std::array{make_row<ushort>({0, 900, 0, 1000, 65535, 800}),
                                         make_row<ushort>({700, 0, 0, 1250, 1, 800})},
                              result);
        cv::patchNaNs(result, -1);
        BOOST_TEST(check_bytes_equal(result, make_row<float>({-1, -1, -1, 250, 65534, 0})));
    }
}

BOOST_AUTO_TEST_CASE(per_frame_warps_and_gains_fuse_into_one_pass) {
    const auto size = select_for_simulator<cv::Size>({45, 31}, {9, 5});
    const auto make_references = [size](double shift) {
        std::vector<reference_pipeline> references = make_noise_references(format::bgr8, size, 3);
        for (int index = 0; reference_pipeline& reference : references) {
            reference
                .affine(make_translation(shift * index + 0.3, 0.7 - index), size,
                        {.fill = 60.0 * index})
                .scale({1, 0.5 + index, 2}, -10.0 * index)
                .convert(format::rgb32f);
            ++index;
        }
        return references;
    };
    for (const device& gpu : open_test_devices(4)) {
        std::vector<reference_pipeline> references = make_references(1.7);
        plan blend_plan{gpu,
                        {make_per_frame_step(references, 0), make_per_frame_step(references, 1),
                         convert(format::rgb32f), blend({0.5, 0.3, 0.2}), scale(2), planar()},
                        format::bgr8,
                        size};
        const format output = format::rgb32f.as_planar();
        BOOST_TEST(blend_plan.passes().size() == 1U);
        BOOST_TEST(check_encoded_image(output, run_merge(blend_plan, references),
                                       compute_weighted_sum(references, {1, 0.6, 0.4})));

        references = make_references(-2.4);
        blend_plan.update(0, make_per_frame_step(references, 0));
        blend_plan.update(3, blend({-1, 0, 1}));
        BOOST_TEST(check_encoded_image(output, run_merge(blend_plan, references),
                                       compute_weighted_sum(references, {-2, 0, 2})));
    }
}

BOOST_AUTO_TEST_CASE(stencils_and_demosaicing_apply_to_each_frame) {
    const auto size = select_for_simulator<cv::Size>({38, 22}, {6, 4});
    std::vector<reference_pipeline> references =
        make_noise_references(format::bayer_grbg8, size, 2);
    references[0].scale(0.5).box(3);
    references[1].scale(1.5).box(3);
    for (const device& gpu : open_test_devices(1)) {
        const plan blend_plan{gpu,
                              {make_per_frame_step(references, 0), box(3), blend({0.6, 0.4})},
                              format::bayer_grbg8,
                              size};
        BOOST_TEST(check_encoded_image(format::bgr8, run_merge(blend_plan, references),
                                       compute_weighted_sum(references, {0.6, 0.4})));
    }
}

BOOST_AUTO_TEST_CASE(warp_after_merge_applies_to_merged_image, *skip_on_simulator()) {
    const std::vector<cv::Mat> images = make_random_images(format::mono32f, {37, 21}, 2);
    reference_pipeline expected{format::mono32f,
                                {compute_absolute_difference(images[0], images[1])}};
    expected.letterbox({50, 50}, 0.5);
    for (const device& gpu : open_test_devices(8)) {
        const plan difference_plan{gpu,
                                   {absolute_difference(), expected.get_steps()[0]},
                                   format::mono32f,
                                   images[0].size()};
        cv::Mat result;
        difference_plan.merge(images, result);
        BOOST_TEST(expected.check_output({result}));
    }
}

BOOST_AUTO_TEST_CASE(absolute_difference_fuses_with_statistics) {
    const std::vector<cv::Mat> images = make_random_images(format::mono8, get_medium_size(), 2);
    for (const device& gpu : open_test_devices(16)) {
        const plan motion_plan{
            gpu, {absolute_difference(), statistics()}, format::mono8, get_medium_size()};
        cv::Mat output;
        motion_plan.merge(images, output);
        BOOST_TEST(check_statistics(read_statistics(output), format::mono8,
                                    compute_absolute_difference(images[0], images[1])));
        BOOST_TEST(motion_plan.passes().front().steps.size() == 2U);
    }
}

BOOST_AUTO_TEST_CASE(plan_rejects_invalid_merge_pipelines) {
    const device gpu;
    const auto compile_steps = [&](const pipeline& steps, const format& input = format::mono8) {
        return plan{gpu, steps, input, {8, 6}};
    };
    const step difference = absolute_difference();
    FERRY_CHECK_ERROR("blend", compile_steps({blend({})}));
    FERRY_CHECK_ERROR("16", compile_steps({blend(std::vector(max_merged_frames + 1, 0.1))}));
    FERRY_CHECK_ERROR("finite", compile_steps({blend({1, NAN})}));
    FERRY_CHECK_ERROR("finite", compile_steps({blend({1, 1}, INFINITY)}));
    FERRY_CHECK_ERROR("depth", compile_steps({blend({1, 1})}, format::depth16));
    FERRY_CHECK_ERROR("colored points", compile_steps({difference}, format::xyzrgb32f));
    FERRY_CHECK_ERROR("merge", compile_steps({difference, difference}));

    const step gains = per_frame({scale(1), scale(2)});
    FERRY_CHECK_ERROR("merge", compile_steps({gains}));
    FERRY_CHECK_ERROR("merge", compile_steps({difference, gains}));
    FERRY_CHECK_ERROR("3", compile_steps({gains, blend({1, 1, 1})}));
    FERRY_CHECK_ERROR("per_frame", compile_steps({per_frame({}), difference}));
    FERRY_CHECK_ERROR("merged", compile_steps({per_frame({difference, difference}), difference}));
    for (const std::vector<step>& alternatives : {
             std::vector{scale(2), gamma_curve(2)},
             {resize({4, 4}), resize({5, 4})},
             {resize({4, 4}), resize({4, 4}, {interpolation::cubic})},
         }) {
        FERRY_CHECK_ERROR("frame 1", compile_steps({per_frame(alternatives), difference}));
    }
}

BOOST_AUTO_TEST_CASE(per_frame_applies_separate_crops_and_tables) {
    const std::array images{make_noise({9, 7}, CV_8UC1),
                            cv::Mat{255 - make_noise({9, 7}, CV_8UC1)}};
    const std::array windows{cv::Rect{0, 0, 5, 4}, cv::Rect{3, 2, 5, 4}};
    const plan difference_plan{
        device{},
        {per_frame({crop(windows[0]), crop(windows[1])}),
         per_frame({lookup(make_row<uchar>({0, 255})), lookup(make_row<uchar>({255, 0}))}),
         absolute_difference()},
        format::mono8,
        {9, 7}};
    cv::Mat result;
    difference_plan.merge(images, result);
    cv::Mat expected;
    cv::absdiff(images[0](windows[0]), 255 - images[1](windows[1]), expected);
    BOOST_TEST(check_bytes_equal(result, expected));
}

BOOST_AUTO_TEST_CASE(merge_rejects_mismatched_inputs) {
    const device gpu = open_device_with_lanes(8);
    const cv::Size size{8, 6};
    plan blend_plan{gpu, {blend({1, 1})}, format::bgra8, size};
    const frame valid_frame{gpu, format::bgra8, size};
    const frame narrow_frame{gpu, format::bgra8, {7, 6}};
    FERRY_CHECK_ERROR("2", blend_plan.merge(std::vector<frame>{}));
    FERRY_CHECK_ERROR("2", blend_plan.merge(std::array{valid_frame}));
    FERRY_CHECK_ERROR("2", blend_plan.merge(std::array{valid_frame, valid_frame, valid_frame}));
    FERRY_CHECK_ERROR("7x6", blend_plan.merge(std::array{valid_frame, narrow_frame}));
    FERRY_CHECK_ERROR("7x6", blend_plan.merge(std::array{valid_frame, valid_frame}, narrow_frame));
    FERRY_CHECK_ERROR("rgba8",
                      blend_plan.merge(std::array{valid_frame, valid_frame.as(format::rgba8)}));
    FERRY_CHECK_ERROR("empty", blend_plan.merge(std::array{valid_frame, frame{}}));
    FERRY_CHECK_ERROR(
        "device", blend_plan.merge(std::array{valid_frame, frame{device{}, format::bgra8, size}}));
    FERRY_CHECK_ERROR("new plan", blend_plan.update(0, blend({1, 1, 1})));

    const cv::Mat image = make_noise(size, CV_8UC4);
    cv::Mat result;
    FERRY_CHECK_ERROR("2", blend_plan.merge(std::array{image}, result));
    FERRY_CHECK_ERROR("7x6", blend_plan.merge(std::array{image, image.colRange(0, 7)}, result));

    FERRY_CHECK_ERROR("merge", blend_plan.run(valid_frame));
    FERRY_CHECK_ERROR("merge", blend_plan.run(image, result));
    FERRY_CHECK_ERROR(
        "merge", blend_plan.run(std::array{valid_frame, valid_frame}, blend_plan.make_batch(2)));
    FERRY_CHECK_ERROR("merge", blend_plan.run(valid_frame, std::array{cv::Rect{{}, size}},
                                              blend_plan.make_batch(1)));
    FERRY_CHECK_ERROR("one for each input", stream{blend_plan}.push(download(valid_frame)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
