#include <array>

#include <ferry/ferry.hpp>

#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

BOOST_AUTO_TEST_SUITE(formats)

BOOST_AUTO_TEST_CASE(format_names_round_trip) {
    const std::vector<std::pair<format, std::string>> cases{
        {format::mono8, "mono8"},
        {format::mono16, "mono16"},
        {format::bgr8, "bgr8"},
        {format::rgba32f, "rgba32f"},
        {format::rgb16f.as_planar(), "rgb16f_planar"},
        {{layout::bgr, CV_8S}, "bgr8s"},
        {{layout::pair, CV_64F}, "pair64f"},
        {format::depth16, "depth16"},
        {format::bayer_rggb8, "bayer_rggb8"},
        {format::yuyv, "yuyv"},
        {format::nv12.with(yuv_matrix::bt709).with(yuv_range::full), "nv12_bt709_full"},
        {format::p010.with(yuv_matrix::bt2020).with(chroma_siting::top_left),
         "p010_bt2020_topleft"},
        {{.order = layout::i422, .depth = CV_16U, .bits = 12}, "yuv422p12"},
        {format::bgra8.with(alpha_mode::straight), "bgra8_straight"},
    };
    for (const auto& [pixel_format, name] : cases) {
        BOOST_TEST(pixel_format.name() == name);
        BOOST_TEST((format::named(name) == pixel_format), name);
    }
    BOOST_TEST((format::named("NV12") == format::nv12));
    for (const char* const unknown_name : {"bgr9", "nv12_planar", "mono8_bt709", "bgr"}) {
        FERRY_CHECK_ERROR(unknown_name, format::named(unknown_name));
    }
}

BOOST_AUTO_TEST_CASE(parser_accepts_ffmpeg_and_ros_names) {
    for (const auto& [alias, name] : {std::pair{"yuv420p", "i420"},
                                      {"yuvj422p", "i422_full"},
                                      {"yuv420p10le_bt709", "yuv420p10_bt709"},
                                      {"p010le", "p010"},
                                      {"gray16le", "mono16"},
                                      {"rgb24", "rgb8"},
                                      {"bgr0", "bgra8"},
                                      {"yuyv422", "yuyv"},
                                      {"yuv422", "uyvy"},
                                      {"yuv422_yuy2", "yuyv"},
                                      {"16UC1", "mono16"},
                                      {"32FC3", "bgr32f"}}) {
        BOOST_TEST(format::named(alias).name() == name);
    }
    FERRY_CHECK_ERROR("big-endian", format::named("gray16be"));
}

BOOST_AUTO_TEST_CASE(format_is_derived_from_every_mat_type) {
    constexpr std::array layouts{layout::mono, layout::pair, layout::bgr, layout::bgra};
    for (const int type : get_all_mat_types()) {
        const format actual = format::of(type);
        BOOST_TEST((actual.order == layouts.at(CV_MAT_CN(type) - 1)));
        BOOST_TEST(actual.mat_type() == type);
        BOOST_TEST(actual.channels() == CV_MAT_CN(type));
    }
    FERRY_CHECK_ERROR("channels", format::of(CV_8UC(5)));
}

BOOST_AUTO_TEST_CASE(plane_geometry_matches_opencv) {
    struct test_case {
        format pixel_format;
        int plane_count;
        cv::Size stacked_size;
        cv::Size last_plane_size;
        int last_plane_type;
    };
    const cv::Size image_size{8, 4};
    for (const test_case& expected : {
             test_case{format::bgr8, 1, image_size, image_size, CV_8UC3},
             test_case{format::nv12, 2, {8, 6}, {4, 2}, CV_8UC2},
             test_case{format::i420, 3, {8, 6}, {4, 2}, CV_8UC1},
             test_case{format::i422, 3, {8, 8}, {4, 4}, CV_8UC1},
             test_case{format::nv24, 2, {8, 12}, image_size, CV_8UC2},
             test_case{format::p010, 2, {8, 6}, {4, 2}, CV_16UC2},
             test_case{format::yuyv, 1, image_size, image_size, CV_8UC2},
             test_case{format::bayer_rggb16, 1, image_size, image_size, CV_16UC1},
             test_case{format::rgb32f.as_planar(), 3, {8, 12}, image_size, CV_32FC1},
         }) {
        BOOST_TEST_INFO_SCOPE(expected.pixel_format.name());
        BOOST_TEST(expected.pixel_format.channels() == 3);
        BOOST_TEST(expected.pixel_format.get_plane_count() == expected.plane_count);
        BOOST_TEST(expected.pixel_format.mat_size(image_size) == expected.stacked_size);
        BOOST_TEST(expected.pixel_format.image_size(expected.stacked_size) == image_size);
        BOOST_TEST(expected.pixel_format.plane_size(expected.plane_count - 1, image_size) ==
                   expected.last_plane_size);
        BOOST_TEST(expected.pixel_format.plane_type(expected.plane_count - 1) ==
                   expected.last_plane_type);
    }
}

BOOST_AUTO_TEST_CASE(invalid_sizes_throw) {
    FERRY_CHECK_ERROR("even", format::bayer_rggb8.require_size({4, 3}));
    FERRY_CHECK_ERROR("even", format::yuyv.require_size({3, 2}));
    BOOST_CHECK_NO_THROW(format::yuyv.require_size({2, 3}));
    FERRY_CHECK_ERROR("empty", format::bgr8.require_size({0, 3}));
    FERRY_CHECK_ERROR("empty", format::bgr8.require_size({4, -1}));
    FERRY_CHECK_ERROR("7 rows", format::nv12.image_size({4, 7}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
