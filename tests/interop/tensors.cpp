// Tests DLPack tensors in the host's memory. tests/python covers more layouts, and CUDA tensors.

#include <dlpack/dlpack.h>

#include <ferry/point_steps.hpp>
#include <ferry/tensor.hpp>
#include <ferry/warps.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

using shape = std::vector<std::int64_t>;

BOOST_AUTO_TEST_SUITE(tensors)

BOOST_AUTO_TEST_CASE(dlpack_tensor_becomes_a_view_or_a_copy) {
    const cv::Mat image = make_noise({6, 4}, CV_16UC1);
    shape lengths{3, 6};
    DLTensor tensor{image.data, {kDLCPU, 0},  2, {kDLUInt, 16, 1}, lengths.data(),
                    nullptr,    image.step[0]};
    const cv::Mat view = to_mat(view_tensor(tensor), {format::mono16, {6, 3}});
    BOOST_TEST(static_cast<const void*>(view.data) == image.ptr(1));

    lengths = {6, 3};
    shape strides{1, 6};
    tensor.shape = lengths.data();
    tensor.strides = strides.data();
    BOOST_TEST(check_bytes_equal(to_mat(view_tensor(tensor)), image.rowRange(1, 4).t()));

    FERRY_CHECK_ERROR("uint16 of shape (6, 3), expected uint8 of shape (6, 3, 3)",
                      to_mat(view_tensor(tensor), {format::bgr8, {3, 6}}));
    tensor.dtype = {kDLBfloat, 16, 1};
    FERRY_CHECK_ERROR("bfloat16", view_tensor(tensor));
    tensor.device.device_type = kDLVulkan;
    FERRY_CHECK_ERROR("device type 7", view_tensor(tensor));
}

BOOST_AUTO_TEST_CASE(shapes_follow_the_format) {
    BOOST_TEST(get_tensor_shape({format::bgr8, {6, 4}}) == (shape{4, 6, 3}));
    BOOST_TEST(get_tensor_shape({format::rgb32f.as_planar(), {6, 4}}, 2) == (shape{2, 3, 4, 6}));
    BOOST_TEST(get_tensor_shape({format::nv12, {6, 4}}) == (shape{6, 6}));
    const image_spec gray{format::mono8, {6, 4}};
    BOOST_TEST(!get_batch_size({.shape = {4, 6, 1}}, gray).has_value());
    BOOST_TEST(get_batch_size({.shape = {5, 4, 6}}, gray).value_or(0) == 5);
}

BOOST_FIXTURE_TEST_CASE(batch_runs_into_a_transposed_target, device_fixture) {
    const cv::Mat batch = make_noise({6, 2 * 4}, CV_8UC1);
    const cv::Mat transposed(6, 2 * 4, CV_8UC1);
    const plan brighten{gpu, {scale(1, 9)}, format::mono8, {6, 4}};
    const std::array sources{tensor_view{.data = batch.data, .shape = {2, 4, 6}}};
    std::array targets{
        tensor_view{.data = transposed.data, .shape = {2, 4, 6}, .strides = {4, 1, 8}}};
    run_tensors(brighten, sources, targets);
    BOOST_TEST(check_bytes_equal(transposed.t(), batch + 9));
    targets.front().shape.front() = 1;
    FERRY_CHECK_ERROR("a target holds 1 images, expected 2",
                      run_tensors(brighten, sources, targets));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
