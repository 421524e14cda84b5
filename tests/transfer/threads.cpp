#include "support/threads.hpp"

#include <future>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/process.hpp"
#include "transfer_modes.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_SUITE(threads, *skip_on_simulator())

namespace {

cv::Mat add_on_device(const device& gpu, const cv::Mat& image, int amount) {
    const frame device_frame = upload(gpu, image);
    make_add_kernel(gpu)({image.size()}, reads(device_frame), writes(device_frame), amount);
    return download(device_frame);
}

}  // namespace

BOOST_AUTO_TEST_CASE(concurrent_first_calls_succeed) {
    if (rerun_in_fresh_process()) {
        return;
    }
    const cv::Mat image = make_noise({129, 65}, CV_8UC1);
    for (const cv::Mat& result :
         run_in_parallel(8, [&](int) { return add_on_device(device{}, image, 3); })) {
        BOOST_TEST(check_bytes_equal(result, add_modulo_256(image, 3)));
    }
}

BOOST_FIXTURE_TEST_CASE(threads_share_device_and_kernel_with_all_routes, device_fixture) {
    const kernel add_kernel = make_add_kernel(gpu);
    const auto count_mismatches = [&](int thread_index) {
        int mismatch_count = 0;
        for (const transfer_mode mode : get_transfer_modes(direction::down)) {
            const cv::Mat image = make_noise({641, 481}, CV_8UC1, thread_index + 1);
            const frame device_frame{gpu, format::mono8, image.size()};
            cv::Mat result = thread_index % 2 == 0 ? host_mat(gpu) : cv::Mat{};
            mode.upload_image(image, device_frame);
            add_kernel({image.size()}, reads(device_frame), writes(device_frame), thread_index);
            mode.download_frame(device_frame, result);
            mismatch_count +=
                check_bytes_equal(result, add_modulo_256(image, thread_index)) ? 0 : 1;
        }
        return mismatch_count;
    };
    BOOST_TEST(run_in_parallel(8, count_mismatches) == std::vector<int>(8),
               boost::test_tools::per_element());
}

BOOST_FIXTURE_TEST_CASE(frames_passed_between_threads_keep_pixels, device_fixture) {
    const cv::Size size{128, 128};
    std::vector<std::promise<frame>> promises(1000);
    std::vector<std::future<frame>> futures;
    futures.reserve(promises.size());
    for (std::promise<frame>& frame_promise : promises) {
        futures.push_back(frame_promise.get_future());
    }
    // The producer owns the promises, so if it throws, the consumer gets broken_promise and does
    // not hang.
    std::future<void> producer = std::async(std::launch::async, [&] {
        std::vector<std::promise<frame>> owned_promises = std::move(promises);
        cv::Mat image = host_mat(gpu, size, CV_8UC1);
        for (int index = 0; std::promise<frame>& frame_promise : owned_promises) {
            image = index++ % 256;
            frame_promise.set_value(upload(gpu, image));
        }
    });
    const kernel add_kernel = make_add_kernel(gpu);
    const frame result{gpu, format::mono8, size};
    for (int index = 0; std::future<frame>& future_frame : futures) {
        add_kernel({size}, reads(future_frame.get()), writes(result), 1);
        BOOST_TEST_REQUIRE(
            check_bytes_equal(download(result), make_constant_image(size, ++index % 256)));
    }
    producer.get();
}

BOOST_FIXTURE_TEST_CASE(download_never_observes_partial_upload, device_fixture) {
    const frame shared_frame = upload(gpu, make_constant_image({512, 512}, 0));
    const auto count_torn_reads = [&](int thread_index) {
        int torn_read_count = 0;
        for (int iteration = 0; iteration < 5; ++iteration) {
            for (const transfer_mode mode : get_transfer_modes(direction::down)) {
                cv::Mat image =
                    make_constant_image(shared_frame.size(), thread_index * 10 + iteration);
                mode.upload_image(image, shared_frame);
                mode.download_frame(shared_frame, image);
                torn_read_count +=
                    check_bytes_equal(image, make_constant_image(shared_frame.size(), *image.data))
                        ? 0
                        : 1;
            }
        }
        return torn_read_count;
    };
    BOOST_TEST(run_in_parallel(4, count_torn_reads) == std::vector<int>(4),
               boost::test_tools::per_element());
}

BOOST_FIXTURE_TEST_CASE(short_lived_threads_do_not_leak_memory, device_fixture) {
    const cv::Mat image = make_noise({256, 256}, CV_8UC1);
    const cv::Mat expected = add_modulo_256(image, 1);
    const auto run_threads = [&](int thread_count) {
        for (int index = 0; index < thread_count; ++index) {
            const cv::Mat result =
                std::async(std::launch::async, add_on_device, gpu, image, 1).get();
            BOOST_TEST_REQUIRE(check_bytes_equal(result, expected));
        }
    };
    run_threads(100);
    const std::size_t allocations = memory_usage_of(gpu).allocations;
    const long resident_bytes = get_resident_bytes();
    BOOST_TEST_REQUIRE(resident_bytes > 0);
    run_threads(2000);
    BOOST_TEST(memory_usage_of(gpu).allocations == allocations);
    // Leaking one frame in each thread would add 125 MiB.
    BOOST_TEST(get_resident_bytes() < resident_bytes + (16 << 20));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
