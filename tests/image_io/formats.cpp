// Each format against OpenCV's reader and writer.

#include <opencv2/imgcodecs.hpp>

#include "image_io/inputs.hpp"

using namespace ferry::apps;
using namespace ferry::test;

namespace {

struct format_case {
    std::string extension;
    std::vector<int> types;
};

/// The horizontal and vertical sampling factors of luma, as two hexadecimal digits.
int get_luma_sampling(const std::string& jpeg) {
    return jpeg[jpeg.find("\xFF\xC0") + 11];
}

std::string get_luma_table(const std::string& jpeg) {
    return jpeg.substr(jpeg.find("\xFF\xDB") + 5, 64);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(formats, image_fixture)

BOOST_AUTO_TEST_CASE(lossless_formats_agree_with_opencv_in_both_directions) {
    const std::vector integer_types{CV_8UC1, CV_8UC3, CV_16UC1, CV_16UC3};
    const std::vector<format_case> cases{
        {".png", {CV_8UC1, CV_8UC3, CV_8UC4, CV_16UC1, CV_16UC3, CV_16UC4}},
        {".TIF",
         {CV_8UC1, CV_8UC3, CV_8SC1, CV_16UC1, CV_16UC3, CV_16UC4, CV_16SC1, CV_32SC1, CV_32FC1,
          CV_64FC1}},
        {".jp2", integer_types},
        {".pnm", integer_types},
        {".pgm", {CV_8UC1, CV_16UC1}},
        {".ppm", {CV_8UC3, CV_16UC3}},
        {".pfm", {CV_32FC1, CV_32FC3}},
        {".webp", {CV_8UC3}},
        {".bmp", {CV_8UC1, CV_8UC3}},
        {".dib", {CV_8UC3}},
        {".ras", {CV_8UC1, CV_8UC3}},
        {".sr", {CV_8UC3}}};
    for (const auto& [extension, types] : cases) {
        for (const int type : types) {
            BOOST_TEST_CONTEXT(extension << " " << cv::typeToString(type)) {
                const cv::Mat image = make_samples({67, 35}, type);
                BOOST_TEST(
                    check_bytes_equal(decode_with_opencv(write_bytes(extension, image)), image));
                // OpenCV's JPEG 2000 is lossy, so its own reader is the reference.
                const std::string bytes = encode_with_opencv(extension, image);
                BOOST_TEST(
                    check_bytes_equal(read_bytes(bytes).pixels,
                                      extension == ".jp2" ? decode_with_opencv(bytes) : image));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(round_trip_keeps_values_and_the_color_of_transparent_pixels) {
    const std::vector<format_case> cases{
        {".png", {CV_8UC4}},
        {".webp", {CV_8UC4}},
        {".bmp", {CV_8UC4}},
        {".jp2", {CV_8UC4, CV_16UC1, CV_16UC4}},
        {".pam", {CV_8UC1, CV_8UC3, CV_16UC3, CV_16UC4}},
        {".exr", {CV_32FC1, CV_32FC3, CV_32FC4}},
        {".tiff", {CV_8UC4, CV_8SC3, CV_16SC4, CV_32SC3, CV_32FC3, CV_32FC4, CV_64FC3}}};
    for (const auto& [extension, types] : cases) {
        for (const int type : types) {
            for (const cv::Size size : {cv::Size{1, 1}, cv::Size{515, 67}}) {
                cv::Mat image = make_samples(size, type);
                if (image.channels() == 4) {
                    cv::Mat maximum = image.row(0);
                    cv::insertChannel(cv::Mat::zeros(maximum.size(), maximum.depth()), maximum, 3);
                }
                BOOST_TEST_INFO(extension << " " << cv::typeToString(type) << " " << size);
                BOOST_TEST(
                    check_bytes_equal(read_bytes(write_bytes(extension, image)).pixels, image));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(region_of_interest_is_written_without_its_padding) {
    const cv::Mat region = make_noise({9, 9}, CV_8UC1)({1, 2, 5, 4});
    for (const char* extension : {".png", ".tiff", ".jp2", ".pgm", ".bmp"}) {
        BOOST_TEST(check_bytes_equal(decode_with_opencv(write_bytes(extension, region)), region));
    }
}

BOOST_AUTO_TEST_CASE(radiance_agrees_with_opencv_and_survives_a_second_write) {
    const cv::Mat image = cv::abs(make_samples({33, 9}, CV_32FC3));
    const std::string bytes = encode_with_opencv(".hdr", image);
    const cv::Mat expected = decode_with_opencv(bytes);
    BOOST_TEST(check_bytes_equal(read_bytes(bytes).pixels, expected));
    BOOST_TEST(check_bytes_equal(decode_with_opencv(convert_bytes(bytes, ".pic")), expected));
}

BOOST_AUTO_TEST_CASE(default_jpeg_equals_that_of_opencv) {
    for (const int type : {CV_8UC1, CV_8UC3}) {
        const cv::Mat image = make_noise({400, 300}, type);
        const std::string expected = encode_with_opencv(".jpg", image);
        BOOST_TEST((write_bytes(".jpg", image) == expected));
        BOOST_TEST(check_bytes_equal(read_bytes(expected).pixels, decode_with_opencv(expected)));
    }
}

BOOST_AUTO_TEST_CASE(jpeg_quality_is_at_least_that_of_the_source_unless_set) {
    const cv::Mat image = make_noise({16, 16}, CV_8UC3);
    const auto encode_at = [&](int quality) {
        return encode_with_opencv(".jpg", image, {cv::IMWRITE_JPEG_QUALITY, quality});
    };
    for (const int quality : {30, 95, 96, 98, 100}) {
        BOOST_TEST(get_luma_table(convert_bytes(encode_at(quality), ".jpg")) ==
                   get_luma_table(encode_at(std::max(quality, 95))));
    }
    const image_metadata finest = read_bytes(encode_at(100)).metadata;
    BOOST_TEST(get_luma_table(write_bytes(".jpg", image, {.metadata = finest, .quality = 40})) ==
               get_luma_table(encode_at(40)));
}

BOOST_AUTO_TEST_CASE(jpeg_chroma_is_no_coarser_than_that_of_the_source) {
    // With these Huffman tables, a block of zero coefficients is two 0 bits.
    const std::string tables = "\xFF\xDB" + to_big_endian(67, 2) + '\0' + std::string(64, '\1') +
                               "\xFF\xC4" + to_big_endian(38, 2) + to_big_endian(0x0001, 2) +
                               std::string(16, '\0') + "\x10\x01" + std::string(16, '\0');
    for (const auto& [sampling, expected] :
         {std::pair{0x11, 0x11}, {0x21, 0x11}, {0x12, 0x11}, {0x22, 0x22}}) {
        const std::string jpeg = "\xFF\xD8" + tables + to_big_endian(0xFFC0'0011'08, 5) +
                                 to_big_endian(0x0008'0008'0301, 6) + to_big_endian(sampling, 1) +
                                 to_big_endian(0x00'021100'031100, 7) +
                                 to_big_endian(0xFFDA'000C'03, 5) +
                                 to_big_endian(0x0100'0200'0300, 6) + to_big_endian(0x003F00, 3) +
                                 std::string(2, '\0') + "\xFF\xD9";
        BOOST_TEST(get_luma_sampling(convert_bytes(jpeg, ".jpg")) == expected);
    }
}

BOOST_AUTO_TEST_CASE(quality_makes_webp_and_jpeg2000_lossy) {
    for (const char* extension : {".webp", ".jp2"}) {
        cv::Mat image;
        cv::merge(std::vector(3, make_noise({67, 35}, CV_8UC1)), image);
        const auto measure_psnr = [&](int quality) {
            return cv::PSNR(decode_with_opencv(write_bytes(extension, image, {.quality = quality})),
                            image);
        };
        BOOST_TEST(measure_psnr(10) + 5 < measure_psnr(90), extension);
        BOOST_TEST(measure_psnr(90) > 35, extension);
    }
}

BOOST_AUTO_TEST_SUITE_END()
