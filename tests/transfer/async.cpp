#include <chrono>
#include <future>
#include <thread>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "transfer_modes.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(async_transfers, device_fixture)

namespace {

const cv::Size image_size{257, 65};

/// Gives an operation that incorrectly ignores its dependencies enough time to run.
void sleep_briefly() {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
}

}  // namespace

BOOST_AUTO_TEST_CASE(default_constructed_transfer_is_complete) {
    const pending_transfer transfer;
    BOOST_TEST(transfer.done());
    BOOST_TEST(transfer.event().get() == nullptr);
    BOOST_CHECK_NO_THROW(transfer.wait());
}

BOOST_AUTO_TEST_CASE(transfer_ignores_null_events) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    const transfer_options options{route::read_write, {compute::event{}}};
    const frame target = upload(gpu, make_constant_image(image_size, 0), options);
    upload_async(image, target, options).wait();
    BOOST_TEST(check_bytes_equal(download(target, options), image));
}

BOOST_AUTO_TEST_CASE(upload_async_reads_source_only_after_user_event, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    for (const route method : get_all_routes(direction::up)) {
        for (cv::Mat source : {cv::Mat{}, host_mat(gpu)}) {
            BOOST_TEST_INFO_SCOPE(to_string(method));
            make_constant_image(image_size, 0).copyTo(source);
            const frame target = upload(gpu, source);
            pending_transfer pending;
            blocking_user_event blocker{gpu};
            pending = upload_async(source, target, {method, blocker.events()});
            sleep_briefly();
            BOOST_TEST(!pending.done());
            image.copyTo(source);
            source.release();  // The transfer keeps it alive.
            blocker.complete();
            pending.wait();
            BOOST_TEST(pending.done());
            BOOST_TEST(check_bytes_equal(read_raw_plane(target), image));
        }
    }
}

BOOST_AUTO_TEST_CASE(download_async_writes_target_only_after_user_event, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    for (const route method : get_all_routes(direction::down)) {
        for (cv::Mat target : {cv::Mat{}, host_mat(gpu)}) {
            BOOST_TEST_INFO_SCOPE(to_string(method));
            make_constant_image(image_size, 0).copyTo(target);
            pending_transfer pending;
            blocking_user_event blocker{gpu};
            pending = download_async(upload(gpu, image), target, {method, blocker.events()});
            sleep_briefly();
            BOOST_TEST(!pending.done());
            BOOST_TEST(check_bytes_equal(target, make_constant_image(image_size, 0)));
            blocker.complete();
            create_queue().enqueue_barrier(compute::wait_list{pending.event()}).wait();
            BOOST_TEST(check_bytes_equal(target, image));
        }
    }
}

BOOST_AUTO_TEST_CASE(blocking_upload_waits_for_user_event, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    for (const route method : get_all_routes(direction::up)) {
        const cv::Mat source = make_constant_image(image_size, 0);
        blocking_user_event blocker{gpu};
        const transfer_options options{method, blocker.events()};
        const std::jthread producer{[&] {
            sleep_briefly();
            image.copyTo(source);
            blocker.complete();
        }};
        BOOST_TEST(check_bytes_equal(read_raw_plane(upload(gpu, source, options)), image),
                   to_string(method));
    }
}

BOOST_AUTO_TEST_CASE(blocking_download_waits_for_user_event, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    const frame source = upload(gpu, image);
    for (const route method : get_all_routes(direction::down)) {
        cv::Mat target = make_constant_image(image_size, 0);
        blocking_user_event blocker{gpu};
        const transfer_options options{method, blocker.events()};
        const std::jthread earlier_writer{[&] {
            sleep_briefly();
            target = 7;
            blocker.complete();
        }};
        download(source, target, options);
        BOOST_TEST(options.after.front().status() == CL_COMPLETE);
        BOOST_TEST(check_bytes_equal(target, image), to_string(method));
    }
}

