// Known-answer tests, whose expected values are derived from the formulas and not from the
// reference implementation. Most cover cases in which other libraries had bugs.

#include <bit>

#include "reference/test_utilities.hpp"

namespace ferry::test {

BOOST_FIXTURE_TEST_SUITE(known_answers, device_fixture)

BOOST_AUTO_TEST_CASE(positions_are_not_rounded_to_a_grid) {
    const cv::Mat map = make_row<cv::Vec2f>({{0.01F, 0}});
    BOOST_TEST(check_near(1e-5, run_on_host(gpu, {remap(map)}, make_row<float>({0, 255})),
                          make_row({2.55F})));
}

BOOST_AUTO_TEST_CASE(resize_aligns_image_edges) {
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {resize({4, 1})}, make_row<uchar>({0, 100})),
                                 make_row<uchar>({0, 25, 75, 100})));
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {resize({3, 1}, {interpolation::nearest})},
                                             make_row<uchar>({0, 1, 2, 3, 4})),
                                 make_row<uchar>({0, 2, 4})));
}

BOOST_AUTO_TEST_CASE(cubic_sampling_ignores_earlier_border_and_cropped_pixels) {
    const step enlarge = resize({15, 15}, {interpolation::cubic});
    const cv::Mat constant_image = make_constant_image({15, 15}, 100);
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {rotate(90), enlarge}, make_constant_image({6, 6}, 100)), constant_image));
    cv::Mat bordered_image = make_constant_image({10, 10}, 255);
    const cv::Rect inner_region{2, 2, 6, 6};
    bordered_image(inner_region) = 100;
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {flip(flip_axis::vertical), crop(inner_region), enlarge}, bordered_image),
        constant_image));
}

BOOST_AUTO_TEST_CASE(out_of_range_fill_saturates_in_area_sampling) {
    const step shrink = affine({0.25, 0, 0, 0, 0.25, 0}, cv::Size{1, 1},
                               {.interpolation = interpolation::area, .fill = 1000});
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {shrink}, make_constant_image({8, 8}, 200)),
                                 make_constant_image({1, 1}, 255)));
}

BOOST_AUTO_TEST_CASE(stencil_reads_nothing_outside_region) {
    const cv::Mat row = make_row<uchar>({90, 0, 0, 0, 90});
    const cv::Rect inner_region{1, 0, 3, 1};
    const plan blur{gpu, {box(3)}, format::mono8, inner_region.size()};
    const cv::Mat black = make_constant_image(inner_region.size(), 0);
    BOOST_TEST(check_bytes_equal(run_on_host(blur, row(inner_region)), black));
    BOOST_TEST(check_bytes_equal(download(blur.run(upload(gpu, row).region(inner_region))), black));
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {crop(inner_region), box(3)}, row), black));
}

BOOST_AUTO_TEST_CASE(nv12_decodes_with_per_plane_pitches_in_each_coding) {
    const cv::Mat bytes = make_row<uchar>({120, 120, 120, 120, 255, 255, 255, 255,  //
                                           120, 120, 120, 120, 255, 255, 255, 255,  //
                                           100, 170, 100, 170, 255, 255});
    const frame memory = upload(gpu, bytes);
    const std::array<plane_placement, 2> planes{{{0, 8}, {16, 6}}};
    for (const auto& [coding, rgb] : {std::pair{format::nv12, cv::Scalar{188, 98, 65}},
                                      {format::nv12.with(yuv_matrix::bt709), {196, 105, 62}},
                                      {format::nv12.with(yuv_range::full), {179, 100, 70}}}) {
        const frame source{gpu, memory.buffer(), coding, {4, 2}, planes};
        const plan decode_plan{gpu, {convert(format::rgb8)}, coding, source.size()};
        BOOST_TEST(check_near(1, download(decode_plan.run(source)), cv::Mat(2, 4, CV_8UC3, rgb)));
    }
}

BOOST_AUTO_TEST_CASE(letterbox_pads_evenly_with_fill, *skip_on_simulator()) {
    cv::Mat1f expected(640, 640, 0.447059F);
    expected.rowRange(140, 500) = 1;
    BOOST_TEST(check_near(1e-6,
                          run_on_host(gpu, {letterbox({640, 640}, 114), convert(format::mono32f)},
                                      make_constant_image({1920, 1080}, 255)),
                          expected));
}

BOOST_AUTO_TEST_CASE(integers_are_rounded_and_saturated) {
    const cv::Mat values = make_row<float>(
        {0.4F / 255, 0.6F / 255, 99.7F / 255, -1, 2, 1e20F, -INFINITY, INFINITY, NAN});
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {convert(format::mono8)}, values),
                                 make_row<uchar>({0, 1, 100, 0, 255, 255, 0, 255, 0})));
}

BOOST_AUTO_TEST_CASE(scalar_channel_values_use_default_alpha) {
    BOOST_TEST((channel_values{2}.with_alpha(9) == std::vector<float>{2, 2, 2, 9}));
    BOOST_TEST((channel_values{1, 2, 3}.with_alpha(9) == std::vector<float>{1, 2, 3, 9}));
    BOOST_TEST(
        (channel_values{cv::Scalar{1, 2, 3, 4}}.with_alpha(9) == std::vector<float>{1, 2, 3, 4}));
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {threshold(100)}, make_row<cv::Vec4b>({{99, 100, 101, 7}})),
        make_row<cv::Vec4b>({{0, 0, 255, 7}})));
}

