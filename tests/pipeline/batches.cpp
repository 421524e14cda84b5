// Tests running a plan on batches of frames and of crops.

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

const cv::Size slot_size{9, 6};
constexpr uchar sentinel_byte = 171;

reference_pipeline make_classifier_reference(const cv::Mat& image) {
    reference_pipeline reference{format::bgr8, {image}};
    return add_detector_steps(reference, slot_size);
}

struct classifier_fixture : device_fixture {
    cv::Mat image = make_random_image(format::bgr8, {37, 23});
    plan classify = make_plan(gpu, make_classifier_reference(image));

    /// Returns a batch of `count` slots filled with `sentinel_byte`, so that writes are detectable.
    [[nodiscard]] frame make_sentinel_batch(int count) const {
        frame batch = classify.make_batch(count);
        cv::Mat contents = download(batch);
        std::fill_n(contents.data, contents.total() * contents.elemSize(), sentinel_byte);
        upload(contents, batch);
        return batch;
    }

    /// Returns the three planes of slot `index`, addressed as in an NCHW tensor.
    [[nodiscard]] static plane_list download_slot(const frame& batch, int index) {
        const cv::Mat tensor = download(batch);
        plane_list planes;
        for (int plane = 3 * index; plane < 3 * index + 3; ++plane) {
            planes.push_back(
                tensor.rowRange(plane * slot_size.height, (plane + 1) * slot_size.height));
        }
        return planes;
    }

