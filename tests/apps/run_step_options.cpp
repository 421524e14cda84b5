// Tests that ferry-run passes its options for model inputs, raw images and views to the library.

#include "apps/steps_fixture.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(run_step_options, steps_fixture)

BOOST_AUTO_TEST_CASE(model_input_options_match_the_library) {
    const pipeline steps{
        resize_shorter_side(20, {.interpolation = interpolation::cubic, .antialias = true}),
        crop_center({14, 14}),
        pad_to_multiple(8),
        convert(format::rgb32f),
        clamp(0.1, 0.9),
        quantize(0.004, -128)};
    BOOST_TEST(check_bytes_equal(
        run_to_array(
            "in.png --resize-shorter-side 20 --antialias --interpolation cubic --crop-center 14x14 "
            "--pad-to-multiple 8 --to rgb32f --clamp 0.1:0.9 --quantize 0.004:-128",
            "|i1", "16, 16, 3", {16, 16}, CV_8SC3),
        run_on_host(device{}, steps, input_image)));

    const pipeline configured = read_preprocessor(write_file("config.json", R"({"size": 16})"));
    BOOST_TEST(check_bytes_equal(
        run_to_array("in.png --preprocessor config.json", "<f4", "3, 16, 16", {16, 48}, CV_32F),
        run_on_host(device{}, configured, input_image)));
}

BOOST_AUTO_TEST_CASE(raw_options_match_the_library) {
    const cv::Mat packed = make_noise({48, 16}, CV_8UC1);
    write_file("in.raw", {packed.ptr<char>(), packed.total()});
    const cv::Matx33d matrix{1.5, -0.5, 0, 0, 1, 0, 0.25, 0, 0.75};
    save_image("gains.pfm", cv::Mat3f(2, 2, cv::Vec3f{1.25, 1, 1.5}));
    const pipeline steps{black_level({200, 210, 220, 230}, 4000),
                         lens_shading(cv::Mat3f(2, 2, cv::Vec3f{1.5, 1, 1.25})),
                         white_balance({1.2, 1, 1.1}),
                         demosaic(),
                         convert(format::rgb32f),
                         colour_matrix(matrix),
                         linear_to_srgb(),
                         convert(format::bgr8)};
    BOOST_TEST(check_bytes_equal(
        run_to_image("in.raw --raw BayerGR12p:32x16 --black-level 200,210,220,230:4000 "
                     "--lens-shading gains.pfm "
                     "--white-balance 1.2,1,1.1 --demosaic malvar --to rgb32f "
                     "--color-matrix 1.5,-0.5,0,0,1,0,0.25,0,0.75 --linear-to-srgb --to bgr8"),
        run_on_host(device{}, steps, format::named("bayer_grbg12p"), packed)));
}

BOOST_AUTO_TEST_CASE(written_calibration_describes_the_view) {
    const rig pair = read_rig(pair_file);
    const camera lens = pair.cameras[0].camera;
    const camera view = fit_view(
        lens,
        {.horizontal_fov_degrees = 70, .model = lens_model::cylindrical, .size = cv::Size{40, 20}});
    BOOST_TEST(
        check_bytes_equal(run_to_image("in.png --undistort pair.yaml --camera cam0 --fov 70 "
                                       "--projection cylindrical --view-size 40x20 "
                                       "--write-calibration view.yaml --calibration-format opencv"),
                          run_on_host(device{}, {undistort(lens, view)}, input_image)));
    BOOST_CHECK(read_camera(path("view.yaml")) == view);

    require_success(
        "in.png --rectify pair.yaml --camera cam0 --balance 1 --resize 32x24 --write-calibration "
        "view.yaml -o out.png");
    const camera expected =
        fit_stereo_view(pair.cameras[0], pair.cameras[1], {.balance = 1}).scaled({32, 24});
    BOOST_TEST(check_near(1e-9, read_camera(path("view.yaml")).intrinsics().matrix(),
                          expected.intrinsics().matrix()));
}

BOOST_AUTO_TEST_CASE(invalid_options_are_named) {
    check_fails("in.png --demosaic malvar -o out.png", "Bayer mosaic");
    check_fails("in.png --balance 1 -o out.png", "need --undistort or --rectify", 2);
    check_fails("in.png --undistort pair.yaml --fov 190 -o out.png",
                "--fov: horizontal_fov_degrees");
    check_fails("in.png --resize 8x8 --write-calibration view.yaml -o out.png",
                "the output has no camera");
    check_fails(
        "in.png --undistort pair.yaml --camera cam0 --write-calibration pair.yaml -o out.png",
        "would overwrite");
    BOOST_TEST(read_file("pair.yaml") == stereo_calibration);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
