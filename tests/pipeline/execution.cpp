// Tests plan::run(): aliased and padded memory, extreme sizes, threads and object lifetimes.

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"
#include "support/process.hpp"
#include "support/threads.hpp"

namespace ferry::test {
namespace {

cv::Mat flip_horizontally(const cv::Mat& image) {
    cv::Mat result;
    cv::flip(image, result, 1);
    return result;
}

plan make_mirror_plan(const ferry::device& device, const cv::Mat& image) {
    return {device, {flip(flip_axis::horizontal)}, format::of(image.type()), image.size()};
}

struct mirror_fixture : device_fixture {
    cv::Mat image =
        make_random_image(format::bgr8, select_for_simulator(cv::Size{641, 33}, {19, 5}));
    plan mirror = make_mirror_plan(gpu, image);
};

reference_pipeline make_two_pass_reference(const cv::Mat& image) {
    return reference_pipeline{format::mono8, {image}}
        .affine(make_translation(1.5), image.size())
        .box(3);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(execution)

BOOST_FIXTURE_TEST_CASE(run_on_host_region_preserves_guard_bytes, mirror_fixture) {
    for (const placement source_placement : {placement{0, 0}, {1, 0}, {4, 7}, {64, 125}}) {
        const guarded_mat source{image, source_placement};
        const guarded_mat target{make_noise(image.size(), CV_8UC3),
                                 {source_placement.padding, source_placement.shift}};
        cv::Mat view = target.mat();
        mirror.run(source.mat(), view);
        BOOST_TEST(target.check_contents(flip_horizontally(image)));
        BOOST_TEST(source.check_contents(image));
    }
}

BOOST_FIXTURE_TEST_CASE(host_target_is_reallocated_as_in_download, mirror_fixture) {
    cv::Mat target = make_constant_image({3, 3}, 0);
    cv::Mat region = target({0, 0, 2, 2});
    FERRY_CHECK_ERROR("2x2", mirror.run(image, region));
    cv::Mat blob{std::vector{1, 3, 4, 4}, CV_8U};
    FERRY_CHECK_ERROR("blob", mirror.run(image, blob));
    mirror.run(image, target);
    BOOST_TEST(check_bytes_equal(target, flip_horizontally(image)));
}

BOOST_FIXTURE_TEST_CASE(target_may_alias_source, mirror_fixture) {
    const frame aliased_frame = upload(gpu, image);
    mirror.run(aliased_frame, aliased_frame);
    BOOST_TEST(check_bytes_equal(download(aliased_frame), flip_horizontally(image)));

    cv::Mat aliased_mat = image.clone();
    mirror.run(aliased_mat, aliased_mat);
    BOOST_TEST(check_bytes_equal(aliased_mat, flip_horizontally(image)));

    aliased_mat = image.clone();
    plan{gpu, {crop({1, 0, 9, 5})}, format::bgr8, image.size()}.run(aliased_mat, aliased_mat);
    BOOST_TEST(check_bytes_equal(aliased_mat, image({1, 0, 9, 5})));
}

BOOST_FIXTURE_TEST_CASE(target_may_overlap_or_interleave_with_source, mirror_fixture) {
    const cv::Rect source_region{{0, 0}, image.size()};
    for (const cv::Point shift : {cv::Point{3, 1}, {image.cols, 0}}) {
        cv::Mat parent = make_noise(image.size() + cv::Size{shift}, CV_8UC3);
        cv::Mat expected = parent.clone();
        flip_horizontally(parent(source_region)).copyTo(expected(source_region + shift));

        const frame parent_frame = upload(gpu, parent);
        mirror.run(parent_frame.region(source_region), parent_frame.region(source_region + shift));
        BOOST_TEST(check_bytes_equal(download(parent_frame), expected));
        cv::Mat region = parent(source_region + shift);
        mirror.run(parent(source_region), region);
        BOOST_TEST(check_bytes_equal(parent, expected));
    }
}

BOOST_FIXTURE_TEST_CASE(read_only_view_is_valid_only_as_source, mirror_fixture) {
    const frame view = upload(gpu, image).read_only_view();
    const frame result = mirror.run(view);
    BOOST_TEST(check_bytes_equal(download(result), flip_horizontally(image)));
    FERRY_CHECK_ERROR("read-only", mirror.run(result, view));
}

BOOST_FIXTURE_TEST_CASE(run_rejects_mismatched_frames, mirror_fixture) {
    const frame valid_frame{gpu, format::bgr8, image.size()};
    FERRY_CHECK_ERROR("plan's input", mirror.run(valid_frame.region({0, 0, 4, 4}), valid_frame));
    FERRY_CHECK_ERROR("plan's output",
                      mirror.run(valid_frame, frame{gpu, format::rgb8, image.size()}));
    FERRY_CHECK_ERROR("empty", mirror.run(frame{}, valid_frame));
    FERRY_CHECK_ERROR("plan's input", run_on_host(mirror, image({0, 0, 4, 4})));
    FERRY_CHECK_ERROR("CV_8UC1", run_on_host(mirror, make_constant_image(image.size(), 0)));
    FERRY_CHECK_ERROR("empty", run_on_host(mirror, cv::Mat{}));
    FERRY_CHECK_ERROR("device",
                      mirror.run(frame{device{}, format::bgr8, image.size()}, valid_frame));
    const mapping mapped{valid_frame, access::write};
    FERRY_CHECK_ERROR("mapped", mirror.run(valid_frame));
}

BOOST_FIXTURE_TEST_CASE(extreme_widths_and_heights_match_reference, device_fixture,
                        *skip_on_simulator()) {
    cv::RNG random{1};
    for (const cv::Size size : {cv::Size{65536, 4}, {4, 65536}}) {
        const cv::Mat image = make_random_image(format::mono8, size);
        BOOST_TEST(check_against_reference(
            gpu,
            reference_pipeline{format::mono8, {image}}.affine(make_translation(0.5, -0.25), size),
            random));
    }
    const cv::Mat widest_image = make_noise({max_side, 4}, CV_8UC3);
    BOOST_TEST(check_bytes_equal(run_on_host(make_mirror_plan(gpu, widest_image), widest_image),
                                 flip_horizontally(widest_image)));
}

BOOST_FIXTURE_TEST_CASE(steady_state_allocates_and_compiles_nothing, device_fixture) {
    const cv::Mat image = make_random_image(format::mono8, {18, 6});
    const reference_pipeline reference = make_two_pass_reference(image);
    plan blur = make_plan(gpu, reference);
    const frame source = upload(gpu, image);
    const auto run_repeatedly = [&] {
        for (int iteration = 0; iteration < select_for_simulator(50, 3); ++iteration) {
            blur.update(0, reference.get_steps()[0]);
            blur.run(source).wait();
        }
    };
    BOOST_TEST(count_driver_calls(run_repeatedly).buffer_count > 0);
    const driver_call_counts steady_state_calls = count_driver_calls(run_repeatedly);
    BOOST_TEST(steady_state_calls.buffer_count == 0);
    BOOST_TEST(steady_state_calls.build_count == 0);
    BOOST_TEST(reference.check_output(download_planes(blur.run(source))));
}

BOOST_FIXTURE_TEST_CASE(concurrent_run_and_update_are_thread_safe, device_fixture,
                        *skip_on_simulator()) {
    const cv::Size size{70, 20};
    const reference_pipeline reference = make_two_pass_reference(make_constant_image(size, 0));
    plan blur = make_plan(gpu, reference);
    const std::vector<int> error_counts = run_in_parallel(8, [&](int thread_index) {
        int error_count = 0;
        for (int iteration = 0; iteration < 20; ++iteration) {
            const cv::Mat image =
                make_random_image(format::mono8, size, 100 * thread_index + iteration + 1);
            blur.update(0, reference.get_steps()[0]);
            const cv::Mat result = iteration % 2 == 0 ? run_on_host(blur, image)
                                                      : download(blur.run(upload(gpu, image)));
            error_count += make_two_pass_reference(image).check_output({result}) ? 0 : 1;
        }
        return error_count;
    });
    BOOST_TEST(error_counts == std::vector<int>(8, 0), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(process_exits_cleanly_with_static_plan, *skip_on_simulator()) {
    if (!rerun_in_fresh_process()) {
        const cv::Mat image = make_random_image(format::bgr8, {19, 5});
        static const plan mirror = make_mirror_plan(device{}, image);
        BOOST_TEST(check_bytes_equal(run_on_host(mirror, image), flip_horizontally(image)));
    }
}

BOOST_AUTO_TEST_CASE(enqueued_run_outlives_plan_and_device) {
    const cv::Mat image = make_random_image(format::mono8, {18, 6});
    const reference_pipeline reference = make_two_pass_reference(image);
    const frame result = [&] {
        const device gpu;
        return make_plan(gpu, reference).run(upload(gpu, image));
    }();
    BOOST_TEST(reference.check_output({download(result)}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
