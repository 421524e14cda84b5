#include <format>

#include <opencv2/calib3d.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <ferry/calibration.hpp>
#include <ferry/plan.hpp>
#include <ferry/warps.hpp>

#include "apps/corpus.hpp"
#include "apps/steps_fixture.hpp"
#include "io/image/read_image.hpp"
#include "support/images.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

assertion_result check_within(double tolerance, const cv::Mat& actual, const cv::Mat& expected) {
    if (actual.size() != expected.size() || actual.type() != expected.type()) {
        return check_bytes_equal(actual, expected);
    }
    const double difference = cv::norm(actual, expected, cv::NORM_INF);
    assertion_result result{difference <= tolerance};
    result.message() << "they differ by " << difference;
    return result;
}

/// OpenCV rounds positions to 1/32 pixel, which costs up to 4 levels at an edge along each axis.
constexpr double opencv_tolerance = 8;

cv::Mat remap_with_opencv(const cv::Mat& image, const camera& lens, const rectification& view) {
    cv::Mat xs;
    cv::Mat ys;
    cv::initUndistortRectifyMap(lens.intrinsics().matrix(), lens.distortion(), view.rotation,
                                view.camera.intrinsics().matrix(), image.size(), CV_32F, xs, ys);
    cv::Mat result;
    cv::remap(image, result, xs, ys, cv::INTER_LINEAR);
    return result;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(ferry_run, steps_fixture)

BOOST_AUTO_TEST_CASE(steps_apply_in_command_line_order) {
    cv::Mat expected;
    cv::flip(input_image({3, 5, 20, 10}), expected, 1);
    BOOST_TEST(
        check_bytes_equal(run_to_image("in.png --crop 20x10+3+5 --flip horizontal"), expected));
    cv::flip(input_image, expected, 1);
    BOOST_TEST(check_bytes_equal(run_to_image("--flip horizontal in.png --crop 20x10+3+5"),
                                 expected({3, 5, 20, 10})));
    cv::rotate(input_image, expected, cv::ROTATE_90_CLOCKWISE);
    cv::flip(expected, expected, 0);
    BOOST_TEST(check_bytes_equal(run_to_image("in.png --rotate -90 --flip both --flip vertical"),
                                 expected));
}

BOOST_AUTO_TEST_CASE(selected_camera_is_undistorted_or_rectified) {
    const rig pair = read_rig(pair_file);
    const camera& lens = pair.at("cam1").camera;
    BOOST_TEST(check_within(opencv_tolerance,
                            run_to_image("in.png --undistort pair.yaml --camera cam1"),
                            remap_with_opencv(input_image, lens, {lens, cv::Matx33d::eye()})));
    const stereo_rectification views = rectify_stereo(pair.at("cam0"), pair.at("cam1"));
    BOOST_TEST(check_within(opencv_tolerance,
                            run_to_image("in.png --rectify pair.yaml --camera cam1"),
                            remap_with_opencv(input_image, lens, views.second)));
    check_fails("in.png --rectify pair.yaml -o out.png", "cam0, cam1 (with --camera)");
    check_fails("in.png --resize 32x24 --undistort pair.yaml --camera cam0 -o out.png", "64x48");
}

BOOST_AUTO_TEST_CASE(matrix_maps_source_to_destination) {
    cv::Mat expected;
    cv::warpAffine(input_image, expected, cv::Matx23d{-1, 0, 70, 0, 1, 4}, input_image.size(),
                   cv::INTER_NEAREST, cv::BORDER_REFLECT);
    BOOST_TEST(check_bytes_equal(
        run_to_image("in.png --warp -1,0,70,0,1,4 --border reflect --interpolation nearest"),
        expected));
    cv::warpPerspective(input_image, expected, cv::Matx33d{1, 0.1, 2, 0, 1, 3, 0.002, 0, 1},
                        input_image.size(), cv::INTER_LINEAR, cv::BORDER_CONSTANT, {10, 20, 30});
    BOOST_TEST(check_within(opencv_tolerance,
                            run_to_image("in.png --warp '1,.1,2, 0,1,3, 2e-3,0,1' --fill 10,20,30"),
                            expected));
}

BOOST_AUTO_TEST_CASE(detector_pipeline_writes_normalized_rgb_planes) {
    const cv::Mat tensor =
        run_to_array("in.png --letterbox 64x64 --to rgb32f --normalize imagenet --planar", "<f4",
                     "3, 64, 64", {64, 192}, CV_32F);
    cv::Mat padded;
    cv::copyMakeBorder(input_image, padded, 8, 8, 0, 0, cv::BORDER_CONSTANT, cv::Scalar::all(114));
    const cv::Vec3d mean{0.485, 0.456, 0.406};
    const cv::Vec3d deviation{0.229, 0.224, 0.225};
    for (int plane = 0; plane < 3; ++plane) {
        cv::Mat expected;
        cv::extractChannel(padded, expected, 2 - plane);
        expected.convertTo(expected, CV_32F, 1 / (255 * deviation[plane]),
                           -mean[plane] / deviation[plane]);
        BOOST_TEST(check_within(1e-4, tensor.rowRange(64 * plane, 64 * (plane + 1)), expected));
    }
}

BOOST_AUTO_TEST_CASE(letterbox_pads_with_gray_or_fill_at_any_depth) {
    save_image("deep.png", make_noise({8, 4}, CV_16UC1));
    BOOST_TEST(run_to_image("deep.png --letterbox 8x8").at<ushort>(0, 0) == 114 * 257);
    BOOST_TEST(run_to_image("deep.png --letterbox 8x8 --fill 7").at<ushort>(0, 0) == 7);
}

BOOST_AUTO_TEST_CASE(rgb_is_swapped_for_images_and_kept_for_npy) {
    BOOST_TEST(check_bytes_equal(run_to_image("in.png --to rgb8"), input_image));
    cv::Mat rgb;
    cv::cvtColor(input_image, rgb, cv::COLOR_BGR2RGB);
    BOOST_TEST(check_bytes_equal(
        run_to_array("in.png --to rgb8", "|u1", "48, 64, 3", {64, 48}, CV_8UC3), rgb));
}

BOOST_AUTO_TEST_CASE(half_floats_are_written_to_npy) {
    save_image("grey.png", make_constant_image({5, 3}, 51));
    cv::Mat values;
    run_to_array("grey.png --to mono16f --normalize 0.7/0.25", "<f2", "3, 5", {5, 3}, CV_16F)
        .convertTo(values, CV_32F);
    BOOST_TEST(check_within(1e-3, values, cv::Mat(3, 5, CV_32F, cv::Scalar{-2})));
}

BOOST_AUTO_TEST_CASE(intensity_steps_match_formulas) {
    save_image("ramp.png", cv::Mat_<uchar>({1, 3}, {10, 37, 130}));
    // 2 * 37 - 23 is a fifth of white.
    BOOST_TEST(check_bytes_equal(run_to_image("ramp.png --scale 2:-23 --gamma 2"),
                                 cv::Mat_<uchar>({1, 3}, {0, 10, 220})));
    BOOST_TEST(check_bytes_equal(run_to_image("ramp.png --threshold 37"),
                                 cv::Mat_<uchar>({1, 3}, {0, 0, 255})));
}

BOOST_AUTO_TEST_CASE(stencils_agree_with_opencv) {
    const cv::Mat gray = make_noise({20, 12}, CV_8UC1);
    save_image("grey.png", gray);
    cv::Mat expected;
    cv::medianBlur(gray, expected, 3);
    cv::erode(expected, expected, cv::Mat{});
    cv::dilate(expected, expected, cv::Mat::ones(5, 5, CV_8U));
    BOOST_TEST(
        check_bytes_equal(run_to_image("grey.png --median 3 --erode 3 --dilate 5"), expected));

    gray.convertTo(expected, CV_32F, 1 / 255.0);
    cv::GaussianBlur(expected, expected, {5, 5}, 0.6);
    cv::blur(expected, expected, {3, 3});
    cv::Mat gradient_x;
    cv::Mat gradient_y;
    cv::Sobel(expected, gradient_x, CV_32F, 1, 0);
    cv::Sobel(expected, gradient_y, CV_32F, 0, 1);
    cv::magnitude(gradient_x, gradient_y, expected);
    BOOST_TEST(check_within(
        1e-4, run_to_image("grey.png --blur 0.6 --box 3 --sobel --to mono32f", "out.tiff"),
        expected));
}

BOOST_AUTO_TEST_CASE(raw_file_holds_exactly_one_frame) {
    const std::string nv12 = std::string(8, 120) + "\x64\xAA\x64\xAA";
    BOOST_TEST(check_within(1, run_to_image(write_file("a.yuv", nv12) + " --raw nv12:4x2"),
                            cv::Mat(2, 4, CV_8UC3, cv::Scalar{65, 98, 188})));
    check_fails("a.yuv --raw nv12:4x4 -o out.png", "has 12 bytes, but a 4x4 nv12 frame has 24");
    check_fails("a.yuv --raw nv12:2x2 -o out.png", "has 12 bytes, but a 2x2 nv12 frame has 6");
    check_fails("a.yuv --raw yuyv:3x2 -o out.png", "--raw: ");
}

BOOST_AUTO_TEST_CASE(depth_is_not_interpolated) {
    save_image("depth.png", cv::Mat_<ushort>({1, 2}, {5000, 10'000}));
    BOOST_TEST(check_within(
        1e-6, run_to_image("depth.png --depth 5000 --resize 4x1 --to depth32f", "out.tiff"),
        cv::Mat_<float>({1, 4}, {1, 1, 2, 2})));
    check_fails("in.png --depth 1000 -o out.png", "mono16 or mono32f, not bgr8");
}

BOOST_AUTO_TEST_CASE(explain_needs_no_output) {
    require_success("in.png --crop 20x10+3+5 --flip horizontal --explain");
    const std::string text = read_file("out");
    const pass_info pass =
        plan{device{}, {crop({3, 5, 20, 10}), flip(flip_axis::horizontal)}, format::bgr8, {64, 48}}
            .passes()
            .at(0);
    const std::string expected = std::format(
        "device: {}\ninput: 64x48 bgr8\npass 1: crop, flip -> 20x10 bgr8\n"
        "  element type: {}\n  schedule: {}\n  rationale: {}\n  bytes: {} read, 600 written\n"
        "output 1 (image): 20x10 bgr8\ntotal bytes moved: {}\n\n",
        device{}.name(), pass.element_type, pass.schedule, pass.rationale, pass.bytes_read,
        pass.bytes_read + 600);
    BOOST_TEST(text.substr(0, expected.size()) == expected);
    BOOST_TEST(text.find("kernel") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(invalid_value_error_names_option) {
    for (const auto& [option, cause] : {std::pair{"--resize 640", "--resize: '640' is not a size"},
                                        {"--crop 4x4", "--crop: '4x4' is not a rectangle"},
                                        {"--flip up", "horizontal, vertical, both"},
                                        {"--blur 1,5", "--blur: '1,5' is not a number"},
                                        {"--rotate nan", "--rotate: 'nan' is not a number"},
                                        {"--box 2.5", "--box: '2.5' is not an integer"},
                                        {"--warp 1,2,3", "6 or 9 numbers, not 3"},
                                        {"--normalize 0.5", "MEAN/DEVIATION"},
                                        {"--scale 1/255", "--scale: '1/255' is not a number"},
                                        {"--fill 1,2", "one, three or four numbers"},
                                        {"--to jpeg", "--to: "},
                                        {"--border wrap", "--border: 'wrap' is not one of"},
                                        {"--depth 0", "must be positive"},
                                        {"--undistort none.yaml", "none.yaml"}}) {
        check_fails(std::string{"in.png -o out.png "} + option, cause);
    }
    check_fails("in.png", "expected -o OUTPUT", 2);
    check_fails("-o out.png", "expected at least one input", 2);
}

BOOST_AUTO_TEST_CASE(failed_run_leaves_output_unchanged) {
    const std::string old = write_file("old.png", "old");
    const std::string cut = write_file("cut.png", read_file("in.png").substr(0, 200));
    check_fails(cut + " -o " + old, "truncated");
    check_fails("in.png --crop 100x100+0+0 -o " + old, "crop");
    check_fails("in.png --to rgb32f -o " + old, "would lose");
    check_fails("in.png --planar -o " + old, "try .npy");
    check_fails("in.png -o none/out.npy", "does not exist");
    check_fails("in.png -o ./in.png", "would replace the input");
    BOOST_TEST(read_file("old.png") == "old");
}

BOOST_AUTO_TEST_CASE(corpus_images_pass_through_unchanged,
                     *boost::unit_test::precondition(has_corpus)) {
    for (const std::string name :
         {"pngsuite/basn0g16.png", "pngsuite/basn3p04.png", "pngsuite/basn6a16.png",
          "jpeg/flower_progressive.jpg", "jpeg/jpg-cmyk-1.jpg", "exif/orientation_6.jpg"}) {
        BOOST_TEST_INFO_SCOPE(name);
        const std::string input = get_corpus_path("images/" + name);
        BOOST_TEST(
            check_bytes_equal(run_to_image("'" + input + "'"), apps::read_image(input).pixels));
    }
}

BOOST_AUTO_TEST_CASE(rig_in_two_files_uses_its_stored_rectification,
                     *boost::unit_test::precondition(has_corpus)) {
    const std::string left = get_corpus_path("calibration/ros/zed_left.yaml");
    const std::string right = get_corpus_path("calibration/ros/zed_right.yaml");
    const rig_camera right_camera = read_rig({left, right}).cameras.at(1);
    cv::resize(input_image, input_image, right_camera.camera.size());
    save_image("large.png", input_image);
    const cv::Mat result = run_to_image(
        std::format("large.png --rectify '{},{}' --camera '{}'", left, right, right_camera.name));
    BOOST_TEST(check_within(
        opencv_tolerance, result,
        remap_with_opencv(input_image, right_camera.camera, right_camera.rectified.value())));
}

BOOST_AUTO_TEST_CASE(requests_beyond_the_limits_are_refused) {
    check_fails("in.png -o out.png --resize 32769x32768", "--resize: 32769x32768 is too large");
    check_fails("in.png -o out.png --letterbox 1048577x1", "1048576 on a side");
    check_fails("in.png -o out.png $(yes -- --sobel | head -n 257)", "at most 256 steps");
    check_fails("in.png -o out.png $(yes -- --sobel | head -n 1000)", "at most 1000 options", 2);
}

BOOST_AUTO_TEST_SUITE_END()
