// Soak test: many frames on several threads must give correct results and leak nothing.

#include <numeric>

#include <ferry/ferry.hpp>

#include "mock/opencl_mock.hpp"
#include "reference/reference_check.hpp"
#include "support/images.hpp"
#include "support/process.hpp"
#include "support/threads.hpp"

namespace ferry::test {
namespace {

/// Negates `frame_count` images with randomly selected `plans`, cycling through four interfaces.
/// Returns the number of incorrect results.
int count_incorrect_frames(const std::vector<plan>& plans, int thread_index, int frame_count) {
    cv::RNG random(thread_index + frame_count);
    std::vector<stream> streams(plans.begin(), plans.end());
    int error_count = 0;
    for (int index = 0; index < frame_count; ++index) {
        const std::size_t plan_index = random(plans.size());
        const plan& negate = plans[plan_index];
        const cv::Mat image = make_constant_image(negate.input().size, random.uniform(0, 256));
        cv::Mat result;
        if (index % 4 == 0) {
            negate.run(image, result);
        } else if (index % 4 == 1) {
            result = download(negate.run(upload(negate.device(), image)));
        } else if (index % 4 == 2) {
            streams[plan_index].push(image);
            result = streams[plan_index].pop().value().image;
        } else {
            const frame source{negate.device(), format::mono8, image.size()};
            const pending_transfer pending_upload = upload_async(image, source);
            download_async(negate.run(source), result).wait();
        }
        error_count += cv::countNonZero(result != ~image) > 0 ? 1 : 0;
    }
    return error_count;
}

}  // namespace

BOOST_AUTO_TEST_CASE(multithreaded_soak_is_correct_and_leaks_nothing) {
    constexpr int thread_count = 8;
    const device gpu;
    std::vector<plan> plans;
    for (const cv::Size size : {cv::Size{5, 4}, {64, 64}, {101, 37}, {320, 200}}) {
        plans.emplace_back(gpu, pipeline{scale(-1, 255)}, format::mono8, size);
    }
    const auto process_frames = [&](int frame_count) {
        const std::vector<int> error_counts = run_in_parallel(thread_count, [&](int thread_index) {
            return count_incorrect_frames(plans, thread_index, frame_count / thread_count);
        });
        BOOST_TEST(std::reduce(error_counts.begin(), error_counts.end()) == 0);
        gpu.finish();
        trim_memory(gpu);
    };
    process_frames(is_exhaustive_run() ? 50'000 : 2'000);
    const long initial_reference_count = get_reference_count();
    const long initial_resident_bytes = get_resident_bytes();
    process_frames(is_exhaustive_run() ? 1'000'000 : 8'000);
    // The driver's threads may still hold the last event of each test thread.
    BOOST_TEST(get_reference_count() <= initial_reference_count + thread_count);
    if (is_exhaustive_run()) {
        BOOST_TEST(get_resident_bytes() - initial_resident_bytes < 8 << 20);
    }
}

}  // namespace ferry::test
