#include <array>
#include <numeric>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {
namespace {

constexpr auto struct_kernel_source = R"(
    typedef struct { float values[5]; } weights;
    kernel void no_op(weights unused) {})";

/// Returns true if the driver checks the size of a struct argument, which PoCL does not.
bool checks_struct_sizes(boost::unit_test::test_unit_id /*test_id*/) {
    const compute::kernel no_op =
        compute::kernel::create_with_source(struct_kernel_source, "no_op", device{}.context());
    const cl_float value = 0;
    return clSetKernelArg(no_op.get(), 0, sizeof value, &value) == CL_INVALID_ARG_SIZE;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(kernels, device_fixture)

BOOST_AUTO_TEST_CASE(kernel_receives_region_offset_and_pitch) {
    const cv::Mat image = make_noise({37, 11}, CV_8UC1);
    const guarded_frame source{gpu, image, {3, 5}};
    const guarded_frame target{gpu, make_constant_image(image.size(), 0), {1, 9}};
    make_add_kernel(gpu)({image.size()}, reads(source.frame()), writes(target.frame()), 200);
    BOOST_TEST(target.check_contents(add_modulo_256(image, 200)));
}

BOOST_AUTO_TEST_CASE(global_size_rounds_up_to_group_size) {
    const kernel query_sizes{gpu, R"(
        kernel void query_sizes(global int* out, ulong offset, ulong pitch) {
            if (get_global_id(0) + get_global_id(1) == 0) {
                vstore4((int4)(get_global_size(0), get_global_size(1),
                               get_local_size(0), get_local_size(1)), 0, out + offset / 4);
            }
        })",
                             "query_sizes"};
    const frame sizes{gpu, format::of(CV_32SC4), {1, 1}};
    query_sizes({{9, 3}, {4, 2}}, writes(sizes));
    BOOST_TEST(read_raw_plane(sizes).at<cv::Vec4i>(0) == cv::Vec4i(12, 4, 4, 2));
}

BOOST_AUTO_TEST_CASE(kernel_receives_values_buffers_and_build_options) {
    const char* const source = R"(
        kernel void scale_column(global float* out, int scale, float16 matrix) {
            vstore4(matrix.s048c * scale + BIAS, 0, out);
        })";
    std::array<float, 16> matrix{};
    std::iota(matrix.begin(), matrix.end(), 1.0F);
    const compute::buffer out{gpu.context(), sizeof(cv::Vec4f)};
    for (const int bias : {0, 100}) {
        kernel{gpu, source, "scale_column", "-DBIAS=" + std::to_string(bias)}({{1, 1}}, out, 2,
                                                                              matrix);
        cv::Vec4f column;
        gpu.queue().enqueue_read_buffer(out, 0, sizeof column, column.val);
        BOOST_TEST(column == cv::Vec4f(2, 10, 18, 26) + cv::Vec4f::all(bias));
    }
}

// The next five cases make OpenCL calls fail, which Oclgrind would report as errors.
BOOST_AUTO_TEST_CASE(build_error_contains_log, *skip_on_simulator()) {
    FERRY_CHECK_ERROR("undeclared_name",
                      kernel{gpu, "kernel void broken() { undeclared_name = 1; }", "broken"});
}

BOOST_AUTO_TEST_CASE(driver_errors_are_reported, *skip_on_simulator()) {
    const char* const source = "kernel void no_op(int unused) {}";
    FERRY_CHECK_ERROR("absent", kernel{gpu, source, "absent"});
    const kernel no_op{gpu, source, "no_op"};
    BOOST_CHECK_EXCEPTION(
        no_op({{1, 1}}, cl_long{1}), device_error,
        [](const device_error& thrown) { return thrown.status() == CL_INVALID_ARG_SIZE; });
}

