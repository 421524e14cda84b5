// Refusals, limits, threads and real files.

#include <cstdlib>
#include <format>
#include <future>

#include <fcntl.h>
#include <opencv2/imgcodecs.hpp>
#include <unistd.h>

#include "apps/corpus.hpp"
#include "image_io/inputs.hpp"
#include "support/process.hpp"

using namespace ferry::apps;
using namespace ferry::test;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

/// Sends standard error to a file during its lifetime.
class stderr_redirection {
public:
    explicit stderr_redirection(const std::string& file) {
        const int target = ::creat(file.c_str(), 0600);
        ::dup2(target, STDERR_FILENO);
        ::close(target);
    }
    stderr_redirection(const stderr_redirection&) = delete;
    stderr_redirection& operator=(const stderr_redirection&) = delete;
    ~stderr_redirection() {
        ::dup2(original_, STDERR_FILENO);
        ::close(original_);
    }

private:
    int original_ = ::dup(STDERR_FILENO);
};

cv::Mat read_corpus_image(const std::string& name) {
    return read_image(get_corpus_path("images/" + name)).pixels;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(files, image_fixture)

BOOST_AUTO_TEST_CASE(unreadable_file_error_names_the_cause) {
    FERRY_CHECK_ERROR("none.png: No such file", read_image(path("none.png")));
    FERRY_CHECK_ERROR("is a directory", read_image(path()));
    FERRY_CHECK_ERROR("input: the file is empty", read_bytes(""));
    for (const char* text : {"some words", "%PDF-1.4\n", "<svg width='9' height='9'/>"}) {
        FERRY_CHECK_ERROR("input: not an image", read_bytes(text));
    }
    FERRY_CHECK_ERROR("input: the image is too large", read_bytes("P5 100000 100000 255 pixels"));
    FERRY_CHECK_ERROR("at most 1000000", read_bytes(make_png(1'000'001, 8, 0, "")));
}

BOOST_AUTO_TEST_CASE(file_names_carry_no_options) {
    const cv::Mat image = make_noise({7, 5}, CV_8UC3);
    write_image(path("a.tif[page=2].png"), image);
    BOOST_TEST(check_bytes_equal(read_image(path("a.tif[page=2].png")).pixels, image));
}

BOOST_AUTO_TEST_CASE(truncated_files_are_refused_without_library_output) {
    const stderr_redirection redirection{path("stderr")};
    for (const std::string extension : {".png", ".jpg", ".bmp", ".ppm", ".pam", ".tiff", ".webp",
                                        ".jp2", ".ras", ".exr", ".hdr", ".pfm"}) {
        cv::Mat image = make_noise({64, 64}, CV_8UC3);
        image.convertTo(image, extension == ".exr" || extension == ".hdr" ? CV_32F : CV_8U);
        const std::string bytes = write_bytes(extension, image);
        for (const std::size_t size : {std::size_t{40}, bytes.size() / 2, bytes.size() - 30}) {
            BOOST_TEST_INFO(extension << " cut to " << size);
            FERRY_CHECK_ERROR("input: the image is truncated", read_bytes(bytes.substr(0, size)));
        }
    }
    FERRY_CHECK_ERROR("truncated", read_bytes("P4 16 2 abc"));
    FERRY_CHECK_ERROR("truncated", read_bytes("P2 2 2 255 1 2 3"));
    constexpr std::size_t bmp_compression_offset = 30;
    std::string rle8 = write_bytes(".bmp", make_constant_image({4, 64}, 1));
    rle8[bmp_compression_offset] = 1;  // The raster is now runs of one pixel with no end marker.
    FERRY_CHECK_ERROR("truncated", read_bytes(rle8));
    std::string exr = write_bytes(".exr", cv::Mat1f::zeros(2, 2));
    exr.replace(exr.find("chlist") + 7, 4, to_little_endian(2'000'000'000, 4));
    FERRY_CHECK_ERROR("truncated", read_bytes(exr));
    BOOST_TEST(read_file("stderr") == "");
}

BOOST_AUTO_TEST_CASE(damaged_pixel_data_is_refused) {
    for (const char* extension : {".tiff", ".png"}) {
        std::string bytes = encode_with_opencv(extension, make_noise({64, 64}, CV_8UC1));
        bytes.replace(2000, 100, 100, '\xFF');
        FERRY_CHECK_ERROR("damaged", read_bytes(bytes));
    }
}

BOOST_AUTO_TEST_CASE(jpeg_needs_all_scan_data_and_its_own_end_marker) {
    const std::string jpeg = encode_with_opencv(".jpg", make_noise({64, 64}, CV_8UC3));
    const std::string half = jpeg.substr(0, jpeg.size() / 2);
    const std::string thumbnail = encode_with_opencv(".jpg", make_constant_image({8, 8}, 0));
    FERRY_CHECK_ERROR("truncated", read_bytes(insert_jpeg_exif(half, thumbnail)));
    FERRY_CHECK_ERROR("truncated", read_bytes(half + "\xFF\xD9"));
    FERRY_CHECK_ERROR("truncated", read_bytes(jpeg.substr(0, jpeg.size() - 30) + "\xFF\xD9"));
    const cv::Mat expected = decode_with_opencv(jpeg);
    BOOST_TEST(check_bytes_equal(read_bytes(jpeg + "trailing bytes").pixels, expected));
    BOOST_TEST(
        check_bytes_equal(read_bytes(std::string{jpeg}.insert(20, "padding")).pixels, expected));
}

BOOST_AUTO_TEST_CASE(small_file_cannot_declare_a_huge_size) {
    const auto check_refused = [&](const std::string& bytes) {
        FERRY_CHECK_ERROR(
            std::format("input: 30069x30069 pixels are too many for a file of {} bytes",
                        bytes.size()),
            read_bytes(bytes));
    };
    check_refused("P5 30069 30069 255 pixels");
    check_refused("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30069 +X 30069\npixels");

    const cv::Mat small = make_constant_image({64, 64}, 0);
    for (const int progressive : {0, 1}) {
        std::string jpeg =
            encode_with_opencv(".jpg", small, {cv::IMWRITE_JPEG_PROGRESSIVE, progressive});
        const std::size_t frame_header = jpeg.find(progressive == 0 ? "\xFF\xC0" : "\xFF\xC2");
        jpeg.replace(frame_header + 5, 4, "uuuu");
        check_refused(jpeg + std::string(1 << 20, '\0'));
        jpeg[frame_header + 1] = '\xC9';  // Arithmetic coding has no minimum size.
        check_refused(jpeg);
    }

    const std::string big_size = to_big_endian(30'069, 4) + to_big_endian(30'069, 4);
    check_refused(write_bytes(".png", small).replace(16, 8, big_size));
    check_refused(write_bytes(".ras", small).replace(4, 8, big_size));
    std::string jp2 = write_bytes(".jp2", small);
    check_refused(jp2.replace(jp2.find("jp2c") + 12, 8, big_size));
    const auto repeat_side = [](int side, int size) {
        return to_little_endian(side, size) + to_little_endian(side, size);
    };
    check_refused(write_bytes(".bmp", small).replace(18, 8, repeat_side(30'069, 4)));
    check_refused("RIFF\x16\0\0\0WEBPVP8X\x0A\0\0\0\0\0\0\0"s + repeat_side(30'068, 3));
    std::string exr = write_bytes(".exr", cv::Mat1f::zeros(2, 2));
    check_refused(exr.replace(exr.find("dataWindow") + 29, 8, repeat_side(30'068, 4)));

    // A 1x1 image in one huge tile, as TIFF and as BigTIFF.
    for (const int word : {4, 8}) {
        std::string tiff = word == 4
                               ? "MM\0*\0\0\0\x08\0\x06"s
                               : "MM\0+\0\x08\0\0"s + to_big_endian(16, 8) + to_big_endian(6, 8);
        for (const auto& [tag, value] :
             {std::pair{256, 1}, {257, 1}, {322, 30'069}, {323, 30'069}, {324, 8}, {325, 1}}) {
            tiff += to_big_endian(tag, 2) + to_big_endian(4, 2) + to_big_endian(1, word) +
                    to_big_endian(value, 4) + std::string(word - 4, '\0');
        }
        check_refused(tiff + std::string(word, '\0'));
    }
}

BOOST_AUTO_TEST_CASE(large_constant_png_is_within_the_limits) {
    const cv::Mat black = cv::Mat::zeros(8200, 8200, CV_8U);
    BOOST_TEST(read_bytes(encode_with_opencv(".png", black)).pixels.size() == black.size());
}

BOOST_AUTO_TEST_CASE(uncompressed_files_may_exceed_the_side_limit_of_imagemagick) {
    for (const char* extension : {".bmp", ".ras", ".pam"}) {
        for (const int type : {CV_8UC1, CV_8UC3}) {
            const cv::Mat image = make_noise({16'385, 2}, type);
            BOOST_TEST(check_bytes_equal(read_bytes(write_bytes(extension, image)).pixels, image));
        }
    }
}

BOOST_AUTO_TEST_CASE(replaced_file_keeps_its_permissions) {
    const std::string secret = write_file("a.png", "old");
    constexpr fs::perms only_owner = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(secret, only_owner);
    write_image(secret, make_constant_image({4, 4}, 9));
    BOOST_TEST((fs::status(secret).permissions() == only_owner));
}

BOOST_AUTO_TEST_CASE(refused_write_leaves_the_directory_unchanged) {
    const std::string old = write_file("old.jpg", "old");
    const cv::Mat gray = make_constant_image({4, 4}, 9);
    FERRY_CHECK_ERROR("mono16; try .png", write_image(old, make_noise({4, 4}, CV_16UC1)));
    FERRY_CHECK_ERROR("bgra8; try .png", write_image(old, make_noise({4, 4}, CV_8UC4)));
    FERRY_CHECK_ERROR("of that size", write_image(old, make_constant_image({70'000, 1}, 0)));
    FERRY_CHECK_ERROR("from 1 to 100, got 0", write_image(old, gray, {.quality = 0}));
    FERRY_CHECK_ERROR("try .tiff", write_image(path("a.png"), make_noise({4, 4}, CV_32FC1)));
    FERRY_CHECK_ERROR("not negative", write_image(path("a.hdr"), cv::Mat1f(2, 2, -1.0F)));
    FERRY_CHECK_ERROR("would lose", write_image(path("a.pbm"), gray));
    FERRY_CHECK_ERROR("would lose", write_image(path("a.pgm"), make_noise({4, 4}, CV_8UC3)));
    FERRY_CHECK_ERROR("would change", require_lossless_image(path("a.hdr"), CV_32FC1));
    FERRY_CHECK_ERROR("would change", require_lossless_image(path("a.pfm"), CV_16UC1));
    FERRY_CHECK_ERROR("names no image format", write_image(path("a.txt"), gray));
    FERRY_CHECK_ERROR("names no image format", write_image(path("png"), gray));
    FERRY_CHECK_ERROR("does not exist", write_image(path("none/a.png"), gray));
    FERRY_CHECK_ERROR("is a directory", write_image(path(), gray));
    BOOST_TEST(read_file("old.jpg") == "old");
    BOOST_TEST(std::distance(fs::directory_iterator{path()}, {}) == 1);
}

BOOST_AUTO_TEST_CASE(damaged_file_on_one_thread_does_not_affect_others) {
    const cv::Mat image = make_noise({64, 64}, CV_8UC3);
    const std::string damaged =
        write_file("damaged", encode_with_opencv(".tiff", image).replace(2000, 100, 100, '\xFF'));
    const auto run_round_trips = [&](const char* name) {
        bool is_correct = true;
        for (int iteration = 0; iteration < 10; ++iteration) {
            write_image(path(name), image);
            is_correct &=
                static_cast<bool>(check_bytes_equal(read_image(path(name)).pixels, image));
            is_correct &= static_cast<bool>(
                check_throws("damaged", [&] { std::ignore = read_image(damaged); }));
        }
        return is_correct;
    };
    std::vector<std::future<bool>> results;
    for (const char* name : {"a.png", "b.png", "a.tiff", "b.tiff", "a.webp", "a.jp2"}) {
        results.push_back(std::async(std::launch::async, run_round_trips, name));
    }
    for (std::future<bool>& result : results) {
        BOOST_TEST(result.get());
    }
}

BOOST_AUTO_TEST_CASE(libvips_is_loaded_on_demand_and_without_modules) {
    if (rerun_in_fresh_process()) {
        return;
    }
    const auto list_mappings_after = [&](const char* extension) {
        std::ignore = read_bytes(write_bytes(extension, make_constant_image({4, 4}, 9)));
        std::ostringstream maps;
        maps << std::ifstream{"/proc/self/maps"}.rdbuf();
        return maps.str();
    };
    BOOST_TEST(!list_mappings_after(".jpg").contains("libvips.so"));
    const std::string maps = list_mappings_after(".png");
    BOOST_TEST(maps.contains("libvips.so"));
    BOOST_TEST(!maps.contains("vips-modules"));
    BOOST_TEST(!list_mappings_after(".bmp").contains("vips-modules"));
    BOOST_TEST(std::getenv("VIPSHOME") == nullptr);
}

BOOST_AUTO_TEST_CASE(corpus_files_keep_their_type, *boost::unit_test::precondition(has_corpus)) {
    for (const auto& [name, type] : {std::pair{"pngsuite/basi0g01.png", CV_8UC1},
                                     {"pngsuite/basn0g16.png", CV_16UC1},
                                     {"pngsuite/basn2c16.png", CV_16UC3},
                                     {"pngsuite/basn3p04.png", CV_8UC3},
                                     {"pngsuite/basn4a08.png", CV_8UC4},
                                     {"pngsuite/basn6a16.png", CV_16UC4},
                                     {"pngsuite/tbbn3p08.png", CV_8UC4},
                                     {"pngsuite/tbrn2c08.png", CV_8UC4},
                                     {"jpeg/flower_gray.jpg", CV_8UC1},
                                     {"jpeg/flower_progressive.jpg", CV_8UC3},
                                     {"jpeg/jpg-cmyk-1.jpg", CV_8UC3}}) {
        BOOST_TEST(read_corpus_image(name).type() == type, name);
    }
}

BOOST_AUTO_TEST_CASE(corpus_files_are_upright, *boost::unit_test::precondition(has_corpus)) {
    const cv::Mat expected = read_corpus_image("exif/orientation_1.jpg");
    for (int orientation = 2; orientation <= 8; ++orientation) {
        const cv::Mat shown =
            read_corpus_image(std::format("exif/orientation_{}.jpg", orientation));
        BOOST_TEST(cv::PSNR(shown, expected) > 25, "orientation " << orientation);
    }
}

BOOST_AUTO_TEST_SUITE_END()
