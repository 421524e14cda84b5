// Tests devices that have only the minimum capabilities that OpenCL requires.

#include <ferry/ferry.hpp>

#include "mock/opencl_mock.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ferry::test {
namespace {

/// Launches a kernel that is declared with `attribute` over `global_size` work-items, and returns
/// its work-group size.
cv::Size query_work_group_size(cv::Size global_size, const std::string& attribute = {}) {
    const device gpu;
    const kernel write_local_size{gpu, attribute + R"(
        kernel void write_local_size(global int2* local_size) {
            if (get_global_id(0) + get_global_id(1) == 0) {
                *local_size = (int2)(get_local_size(0), get_local_size(1));
            }
        })",
                                  "write_local_size"};
    const frame local_size{gpu, format::of(CV_32SC2), {1, 1}};
    write_local_size({global_size}, argument::pointer_to(writes(local_size)));
    return download(local_size).at<cv::Size>(0);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(minimal_devices)

BOOST_AUTO_TEST_CASE(work_group_respects_max_work_item_sizes) {
    const device_info_override max_sizes{CL_DEVICE_MAX_WORK_ITEM_SIZES,
                                         std::array<std::size_t, 3>{8, 1, 1}};
    BOOST_TEST(query_work_group_size({12, 12}) == cv::Size(6, 1));
}

BOOST_AUTO_TEST_CASE(launch_uses_reqd_work_group_size) {
    const std::string attribute = "__attribute__((reqd_work_group_size(4, 2, 1)))";
    BOOST_TEST(query_work_group_size({12, 12}, attribute) == cv::Size(4, 2));
    FERRY_CHECK_ERROR("groups of 4x2", query_work_group_size({13, 12}, attribute));
}

BOOST_AUTO_TEST_CASE(image_like_reports_missing_image_support) {
    const device_info_override no_images{CL_DEVICE_IMAGE_SUPPORT, cl_bool{CL_FALSE}};
    FERRY_CHECK_ERROR("no image objects", image_like(frame{device{}, format::mono8, {4, 4}}));
}

BOOST_AUTO_TEST_CASE(device_rejects_old_version_and_big_endian) {
    {
        const device_info_override old_version{CL_DEVICE_VERSION, "OpenCL 1.1"};
        FERRY_CHECK_ERROR("needs OpenCL 1.2", device{});
    }
    const device_info_override big_endian{CL_DEVICE_ENDIAN_LITTLE, cl_bool{CL_FALSE}};
    FERRY_CHECK_ERROR("big-endian", device{});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