BOOST_AUTO_TEST_CASE(unknown_kernel_name_error_lists_kernels, *skip_on_simulator()) {
    const char* const source =
        "kernel void blur(int a) {} void helper(void) {} kernel void sharpen(int a) {}";
    BOOST_CHECK_EXCEPTION(
        (kernel{gpu, source, "blurr"}), device_error, [](const device_error& thrown) {
            const std::string_view message = thrown.what();
            BOOST_TEST_INFO(message);
            return thrown.status() == CL_INVALID_KERNEL_NAME &&
                   message.contains("no kernel 'blurr'") &&
                   (message.ends_with(": blur, sharpen") || message.ends_with(": sharpen, blur"));
        });
    FERRY_CHECK_ERROR("it has no kernels", kernel{gpu, "void helper(void) {}", "helper"});
}

BOOST_AUTO_TEST_CASE(argument_size_error_names_both_types, *skip_on_simulator()) {
    const kernel store{gpu, R"(
        kernel void store(global float* out, int count, float gain, float4 color) {
            *out = count * gain + color.w;
        })",
                       "store"};
    const compute::buffer out{gpu.context(), sizeof(float)};
    const cv::Vec4f color{0, 0, 0, 4};
    FERRY_CHECK_ERROR("'int count' of kernel 'store' expects 4 bytes, got ulong (8 bytes)",
                      store({{1, 1}}, out, cl_ulong{2}, 3.0F, color));
    FERRY_CHECK_ERROR("got char (1 byte)", store({{1, 1}}, out, cl_char{2}, 3.0F, color));
    FERRY_CHECK_ERROR("'float gain' of kernel 'store' expects 4 bytes, got double (8 bytes)",
                      store({{1, 1}}, out, 2, 3.0, color));
    FERRY_CHECK_ERROR(
        "'float4 color' of kernel 'store' expects 16 bytes, got a vector or struct (32 bytes)",
        store({{1, 1}}, out, 2, 3.0F, cv::Vec4d{}));

    store({{1, 1}}, out, 2, 3.0F, color);
    float result = 0;
    gpu.queue().enqueue_read_buffer(out, 0, sizeof result, &result);
    BOOST_TEST(result == 10);

    const kernel narrow{gpu, "kernel void narrow(global uchar* out, uint offset, uint pitch) {}",
                        "narrow"};
    const frame image{gpu, format::mono8, {4, 4}};
    FERRY_CHECK_ERROR(
        "'uint offset' of kernel 'narrow' expects 4 bytes, got a frame (a buffer, a ulong offset",
        narrow({{1, 1}}, writes(image)));
}

BOOST_AUTO_TEST_CASE(struct_size_error_names_both_sizes,
                     *skip_on_simulator() * boost::unit_test::precondition(checks_struct_sizes)) {
    const kernel no_op{gpu, struct_kernel_source, "no_op"};
    FERRY_CHECK_ERROR(
        "'weights unused' of kernel 'no_op' expects 20 bytes, got a vector or struct (24 bytes)",
        no_op({{1, 1}}, std::array<float, 6>{}));
}

BOOST_AUTO_TEST_CASE(invalid_launch_arguments_throw) {
    const kernel add = make_add_kernel(gpu);
    const frame image{gpu, format::mono8, {4, 4}};
    FERRY_CHECK_ERROR("7 parameters", add({image.size()}, reads(image), 1));
    FERRY_CHECK_ERROR("'uchar* in' of kernel 'add' expects a buffer, got ulong",
                      add({image.size()}, cl_ulong{1}, reads(image), writes(image)));
    FERRY_CHECK_ERROR("'int amount' of kernel 'add' expects an integer, got float",
                      add({image.size()}, reads(image), writes(image), 1.0F));
    FERRY_CHECK_ERROR("expects an integer, got double",
                      add({image.size()}, reads(image), writes(image), 1.0));
    const frame nv12_frame{gpu, format::nv12, {4, 4}};
    FERRY_CHECK_ERROR("plane()", add({image.size()}, reads(nv12_frame), writes(image), 1));
    FERRY_CHECK_ERROR("listed",
                      submit(gpu.queue(), {reads(image)}, [&] { (void)nv12_frame.buffer(); }));
    FERRY_CHECK_ERROR("0x4", add({{0, 4}}, reads(image), writes(image), 1));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
