// The meaning of samples, in files that are built byte by byte or with the format's own library.

#include <cstdio>
#include <format>

#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <jpeglib.h>
#include <openjpeg.h>
#include <webp/mux.h>

#include "image_io/inputs.hpp"

using namespace ferry::apps;
using namespace ferry::test;
using namespace std::string_literals;

namespace {

std::string make_pam(int depth, int maxval, const std::string& tuple_type,
                     const std::string& raster) {
    return std::format(
        "P7\n# A comment\nWIDTH 1\nHEIGHT 1\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}\nENDHDR\n{}", depth,
        maxval, tuple_type, raster);
}

/// `extra` holds the masks or the palette of `color_count` entries.
std::string make_bmp(cv::Size size, int bit_count, int compression, int color_count,
                     const std::string& extra, const std::string& raster) {
    std::string bytes = "BM";
    for (const int word : {0, 0, 54 + static_cast<int>(extra.size()), 40, size.width, size.height,
                           1 | bit_count << 16, compression, 0, 0, 0, color_count, 0}) {
        bytes += to_little_endian(word, 4);
    }
    return bytes + extra + raster;
}

std::string make_sun_raster(int width, int bit_count, int type, const std::string& map,
                            const std::string& raster) {
    std::string bytes;
    for (const int word : {0x59A66A95, width, 1, bit_count, 0, type, map.empty() ? 0 : 1,
                           static_cast<int>(map.size())}) {
        bytes += to_big_endian(word, 4);
    }
    return bytes + map + raster;
}

/// Writes one pixel with a component for each of `values`.
void write_jp2(const std::string& file, unsigned precision, OPJ_COLOR_SPACE space,
               const std::vector<int>& values) {
    std::vector components(values.size(), opj_image_cmptparm_t{});
    for (opj_image_cmptparm_t& component : components) {
        component.dx = component.dy = component.w = component.h = 1;
        component.prec = precision;
    }
    opj_image_t* const image = opj_image_create(components.size(), components.data(), space);
    image->x1 = image->y1 = 1;
    for (std::size_t index = 0; index < values.size(); ++index) {
        image->comps[index].data[0] = values[index];
    }
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.numresolution = 1;
    opj_codec_t* const codec = opj_create_compress(OPJ_CODEC_JP2);
    opj_stream_t* const stream = opj_stream_create_default_file_stream(file.c_str(), OPJ_FALSE);
    BOOST_TEST((opj_setup_encoder(codec, &parameters, image) &&
                opj_start_compress(codec, image, stream) && opj_encode(codec, stream) &&
                opj_end_compress(codec, stream)));
    opj_stream_destroy(stream);
    opj_destroy_codec(codec);
    opj_image_destroy(image);
}

/// Writes one pixel of inverted inks, as Adobe's programs do.
void write_cmyk_jpeg(const std::string& file, cv::Vec4b inverted_inks) {
    jpeg_error_mgr errors;
    jpeg_compress_struct codec;
    codec.err = jpeg_std_error(&errors);
    jpeg_create_compress(&codec);
    std::FILE* const stream = std::fopen(file.c_str(), "wb");
    jpeg_stdio_dest(&codec, stream);
    codec.image_width = codec.image_height = 1;
    codec.input_components = 4;
    codec.in_color_space = JCS_CMYK;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, 100, TRUE);
    jpeg_start_compress(&codec, TRUE);
    JSAMPROW row = inverted_inks.val;
    jpeg_write_scanlines(&codec, &row, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    std::fclose(stream);
}

std::string make_animated_webp(const std::vector<cv::Mat>& frames) {
    WebPMux* const mux = WebPMuxNew();
    for (const cv::Mat& frame : frames) {
        const std::string bytes = encode_with_opencv(".webp", frame);
        WebPMuxFrameInfo info{};
        info.bitstream = {reinterpret_cast<const uchar*>(bytes.data()), bytes.size()};
        info.id = WEBP_CHUNK_ANMF;
        WebPMuxPushFrame(mux, &info, 1);
    }
    const WebPMuxAnimParams parameters{};
    WebPMuxSetAnimationParams(mux, &parameters);
    WebPData data;
    BOOST_TEST_REQUIRE(WebPMuxAssemble(mux, &data) == WEBP_MUX_OK);
    std::string bytes(reinterpret_cast<const char*>(data.bytes), data.size);
    WebPDataClear(&data);
    WebPMuxDelete(mux);
    return bytes;
}

struct sample_fixture : image_fixture {
    template <typename Pixel>
    [[nodiscard]] assertion_result has_row(const std::string& bytes,
                                           const std::vector<Pixel>& expected,
                                           const read_options& options = {}) const {
        return check_bytes_equal(read_bytes(bytes, options).pixels, make_row(expected));
    }
};

const read_options stored_values{.page = {}, .keep_stored_values = true};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(samples, sample_fixture)

BOOST_AUTO_TEST_CASE(pam_is_rgb_in_both_directions) {
    const std::string red = make_pam(3, 255, "RGB", "\xFF\0\0"s);
    BOOST_TEST(has_row<cv::Vec3b>(red, {{0, 0, 255}}));
    BOOST_TEST(convert_bytes(red, ".pam").ends_with("TUPLTYPE RGB\nENDHDR\n\xFF\0\0"s));
    BOOST_TEST(has_row<cv::Vec4b>(make_pam(4, 255, "RGB_ALPHA", "\1\2\3\4"), {{3, 2, 1, 4}}));
    BOOST_TEST(has_row<cv::Vec3b>(make_pam(4, 255, "CMYK", "\0\xFF\xFF\0"s), {{0, 0, 255}}));
    BOOST_TEST(has_row<uchar>(make_pam(1, 1, "BLACKANDWHITE", "\1"), {255}));
}

BOOST_AUTO_TEST_CASE(maxval_is_white_unless_stored_values_are_requested) {
    const std::string pgm = "P5 3 1 4095\n\0\0\x08\0\x0F\xFF"s;
    BOOST_TEST(has_row<ushort>(pgm, {0, 32'776, 65'535}));
    BOOST_TEST(has_row<ushort>(pgm, {0, 2048, 4095}, stored_values));
    BOOST_TEST(has_row<uchar>("P2\r\n#a\r\n3 1#b\r\n15\r\n0 5\r\n15", {0, 85, 255}));
    BOOST_TEST(has_row<cv::Vec3w>("P3 1 1 1000 1000 200 0\n", {{0, 13'107, 65'535}}));
    BOOST_TEST(has_row<uchar>("P5\r\n1 1\r\n100\r\n\x64", {255}));
    BOOST_TEST(has_row<cv::Vec4b>(make_pam(2, 3, "GRAYSCALE_ALPHA", "\1\3"), {{85, 85, 85, 255}}));
    FERRY_CHECK_ERROR("101 exceeds the file's maxval, 100", read_bytes("P5 1 1 100 \x65"));
}

BOOST_AUTO_TEST_CASE(pbm_bit_1_is_black) {
    BOOST_TEST(has_row<uchar>("P1 3 1 101", {0, 255, 0}));
    BOOST_TEST(has_row<uchar>("P4 3 1 \xA0", {0, 255, 0}));
}

BOOST_AUTO_TEST_CASE(pfm_is_bottom_up_in_either_byte_order) {
    const auto low = std::bit_cast<std::uint32_t>(-2.5F);
    const auto high = std::bit_cast<std::uint32_t>(1e6F);
    const cv::Mat expected = make_row<float>({1e6F, -2.5F}).t();
    BOOST_TEST(check_bytes_equal(
        read_bytes("Pf\n1 2\n1.0\n" + to_big_endian(low, 4) + to_big_endian(high, 4)).pixels,
        expected));
    BOOST_TEST(check_bytes_equal(
        read_bytes("Pf\n1 2\n-1\n" + to_little_endian(low, 4) + to_little_endian(high, 4)).pixels,
        expected));
}

BOOST_AUTO_TEST_CASE(radiance_follows_its_resolution_line) {
    // The stored pixels are 128 to 133. Y increases upward.
    std::string raster;
    for (int index = 0; index < 6; ++index) {
        raster += std::string(3, static_cast<char>(128 + index)) + '\x88';
    }
    for (const auto& [line, order] : std::vector<std::pair<std::string, std::vector<float>>>{
             {"-Y 2 +X 3", {0, 1, 2, 3, 4, 5}},
             {"-Y 2 -X 3", {2, 1, 0, 5, 4, 3}},
             {"+Y 2 +X 3", {3, 4, 5, 0, 1, 2}},
             {"+Y 2 -X 3", {5, 4, 3, 2, 1, 0}},
             {"+X 3 -Y 2", {0, 2, 4, 1, 3, 5}},
             {"-X 3 -Y 2", {4, 2, 0, 5, 3, 1}},
             {"+X 3 +Y 2", {1, 3, 5, 0, 2, 4}},
             {"-X 3 +Y 2", {5, 3, 1, 4, 2, 0}}}) {
        cv::Mat green;
        cv::extractChannel(
            read_bytes(std::format("#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n{}\n{}", line, raster))
                .pixels,
            green, 1);
        BOOST_TEST_INFO(line);
        BOOST_TEST(check_bytes_equal(green - 128, make_row(order).reshape(1, 2)));
    }
}

BOOST_AUTO_TEST_CASE(png_trns_becomes_straight_alpha) {
    const std::string gray = make_png(2, 8, 0, "\7\10", make_png_chunk("tRNS", "\0\7"s));
    BOOST_TEST(has_row<cv::Vec4b>(gray, {{7, 7, 7, 0}, {8, 8, 8, 255}}));
    BOOST_TEST((read_bytes(gray).format == ferry::format::bgra8.with(ferry::alpha_mode::straight)));
    BOOST_TEST(has_row<cv::Vec4b>(make_png(2, 2, 0, "\x70", make_png_chunk("tRNS", "\0\1"s)),
                                  {{85, 85, 85, 0}, {255, 255, 255, 255}}));
    BOOST_TEST(has_row<cv::Vec4w>(make_png(1, 16, 0, "\1\2", make_png_chunk("tRNS", "\1\2")),
                                  {{258, 258, 258, 0}}));
    BOOST_TEST(has_row<cv::Vec4b>(
        make_png(2, 8, 2, "\1\2\3\1\2\4", make_png_chunk("tRNS", "\0\1\0\2\0\3"s)),
        {{3, 2, 1, 0}, {4, 2, 1, 255}}));
    BOOST_TEST(has_row<cv::Vec4b>(
        make_png(2, 8, 3, "\0\1"s,
                 make_png_chunk("PLTE", "\1\2\3\4\5\6") + make_png_chunk("tRNS", "\x40")),
        {{3, 2, 1, 64}, {6, 5, 4, 255}}));
}

BOOST_AUTO_TEST_CASE(gray_alpha_is_written_again_while_the_pixels_are_gray) {
    constexpr std::size_t color_type_offset = 25;
    const std::string png = make_png(1, 16, 4, to_big_endian(50'000, 2) + to_big_endian(20'000, 2));
    for (const char* extension : {".png", ".tiff", ".jp2", ".pam"}) {
        const std::string bytes = convert_bytes(png, extension);
        BOOST_TEST(has_row<cv::Vec4w>(bytes, {{50'000, 50'000, 50'000, 20'000}}));
        BOOST_TEST(convert_bytes(bytes, ".png")[color_type_offset] == 4, extension);
    }
    const cv::Mat colored = make_row<cv::Vec4w>({{1, 1, 2, 3}});
    BOOST_TEST(check_bytes_equal(
        decode_with_opencv(write_bytes(".png", colored, {.metadata = read_bytes(png).metadata})),
        colored));
}

BOOST_AUTO_TEST_CASE(jpeg2000_precision_and_color_space_are_applied) {
    write_jp2(path("12.jp2"), 12, OPJ_CLRSPC_GRAY, {4095});
    BOOST_TEST(has_row<ushort>(read_file("12.jp2"), {65'535}));
    BOOST_TEST(has_row<ushort>(read_file("12.jp2"), {4095}, stored_values));
    write_jp2(path("4.jp2"), 4, OPJ_CLRSPC_SRGB, {15, 5, 0});
    BOOST_TEST(has_row<cv::Vec3b>(read_file("4.jp2"), {{0, 85, 255}}));
    write_jp2(path("sycc.jp2"), 8, OPJ_CLRSPC_SYCC, {76, 85, 255});
    BOOST_TEST(has_row<cv::Vec3b>(read_file("sycc.jp2"), {{0, 0, 254}}));
}

BOOST_AUTO_TEST_CASE(cmyk_jpeg_without_a_profile_has_ideal_inks) {
    write_cmyk_jpeg(path("a.jpg"), {255, 100, 0, 204});
    BOOST_TEST(has_row<cv::Vec3b>(read_file("a.jpg"), {{0, 80, 204}}));
}

BOOST_AUTO_TEST_CASE(exr_alpha_is_premultiplied) {
    const std::vector pixels(4, Imf::Rgba{0.5F, 0.25F, 0.125F, 0.5F});
    for (const Imf::RgbaChannels channels : {Imf::WRITE_RGBA, Imf::WRITE_YCA}) {
        {
            const Imath::Box2i window{{-2, 4}, {-1, 5}};
            Imf::RgbaOutputFile output{path("a.exr").c_str(), window, window, channels};
            output.setFrameBuffer(Imf::ComputeBasePointer(pixels.data(), window), 1, 2);
            output.writePixels(2);
        }
        const decoded_image image = read_image(path("a.exr"));
        BOOST_TEST((image.format == ferry::format::bgra32f));
        BOOST_TEST(cv::norm(image.pixels, cv::Mat4f(2, 2, {0.125F, 0.25F, 0.5F, 0.5F}),
                            cv::NORM_INF) <= (channels == Imf::WRITE_RGBA ? 0 : 0.02));
    }
    write_options options;
    options.metadata.alpha = alpha_encoding::straight;
    write_image(path("b.exr"), make_row<cv::Vec4f>({{0, 0, 1, 0.25F}}), options);
    Imf::Rgba pixel;
    Imf::RgbaInputFile input{path("b.exr").c_str()};
    input.setFrameBuffer(&pixel, 1, 1);
    input.readPixels(0);
    BOOST_TEST((pixel.r == 0.25F && pixel.b == 0.0F && pixel.a == 0.25F));
}

BOOST_AUTO_TEST_CASE(exr_chromaticities_are_kept) {
    const Imf::Chromaticities expected{{0.7F, 0.3F}, {0.2F, 0.8F}, {0.1F, 0.05F}, {0.32F, 0.34F}};
    {
        Imf::Header header{1, 1};
        Imf::addChromaticities(header, expected);
        const Imf::Rgba pixel{1, 1, 1};
        Imf::RgbaOutputFile output{path("a.exr").c_str(), header};
        output.setFrameBuffer(&pixel, 1, 1);
        output.writePixels(1);
    }
    std::ignore = convert_bytes(read_file("a.exr"), ".exr");
    const Imf::RgbaInputFile input{path("output.exr").c_str()};
    BOOST_TEST((Imf::chromaticities(input.header()) == expected));
}

BOOST_AUTO_TEST_CASE(bmp_palettes_runs_and_bit_fields_are_decoded) {
    const std::string palette = "\1\2\3\0\4\5\6\0"s;
    const cv::Vec3b first{1, 2, 3};
    const cv::Vec3b second{4, 5, 6};
    const std::vector expected{second, second, first, second, first};
    BOOST_TEST(has_row(make_bmp({5, 1}, 1, 0, 2, palette, "\xD0\0\0\0"s), expected));
    BOOST_TEST(has_row(make_bmp({5, 1}, 4, 0, 2, palette, "\x11\x01\0\0"s), expected));
    BOOST_TEST(has_row(make_bmp({5, 1}, 8, 1, 2, palette, "\2\1\0\3\0\1\0\0\0\1"s), expected));
    BOOST_TEST(has_row(make_bmp({5, 1}, 4, 2, 2, palette, "\2\x11\0\2\1\0\2\x10\0\1"s), expected));
    FERRY_CHECK_ERROR("truncated", read_bytes(make_bmp({5, 1}, 8, 1, 2, palette, "\2\1")));
    BOOST_TEST(has_row<cv::Vec3b>(make_bmp({1, 1}, 16, 0, 0, "", "\0\x7C\0\0"s), {{0, 0, 255}}));
    const std::string masks_565 =
        to_little_endian(0xF800, 4) + to_little_endian(0x7E0, 4) + to_little_endian(0x1F, 4);
    BOOST_TEST(
        has_row<cv::Vec3b>(make_bmp({1, 1}, 16, 3, 0, masks_565, "\xE0\x07\0\0"s), {{0, 255, 0}}));
    BOOST_TEST(has_row<cv::Vec4b>(make_bmp({1, 1}, 32, 0, 0, "", "\1\2\3\4"), {{1, 2, 3, 4}}));
    BOOST_TEST(has_row<cv::Vec3b>(make_bmp({1, 1}, 32, 0, 0, "", "\1\2\3\xFF"), {{1, 2, 3}}));
    const std::string top_down = make_bmp({1, -2}, 32, 0, 0, "", palette);
    BOOST_TEST(
        check_bytes_equal(read_bytes(top_down).pixels, make_row<cv::Vec3b>({first, second}).t()));
}

BOOST_AUTO_TEST_CASE(bmp_bit_fields_of_any_width_reach_white) {
    const auto make_v5_bmp = [](int bit_count, const std::vector<unsigned>& masks, unsigned pixel) {
        std::string fields;
        for (const unsigned mask : masks) {
            fields += to_little_endian(mask, 4);
        }
        fields.resize(124 - 40);
        return make_bmp({1, 1}, bit_count, 3, 0, fields, to_little_endian(pixel, 4))
            .replace(14, 4, to_little_endian(124, 4));
    };
    BOOST_TEST(has_row<cv::Vec4b>(make_v5_bmp(16, {0x7C00, 0x3E0, 0x1F, 0x8000}, 0xFC00),
                                  {{0, 0, 255, 255}}));
    BOOST_TEST(has_row<cv::Vec4b>(make_v5_bmp(16, {0xF00, 0xF0, 0xF, 0xF000}, 0xF15F),
                                  {{255, 85, 17, 255}}));
    BOOST_TEST(has_row<cv::Vec4b>(make_v5_bmp(32, {0xFF000000, 0xFF0000, 0xFF00, 0xFF}, 0x01020300),
                                  {{3, 2, 1, 0}}));
    BOOST_TEST(
        has_row<cv::Vec3w>(make_v5_bmp(32, {0x3FF00000, 0xFFC00, 0x3FF}, 0x3FF), {{65'535, 0, 0}}));
}

BOOST_AUTO_TEST_CASE(bmp_runs_keep_row_order_and_palette_type) {
    const std::string runs = "\1\0\0\0\1\1\0\0\0\1"s;
    BOOST_TEST(
        check_bytes_equal(read_bytes(make_bmp({1, 2}, 8, 1, 2, "\7\7\7\0\5\5\5\0"s, runs)).pixels,
                          make_row<uchar>({5, 7}).t()));
    BOOST_TEST(has_row<cv::Vec3b>(make_bmp({1, 1}, 8, 1, 2, "\7\7\7\0\1\2\3\0"s, "\1\0\0\1"s),
                                  {{7, 7, 7}}));
    BOOST_TEST(read_bytes(make_bmp({16'001, 1}, 8, 1, 1, "gray", runs)).pixels.cols == 16'001);
}

BOOST_AUTO_TEST_CASE(sun_raster_maps_runs_and_channel_orders_are_decoded) {
    BOOST_TEST(has_row<uchar>(make_sun_raster(2, 1, 1, "", "\x80\0"s), {0, 255}));
    BOOST_TEST(has_row<uchar>(make_sun_raster(4, 8, 2, "", "\x80\2\7\x80\0"s), {7, 7, 7, 128}));
    BOOST_TEST(has_row<cv::Vec3b>(make_sun_raster(1, 8, 1, "\1\2\3\4\5\6", "\1\0"s), {{6, 4, 2}}));
    BOOST_TEST(has_row<cv::Vec3b>(make_sun_raster(1, 32, 3, "", "\0\1\2\3"s), {{3, 2, 1}}));
}

BOOST_AUTO_TEST_CASE(several_frames_require_a_page) {
    const std::vector frames{make_noise({4, 4}, CV_8UC3, 1), make_noise({4, 4}, CV_8UC3, 2)};
    for (const std::string& bytes :
         {make_animated_webp(frames),
          encode_with_opencv(".ppm", frames[0]) + encode_with_opencv(".ppm", frames[1])}) {
        FERRY_CHECK_ERROR("2 pages or frames; select one with --page", read_bytes(bytes));
        FERRY_CHECK_ERROR("--page must be from 1 to 2, got 3", read_bytes(bytes, {.page = 3}));
        for (const int page : {1, 2}) {
            BOOST_TEST(
                check_bytes_equal(read_bytes(bytes, {.page = page}).pixels, frames[page - 1]));
        }
    }
    const std::string control = make_png_chunk("fcTL", std::string(26, '\0'));
    std::string apng =
        make_png(1, 8, 0, "\7", make_png_chunk("acTL", "\0\0\0\2\0\0\0\0"s) + control);
    apng.insert(apng.size() - 12, control);
    FERRY_CHECK_ERROR("--page 1", read_bytes(apng));
    BOOST_TEST(has_row<uchar>(apng, {7}, {.page = 1}));
    FERRY_CHECK_ERROR("--page must be from 1 to 1",
                      read_bytes(make_png(1, 8, 0, "\7"), {.page = 2}));
}

BOOST_AUTO_TEST_SUITE_END()
