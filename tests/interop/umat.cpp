#include <future>
#include <thread>

#include <opencv2/core/bufferpool.hpp>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

#include <ferry/borrow.hpp>
#include <ferry/copy.hpp>
#include <ferry/mapping.hpp>
#include <ferry/memory_usage.hpp>
#include <ferry/transfer.hpp>
#include <ferry/umat.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/process.hpp"

namespace ferry::test {
namespace {

struct opencv_fixture : device_fixture {
    opencv_fixture() { attach_opencv(gpu); }

    cv::Size size{40, 30};
    cv::Mat first = make_noise(size, CV_8UC1, 1);
    cv::Mat second = make_noise(size, CV_8UC1, 2);
};

/// OpenCV probes each device with a query that Oclgrind reports as a fault.
bool can_share_with_opencv(boost::unit_test::test_unit_id /*test*/) {
    return !is_simulator() && cv::ocl::haveOpenCL();
}

cv::UMat to_umat(const cv::Mat& image) {
    cv::UMat copied;
    image.copyTo(copied);
    return copied;
}

cv::Mat to_mat(const cv::UMat& image) {
    cv::Mat copied;
    image.copyTo(copied);
    return copied;
}

compute::command_queue get_opencv_queue() {
    return compute::command_queue{
        static_cast<cl_command_queue>(cv::ocl::Queue::getDefault().ptr())};
}

/// Completes `blocker` late enough that any command that does not wait for it has already run.
std::jthread complete_after_delay(blocking_user_event& blocker) {
    return std::jthread([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds{30});
        blocker.complete();
    });
}

void block_queue(compute::command_queue queue, const blocking_user_event& blocker) {
    queue.enqueue_barrier(compute::wait_list{blocker.events().front()});
}

}  // namespace

BOOST_AUTO_TEST_CASE(attach_opencv_throws_without_opencl) {
    if (!rerun_in_fresh_process({"OPENCV_OPENCL_RUNTIME=disabled"})) {
        FERRY_CHECK_ERROR("without OpenCL", attach_opencv(device{}));
    }
}

BOOST_FIXTURE_TEST_SUITE(umat, opencv_fixture,
                         *boost::unit_test::precondition(can_share_with_opencv))

BOOST_AUTO_TEST_CASE(as_umat_shares_padded_region_of_any_type) {
    const cv::Rect area{3, 2, 7, 5};
    for (const int type : get_all_mat_types()) {
        cv::Mat expected = make_noise({13, 9}, type);
        const frame parent_image = make_raw_frame(gpu, expected, {.row_alignment = 64});
        const cv::UMat view = as_umat(parent_image.region(area));
        BOOST_TEST(view.handle(cv::ACCESS_READ) == parent_image.buffer().get());
        BOOST_TEST(check_bytes_equal(to_mat(view), expected(area)));
        BOOST_TEST(check_bytes_equal(view.getMat(cv::ACCESS_READ), expected(area)));

        const cv::Mat patch = make_noise(area.size(), type, 2);
        patch.copyTo(view);
        patch.copyTo(expected(area));
        BOOST_TEST(check_bytes_equal(download(parent_image), expected));
    }
}

BOOST_AUTO_TEST_CASE(as_frame_shares_roi_of_any_type) {
    const cv::Rect area{3, 2, 7, 5};
    for (const int type : get_all_mat_types()) {
        cv::Mat expected = make_noise({13, 9}, type);
        const cv::UMat parent_image = to_umat(expected);
        const frame view = as_frame(gpu, parent_image(area));
        BOOST_TEST(view.buffer().get() == parent_image.handle(cv::ACCESS_READ));
        BOOST_TEST(check_bytes_equal(download(view), expected(area)));

        const cv::Mat patch = make_noise(area.size(), type, 2);
        upload(patch, view);
        patch.copyTo(expected(area));
        BOOST_TEST(check_bytes_equal(to_mat(parent_image), expected));
    }
}

