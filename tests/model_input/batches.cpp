// Tests batches whose images differ in size.

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(mixed_batches, device_fixture)

BOOST_AUTO_TEST_CASE(new_sizes_match_single_runs_and_compile_nothing) {
    const sampling options{.interpolation = interpolation::cubic, .antialias = true};
    for (const pipeline& steps :
         {pipeline{resize_shorter_side(10, options), crop_center({8, 8}), convert(format::rgb32f),
                   planar()},
          pipeline{resize({8, 8}), convert(format::rgb32f)},
          pipeline{letterbox({8, 8}, 114, {}, true), convert(format::rgb32f)}}) {
        const plan batch_plan{gpu, steps, format::bgr8, {32, 24}};
        const frame batch = batch_plan.make_batch(3);
        std::vector<frame> sources;
        const auto run_sizes = [&](std::initializer_list<cv::Size> sizes) {
            sources.clear();
            for (const cv::Size size : sizes) {
                sources.push_back(make_raw_frame(gpu, make_noise(size, CV_8UC3)));
            }
            return count_driver_calls([&] { batch_plan.run(sources, batch); });
        };
        run_sizes({{32, 24}, {40, 21}, {16, 16}});
        const driver_call_counts calls = run_sizes({{23, 41}, {10, 10}, {5, 7}});
        BOOST_TEST(calls.build_count == 0);
        BOOST_TEST(calls.launch_count == 1);
        const cv::Mat actual = read_raw_plane(batch);
        for (int index = 0; const frame& source : sources) {
            const cv::Mat expected = run_on_host(gpu, steps, read_raw_plane(source));
            BOOST_TEST(check_near(
                1e-5, actual.rowRange(index * expected.rows, (index + 1) * expected.rows),
                expected));
            ++index;
        }
    }
}

BOOST_AUTO_TEST_CASE(a_different_output_size_names_the_source) {
    const plan batch_plan{gpu, {resize_shorter_side(8)}, format::mono8, {32, 16}};
    const std::array sources{frame{gpu, format::mono8, {16, 8}},
                             frame{gpu, format::mono8, {16, 16}}};
    FERRY_CHECK_ERROR("sources[1] gives output size 8x8, expected 16x8",
                      batch_plan.run(sources, batch_plan.make_batch(2)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
