#include <optional>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/process.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_SUITE(lifetime)

namespace {

/// The objects that a program might keep in a static variable.
struct application {
    device gpu;
    cv::Mat image = host_mat(gpu, {64, 64}, CV_8UC1);
    frame device_frame{gpu, format::mono8, image.size()};
    kernel add = make_add_kernel(gpu);

    void run() {
        image = 5;
        upload_async(image, device_frame).wait();
        add({image.size()}, reads(device_frame), writes(device_frame), 1);
        BOOST_TEST(check_bytes_equal(download(device_frame), make_constant_image(image.size(), 6)));
    }
};

/// It is constructed before the driver initializes, and so destroyed after the driver's statics.
std::optional<application> global_application;

}  // namespace

// Static OpenCL objects corrupt Oclgrind's heap.
BOOST_AUTO_TEST_CASE(process_exits_cleanly_with_local_static_objects, *skip_on_simulator()) {
    if (!rerun_in_fresh_process()) {
        static application local_application;
        local_application.run();
    }
}

BOOST_AUTO_TEST_CASE(process_exits_cleanly_with_global_objects, *skip_on_simulator()) {
    if (!rerun_in_fresh_process()) {
        global_application.emplace().run();
    }
}

BOOST_AUTO_TEST_CASE(frame_keeps_device_alive) {
    const cv::Mat image = make_noise({19, 5}, CV_8UC3);
    const frame uploaded = upload(device{}, image);
    BOOST_TEST(check_bytes_equal(download(uploaded), image));
}

BOOST_FIXTURE_TEST_CASE(frame_of_another_device_is_rejected_and_destroyed_safely, device_fixture) {
    const cv::Mat image = make_noise({16, 16}, CV_8UC1);
    const frame local_frame = upload(gpu, image);
    frame foreign_frame = upload(device{}, image);
    const kernel add = make_add_kernel(gpu);
    FERRY_CHECK_ERROR("another device", copy(foreign_frame, local_frame));
    FERRY_CHECK_ERROR("another device",
                      add({image.size()}, reads(foreign_frame), writes(local_frame), 1));
    FERRY_CHECK_ERROR("another device", submit(gpu.queue(), {reads(foreign_frame)}, [] {}));

    add({image.size()}, reads(local_frame), writes(local_frame), 1);
    foreign_frame = {};
    BOOST_TEST(check_bytes_equal(download(local_frame), add_modulo_256(image, 1)));
}

BOOST_FIXTURE_TEST_CASE(frame_pool_reuses_buffers_until_trimmed, device_fixture) {
    for (int iteration = 0; iteration < 10; ++iteration) {
        frame{gpu, format::bgr8, {320, 240}}.make_resident();
    }
    BOOST_TEST(memory_usage_of(gpu).allocations == 1U);
    BOOST_TEST(memory_usage_of(gpu).cached_frames >= 320U * 240 * 3);
    trim_memory(gpu);
    BOOST_TEST(memory_usage_of(gpu).cached_frames == 0U);
}

BOOST_AUTO_TEST_CASE(frame_pool_respects_budget) {
    const device limited_device{"", {.frame_cache_budget = 200'000}};
    std::vector<frame> frames(8);
    for (frame& element : frames) {
        element = {limited_device, format::mono8, {256, 256}};
    }
    frames.clear();
    BOOST_TEST(memory_usage_of(limited_device).cached_frames == 3U * 256 * 256);
}

BOOST_FIXTURE_TEST_CASE(exported_buffer_is_not_reused, device_fixture) {
    const compute::buffer exported = frame{gpu, format::mono8, {64, 64}}.buffer();
    BOOST_TEST(frame(gpu, format::mono8, {64, 64}).buffer().get() != exported.get());
}

BOOST_FIXTURE_TEST_CASE(reused_buffer_waits_for_last_reader, device_fixture, *skip_on_simulator()) {
    const cv::Mat first = make_noise({64, 64}, CV_8UC1, 1);
    const cv::Mat second = make_noise({64, 64}, CV_8UC1, 2);
    const frame saved{gpu, format::mono8, first.size()};
    pending_transfer pending_upload;
    blocking_user_event blocker{gpu};
    copy(upload(gpu, first), saved, blocker.events());
    const frame successor{gpu, format::mono8, first.size()};
    pending_upload = upload_async(second, successor);
    blocker.complete();
    BOOST_TEST(check_bytes_equal(download(saved), first));
    BOOST_TEST(check_bytes_equal(download(successor), second));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
