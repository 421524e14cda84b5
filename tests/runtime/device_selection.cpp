#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/compute/system.hpp>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/process.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_SUITE(device_selection)

BOOST_AUTO_TEST_CASE(list_devices_matches_driver_enumeration) {
    const std::vector<device_info> infos = list_devices();
    const std::vector<compute::device> driver_devices = compute::system::devices();
    BOOST_TEST_REQUIRE(infos.size() == driver_devices.size());
    for (std::size_t index = 0; index < infos.size(); ++index) {
        BOOST_TEST(infos[index].id.id() == driver_devices[index].id());
        BOOST_TEST(driver_devices[index].name().find(infos[index].name) != std::string::npos);
        BOOST_TEST(infos[index].platform == driver_devices[index].platform().name());
    }
}

BOOST_AUTO_TEST_CASE(index_selects_listed_device) {
    const std::vector<device_info> infos = list_devices();
    for (std::size_t index = 0; index < infos.size(); ++index) {
        BOOST_TEST(device{index}.info().id.id() == infos[index].id.id());
        BOOST_TEST(device{std::to_string(index)}.info().id.id() == infos[index].id.id());
    }
    FERRY_CHECK_ERROR(infos.front().name, device{infos.size()});
}

BOOST_AUTO_TEST_CASE(selector_matches_kind_or_substring_ignoring_case) {
    for (const device_info& expected : list_devices()) {
        BOOST_TEST(to_string(device{to_string(expected.kind)}.info().kind) ==
                   to_string(expected.kind));
        BOOST_TEST(device{boost::to_upper_copy(expected.name.substr(1))}.name() == expected.name);
        BOOST_TEST(device{boost::to_lower_copy(expected.platform)}.info().platform ==
                   expected.platform);
    }
}

BOOST_AUTO_TEST_CASE(unknown_selector_error_lists_devices) {
    FERRY_CHECK_ERROR("nonexistent-device", device{"nonexistent-device"});
    for (const device_info& info : list_devices()) {
        FERRY_CHECK_ERROR(info.name, device{"nonexistent-device"});
    }
}

BOOST_AUTO_TEST_CASE(default_selection_prefers_gpu) {
    if (rerun_in_fresh_process({"FERRY_DEVICE="})) {
        return;
    }
    const bool has_gpu = std::ranges::any_of(
        list_devices(), [](const device_info& info) { return info.kind == device_kind::gpu; });
    BOOST_TEST((device{}.info().kind == device_kind::gpu) == has_gpu);
}

BOOST_AUTO_TEST_CASE(environment_variable_selects_default_device) {
    if (is_fresh_process()) {
        BOOST_TEST(device{}.info().id.id() == list_devices().back().id.id());
    } else {
        const std::string last_index = std::to_string(list_devices().size() - 1);
        BOOST_TEST(rerun_in_fresh_process({"FERRY_DEVICE=" + last_index}));
    }
}

BOOST_AUTO_TEST_CASE(invalid_environment_variable_throws_unless_overridden) {
    if (rerun_in_fresh_process({"FERRY_DEVICE=nonexistent-device"})) {
        return;
    }
    FERRY_CHECK_ERROR("FERRY_DEVICE", device{});
    BOOST_TEST(device{"0"}.name() == list_devices().front().name);
}

BOOST_AUTO_TEST_CASE(missing_platform_error_names_package, *skip_on_simulator()) {
    if (rerun_in_fresh_process({"OCL_ICD_VENDORS=/nonexistent", "OCL_ICD_FILENAMES="})) {
        return;
    }
    BOOST_TEST(list_devices().empty());
    FERRY_CHECK_ERROR("pocl-opencl-icd", device{});
}

BOOST_AUTO_TEST_CASE(device_wraps_existing_queue) {
    const compute::device id = device{}.info().id;
    const compute::context context{id};
    const compute::command_queue queue{context, id};
    const device wrapper{queue};
    BOOST_TEST(wrapper.queue().get() == queue.get());
    BOOST_TEST(wrapper.context().get() == context.get());
    BOOST_TEST(wrapper.info().id.id() == id.id());

    const cv::Mat image = make_noise({31, 7}, CV_8UC3);
    BOOST_TEST(check_bytes_equal(read_raw_plane(upload(wrapper, image)), image));
}

BOOST_AUTO_TEST_CASE(device_rejects_null_or_out_of_order_queue) {
    FERRY_CHECK_ERROR("null", device{compute::command_queue{}});

    const device gpu;
    const cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (gpu.info().id.get_info<cl_command_queue_properties>(CL_DEVICE_QUEUE_PROPERTIES) &
        out_of_order) {
        const compute::command_queue queue{gpu.context(), gpu.info().id, out_of_order};
        FERRY_CHECK_ERROR("in-order", device{queue});
    }
}

BOOST_AUTO_TEST_CASE(device_equals_only_its_copies) {
    const device gpu;
    const std::vector<device> devices{gpu, device{}};
    BOOST_TEST((devices[0] == gpu));
    BOOST_TEST((devices[1] != gpu));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