    [[nodiscard]] static bool is_slot_unmodified(const frame& batch, int index) {
        return std::ranges::all_of(download_slot(batch, index), [](const cv::Mat& plane) {
            return std::all_of(plane.data, plane.data + plane.total() * plane.elemSize(),
                               [](uchar byte) { return byte == sentinel_byte; });
        });
    }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(batches)

BOOST_FIXTURE_TEST_CASE(run_on_slot_writes_one_tensor_item, classifier_fixture) {
    const frame batch = make_sentinel_batch(32);
    classify.run(upload(gpu, image), classify.slot(batch, 5));
    BOOST_TEST(make_classifier_reference(image).check_output(download_slot(batch, 5)));
    BOOST_TEST(is_slot_unmodified(batch, 4));
    BOOST_TEST(is_slot_unmodified(batch, 6));
}

BOOST_FIXTURE_TEST_CASE(crop_batch_uses_one_launch, classifier_fixture) {
    cv::RNG random{3};
    std::vector<cv::Rect> boxes{{{0, 0}, image.size()}, {36, 22, 1, 1}, {0, 7, 37, 2}};
    while (std::ssize(boxes) < select_for_simulator(300, 6)) {
        const cv::Point corner{random.uniform(0, 30), random.uniform(0, 18)};
        boxes.emplace_back(
            corner, cv::Size{random.uniform(1, 38 - corner.x), random.uniform(1, 24 - corner.y)});
    }
    const int count = static_cast<int>(boxes.size());
    const frame source = upload(gpu, image);
    const frame batch = make_sentinel_batch(count + 1);
    BOOST_TEST(count_driver_calls([&] { classify.run(source, boxes, batch); }).launch_count == 1);
    for (int index = 0; index < count; ++index) {
        BOOST_TEST_INFO(boxes[index]);
        BOOST_TEST(make_classifier_reference(image(boxes[index]))
                       .check_output(download_slot(batch, index)));
    }
    BOOST_TEST(is_slot_unmodified(batch, count));
}

BOOST_FIXTURE_TEST_CASE(frame_batch_uses_one_launch_per_16_frames, classifier_fixture) {
    const int count = select_for_simulator(35, 17);
    std::vector<cv::Mat> images;
    std::vector<frame> frames;
    for (int index = 0; index < count; ++index) {
        images.push_back(make_random_image(format::bgr8, image.size(), index + 1));
        const auto offset = static_cast<std::size_t>(index);
        frames.push_back(guarded_frame{gpu, images.back(), {offset, 3 * offset}}.frame());
    }
    const frame batch = make_sentinel_batch(count + 1);
    BOOST_TEST(count_driver_calls([&] { classify.run(frames, batch); }).launch_count ==
               (count + 15) / 16);
    for (int index = 0; index < count; ++index) {
        BOOST_TEST(
            make_classifier_reference(images[index]).check_output(download_slot(batch, index)));
    }
    BOOST_TEST(is_slot_unmodified(batch, count));
}

BOOST_FIXTURE_TEST_CASE(empty_batch_writes_nothing, classifier_fixture) {
    const frame batch = make_sentinel_batch(1);
    classify.run(std::vector<frame>{}, batch);
    classify.run(upload(gpu, image), std::vector<cv::Rect>{}, batch);
    BOOST_TEST(is_slot_unmodified(batch, 0));
}

BOOST_FIXTURE_TEST_CASE(multi_pass_batch_writes_external_tensor, device_fixture) {
    const cv::Mat image = make_random_image(format::mono8, {20, 12});
    const auto make_reference = [](const cv::Mat& input) {
        return reference_pipeline{format::mono8, {input}}.resize(slot_size).box(3);
    };
    const plan blur = make_plan(gpu, make_reference(image));
    const std::vector<cv::Rect> boxes{{1, 2, 17, 5}, {9, 0, 4, 12}};
    const guarded_frame tensor{
        gpu, make_constant_image({slot_size.width, 2 * slot_size.height}, 0), {3, 0}};
    blur.run(upload(gpu, image), boxes, tensor.frame());

    const cv::Mat result = read_raw_plane(tensor.frame());
    BOOST_TEST(
        make_reference(image(boxes[0])).check_output({result.rowRange(0, slot_size.height)}));
    BOOST_TEST(make_reference(image(boxes[1]))
                   .check_output({result.rowRange(slot_size.height, result.rows)}));
    BOOST_TEST(tensor.check_contents(result));
}

BOOST_FIXTURE_TEST_CASE(nv12_crops_offset_chroma_plane, device_fixture) {
    const frame source = upload(gpu, make_random_image(format::mono8, {24, 18}), format::nv12);
    const auto make_reference = [](const frame& image) {
        return reference_pipeline{format::nv12, download_planes(image)}.resize(slot_size);
    };
    const plan shrink = make_plan(gpu, make_reference(source));
    const std::vector<cv::Rect> boxes{{2, 4, 18, 6}, {14, 2, 10, 10}};
    const frame batch = shrink.make_batch(2);
    shrink.run(source, boxes, batch);
    for (int index = 0; index < 2; ++index) {
        BOOST_TEST(make_reference(source.region(boxes[index]))
                       .check_output(download_planes(shrink.slot(batch, index))));
    }
}

BOOST_FIXTURE_TEST_CASE(refitted_crops_equal_crops_that_are_fitted_again, device_fixture) {
    const frame source = upload(gpu, make_random_image(format::bgr8, {160, 90}));
    const std::vector<cv::Rect> boxes{{1, 2, 150, 7}, {33, 5, 3, 80}, {9, 9, 6, 4}};
    for (const interpolation method : {interpolation::linear, interpolation::area}) {
        const auto run_crops = [&](const step& shrink) {
            const plan crops{gpu, {shrink, convert(format::rgb8)}, format::bgr8, source.size()};
            const frame batch = crops.make_batch(3);
            crops.run(source, boxes, batch);
            return download(batch);
        };
        const step shrink = resize({6, 4}, {.interpolation = method});
        BOOST_TEST(check_bytes_equal(run_crops(shrink), run_crops({shrink.name, shrink.fit})));
    }
}

BOOST_FIXTURE_TEST_CASE(crops_use_updated_steps_and_cropped_camera, device_fixture) {
    const step focal_length{
        "focal", [](const image_spec& input) {
            const auto fx = static_cast<float>(input.camera ? input.camera->intrinsics().fx : 1);
            return scale(0, fx).fit(input);
        }};
    const cv::Size size{36, 24};
    const frame source = upload(gpu, make_random_image(format::mono8, size));
    for (const auto& lens :
         {std::optional<camera>{}, std::optional{camera{size, {40, 40, 18, 12}}}}) {
        plan focal_length_plan{
            gpu, {resize(slot_size), focal_length, scale(1)}, {format::mono8, size, lens}};
        const frame batch = focal_length_plan.make_batch(2);
        const auto check_crops = [&](int gain, int first_width, int second_width) {
            const std::array boxes{cv::Rect{1, 2, first_width, 6}, cv::Rect{3, 0, second_width, 9}};
            focal_length_plan.run(source, boxes, batch);
            for (int index = 0; index < 2; ++index) {
                const int expected = gain * (lens ? 40 * slot_size.width / boxes[index].width : 1);
                BOOST_TEST(cv::countNonZero(download(focal_length_plan.slot(batch, index)) !=
                                            expected) == 0);
            }
        };
        check_crops(1, 9, 18);
        check_crops(1, 30, 12);
        focal_length_plan.update(2, scale(3));
        check_crops(3, 30, 12);
    }
}

BOOST_FIXTURE_TEST_CASE(batch_rejects_invalid_slots_frames_and_crops, classifier_fixture) {
    const frame source = upload(gpu, image);
    const frame batch = make_sentinel_batch(2);
    const cv::Rect valid_box{0, 0, 8, 8};
    FERRY_CHECK_ERROR("count is 0", classify.make_batch(0));
    FERRY_CHECK_ERROR("slots", classify.make_batch(std::numeric_limits<int>::max()));
    FERRY_CHECK_ERROR("no slot 2", classify.slot(batch, 2));
    FERRY_CHECK_ERROR("no slot -1", classify.slot(batch, -1));
    FERRY_CHECK_ERROR("no slot", classify.slot(source, 0));
    FERRY_CHECK_ERROR("no slot 2", classify.run(std::vector{source, source, source}, batch));
    FERRY_CHECK_ERROR("no slot 2",
                      classify.run(source, std::vector{valid_box, valid_box, valid_box}, batch));
    FERRY_CHECK_ERROR(
        "plan's input",
        classify.run(std::vector{source, frame{gpu, format::mono16, source.size()}}, batch));
    FERRY_CHECK_ERROR("37x23", classify.run(source, std::vector{valid_box, {30, 0, 8, 8}}, batch));
    BOOST_TEST(is_slot_unmodified(batch, 0));

    const plan mirror{gpu, {flip(flip_axis::horizontal)}, format::bgr8, image.size()};
    FERRY_CHECK_ERROR("crops[0] gives output size 8x8",
                      mirror.run(source, std::vector{valid_box}, mirror.make_batch(1)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