BOOST_AUTO_TEST_CASE(frame_operations_execute_in_call_order) {
    const cv::Size size = select_for_simulator(image_size, cv::Size{9, 5});
    const kernel add_kernel = make_add_kernel(gpu);
    const frame shared_frame{gpu, format::mono8, size};
    for (const route upload_method : get_async_routes(direction::up)) {
        for (const route download_method : get_async_routes(direction::down)) {
            std::vector<cv::Mat> results(3);
            {
                std::vector<pending_transfer> pending;
                blocking_user_event blocker{gpu};
                const event_list dependencies = select_for_simulator(blocker.events(), {});
                for (int index = 0; cv::Mat& result : results) {
                    pending.push_back(upload_async(make_noise(size, CV_8UC1, ++index), shared_frame,
                                                   {upload_method, dependencies}));
                    add_kernel({size}, reads(shared_frame), writes(shared_frame), 1);
                    pending.push_back(download_async(shared_frame, result, {download_method}));
                }
            }
            for (int index = 0; const cv::Mat& result : results) {
                BOOST_TEST_INFO(to_string(upload_method)
                                << ", then " << to_string(download_method));
                BOOST_TEST(check_bytes_equal(
                    result, add_modulo_256(make_noise(size, CV_8UC1, ++index), 1)));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(blocked_upload_does_not_block_unrelated_transfers, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    for (const route method : get_all_routes(direction::up)) {
        pending_transfer pending;
        const blocking_user_event blocker{gpu};
        pending = upload_async(image, {gpu, format::mono8, image_size}, {method, blocker.events()});
        BOOST_TEST(check_bytes_equal(download(upload(gpu, image)), image), to_string(method));
    }
}

BOOST_AUTO_TEST_CASE(pending_transfer_assignment_waits_for_completion) {
    const cv::Mat image = make_noise(image_size, CV_8UC3);
    for (const route method : get_async_routes(direction::down)) {
        cv::Mat result;
        pending_transfer pending = download_async(upload(gpu, image), result, {method});
        BOOST_TEST(result.size() == image_size);
        const compute::event completion_event = pending.event();
        pending = {};
        BOOST_TEST(check_bytes_equal(result, image), to_string(method));
        BOOST_CHECK_NO_THROW(completion_event.wait());
    }
}

BOOST_AUTO_TEST_CASE(failed_dependency_fails_transfer, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    compute::user_event failed_event{gpu.context()};
    failed_event.set_status(CL_OUT_OF_RESOURCES);
    for (const route method : get_all_routes(direction::up)) {
        const frame target{gpu, format::mono8, image_size};
        BOOST_CHECK_THROW(upload(image, target, {method, {failed_event}}), device_error);
        BOOST_CHECK_THROW(upload_async(image, target, {method, {failed_event}}).wait(),
                          device_error);
        upload(image, target, {method});
        BOOST_TEST(check_bytes_equal(download(target), image), to_string(method));
    }
}

BOOST_AUTO_TEST_CASE(upload_error_persists_until_frame_is_overwritten, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    const frame target{gpu, format::mono8, image_size};
    compute::user_event camera_event{gpu.context()};
    const pending_transfer pending = upload_async(image, target, {.after = {camera_event}});
    camera_event.set_status(CL_OUT_OF_RESOURCES);
    BOOST_CHECK_THROW(pending.wait(), device_error);
    BOOST_CHECK_THROW(static_cast<void>(pending.done()), device_error);

    upload(make_constant_image({1, 1}, 0), target.region({0, 0, 1, 1}));
    BOOST_CHECK_THROW(static_cast<void>(download(target)), device_error);
    upload(image, target);
    BOOST_TEST(check_bytes_equal(download(target), image));
}

BOOST_AUTO_TEST_CASE(failed_event_propagates_to_dependent_frames, *skip_on_simulator()) {
    const frame source = upload(gpu, make_noise(image_size, CV_8UC1));
    const frame copied{gpu, format::mono8, image_size};
    const frame dependent{gpu, format::mono8, image_size};
    const kernel add_kernel = make_add_kernel(gpu);
    compute::user_event camera_event{gpu.context()};
    copy(source, copied, {camera_event});
    add_kernel({image_size}, reads(copied), writes(dependent), 1);
    camera_event.set_status(CL_OUT_OF_RESOURCES);
    FERRY_CHECK_ERROR("earlier", download(dependent));
}

BOOST_AUTO_TEST_CASE(dependents_of_blocked_upload_do_not_block_other_calls, *skip_on_simulator()) {
    const cv::Mat image = make_noise(image_size, CV_8UC1);
    const frame blocked_frame{gpu, format::mono8, image_size};
    const frame unrelated_frame = upload(gpu, image);
    std::array<cv::Mat, 2> results;
    std::array<pending_transfer, 2> pending;
    std::future<cv::Mat> reader;
    blocking_user_event blocker{gpu};
    pending[0] = upload_async(image, blocked_frame, {.after = blocker.events()});
    pending[1] = download_async(blocked_frame, results[0], {route::read_write});
    download_async(unrelated_frame, results[1], {route::read_write}).wait();
    BOOST_TEST(check_bytes_equal(results[1], image));

    reader = std::async(std::launch::async, [&] { return download(blocked_frame); });
    sleep_briefly();
    make_add_kernel(gpu)({image_size}, reads(blocked_frame), writes(unrelated_frame), 1);
    blocker.complete();
    BOOST_TEST(check_bytes_equal(reader.get(), image));
    BOOST_TEST(check_bytes_equal(download(unrelated_frame), add_modulo_256(image, 1)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
