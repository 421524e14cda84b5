#include <climits>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(frames, device_fixture)

BOOST_AUTO_TEST_CASE(row_alignment_determines_pitch) {
    const frame packed{gpu, format::bgr8, {641, 3}};
    BOOST_TEST(packed.pitch() == 1923U);
    BOOST_TEST(packed.size() == cv::Size(641, 3));
    BOOST_TEST((packed.device() == gpu));

    const frame aligned{gpu, format::nv12, {66, 4}, {.row_alignment = 64}};
    BOOST_TEST(aligned.pitch(0) == 128U);
    BOOST_TEST(aligned.pitch(1) == 128U);
    BOOST_TEST(aligned.offset(1) - aligned.offset(0) == 512U);
    FERRY_CHECK_ERROR("no plane 2", aligned.pitch(2));
}

BOOST_AUTO_TEST_CASE(constructor_rejects_invalid_arguments) {
    FERRY_CHECK_ERROR("empty", frame{gpu, format::bgr8, {0, 4}});
    FERRY_CHECK_ERROR("even", frame{gpu, format::yuyv, {5, 4}});
    FERRY_CHECK_ERROR("power of two", frame{gpu, format::bgr8, {4, 4}, {.row_alignment = 3}});
    FERRY_CHECK_ERROR("larger", frame{gpu, format::rgba32f, {INT_MAX, INT_MAX}});
}

BOOST_AUTO_TEST_CASE(operations_on_empty_frame_throw) {
    const frame empty_frame;
    BOOST_TEST(empty_frame.empty());
    FERRY_CHECK_ERROR("empty", empty_frame.device());
    FERRY_CHECK_ERROR("empty", empty_frame.buffer());
    FERRY_CHECK_ERROR("empty", empty_frame.pitch());
    FERRY_CHECK_ERROR("empty", empty_frame.plane(0));
    FERRY_CHECK_ERROR("empty", empty_frame.region({0, 0, 1, 1}));
    FERRY_CHECK_ERROR("empty", empty_frame.read_only_view());
    FERRY_CHECK_ERROR("empty", empty_frame.make_resident());
    FERRY_CHECK_ERROR("empty", empty_frame.wait());
    FERRY_CHECK_ERROR("empty", mapping{empty_frame, access::read});
    FERRY_CHECK_ERROR("empty", download(empty_frame));
    FERRY_CHECK_ERROR("empty", upload(make_constant_image({1, 1}, 0), empty_frame));
    FERRY_CHECK_ERROR("empty", copy(empty_frame, empty_frame));
}

BOOST_AUTO_TEST_CASE(wrapped_buffer_is_validated) {
    const compute::buffer buffer{gpu.context(), 100};
    const auto wrap_buffer = [&](plane_placement plane) {
        return frame{gpu, buffer, format::mono16, {5, 4}, plane};
    };
    BOOST_TEST(wrap_buffer({30, 20}).buffer().get() == buffer.get());  // Ends at the last byte.
    BOOST_TEST(wrap_buffer({}).pitch() == 10U);
    FERRY_CHECK_ERROR("does not fit", wrap_buffer({32, 20}));
    FERRY_CHECK_ERROR("does not fit", wrap_buffer({SIZE_MAX - 1, 20}));
    FERRY_CHECK_ERROR("does not fit", wrap_buffer({0, SIZE_MAX / 2 + 1}));
    FERRY_CHECK_ERROR("pitch", wrap_buffer({0, 8}));
    FERRY_CHECK_ERROR("multiples of 2", wrap_buffer({1, 20}));
    FERRY_CHECK_ERROR("2 planes", frame{gpu, buffer, format::nv12, {4, 4}, plane_placement{}});
    FERRY_CHECK_ERROR("context", frame{device{}, buffer, format::mono8, {4, 4}});
    FERRY_CHECK_ERROR("null", frame{gpu, compute::buffer{}, format::mono8, {4, 4}});
}

BOOST_AUTO_TEST_CASE(region_shares_pixels_with_parent) {
    const cv::Mat image = make_noise({21, 13}, CV_16UC3);
    const frame parent = make_raw_frame(gpu, image, {.row_alignment = 32});
    const frame inner = parent.region({2, 3, 15, 8}).region({1, 2, 5, 4});
    BOOST_TEST(inner.buffer().get() == parent.buffer().get());
    BOOST_TEST(check_bytes_equal(read_raw_plane(inner), image({3, 5, 5, 4})));

    for (const cv::Rect outside : {cv::Rect{-1, 0, 2, 2}, cv::Rect{20, 0, 2, 2},
                                   cv::Rect{0, 12, 2, 2}, cv::Rect{1, 1, INT_MAX, 2}, cv::Rect{}}) {
        FERRY_CHECK_ERROR("outside", parent.region(outside));
    }
}

