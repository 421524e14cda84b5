// The error messages for invalid inputs and step arguments, which are thrown no later than the
// construction of a plan.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

struct plan_fixture : device_fixture {
    [[nodiscard]] plan make_plan(const pipeline& steps, const format& input_format = format::bgr8,
                                 cv::Size size = {16, 12}) const {
        return {gpu, steps, input_format, size};
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(errors, plan_fixture)

BOOST_AUTO_TEST_CASE(plan_rejects_unsupported_inputs) {
    FERRY_CHECK_ERROR("yuyv", make_plan({}, format::yuyv, {15, 12}));
    FERRY_CHECK_ERROR("0x4", make_plan({}, format::bgr8, {0, 4}));
    FERRY_CHECK_ERROR("more than 1048576", make_plan({}, format::mono8, {max_side + 1, 1}));
    FERRY_CHECK_ERROR("a buffer of", make_plan({resize({max_side, max_side})}));
    FERRY_CHECK_ERROR("mono64f", make_plan({}, {layout::mono, CV_64F}));
    FERRY_CHECK_ERROR("at most 256 steps", make_plan(pipeline(max_pipeline_steps + 1, scale(1))));
    FERRY_CHECK_ERROR("752x480", plan{gpu, {}, {format::bgr8, {16, 12}, make_euroc_camera()}});
}

BOOST_AUTO_TEST_CASE(plan_rejects_incompatible_steps) {
    FERRY_CHECK_ERROR("need a range", make_plan({histogram()}, format::depth32f));
    FERRY_CHECK_ERROR(
        "step 1 (normalize) cannot take a 8x6 bgr8 image: the input must have a float format",
        make_plan({resize({8, 6}), normalize(0.5, 2)}));
    FERRY_CHECK_ERROR("must be the last step", make_plan({convert(format::nv12), scale(2)}));
    FERRY_CHECK_ERROR("interpolation differs", make_plan({resize({8, 8}, {interpolation::cubic}),
                                                          rotate(5, {interpolation::nearest})}));
    FERRY_CHECK_ERROR("752x480", make_plan({resize({376, 240}), undistort(make_euroc_camera())},
                                           format::bgr8, {752, 480}));
}

BOOST_AUTO_TEST_CASE(warps_reject_invalid_arguments) {
    FERRY_CHECK_ERROR("0x4", make_plan({resize({0, 4})}));
    FERRY_CHECK_ERROR("4x-1", make_plan({letterbox({4, -1})}));
    FERRY_CHECK_ERROR("more than 1048576", make_plan({resize({max_side + 1, 1})}));
    constexpr int max_int = std::numeric_limits<int>::max();
    for (const cv::Rect region :
         {cv::Rect{9, 0, 8, 8}, {-1, 0, 8, 8}, {0, 0, 0, 8}, {max_int, 0, max_int, 1}}) {
        FERRY_CHECK_ERROR("crop", make_plan({crop(region)}));
    }
    FERRY_CHECK_ERROR("finite", make_plan({rotate(NAN)}));
    FERRY_CHECK_ERROR("no inverse", make_plan({affine({1, 2, 0, 2, 4, 0})}));
    FERRY_CHECK_ERROR("no inverse", make_plan({perspective(cv::Matx33d::zeros())}));
    FERRY_CHECK_ERROR("matrix", make_plan({affine(make_translation(NAN))}));
    FERRY_CHECK_ERROR("finite", make_plan({rotate(5, {.fill = INFINITY})}));
    FERRY_CHECK_ERROR("CV_32FC2", make_plan({remap(make_constant_image({4, 4}, 0))}));
    FERRY_CHECK_ERROR("CV_32FC2", make_plan({remap(cv::Mat2f{})}));
    const camera lens = make_euroc_camera().scaled({16, 12});
    FERRY_CHECK_ERROR("rotation", make_plan({reproject(lens, lens, cv::Matx33d::all(NAN))}));
}

BOOST_AUTO_TEST_CASE(point_steps_reject_invalid_arguments) {
    FERRY_CHECK_ERROR("no conversion to yuyv", make_plan({convert(format::yuyv)}));
    FERRY_CHECK_ERROR("no conversion to bayer_rggb8", make_plan({convert(format::bayer_rggb8)}));
    FERRY_CHECK_ERROR("no conversion to depth16", make_plan({convert(format::depth16)}));
    FERRY_CHECK_ERROR("no conversion to bgr8", make_plan({convert(format::bgr8)}, format::pair32f));
    FERRY_CHECK_ERROR("finite", make_plan({scale(NAN)}));
    FERRY_CHECK_ERROR("deviation of channel 1",
                      make_plan({normalize(0, {1, 0, 1})}, format::rgb32f));
    FERRY_CHECK_ERROR("must be RGB or BGR", make_plan({normalize_imagenet()}, format::mono32f));
    FERRY_CHECK_ERROR("at least 3 channels, got 1",
                      make_plan({colour_matrix(cv::Matx33d::eye())}, format::mono8));
    FERRY_CHECK_ERROR("positive", make_plan({gamma_curve(0)}));
    FERRY_CHECK_ERROR("fit a float", make_plan({gamma_curve(1e50)}));
    FERRY_CHECK_ERROR("one row or column", make_plan({lookup(make_constant_image({2, 2}, 0))}));
    FERRY_CHECK_ERROR("one row or column", make_plan({lookup(make_constant_image({1, 1}, 0))}));
    FERRY_CHECK_ERROR("2 channels", make_plan({lookup(make_noise({4, 1}, CV_8UC2))}));
}

BOOST_AUTO_TEST_CASE(stencils_reject_invalid_arguments) {
    for (const int width : {-1, 0, 4, max_stencil_width + 2}) {
        FERRY_CHECK_ERROR("odd and from 1 to 1023", make_plan({box(width)}));
        FERRY_CHECK_ERROR("odd and from 1 to 1023", make_plan({erode(width)}));
    }
    for (const double sigma : {0.0, -1.0, 171.0, double{NAN}}) {
        FERRY_CHECK_ERROR("sigma", make_plan({gaussian(sigma)}));
    }
    FERRY_CHECK_ERROR("3 or 5", make_plan({median(7)}));
    FERRY_CHECK_ERROR("odd", make_plan({convolve(cv::Mat1f(2, 3, 1.0F))}));
    FERRY_CHECK_ERROR("one channel", make_plan({convolve(make_noise({3, 3}, CV_8UC3))}));
    FERRY_CHECK_ERROR("finite", make_plan({convolve(cv::Mat1f(3, 3, NAN))}));
    FERRY_CHECK_ERROR("inf at row 0, column 2",
                      make_plan({convolve(make_row<float>({0, 1, INFINITY}))}));
}

BOOST_AUTO_TEST_CASE(steps_reject_operations_that_corrupt_depth) {
    const camera lens = make_euroc_camera().scaled({16, 12});
    FERRY_CHECK_ERROR("cannot be mixed", make_plan({median(3)}, format::depth16));
    FERRY_CHECK_ERROR("cannot be mixed", make_plan({box(3)}, format::xyzrgb32f));
    FERRY_CHECK_ERROR("distances",
                      make_plan({reproject(lens, lens, make_yaw_rotation(1))}, format::depth32f));
    FERRY_CHECK_ERROR("units_per_metre",
                      make_plan({convert(format::depth32f, 0)}, format::depth16));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
