// The pixels that ferry-run reads from video and writes to it.

#include <cmath>

#include "apps/corpus.hpp"
#include "video/video_fixture.hpp"

using namespace ferry::test;

namespace {

constexpr int clip_pixel_count = 64 * 48;

/// Encodes R, G, B = 32, 191, 64 by ITU-T H.273, as one limited-range 4:2:0 frame.
std::string encode_green(double red_weight, double blue_weight, int pixel_count) {
    const double luma = red_weight * 32 + (1 - red_weight - blue_weight) * 191 + blue_weight * 64;
    const auto make_plane = [](double value, int count) {
        return std::string(count, static_cast<char>(std::lround(value)));
    };
    return make_plane(16 + luma * 219 / 255, pixel_count) +
           make_plane(128 + (64 - luma) / (1 - blue_weight) * 112 / 255, pixel_count / 4) +
           make_plane(128 + (32 - luma) / (1 - red_weight) * 112 / 255, pixel_count / 4);
}

double compute_psnr(const std::string& actual, const std::string& expected) {
    BOOST_TEST_REQUIRE(actual.size() == expected.size());
    double squared_error = 0;
    for (std::size_t index = 0; index < actual.size(); ++index) {
        squared_error += std::pow(
            static_cast<std::uint8_t>(actual[index]) - static_cast<std::uint8_t>(expected[index]),
            2);
    }
    return 10 * std::log10(255.0 * 255 * actual.size() / squared_error);
}

/// Replaces a, b, c and d of the display matrix in an MP4 file's first track header.
std::string set_display_matrix(std::string mp4, const std::array<int, 4>& terms) {
    const std::size_t matrix = mp4.find("tkhd") + 44;
    for (std::size_t index = 0; const int offset : {0, 4, 12, 16}) {
        const int term = terms.at(index++);
        mp4.replace(matrix + offset, 4,
                    {static_cast<char>(term < 0 ? -1 : 0), static_cast<char>(term), '\0', '\0'});
    }
    return mp4;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(video_pixels, video_fixture)

BOOST_AUTO_TEST_CASE(tagged_or_conventional_matrix_decodes_the_colors) {
    const auto check_green = [&](const std::string& tag, int width, double red_weight,
                                 double blue_weight) {
        BOOST_TEST_INFO_SCOPE(tag << ' ' << width);
        run_ffmpeg(std::format(
            "-f rawvideo -s {}x16 -i {} -colorspace {} -qp 0 in.mp4", width,
            write_file("in.yuv", encode_green(red_weight, blue_weight, width * 16)), tag));
        BOOST_TEST(get_max_difference(read_raw_output("in.mp4"),
                                      repeat_bytes({64, 191, 32}, width * 16)) <= 1);
    };
    check_green("bt709", 64, 0.2126, 0.0722);
    check_green("bt2020nc", 64, 0.2627, 0.0593);
    check_green("smpte170m", 1280, 0.299, 0.114);
    check_green("unknown", 64, 0.299, 0.114);
    check_green("unknown", 1280, 0.2126, 0.0722);
}

BOOST_AUTO_TEST_CASE(full_range_is_not_expanded) {
    const std::string frame =
        std::string(clip_pixel_count, 20) + std::string(clip_pixel_count / 2, '\x80');
    run_ffmpeg("-f rawvideo -s 64x48 -color_range pc -i " + write_file("in.yuv", frame) +
               " -c:v ffv1 in.mkv");
    const std::string expected(3 * clip_pixel_count, 20);
    BOOST_TEST(get_max_difference(read_raw_output("in.mkv"), expected) == 0);
    // AVI has no tag for the range.
    require_success("in.mkv -o out.avi");
    BOOST_TEST(get_max_difference(decode_frames("out.avi", "-pix_fmt bgr24"), expected) == 0);
}

BOOST_AUTO_TEST_CASE(sixteen_bit_gray_keeps_its_values) {
    const std::string frame = repeat_bytes({1234 % 256, 1234 / 256}, clip_pixel_count);
    run_ffmpeg("-f rawvideo -s 64x48 -pix_fmt gray16le -i " + write_file("in.raw", frame) +
               " -c:v ffv1 in.mkv");
    BOOST_TEST(get_max_difference(read_raw_output("in.mkv"), frame) == 0);
    check_fails("in.mkv -o out.mp4", "cannot hold 16-bit gray; reduce it with --to");
    check_fails("in.mkv -o out.mp4 --depth 1000", "cannot hold depth");
}

BOOST_AUTO_TEST_CASE(twelve_bit_depths_keep_their_readings) {
    const std::string frame = repeat_bytes({1000 % 256, 1000 / 256}, clip_pixel_count);
    run_ffmpeg("-f rawvideo -s 64x48 -pix_fmt gray12le -i " + write_file("in.raw", frame) +
               " -c:v ffv1 in.mkv");
    BOOST_TEST(get_max_difference(read_raw_output("in.mkv --depth 1000"), frame) == 0);
}

BOOST_AUTO_TEST_CASE(flip_to_ffv1_is_exact_in_every_format) {
    for (const std::string format : {"yuv420p", "yuv422p10le", "yuv444p16le", "gray", "gray16le",
                                     "bgr0", "bgra", "gbrp16le"}) {
        BOOST_TEST_INFO_SCOPE(format);
        make_clip("-c:v ffv1 -pix_fmt " + format + " in.mkv");
        require_success("in.mkv --flip horizontal -o out.mkv");
        const std::string raw = "-pix_fmt " + (format == "bgr0" ? "bgr24" : format);
        BOOST_TEST(get_max_difference(decode_frames("out.mkv", raw),
                                      decode_frames("in.mkv", raw + " -vf hflip")) == 0);
        BOOST_TEST(probe_entries("out.mkv", "stream=pix_fmt") == format + ' ');
    }
}

BOOST_AUTO_TEST_CASE(formats_without_a_layout_are_read_without_loss) {
    for (const auto& [stored, decoded] : {std::pair{"pal8", "bgr24"}, {"rgb48be", "bgr48le"}}) {
        make_clip(std::format("-c:v png -pix_fmt {} in.mov", stored));
        BOOST_TEST(
            get_max_difference(read_raw_output("in.mov"),
                               decode_frames("in.mov", std::format("-pix_fmt {}", decoded))) == 0,
            stored);
    }
    make_clip("-c:v ffv1 -pix_fmt yuv411p in.mkv");
    require_success("in.mkv -o out.mkv");
    BOOST_TEST(
        get_max_difference(decode_frames("out.mkv"),
                           decode_frames("in.mkv", "-sws_flags neighbor -pix_fmt yuv444p")) == 0);
}

BOOST_AUTO_TEST_CASE(display_matrix_is_applied_as_ffmpeg_shows_it) {
    make_clip("in.mp4");
    const std::string original = read_file("in.mp4");
    for (const std::array<int, 4> terms : {std::array{0, -1, 1, 0},
                                           {0, 1, -1, 0},
                                           {-1, 0, 0, -1},
                                           {-1, 0, 0, 1},
                                           {1, 0, 0, -1},
                                           {0, 1, 1, 0},
                                           {0, -1, -1, 0}}) {
        BOOST_TEST_INFO_SCOPE(terms[0] << ' ' << terms[1] << ' ' << terms[2] << ' ' << terms[3]);
        require_success(write_file("turned.mp4", set_display_matrix(original, terms)) +
                        " -o out.mkv");
        BOOST_TEST(get_max_difference(decode_frames("out.mkv"), decode_frames("turned.mp4")) == 0);
    }
    require_success("turned.mp4 --crop 48x64+0+0 --stats --frames 1");
}

BOOST_AUTO_TEST_CASE(size_change_keeps_frames_complete) {
    run_ffmpeg("-f lavfi -i color=red:s=64x48:d=0.2 -c:v libx264 red.ts");
    run_ffmpeg("-f lavfi -i color=blue:s=32x24:d=0.2 -c:v libx264 blue.ts");
    run_script("cat red.ts blue.ts > in.ts");
    const std::string expected = repeat_bytes({0, 0, 255}, 5 * clip_pixel_count) +
                                 repeat_bytes({255, 0, 0}, 5 * clip_pixel_count);
    BOOST_TEST(get_max_difference(read_raw_output("in.ts"), expected) <= 3);
    require_success("in.ts -o out.mkv");
    BOOST_TEST(get_max_difference(decode_frames("out.mkv", "-pix_fmt bgr24"), expected) <= 3);
    // The second part's clock starts again.
    BOOST_TEST(probe_entries("out.mkv", "frame=pts") == "0 40 80 120 160 200 240 280 320 360 ");
    require_success("in.ts -o results/%d.png");
    BOOST_TEST(probe_entries("results/4.png", "stream=width") == "64 ");
    BOOST_TEST(probe_entries("results/5.png", "stream=width") == "32 ");
}

BOOST_AUTO_TEST_CASE(moving_pixels_clips_no_color) {
    const std::string frame = std::string(16, '\xAD') + repeat_bytes({42, 26}, 4);
    BOOST_TEST(read_raw_output("- --raw nv12:4x4 --flip horizontal --to nv12 <" +
                               write_file("in.yuv", frame)) == frame);
}

BOOST_AUTO_TEST_CASE(mp4_is_h264_of_the_given_quality) {
    make_clip("-c:v ffv1 in.mkv");
    const auto measure_psnr = [&](const std::string& options) {
        require_success("in.mkv -o out.mp4 " + options);
        BOOST_TEST(read_file("err") == "");
        return compute_psnr(decode_frames("out.mp4"), decode_frames("in.mkv"));
    };
    const double default_psnr = measure_psnr("");
    BOOST_TEST(default_psnr > 40);
    BOOST_TEST(measure_psnr("--quality 20") < default_psnr - 5);
    BOOST_TEST(measure_psnr("--quality 100") > default_psnr + 5);
    BOOST_TEST(probe_entries("out.mp4", "stream=codec_name,profile,pix_fmt") ==
               "h264 High yuv420p ");
}

BOOST_AUTO_TEST_CASE(odd_sizes_are_kept) {
    make_clip("-vf scale=63:47 -c:v ffv1 in.mkv");
    require_success("in.mkv -o out.mkv");
    BOOST_TEST(get_max_difference(decode_frames("out.mkv"), decode_frames("in.mkv")) == 0);
    require_success("in.mkv -o out.mp4");
    BOOST_TEST(probe_entries("out.mp4", "stream=width,height") == "63 47 ");
    const std::string frames = decode_frames("in.mkv");
    BOOST_TEST(get_max_difference(read_raw_output("- --raw yuv420p:63x47 --to yuv420p <" +
                                                  write_file("in.yuv", frames)),
                                  frames) == 0);
}

BOOST_AUTO_TEST_CASE(raw_rows_may_have_padding) {
    const std::string padded = write_file("in.yuv", "abcd....efgh....ij..kl..");
    BOOST_TEST(read_raw_output("- --raw i420:4x2:8 --to i420 <" + padded) == "abcdefghijkl");
    BOOST_TEST(read_raw_output(padded + " --raw i420:4x2:8 --to i420") == "abcdefghijkl");
    BOOST_TEST(read_raw_output(padded + " --raw nv12:4x2:8 --to nv12") == "abcdefghij..");
    check_fails(padded + " --raw bgr8:4x2:8 -o -", "row stride must be from 12");
}

BOOST_AUTO_TEST_CASE(frames_go_to_numbered_files_and_to_measurements) {
    make_clip("-c:v ffv1 -pix_fmt bgr0 in.mkv");
    require_success("in.mkv -o results/new/%03d.png --flip horizontal");
    BOOST_TEST(get_max_difference(decode_frames("results/new/%03d.png", "-pix_fmt bgr24"),
                                  decode_frames("in.mkv", "-vf hflip -pix_fmt bgr24")) == 0);
    const std::string frames = decode_frames("in.mkv", "-pix_fmt bgr24");
    require_success("in.mkv -o f%d.npy --frames 2");
    BOOST_TEST((read_file("f1.npy").substr(128) ==
                frames.substr(3 * clip_pixel_count, 3 * clip_pixel_count)));
    BOOST_TEST(!std::filesystem::exists(path("f2.npy")));
    require_success("in.mkv -o first.npy --frames 1");
    BOOST_TEST((read_file("first.npy") == read_file("f0.npy")));

    require_success("in.mkv --stats --csv");
    const std::string alone = read_file("out");
    for (int index = 0; index < 10; ++index) {
        int red_sum = 0;
        for (int pixel = 0; pixel < clip_pixel_count; ++pixel) {
            red_sum +=
                static_cast<std::uint8_t>(frames[3 * (index * clip_pixel_count + pixel) + 2]);
        }
        BOOST_TEST(alone.contains(std::format("\nin.mkv,{},red,3072,{},", index, red_sum)), index);
    }
    require_success("in.mkv --stats --csv -o out.mkv");
    BOOST_TEST(read_file("out") == alone);
    require_success("in.mkv --to yuv420p --stats --csv -o out.mkv");
    BOOST_TEST(read_file("out") == alone);
    BOOST_TEST(count_frames("out.mkv") == 10);
    require_success("out.mkv -o yuv.mp4");
    require_success("yuv.mp4 --stats --csv");
    BOOST_TEST(read_file("out").contains("\nyuv.mp4,9,red,3072,"));
}

BOOST_AUTO_TEST_CASE(phone_clips_keep_their_frames, *boost::unit_test::precondition(has_corpus)) {
    for (const char* name :
         {"video/hlg10-color-test.mp4", "video/sample_edit_list_only_preroll_sync_sample.mp4"}) {
        BOOST_TEST_INFO_SCOPE(name);
        const std::string input = get_corpus_path(name);
        require_success(input + " -o out.mkv");
        BOOST_TEST((decode_frames("out.mkv") == decode_frames(input)));
        const std::string tags = "stream=pix_fmt,color_space,color_transfer,color_primaries";
        BOOST_TEST(probe_entries("out.mkv", tags) == probe_entries(input, tags));
        BOOST_TEST(probe_entries("out.mkv", "stream=codec_name", "a") == "aac ");
    }
}

BOOST_AUTO_TEST_SUITE_END()