BOOST_AUTO_TEST_CASE(remap_fills_nonfinite_and_huge_positions) {
    const cv::Mat map = make_row<cv::Vec2f>(
        {{NAN, 0}, {0, NAN}, {INFINITY, 0}, {0, -INFINITY}, {3e9F, 0}, {-3e38F, 3e38F}, {1, 0}});
    BOOST_TEST(
        check_bytes_equal(run_on_host(gpu, {remap(map, {.fill = 7})}, make_row<float>({1, 2})),
                          make_row<float>({7, 7, 7, 7, 7, 7, 2})));
}

BOOST_AUTO_TEST_CASE(point_clouds_preserve_packed_colors) {
    // The second packed color, read as a float, is a signaling NaN.
    const auto make_point = [](float x, std::uint32_t color) {
        return cv::Vec4f{x, x, x, std::bit_cast<float>(color)};
    };
    const std::array points{make_point(1, 0xff102000), make_point(3, 0xff801020)};
    const std::array expected{make_point(2, 0xff102000), make_point(2, 0xff102000),
                              make_point(6, 0xff801020), make_point(6, 0xff801020)};
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {resize({4, 1}), scale(2)}, format::xyzrgb32f,
                                             cv::Mat{points}.reshape(4, 1)),
                                 cv::Mat{expected}.reshape(4, 1)));
}

BOOST_AUTO_TEST_CASE(missing_depth_stays_missing) {
    const cv::Mat metres = make_row<float>({2, 0, NAN, 65.535F, 66, INFINITY, -1});
    BOOST_TEST(
        check_bytes_equal(run_on_host(gpu, {convert(format::depth16)}, format::depth32f, metres),
                          make_row<ushort>({2000, 0, 0, 65535, 0, 0, 0})));
    BOOST_TEST(check_bytes_equal(run_on_host(gpu, {scale(2, 5), resize({6, 1})}, format::depth16,
                                             make_row<ushort>({10, 0, 30})),
                                 make_row<ushort>({25, 25, 0, 0, 65, 65})));
}

BOOST_AUTO_TEST_CASE(camera_warps_sample_known_positions, *skip_on_simulator()) {
    const auto get_sampling_position = [&](const camera& source, const step& warp,
                                           cv::Point output) {
        return cv::Vec2d{
            run_on_host(gpu, {warp}, make_coordinate_image(source.size())).at<cv::Vec2f>(output)};
    };
    const sampling sentinel_fill{.fill = -1};
    const camera euroc = make_euroc_camera();
    BOOST_TEST(check_near(1e-3, get_sampling_position(euroc, undistort(euroc), {0, 0}),
                          cv::Vec2d(73.7134, 49.9357)));

    // Pixels 50 and 180 of this view look along (0.5, 0, 1) and (1.8, 0, 1).
    const camera barrel{
        {640, 480}, {500, 500, 320, 240}, lens_model::radial_tangential, {-0.3, 0, 0, 0}};
    const step widen = undistort(barrel, camera{{200, 4}, {100, 100, 0, 0}}, sentinel_fill);
    BOOST_TEST(
        check_near(1e-3, get_sampling_position(barrel, widen, {50, 0}), cv::Vec2d(551.25, 240)));
    BOOST_TEST(check_near(0, get_sampling_position(barrel, widen, {180, 0}), cv::Vec2d(-1, -1)));

    const camera fisheye{{1280, 8}, {300, 300, 640, 4}, lens_model::fisheye, {0, 0, 0, 0}};
    const step look_right =
        reproject(fisheye, camera{{4, 4}, {100, 100, 0, 0}}, make_yaw_rotation(-100));
    BOOST_TEST(check_near(5e-3, get_sampling_position(fisheye, look_right, {0, 0}),
                          cv::Vec2d(1163.60, 4)));

    const camera pinhole{{640, 480}, {500, 500, 320, 240}};
    BOOST_TEST(
        check_near(5e-3,
                   get_sampling_position(pinhole, rectify(pinhole, {pinhole, make_yaw_rotation(1)}),
                                         {320, 240}),
                   cv::Vec2d(320 - 8.73, 240)));
}

BOOST_AUTO_TEST_CASE(undistort_inverts_strongly_distorted_target_lens, *skip_on_simulator()) {
    const camera pincushion{
        {320, 8}, {100, 100, 4, 3}, lens_model::radial_tangential, {0.5, 0, 0, 0}};
    const cv::Mat2f positions = run_on_host(gpu, {undistort(pincushion.undistorted(), pincushion)},
                                            make_coordinate_image({320, 8}));
    BOOST_TEST(check_near(1e-3, positions(3, 304), cv::Vec2f(149.616F, 3)));
}

BOOST_AUTO_TEST_CASE(upsampled_depth_has_no_holes, *skip_on_simulator()) {
    const camera low_resolution{{320, 240}, {262.5, 262.5, 159.5, 119.5}};
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {undistort(low_resolution, low_resolution.scaled({640, 480}))},
                    format::depth16, cv::Mat1w(low_resolution.size(), 1000)),
        cv::Mat1w(480, 640, 1000)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
