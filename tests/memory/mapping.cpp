#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(mappings, device_fixture)

BOOST_AUTO_TEST_CASE(mapping_preserves_bytes_outside_frame) {
    const cv::Mat before = make_noise({41, 7}, CV_16UC3, 1);
    const cv::Mat after = make_noise({41, 7}, CV_16UC3, 2);
    for (const access mode : {access::write, access::read_write}) {
        for (const placement frame_placement : {placement{}, placement{6, 10}}) {
            const guarded_frame target{gpu, before, frame_placement};
            BOOST_TEST(check_bytes_equal(mapping(target.frame(), access::read).mat(), before));
            after.copyTo(mapping{target.frame(), mode}.mat());
            BOOST_TEST(target.check_contents(after));
        }
    }
}

BOOST_AUTO_TEST_CASE(mapping_is_ordered_with_kernels) {
    const frame target = upload(gpu, make_constant_image({200, 50}, 1));
    const kernel add = make_add_kernel(gpu);
    add({target.size()}, reads(target), writes(target), 2);
    mapping{target, access::read_write}.mat() += 4;
    add({target.size()}, reads(target), writes(target), 8);
    BOOST_TEST(check_bytes_equal(download(target), make_constant_image(target.size(), 15)));
}

BOOST_AUTO_TEST_CASE(device_access_throws_until_last_mat_is_released) {
    const cv::Mat image = make_noise({8, 8}, CV_8UC1);
    const frame target = upload(gpu, image);
    const frame other_frame = upload(gpu, image);
    cv::Mat mapped_mat = mapping{target, access::read}.mat().row(2);
    FERRY_CHECK_ERROR("mapped", upload(image, target));
    FERRY_CHECK_ERROR("mapped", download(target.region({0, 0, 2, 2})));
    FERRY_CHECK_ERROR("mapped", upload_async(image, target));
    FERRY_CHECK_ERROR("mapped", copy(other_frame, target));
    FERRY_CHECK_ERROR("mapped", submit(gpu.queue(), {reads(target)}, [] {}));
    FERRY_CHECK_ERROR("mapped",
                      make_add_kernel(gpu)({image.size()}, reads(target), writes(other_frame), 1));
    mapped_mat.release();
    BOOST_TEST(check_bytes_equal(download(target), image));
}

BOOST_AUTO_TEST_CASE(only_read_mappings_may_coexist) {
    const cv::Mat image = make_noise({8, 8}, CV_8UC1);
    const frame target = upload(gpu, image);
    {
        const mapping reader{target, access::read};
        BOOST_TEST(check_bytes_equal(mapping(target, access::read).mat(), image));
        FERRY_CHECK_ERROR("mapped", mapping{target, access::write});
        BOOST_TEST(check_bytes_equal(reader.mat(), image));
    }
    const mapping writer{target, access::read_write};
    FERRY_CHECK_ERROR("mapped", mapping{target, access::read});
}

BOOST_AUTO_TEST_CASE(mapped_mat_outlives_frame_and_device) {
    const cv::Mat image = make_noise({50, 20}, CV_32FC2);
    const cv::Mat mapped_mat = mapping{upload(device{}, image), access::read}.mat();
    BOOST_TEST(check_bytes_equal(mapped_mat, image));
}

BOOST_AUTO_TEST_CASE(mat_requires_adjacent_planes) {
    const cv::Mat stacked = make_noise({8, 12}, CV_8UC1);
    for (const format& pixel_format : {format::nv12, format::i420, format::rgb8.as_planar()}) {
        BOOST_TEST(check_bytes_equal(
            mapping(upload(gpu, stacked, pixel_format), access::read).mat(), stacked));
    }
    const mapping top{upload(gpu, stacked, format::nv12).region({0, 0, 8, 4}), access::read};
    FERRY_CHECK_ERROR("plane()", top.mat());
    BOOST_TEST(check_bytes_equal(top.plane(1), stacked.rowRange(8, 10).reshape(2)));
    FERRY_CHECK_ERROR("no plane 2", top.plane(2));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
