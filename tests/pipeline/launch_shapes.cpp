// Tests the tuning of launch shapes, which must never change a result.

#include <set>

#include "mock/opencl_mock.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

/// Runs `steps` until tuning has ended, and checks that each result equals the first. Returns the
/// number of different grids among the launches.
std::size_t count_shapes(const device& gpu, const pipeline& steps, const format& input) {
    BOOST_TEST_INFO_SCOPE(steps.front().name << " from " << input.name());
    const cv::Size size{404, 300};
    const plan compiled_plan{gpu, steps, input, size};
    const frame source = upload(gpu, make_random_image(input, size), input);
    const frame target = compiled_plan.run(source);
    const cv::Mat expected = download(target);
    const cv::Mat zeros = cv::Mat::zeros(expected.size(), expected.type());
    std::set<launch_grid> grids;
    for (int run = 0; run < 80; ++run) {
        upload(zeros, target);
        compiled_plan.run(source, target);
        grids.insert(get_last_launch_grid());
        BOOST_TEST_REQUIRE(check_bytes_equal(download(target), expected));
    }
    return grids.size();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(launch_shapes, *skip_on_simulator())

BOOST_AUTO_TEST_CASE(tile_heights_give_the_same_bytes) {
    const device gpu;
    BOOST_TEST(count_shapes(gpu, {letterbox({202, 202}, 114)}, format::bgr8) > 1U);
    BOOST_TEST(count_shapes(gpu, {resize({330, 170}), convert(format::nv12)}, format::bgr8) > 1U);
    BOOST_TEST(count_shapes(gpu, {resize({150, 410}, {interpolation::cubic})}, format::bgr32f) >
               1U);
    BOOST_TEST(count_shapes(gpu, {median(3)}, format::mono8) > 1U);
}

BOOST_AUTO_TEST_CASE(work_groups_give_the_same_bytes) {
    const discrete_gpu_override discrete_gpu;
    const device gpu;
    BOOST_TEST(count_shapes(gpu, {rotate(30)}, format::mono8) == 3U);
}

BOOST_AUTO_TEST_CASE(reduction_keeps_its_shape) {
    BOOST_TEST(count_shapes(device{}, {statistics()}, format::mono32f) == 1U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
