// Tests the runs between host images that a discrete GPU divides into bands.

#include <future>

#include <ferry/timeline.hpp>

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

const cv::Size large_size{1604, 1302};

struct band_fixture {
    /// Runs `compiled_plan` on host images, first in one piece and then in bands. Checks that the
    /// result equals that of a run on frames.
    void check_bands(const plan& compiled_plan, bool is_pinned = false) const {
        std::vector<cv::Mat> sources;
        std::vector<frame> source_frames;
        std::vector<cv::Mat> targets;
        for (int index = 0; index < compiled_plan.inputs(); ++index) {
            const image_spec input = compiled_plan.input(index);
            cv::Mat image{input.format.mat_size(input.size), input.format.mat_type()};
            cv::RNG(index + 1).fill(image, cv::RNG::UNIFORM, 0, 256);
            sources.push_back(is_pinned ? host_mat(gpu, image.size(), image.type()) : cv::Mat{});
            image.copyTo(sources.back());
        }
        for (int index = 0; is_pinned && index < compiled_plan.get_output_count(); ++index) {
            const image_spec output = compiled_plan.output(index);
            targets.push_back(
                host_mat(gpu, output.format.mat_size(output.size), output.format.mat_type()));
        }
        compiled_plan.run_graph(sources, targets);
        // The pool's buffers now hold other pixels, so a row that is not transferred shows.
        for (cv::Mat& source : sources) {
            cv::flip(source, source, -1);
        }
        const driver_call_counts calls =
            count_driver_calls([&] { compiled_plan.run_graph(sources, targets); });
        BOOST_TEST(calls.launch_count >= 2 * compiled_plan.get_output_count());
        for (const cv::Mat& source : sources) {
            const image_spec input = compiled_plan.input(source_frames.size());
            upload(source, source_frames.emplace_back(gpu, input.format, input.size));
        }
        for (std::size_t index = 0;
             const frame& expected : compiled_plan.run_graph(source_frames)) {
            BOOST_TEST(check_bytes_equal(targets.at(index++), download(expected)));
        }
    }

    [[nodiscard]] std::size_t count_uploaded_bytes(const std::function<void()>& action) const {
        static_cast<void>(take_timeline(gpu));
        action();
        std::size_t byte_count = 0;
        for (const timeline_entry& entry : take_timeline(gpu).entries) {
            byte_count += entry.kind == activity::upload ? entry.bytes : 0;
        }
        return byte_count;
    }

    discrete_gpu_override discrete_gpu;
    device gpu{"", {.timeline = true}};
};

}  // namespace

// Images of this size take minutes on a simulator.
BOOST_FIXTURE_TEST_SUITE(bands, band_fixture,
                         *boost::unit_test::precondition([](auto) { return !is_simulator(); }))

BOOST_AUTO_TEST_CASE(each_traversal_gives_the_bytes_of_a_whole_run) {
    const camera lens = make_euroc_camera().scaled(large_size);
    for (const pipeline& steps : std::vector<pipeline>{{scale(-1, 255)},
                                                       {gaussian(0.6)},
                                                       {convert(format::mono8), box(3), sobel()},
                                                       {undistort(lens)},
                                                       {flip(flip_axis::vertical)},
                                                       {resize({701, 333}, {interpolation::area})},
                                                       {convert(format::nv12)}}) {
        BOOST_TEST_INFO_SCOPE(steps.back().name);
        check_bands({gpu, steps, format::bgr8, large_size});
    }
}

BOOST_AUTO_TEST_CASE(pinned_images_need_no_staging_copy) {
    check_bands({gpu, {gaussian(0.6)}, format::bgr8, large_size}, true);
}

BOOST_AUTO_TEST_CASE(planes_are_divided_alike) {
    for (const format& input : {format::nv12, format::i420}) {
        BOOST_TEST_INFO_SCOPE(input.name());
        check_bands({gpu,
                     {letterbox({416, 416}, 114), convert(format::rgb32f), planar()},
                     input,
                     large_size});
    }
}

BOOST_AUTO_TEST_CASE(graph_has_several_inputs_and_outputs) {
    graph steps;
    const graph::image first = steps.add_input(format::mono8, large_size);
    const graph::image second = steps.add_input(format::mono8, large_size);
    steps.add_output(steps.add_merge({first, second}, {absolute_difference()}));
    steps.add_output(steps.add_steps(second, {flip(flip_axis::vertical), resize({300, 225})}));
    check_bands({gpu, steps});
}

BOOST_AUTO_TEST_CASE(only_the_rows_that_are_read_are_uploaded) {
    plan window{gpu, {crop({0, 100, 1604, 200})}, format::bgr8, large_size};
    const cv::Mat source = make_random_image(format::bgr8, large_size);
    cv::Mat target;
    for (const int top : {100, 601}) {
        window.update(0, crop({0, top, 1604, 200}));
        window.run(~source, target);
        BOOST_TEST(count_uploaded_bytes([&] { window.run(source, target); }) <= 206 * source.step);
        BOOST_TEST(check_bytes_equal(target, source.rowRange(top, top + 200)));
    }
}

BOOST_AUTO_TEST_CASE(run_keeps_its_values_during_an_update) {
    const std::array areas{cv::Rect{0, 0, 1604, 700}, cv::Rect{100, 500, 1200, 800}};
    plan window{gpu, {crop(areas[0])}, format::bgr8, large_size};
    const cv::Mat source = make_random_image(format::bgr8, large_size);
    auto runs = std::async(std::launch::async, [&] {
        int match_count = 0;
        for (int run = 0; run < 40; ++run) {
            const cv::Mat result = run_on_host(window, source);
            const cv::Rect area = areas[result.size() == areas[0].size() ? 0 : 1];
            match_count += cv::norm(result, source(area), cv::NORM_INF) == 0 ? 1 : 0;
        }
        return match_count;
    });
    // Intervals of 0 to 15 ms give runs both with and without bands.
    for (int count = 0;
         runs.wait_for(std::chrono::milliseconds{count % 16}) != std::future_status::ready;
         ++count) {
        window.update(0, crop(areas[count % 2]));
    }
    BOOST_TEST(runs.get() == 40);
}

BOOST_AUTO_TEST_CASE(target_may_be_the_source_or_a_region) {
    const plan mirror{gpu, {flip(flip_axis::vertical)}, format::bgr8, large_size};
    const cv::Mat original = make_random_image(format::bgr8, large_size);
    cv::Mat image = original.clone();
    mirror.run(image, image);
    mirror.run(image, image);
    BOOST_TEST(check_bytes_equal(image, original));

    cv::Mat canvas = cv::Mat::zeros(large_size + cv::Size{9, 9}, CV_8UC3);
    cv::Mat expected = canvas.clone();
    const cv::Rect area{{5, 4}, large_size};
    cv::flip(original, expected(area), 0);
    mirror.run(original, canvas(area));
    BOOST_TEST(check_bytes_equal(canvas, expected));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
