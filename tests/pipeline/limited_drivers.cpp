// Tests plans on drivers that provide only what OpenCL guarantees.

#include "mock/opencl_mock.hpp"
#include "steps/test_inputs.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_SUITE(limited_drivers)

BOOST_AUTO_TEST_CASE(reductions_respect_kernel_work_group_limit) {
    const cv::Mat image = make_random_image(format::mono8, get_medium_size());
    for (const std::size_t max_size : {1, 48}) {
        const limited_driver_mock driver{{.max_work_group_size = max_size}};
        const device gpu = open_device_with_lanes(4);
        BOOST_TEST(
            check_bytes_equal(run_on_host(gpu, {equalize()}, image), apply_equalization(image)));
        BOOST_TEST(check_statistics(read_statistics(run_on_host(gpu, {statistics()}, image)),
                                    format::mono8, image));
    }
}

BOOST_AUTO_TEST_CASE(kernel_variants_have_separate_work_group_limits) {
    const device gpu = open_device_with_lanes(4);
    const cv::Mat image = make_random_image(format::mono8, {37, 5});
    std::optional<plan> copy_plan;
    BOOST_TEST(count_driver_calls([&] {
                   copy_plan = plan{gpu, {}, format::mono8, image.size()};
               }).build_count == 1);

    const limited_driver_mock driver{{.max_work_group_size = 16}};
    const frame source = upload(gpu, image);
    const frame batch = copy_plan.value().make_batch(2);
    copy_plan.value().run(std::array{source, source}, batch);
    BOOST_TEST(check_bytes_equal(download(batch), cv::repeat(image, 2, 1)));
    BOOST_TEST(check_bytes_equal(download(copy_plan.value().run(source)), image));
}

// Only the simulator detects a misaligned load, or a load past the end of the buffer.
BOOST_AUTO_TEST_CASE(unaligned_loads_work_without_clang_builtins) {
    const limited_driver_mock driver{{.hide_clang_builtins = true}};
    const device cpu = open_device_with_lanes(8);
    for (const format& pixel_format : {format::bgr8, format::bgra8}) {
        const cv::Mat image = make_random_image(pixel_format, {9, 5});
        const compute::buffer buffer{cpu.context(), 2 + image.total() * image.elemSize()};
        const frame source{cpu, buffer, pixel_format, image.size(), plane_placement{.offset = 2}};
        upload(image, source);
        const reference_pipeline reference =
            reference_pipeline{pixel_format, {image}}.resize({13, 7});
        BOOST_TEST(reference.check_output(download_planes(make_plan(cpu, reference).run(source))));
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
