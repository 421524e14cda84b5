// Tests the queries of a plan (passes, output camera, to_source) and plan::update().

#include <numeric>

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

/// Returns the step names of each pass, in the form "crop box | resize".
std::string format_passes(const plan& compiled_plan) {
    std::string text;
    for (const pass_info& pass : compiled_plan.passes()) {
        text += text.empty() ? "" : " |";
        for (const std::string& name : pass.steps) {
            text += (text.empty() ? "" : " ") + name;
        }
    }
    return text;
}

cv::Vec2d map_to_source(const plan& compiled_plan, cv::Point2d position) {
    return compiled_plan.to_source(position).value_or(cv::Point2d{NAN, NAN});
}

cv::Vec4d map_to_source(const plan& compiled_plan, const cv::Rect2d& box) {
    const cv::Rect2d source_box =
        compiled_plan.to_source(box).value_or(cv::Rect2d{NAN, NAN, NAN, NAN});
    return {source_box.x, source_box.y, source_box.width, source_box.height};
}

cv::Matx33d get_output_camera_matrix(const plan& compiled_plan) {
    const std::optional<camera> output_camera = compiled_plan.output().camera;
    return output_camera ? output_camera->intrinsics().matrix() : cv::Matx33d::all(NAN);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(structure, device_fixture)

BOOST_AUTO_TEST_CASE(detector_preprocessing_fuses_into_one_kernel) {
    const cv::Size size = select_for_simulator(cv::Size{192, 108}, {16, 10});
    const cv::Size tensor_size = select_for_simulator(cv::Size{64, 64}, {8, 8});
    cv::RNG random{1};
    reference_pipeline reference{format::nv12, make_random_planes(format::nv12, size, random)};
    const plan preprocess = make_plan(
        gpu,
        add_detector_steps(reference.undistort(make_euroc_camera().scaled(size)), tensor_size));

    BOOST_TEST(preprocess.input().format.name() == "nv12");
    BOOST_TEST(preprocess.input().size == size);
    BOOST_TEST(preprocess.output().format.name() == "rgb32f_planar");
    BOOST_TEST(preprocess.output().size == tensor_size);
    BOOST_TEST_REQUIRE(preprocess.passes().size() == 1);
    BOOST_TEST(preprocess.passes().front().steps.size() == 5);
    BOOST_TEST(preprocess.passes().front().source.find("kernel") != std::string::npos);

    cv::Mat nv12;
    cv::vconcat(reference.get_input_planes()[0], reference.get_input_planes()[1].reshape(1), nv12);
    const frame source = upload(gpu, nv12, format::nv12);
    frame tensor;
    BOOST_TEST(count_driver_calls([&] { tensor = preprocess.run(source); }).launch_count == 1);
    BOOST_TEST(reference.check_output(download_planes(tensor)));
    BOOST_TEST(check_bytes_equal(run_on_host(preprocess, nv12), download(tensor)));

    const cv::Mat blob{std::vector{1, 3, tensor_size.height, tensor_size.width}, CV_32F,
                       cv::Scalar{0}};
    cv::Mat blob_alias = blob;
    preprocess.run(nv12, blob_alias);
    BOOST_TEST(blob_alias.dims == 4);
    BOOST_TEST(check_bytes_equal(blob.reshape(1, {3 * tensor_size.height, tensor_size.width}),
                                 download(tensor)));
}

BOOST_AUTO_TEST_CASE(stencils_split_pipeline_into_passes, *skip_on_simulator()) {
    const auto compile_steps = [&](const pipeline& steps, const format& input = format::mono8) {
        return plan{gpu, steps, input, {32, 24}};
    };
    BOOST_TEST(format_passes(compile_steps({crop({1, 1, 9, 9}), box(3), scale(2)})) ==
               "crop box scale");
    BOOST_TEST(format_passes(compile_steps({scale(2), box(3)})) == "scale box");
    BOOST_TEST(compile_steps({box(7)}).passes().size() == 1);
    BOOST_TEST(compile_steps({box(67)}).passes().size() == 2);
    BOOST_TEST(compile_steps({resize({8, 8})}, format::bayer_rggb8).passes().size() == 1);

    const plan three_pass_plan = compile_steps({resize({16, 12}), box(3), resize({8, 6})});
    BOOST_TEST_REQUIRE(format_passes(three_pass_plan) == "resize | box | resize");
    // Only one of the two roundings to bytes fits the error bound.
    BOOST_TEST(three_pass_plan.passes()[0].format.depth == CV_8U);
    BOOST_TEST(three_pass_plan.passes()[1].format.depth == CV_16U);
    BOOST_TEST(three_pass_plan.passes()[1].size == cv::Size(16, 12));
    BOOST_TEST(three_pass_plan.passes()[2].format.name() == "mono8");
    BOOST_TEST(three_pass_plan.passes()[2].size == cv::Size(8, 6));
}

BOOST_AUTO_TEST_CASE(output_camera_tracks_resize_crop_and_letterbox) {
    const camera vga{{640, 480}, {500, 500, 319.5, 239.5}};
    const image_spec input{format::mono8, vga.size(), vga};
    BOOST_TEST(check_near(1e-9, get_output_camera_matrix({gpu, {resize({320, 240})}, input}),
                          cv::Matx33d(250, 0, 159.5, 0, 250, 119.5, 0, 0, 1)));
    const plan letterbox_plan{
        gpu, {crop({40, 80, 400, 200}), letterbox({200, 200}), scale(2)}, input};
    BOOST_TEST(check_near(1e-9, get_output_camera_matrix(letterbox_plan),
                          cv::Matx33d(250, 0, 139.5, 0, 250, 129.5, 0, 0, 1)));
    BOOST_TEST(!plan(gpu, {affine(make_translation(1))}, input).output().camera.has_value());
    BOOST_TEST(!plan(gpu, {resize({8, 8})}, format::mono8, vga.size()).output().camera.has_value());

    const camera lens = make_euroc_camera();
    BOOST_TEST((plan{gpu, {undistort(lens)}, format::mono8, lens.size()}.output().camera ==
                lens.undistorted()));
    const camera camera_without_size{{}, vga.intrinsics()};
    BOOST_TEST(plan(gpu, {undistort(lens, camera_without_size)}, format::mono8, lens.size())
                   .output()
                   .size == lens.size());
}

BOOST_AUTO_TEST_CASE(to_source_maps_positions_and_boxes) {
    const plan letterbox_plan{gpu, {letterbox({640, 640})}, format::mono8, {1920, 1080}};
    BOOST_TEST(
        check_near(1e-9, map_to_source(letterbox_plan, cv::Point2d{0, 140}), cv::Vec2d(1, 1)));
    BOOST_TEST(
        check_near(1e-9, map_to_source(letterbox_plan, cv::Point2d{10, 0}), cv::Vec2d(31, -419)));
    BOOST_TEST(check_near(1e-9, map_to_source(letterbox_plan, {0, 140, 640, 360}),
                          cv::Vec4d(0, 0, 1920, 1080)));

    const plan rotation_plan{
        gpu, {crop({10, 20, 30, 40}), box(3), rotate(90)}, format::mono8, {64, 64}};
    BOOST_TEST(
        check_near(1e-9, map_to_source(rotation_plan, cv::Point2d{0, 0}), cv::Vec2d(10, 59)));
    BOOST_TEST(
        check_near(1e-9, map_to_source(rotation_plan, {0, 0, 4, 2}), cv::Vec4d(10, 56, 2, 4)));
}

BOOST_AUTO_TEST_CASE(to_source_applies_lens_model) {
    const camera lens = make_euroc_camera();
    plan undistort_plan{gpu, {undistort(lens)}, format::mono8, lens.size()};
    BOOST_TEST(check_near(1e-3, map_to_source(undistort_plan, cv::Point2d{0, 0}),
                          cv::Vec2d(73.7134, 49.9357)));
    // The lens bends the edges of the box, so the mapped corners do not bound it.
    const double min_x =
        map_to_source(undistort_plan, cv::Point2d{-0.5, lens.intrinsics().cy})[0] + 0.5;
    BOOST_TEST(std::abs(map_to_source(undistort_plan, {0, 0, 752, 480})[0] - min_x) < 0.5);

    undistort_plan.update(0, reproject(lens, lens.undistorted(), make_yaw_rotation(180)));
    BOOST_TEST(!undistort_plan.to_source(cv::Point2d{370, 240}).has_value());
    BOOST_TEST(!undistort_plan.to_source(cv::Rect2d{360, 230, 20, 20}).has_value());
}

BOOST_AUTO_TEST_CASE(update_of_rotation_or_calibration_compiles_nothing) {
    const cv::Mat image = make_random_image(format::mono8, {21, 9});
    const camera initial_camera = make_euroc_camera().scaled(image.size());
    std::optional<plan> original_plan;
    BOOST_TEST(count_driver_calls([&] {
                   original_plan.emplace(gpu, pipeline{undistort(initial_camera)}, format::mono8,
                                         image.size());
               }).build_count > 0);
    plan stabilize = original_plan.value();  // NOLINT(bugprone-unchecked-optional-access)
    const plan plan_copy = stabilize;
    const frame source = upload(gpu, image);
    const frame target = stabilize.run(source);

    for (const test_camera& entry :
         select_for_simulator(make_test_cameras(), {make_test_cameras()[4]})) {
        const camera lens = entry.camera.scaled(image.size());
        const driver_call_counts calls = count_driver_calls([&] {
            stabilize.update(0, reproject(lens, lens.undistorted(), make_yaw_rotation(3)));
            plan_copy.run(source, target);
        });
        BOOST_TEST_INFO_SCOPE(entry.name);
        BOOST_TEST(calls.build_count == 0);
        BOOST_TEST(reference_pipeline(format::mono8, {image})
                       .reproject(lens, lens.undistorted(), make_yaw_rotation(3))
                       .check_output(download_planes(target)));
    }
}

BOOST_AUTO_TEST_CASE(update_does_not_affect_enqueued_runs, *skip_on_simulator()) {
    const cv::Mat image = make_random_image(format::mono8, {40, 6});
    const auto make_reference = [&](int iteration) {
        return reference_pipeline{format::mono8, {image}}
            .affine(make_translation(iteration), image.size())
            .lookup(make_random_image(format::mono8, {256, 1}, iteration + 1));
    };
    plan shift = make_plan(gpu, make_reference(0));
    const frame source = upload(gpu, image);
    std::vector<frame> results;
    {
        const blocking_user_event blocker{gpu};
        gpu.queue().enqueue_barrier(compute::wait_list{blocker.events().front()});
        for (int iteration = 0; iteration < 20; ++iteration) {
            const pipeline steps = make_reference(iteration).get_steps();
            shift.update(0, steps[0]);
            shift.update(1, steps[1]);
            results.push_back(shift.run(source));
        }
    }
    for (int iteration = 0; const frame& result : results) {
        BOOST_TEST(make_reference(iteration++).check_output(download_planes(result)));
    }
}

// In a single kernel, the tables would need twice the argument size that OpenCL guarantees.
BOOST_AUTO_TEST_CASE(max_length_pipeline_splits_into_short_passes) {
    cv::Mat1b next_level(1, 256);
    std::iota(next_level.begin(), next_level.end(), 1);
    pipeline steps(max_pipeline_steps, lookup(next_level));
    steps.front() = crop({1, 0, 3, 1});
    const plan compiled_plan{open_device_with_lanes(1), steps, format::mono8, {4, 1}};
    BOOST_TEST(compiled_plan.passes().size() == 8);
    BOOST_TEST(check_bytes_equal(run_on_host(compiled_plan, make_row<uchar>({9, 0, 100, 255})),
                                 make_row<uchar>({255, 99, 254})));
}

BOOST_AUTO_TEST_CASE(rejected_update_leaves_plan_unchanged) {
    const cv::Mat image = make_random_image(format::mono8, {12, 6});
    plan shift{gpu, {affine(make_translation(1.5))}, format::mono8, image.size()};
    const cv::Mat expected = run_on_host(shift, image);
    for (const step& incompatible_step :
         {affine(make_translation(3), {}, {interpolation::cubic}),
          affine(make_translation(3), {}, {.border = border::reflect}), box(3),
          convert(format::mono16)}) {
        FERRY_CHECK_ERROR("replacing steps[0] (", shift.update(0, incompatible_step));
    }
    FERRY_CHECK_ERROR("step index 1 is out of range", shift.update(1, affine(make_translation(3))));
    FERRY_CHECK_ERROR("752x480", shift.update(0, undistort(make_euroc_camera())));
    BOOST_TEST(check_bytes_equal(run_on_host(shift, image), expected));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