BOOST_AUTO_TEST_CASE(opencv_filters_ignore_buffer_padding) {
    const cv::Mat image = make_noise({37, 21}, CV_8UC1);
    const frame parent_image = make_raw_frame(gpu, image, {.row_alignment = 64});
    for (const cv::Rect area : {cv::Rect{0, 0, 37, 21}, {5, 4, 30, 17}}) {
        const frame result{gpu, format::mono8, area.size()};
        cv::dilate(as_umat(parent_image.region(area)), as_umat(result), {});
        cv::Mat expected;
        cv::dilate(image(area), expected, {});
        BOOST_TEST(check_bytes_equal(download(result), expected));

        cv::Size parent;
        cv::Point corner;
        as_umat(parent_image.region(area)).locateROI(parent, corner);
        BOOST_TEST(parent == image.size());
        BOOST_TEST(corner == area.tl());
    }
}

BOOST_AUTO_TEST_CASE(stacked_planes_round_trip) {
    for (const format& pixel_format : {format::nv12, format::i420, format::rgb8.as_planar()}) {
        const cv::Mat stacked = make_noise(pixel_format.mat_size({16, 8}), CV_8UC1);
        const frame planes =
            as_frame(gpu, as_umat(upload(gpu, stacked, pixel_format)), pixel_format);
        BOOST_TEST((planes.format() == pixel_format));
        BOOST_TEST(check_bytes_equal(download(planes), stacked));
        FERRY_CHECK_ERROR("do not stack", as_umat(planes.region({0, 0, 8, 4})));
    }
}

BOOST_AUTO_TEST_CASE(opencv_waits_for_ferry) {
    for (const bool is_shared_early : {false, true}) {
        const frame image = upload(gpu, first);
        cv::UMat view = is_shared_early ? as_umat(image) : cv::UMat{};
        blocking_user_event blocker{gpu};
        copy(upload(gpu, second), image, blocker.events());
        view = is_shared_early ? view : as_umat(image);
        const auto timer = complete_after_delay(blocker);
        BOOST_TEST(check_bytes_equal(to_mat(view), second));
    }
}

BOOST_AUTO_TEST_CASE(ferry_waits_for_opencv) {
    for (const bool is_shared_early : {false, true}) {
        const cv::UMat image = to_umat(first);
        const cv::UMat update = to_umat(second);
        frame view = is_shared_early ? as_frame(gpu, image) : frame{};
        blocking_user_event blocker{gpu};
        block_queue(get_opencv_queue(), blocker);
        update.copyTo(image);
        view = is_shared_early ? view : as_frame(gpu, image);
        const auto timer = complete_after_delay(blocker);
        BOOST_TEST(check_bytes_equal(download(view), second));
    }
}

BOOST_AUTO_TEST_CASE(umat_keeps_buffer_out_of_pool) {
    const cv::UMat view = as_umat(upload(gpu, first));
    const frame next = upload(gpu, second);
    BOOST_TEST(check_bytes_equal(to_mat(view), first));
}

BOOST_AUTO_TEST_CASE(pooled_buffer_waits_for_opencv) {
    const cv::UMat destination = to_umat(second);
    blocking_user_event blocker{gpu};
    {
        const cv::UMat view = as_umat(upload(gpu, first));
        block_queue(get_opencv_queue(), blocker);
        view.copyTo(destination);
    }
    BOOST_TEST(memory_usage_of(gpu).cached_frames > 0);
    const auto timer = complete_after_delay(blocker);
    const frame next = upload(gpu, second);
    BOOST_TEST(check_bytes_equal(to_mat(destination), first));
}

BOOST_AUTO_TEST_CASE(opencv_pool_waits_for_ferry) {
    cv::ocl::getOpenCLAllocator()->getBufferPoolController()->setMaxReservedSize(1 << 20);
    const frame destination{gpu, format::mono8, size};
    blocking_user_event blocker{gpu};
    const void* buffer = nullptr;
    {
        const cv::UMat image = to_umat(first);
        buffer = image.handle(cv::ACCESS_READ);
        copy(as_frame(gpu, image), destination, blocker.events());
    }
    BOOST_TEST(cv::UMat(size, CV_8UC1).handle(cv::ACCESS_READ) != buffer);
    blocker.complete();
    BOOST_TEST(check_bytes_equal(download(destination), first));
}