BOOST_AUTO_TEST_CASE(nv12_views_address_each_plane) {
    const cv::Mat stacked = make_noise({12, 12}, CV_8UC1);
    const cv::Mat chroma = stacked.rowRange(8, 12).reshape(2);
    const frame parent = upload(gpu, stacked, format::nv12);
    BOOST_TEST(parent.plane(0).format().name() == "mono8");
    BOOST_TEST(parent.plane(1).format().name() == "pair8");
    BOOST_TEST(check_bytes_equal(read_raw_plane(parent.plane(1)), chroma));

    const frame region = parent.region({2, 4, 6, 2});
    BOOST_TEST(check_bytes_equal(read_raw_plane(region, 0), stacked({2, 4, 6, 2})));
    BOOST_TEST(check_bytes_equal(read_raw_plane(region, 1), chroma({1, 2, 3, 1})));
    FERRY_CHECK_ERROR("even", parent.region({1, 0, 2, 2}));
    FERRY_CHECK_ERROR("even", parent.region({0, 0, 2, 3}));
}

BOOST_AUTO_TEST_CASE(read_only_view_is_sub_buffer_and_sees_later_writes) {
    const cv::Mat image = make_noise({33, 9}, CV_8UC1);
    const frame source = upload(gpu, image);
    const frame intermediate{gpu, format::mono8, image.size()};
    const frame result{gpu, format::mono8, image.size()};
    const frame view = intermediate.read_only_view();
    const kernel add = make_add_kernel(gpu);
    for (const int amount : {1, 2}) {
        add({image.size()}, reads(source), writes(intermediate), amount);
        add({image.size()}, reads(view), writes(result), 10);
        BOOST_TEST(check_bytes_equal(download(result), add_modulo_256(image, amount + 10)));
        BOOST_TEST(check_bytes_equal(download(view), add_modulo_256(image, amount)));
    }
    BOOST_TEST((view.buffer().get_memory_flags() & CL_MEM_READ_ONLY) != 0U);
    BOOST_TEST(view.buffer().get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT) ==
               intermediate.buffer().get());

    const cv::Rect area{3, 1, 7, 5};
    BOOST_TEST(check_bytes_equal(read_raw_plane(view.region(area).read_only_view()),
                                 add_modulo_256(image, 2)(area)));
}

BOOST_AUTO_TEST_CASE(read_only_view_rejects_writes) {
    const cv::Mat image = make_noise({8, 8}, CV_8UC1);
    const frame source = upload(gpu, make_constant_image(image.size(), 0));
    const frame view = upload(gpu, image).read_only_view();
    FERRY_CHECK_ERROR("read-only", upload(image, view));
    FERRY_CHECK_ERROR("read-only", upload_async(image, view.plane(0)));
    FERRY_CHECK_ERROR("read-only", copy(source, view));
    FERRY_CHECK_ERROR("read-only", mapping{view.region({0, 0, 2, 2}), access::write});
    FERRY_CHECK_ERROR("read-only",
                      make_add_kernel(gpu)({image.size()}, reads(source), writes(view), 1));
    BOOST_TEST(check_bytes_equal(download(view), image));
}

BOOST_AUTO_TEST_CASE(kernel_access_restricts_kernels_but_not_transfers) {
    const cv::Mat image = make_noise({8, 8}, CV_8UC1);
    const frame source{gpu, format::mono8, image.size(), {.kernels = access::read}};
    const frame target{gpu, format::mono8, image.size(), {.kernels = access::write}};
    const kernel add = make_add_kernel(gpu);
    upload(image, source);
    add({image.size()}, reads(source), writes(target), 3);
    BOOST_TEST(check_bytes_equal(download(target), add_modulo_256(image, 3)));
    FERRY_CHECK_ERROR("read-only", add({image.size()}, reads(source), writes(source), 3));
    FERRY_CHECK_ERROR("write-only", add({image.size()}, reads(target), writes(target), 3));
    BOOST_TEST((source.buffer().get_memory_flags() & CL_MEM_READ_ONLY) != 0U);
    BOOST_TEST((target.buffer().get_memory_flags() & CL_MEM_WRITE_ONLY) != 0U);
}

BOOST_AUTO_TEST_CASE(make_resident_preserves_pixels) {
    const cv::Mat image = make_noise({65, 17}, CV_8UC4);
    const frame resident = upload(gpu, image);
    resident.make_resident();
    BOOST_TEST(check_bytes_equal(read_raw_plane(resident), image));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
