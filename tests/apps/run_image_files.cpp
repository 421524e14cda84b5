// What ferry-run does with an image file's alpha, orientation, pages and metadata.

#include <opencv2/calib3d.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "apps/command_line.hpp"
#include "image_io/inputs.hpp"
#include "io/image/pixels.hpp"

using namespace ferry;
using namespace ferry::apps;
using namespace ferry::test;

namespace {

struct image_file_fixture : command_line {
    image_file_fixture() : command_line{FERRY_RUN} {
        cv::resize(make_noise({8, 6}, CV_8UC3), photograph, {64, 48});
    }

    /// Returns the output's stored pixels, as OpenCV decodes them.
    [[nodiscard]] cv::Mat run_to_image(const std::string& arguments,
                                       const std::string& output = "out.png") const {
        require_success(arguments + " -o " + output);
        return cv::imread(path(output), cv::IMREAD_UNCHANGED);
    }

    cv::Mat photograph;
};

/// The transform that each EXIF code asks for, from the table in the EXIF standard.
cv::Mat apply_exif_code(const cv::Mat& stored, int code) {
    cv::Mat upright = code >= 5 ? cv::Mat{stored.t()} : stored.clone();
    if (code % 4 != 1) {
        cv::flip(upright, upright, std::array{0, 0, 1, -1}.at(code % 4));
    }
    return upright;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(run_image_files, image_file_fixture)

BOOST_AUTO_TEST_CASE(transparent_pixels_add_no_color_and_corners_are_transparent) {
    const cv::Mat stripes =
        cv::repeat(make_row<cv::Vec4b>({cv::Vec4b::all(255), cv::Vec4b::all(0)}), 8, 4);
    write_file("in.png", encode_with_opencv(".png", stripes));
    BOOST_TEST(run_to_image("in.png --resize 4x4").at<cv::Vec4b>(1, 1) ==
               cv::Vec4b(255, 255, 255, 128));
    BOOST_TEST(run_to_image("in.png --blur 1").at<cv::Vec4b>(4, 4)[0] == 255);
    BOOST_TEST(run_to_image("in.png --rotate 30").at<cv::Vec4b>(0, 0)[3] == 0);
    require_success("in.png --stats --json");
    BOOST_TEST(read_file("out").contains(R"("format":"bgra8")"));
}

BOOST_AUTO_TEST_CASE(lens_is_applied_to_the_pixels_that_it_describes) {
    write_file("cameras.txt", "1 OPENCV 64 48 50 52 29.5 22.5 -0.25 0.06 0.01 -0.02\n");
    write_file("opencv.yaml",
               "image_width: 64\nimage_height: 48\nK: [50, 0, 29, 0, 52, 22, 0, 0, 1]\n"
               "D: [-0.25, 0.06, 0.01, -0.02, 0]\n");
    const auto undistort_with_opencv = [](const cv::Mat& image) {
        cv::Mat result;
        cv::undistort(image, result, cv::Matx33d{50, 0, 29, 0, 52, 22, 0, 0, 1},
                      cv::Vec4d{-0.25, 0.06, 0.01, -0.02});
        return result;
    };
    const std::string jpeg = encode_with_opencv(".jpg", photograph);
    const cv::Mat stored = decode_with_opencv(jpeg);
    for (const int code : {3, 5, 6}) {
        BOOST_TEST_INFO_SCOPE("orientation " << code);
        write_file("in.jpg", insert_jpeg_exif(jpeg, make_orientation_exif(code)));
        const cv::Mat expected = apply_exif_code(undistort_with_opencv(stored), code);
        // OpenCV rounds positions to 1/32 pixel.
        constexpr double tolerance = 4;
        BOOST_TEST(cv::norm(run_to_image("in.jpg --undistort cameras.txt"), expected,
                            cv::NORM_INF) <= tolerance);
        require_success("in.jpg --undistort cameras.txt -o -");
        BOOST_TEST(read_file("out") == image_io::view_bytes(cv::imread(path("out.png"))));
        // OpenCV calibrates upright images, so its file describes those if their size fits.
        BOOST_TEST(
            cv::norm(run_to_image("in.jpg --undistort opencv.yaml"),
                     code == 3 ? undistort_with_opencv(apply_exif_code(stored, code)) : expected,
                     cv::NORM_INF) <= tolerance);
    }
}

BOOST_AUTO_TEST_CASE(premultiplied_colors_are_divided_for_nonlinear_steps_and_raw_frames) {
    BOOST_TEST_REQUIRE(
        cv::imwrite(path("in.exr"), cv::Mat4f(4, 4, cv::Vec4f{0.1F, 0.2F, 0.4F, 0.5F})));
    BOOST_TEST(run_to_image("in.exr --gamma 2 --to bgra8").at<cv::Vec4b>(0) ==
               cv::Vec4b(10, 41, 163, 128));
    require_success("in.exr --to bgra8 -o -");
    BOOST_TEST(read_file("out").starts_with("\x33\x66\xCC\x80"));
}

BOOST_AUTO_TEST_CASE(drop_removes_metadata) {
    write_file("in.jpg",
               insert_jpeg_exif(encode_with_opencv(".jpg", photograph), make_orientation_exif(1)));
    require_success("in.jpg -o out.jpg");
    BOOST_TEST(read_file("out.jpg").contains("Exif"));
    require_success("in.jpg --drop metadata -o out.jpg");
    BOOST_TEST(!read_file("out.jpg").contains("Exif"));
}

BOOST_AUTO_TEST_CASE(directory_skips_no_image_silently) {
    std::filesystem::create_directory(path("in"));
    write_file("in/a.ras", encode_with_opencv(".ras", photograph));
    write_file("in/b.heic", "not supported");
    BOOST_TEST(run_for_status("in -o results") == 1);
    BOOST_TEST(read_file("err").contains("b.heic"));
    BOOST_TEST(check_bytes_equal(cv::imread(path("results/a.ras")), photograph));
}

BOOST_AUTO_TEST_CASE(several_pages_need_the_page_option) {
    const std::vector pages{make_constant_image({8, 8}, 10), make_constant_image({8, 8}, 20)};
    BOOST_TEST_REQUIRE(cv::imwrite(path("pages.tif"), pages));
    check_fails("pages.tif -o out.png", "--page");
    check_fails("pages.tif --page 0 -o out.png", "page");
    BOOST_TEST(check_bytes_equal(run_to_image("pages.tif --page 2"), pages[1]));
}

BOOST_AUTO_TEST_CASE(maxval_is_white_unless_the_image_holds_depths) {
    write_file("in.pgm", "P2 2 1 4095 4095 1000\n");
    BOOST_TEST(run_to_image("in.pgm --to mono8").at<uchar>(0) == 255);
    BOOST_TEST(run_to_image("in.pgm --depth 1000").at<ushort>(1) == 1000);
}

BOOST_AUTO_TEST_CASE(resolution_follows_a_resize_and_is_dropped_by_a_warp) {
    const std::string resolution =
        make_png_chunk("pHYs", to_big_endian(8000, 4) + to_big_endian(4000, 4) + '\1');
    write_file("in.png", insert_png_chunks(encode_with_opencv(".png", photograph), resolution));
    require_success("in.png --gamma 2 -o out.png");
    BOOST_TEST(read_file("out.png").contains(resolution));
    require_success("in.png --resize 32x48 -o out.png");
    BOOST_TEST(
        read_file("out.png").contains("pHYs" + to_big_endian(4000, 4) + to_big_endian(4000, 4)));
    require_success("in.png --rotate 90 -o out.png");
    BOOST_TEST(
        read_file("out.png").contains("pHYs" + to_big_endian(4000, 4) + to_big_endian(8000, 4)));
    require_success("in.png --warp 1,0,0,0,1,0,0.001,0,1 -o out.png");
    BOOST_TEST(!read_file("out.png").contains("pHYs"));
}

BOOST_AUTO_TEST_CASE(jpeg_is_no_coarser_than_its_input_unless_a_quality_is_given) {
    write_file("in.jpg", encode_with_opencv(".jpg", make_noise({64, 48}, CV_8UC1),
                                            {cv::IMWRITE_JPEG_QUALITY, 100}));
    cv::Mat expected;
    cv::flip(decode_with_opencv(read_file("in.jpg")), expected, 1);
    BOOST_TEST(
        cv::norm(run_to_image("in.jpg --flip horizontal", "out.jpg"), expected, cv::NORM_INF) <= 2);
    const std::size_t default_size = read_file("out.jpg").size();
    require_success("in.jpg --flip horizontal --quality 50 -o out.jpg");
    BOOST_TEST(read_file("out.jpg").size() < default_size / 2);
}

BOOST_AUTO_TEST_CASE(shrinking_and_enlarging_pixelates) {
    write_file("in.png", encode_with_opencv(".png", photograph));
    const cv::Mat blocks =
        run_to_image("in.png --resize 4x3 --resize 64x48 --interpolation nearest");
    BOOST_TEST(check_bytes_equal(blocks(cv::Rect{16, 16, 16, 16}),
                                 cv::Mat3b(16, 16, photograph.at<cv::Vec3b>(24, 24))));
}

BOOST_AUTO_TEST_CASE(csv_file_name_is_not_a_formula) {
    for (const std::string name : {"=1+1.png", "+1.png", "@A1.png"}) {
        write_file(name, encode_with_opencv(".png", make_constant_image({8, 8}, 1)));
        require_success(name + " --stats --csv");
        BOOST_TEST(read_file("out").contains("\n./" + name + ","), read_file("out"));
    }
}

BOOST_AUTO_TEST_SUITE_END()