BOOST_AUTO_TEST_CASE(umat_host_copy_stays_synchronized) {
    const cv::UMat image = to_umat(first);
    image.u->flags |= cv::UMatData::COPY_ON_MAP;  // As on a discrete GPU.
    const frame view = as_frame(gpu, image);
    BOOST_TEST(check_bytes_equal(image.getMat(cv::ACCESS_READ), first));

    upload(second, view);
    BOOST_TEST(check_bytes_equal(image.getMat(cv::ACCESS_READ), second));

    first.copyTo(image);
    BOOST_TEST_REQUIRE(image.u->deviceCopyObsolete());
    BOOST_TEST(check_bytes_equal(download(view), first));
}

BOOST_AUTO_TEST_CASE(host_memory_is_shared_through_either_library) {
    cv::Mat host_image = first.clone();
    copy(upload(gpu, second), as_frame(gpu, host_image.getUMat(cv::ACCESS_RW)));
    BOOST_TEST(check_bytes_equal(host_image, second));

    borrowed binding{gpu, host_image, access::read_write};
    to_umat(first).copyTo(as_umat(binding.frame()));
    binding.give_back();
    BOOST_TEST(check_bytes_equal(host_image, first));
}

BOOST_AUTO_TEST_CASE(mapping_blocks_access_by_other_library) {
    const frame image = upload(gpu, first);
    const cv::UMat view = as_umat(image);
    {
        const cv::Mat mapped = view.getMat(cv::ACCESS_READ);
        FERRY_CHECK_ERROR("cv::UMat is mapped", download(image));
        FERRY_CHECK_ERROR("cv::UMat is mapped", as_frame(gpu, view));
    }
    {
        const mapping mapped{image, access::write};
        second.copyTo(mapped.mat());
        FERRY_CHECK_ERROR("frame is mapped", as_umat(image));
    }
    BOOST_TEST(check_bytes_equal(to_mat(view), second));
}

BOOST_AUTO_TEST_CASE(device_from_opencv_shares_context) {
    const cv::UMat image = to_umat(first);
    const device adopted = device_from_opencv();
    BOOST_TEST(adopted.queue().get() == get_opencv_queue().get());
    const frame view = as_frame(adopted, image);
    BOOST_TEST(check_bytes_equal(download(view), first));
    copy(upload(adopted, second), view);
    BOOST_TEST(check_bytes_equal(to_mat(image), second));
}

BOOST_AUTO_TEST_CASE(attach_opencv_is_per_thread) {
    const frame image = upload(gpu, first);
    const compute::command_queue queue = get_opencv_queue();
    std::async(std::launch::async, [&] {
        FERRY_CHECK_ERROR("no OpenCL context in this thread", as_umat(image));
        attach_opencv(gpu);
        BOOST_TEST(get_opencv_queue().get() == queue.get());
        BOOST_TEST(check_bytes_equal(to_mat(as_umat(image)), first));
    }).get();
}

BOOST_AUTO_TEST_CASE(invalid_arguments_throw) {
    const frame image = upload(gpu, first);
    FERRY_CHECK_ERROR("empty", as_umat(frame{}));
    FERRY_CHECK_ERROR("empty", as_frame(gpu, cv::UMat{}));
    FERRY_CHECK_ERROR("read-only", as_umat(image.read_only_view()));
    FERRY_CHECK_ERROR("cannot be read as", as_frame(gpu, to_umat(first), format::bgr8));
    FERRY_CHECK_ERROR("not a rectangle",
                      as_umat(frame{gpu, image.buffer(), format::bgr8, {4, 4}, {1, 16}}));

    cv::ocl::setUseOpenCL(false);
    FERRY_CHECK_ERROR("host memory", as_frame(gpu, to_umat(first)));
    FERRY_CHECK_ERROR("no OpenCL device", device_from_opencv());
    attach_opencv(gpu);

    const cv::UMat first_context_image = to_umat(first);
    const device other_device;
    FERRY_CHECK_ERROR("another OpenCL context", as_frame(other_device, first_context_image));
    attach_opencv(other_device);
    FERRY_CHECK_ERROR("belongs to another context", as_frame(other_device, first_context_image));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
