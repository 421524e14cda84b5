// TIFF layouts, written with libtiff.

#include <functional>

#include <tiffio.h>

#include "image_io/inputs.hpp"

using namespace ferry::apps;
using namespace ferry::test;

namespace {

struct tiff_page {
    cv::Mat samples;  ///< In the file's channel order.
    int photometric = PHOTOMETRIC_MINISBLACK;
    int bits = 0;  ///< For packed samples; 0 takes the size of the type.
    bool is_planar = false;
    bool is_tiled = false;
    std::vector<std::uint16_t> extra_samples{};
    std::function<void(TIFF*)> set_fields = [](TIFF*) {};
};

/// The rows of `block`, with samples of `bits` bits unless that is 0.
std::string pack_block(const cv::Mat& block, int bits) {
    if (bits == 0) {
        return {block.datastart, block.dataend};
    }
    const cv::Mat1i samples = block.reshape(1);
    std::string bytes;
    for (int y = 0; y < samples.rows; ++y) {
        for (int bit = 0; bit < samples.cols * bits; ++bit) {
            bytes.append(bit % 8 == 0 ? 1 : 0, '\0');
            bytes.back() |= (samples(y, bit / bits) >> (bits - 1 - bit % bits) & 1)
                            << (7 - bit % 8);
        }
    }
    return bytes;
}

void set_page_fields(TIFF* tiff, const tiff_page& page) {
    constexpr std::array sample_formats{1, 2, 1, 2, 2, 3, 3, 3};  // By cv::Mat depth.
    const cv::Mat& samples = page.samples;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, samples.cols);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, samples.rows);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, samples.channels());
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE,
                 page.bits > 0 ? page.bits : 8 * CV_ELEM_SIZE1(samples.type()));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, sample_formats.at(samples.depth()));
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, page.photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 page.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    TIFFSetField(tiff, page.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16);
    if (page.is_tiled) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
    }
    if (!page.extra_samples.empty()) {
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(page.extra_samples.size()),
                     page.extra_samples.data());
    }
    page.set_fields(tiff);
}

void write_page_blocks(TIFF* tiff, const tiff_page& page) {
    std::vector planes{page.samples};
    if (page.is_planar) {
        planes.clear();
        cv::split(page.samples, planes);
    }
    const cv::Size block_size{page.is_tiled ? 16 : page.samples.cols, 16};
    const auto write_block = page.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    int index = 0;
    for (const cv::Mat& plane : planes) {
        for (int y = 0; y < plane.rows; y += block_size.height) {
            for (int x = 0; x < plane.cols; x += block_size.width) {
                const cv::Mat part =
                    plane(cv::Rect{{x, y}, block_size} & cv::Rect{{}, plane.size()});
                const cv::Mat block =
                    cv::Mat::zeros(page.is_tiled ? block_size : part.size(), plane.type());
                part.copyTo(block({{}, part.size()}));
                std::string bytes = pack_block(block, page.bits);
                BOOST_TEST_REQUIRE(write_block(tiff, index++, bytes.data(), std::ssize(bytes)) > 0);
            }
        }
    }
}

struct tiff_fixture : image_fixture {
    [[nodiscard]] std::string make_tiff(const std::vector<tiff_page>& pages,
                                        const char* mode = "w") const {
        std::filesystem::remove(path("made"));
        TIFF* const tiff = TIFFOpen(path("made").c_str(), mode);
        for (const tiff_page& page : pages) {
            set_page_fields(tiff, page);
            write_page_blocks(tiff, page);
            TIFFWriteDirectory(tiff);
        }
        TIFFClose(tiff);
        return read_file("made");
    }

    [[nodiscard]] decoded_image read_page(const tiff_page& page,
                                          const read_options& options = {}) const {
        return read_bytes(make_tiff({page}), options);
    }
};

cv::Mat reverse_channels(const cv::Mat& image) {
    cv::Mat reversed;
    cv::flip(image.reshape(1, static_cast<int>(image.total())), reversed, 1);
    return reversed.reshape(image.channels(), image.rows);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tiff_layouts, tiff_fixture)

BOOST_AUTO_TEST_CASE(every_sample_type_is_read_from_strips_tiles_and_planes) {
    for (const int depth : {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F, CV_16F}) {
        cv::Mat samples = make_samples({21, 37}, CV_MAKETYPE(depth == CV_16F ? CV_8S : depth, 3));
        samples.convertTo(samples, depth, depth == CV_16F ? 0.5 : 1);
        cv::Mat expected = samples;
        if (depth == CV_16F) {
            samples.convertTo(expected, CV_32F);
        }
        for (int variant = 0; variant < 8; ++variant) {
            // The second half are three bands that are not tagged as color, in a big-endian
            // BigTIFF.
            const tiff_page page{
                .samples = samples,
                .photometric = variant < 4 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK,
                .is_planar = (variant & 1) != 0,
                .is_tiled = (variant & 2) != 0};
            const std::string tiff = make_tiff({page}, variant < 4 ? "w" : "w8b");
            BOOST_TEST_INFO("depth " << depth << ", variant " << variant);
            BOOST_TEST(check_bytes_equal(read_bytes(tiff).pixels, reverse_channels(expected)));
        }
    }
}

BOOST_AUTO_TEST_CASE(unsigned_32_bit_samples_become_doubles) {
    const auto set_fields = [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    };
    for (const bool is_planar : {false, true}) {
        const tiff_page page{.samples = make_row<cv::Vec3i>({{-1, 1, 2}}),
                             .is_planar = is_planar,
                             .set_fields = set_fields};
        BOOST_TEST(check_bytes_equal(read_page(page).pixels,
                                     make_row<cv::Vec3d>({{2, 1, 4'294'967'295}})));
    }
}

BOOST_AUTO_TEST_CASE(packed_samples_reach_white_in_either_polarity) {
    for (const int bits : {1, 2, 4, 8, 10, 12, 14, 16}) {
        const auto white = static_cast<ushort>((1 << bits) - 1);
        cv::Mat samples = cv::repeat(make_row<ushort>({0, white, 0}), 18, 7);
        samples.convertTo(samples, bits > 8 ? CV_16U : CV_8U);
        const cv::Mat expected = samples * (65'535.0 / white);
        for (const bool is_tiled : {false, true}) {
            BOOST_TEST_CONTEXT(bits << " bits, is_tiled " << is_tiled) {
                tiff_page page{.samples = samples, .bits = bits, .is_tiled = is_tiled};
                BOOST_TEST(check_bytes_equal(read_page(page).pixels, expected));
                page.photometric = PHOTOMETRIC_MINISWHITE;
                BOOST_TEST(check_bytes_equal(read_page(page).pixels, ~expected));
                BOOST_TEST(check_bytes_equal(
                    read_page(page, {.page = {}, .keep_stored_values = true}).pixels, samples));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(palette_cmyk_ycbcr_and_lab_become_bgr) {
    const auto set_palette = [](TIFF* tiff) {
        std::vector<std::uint16_t> red(16, 200 * 257);
        std::vector<std::uint16_t> green(16, 100 * 257);
        std::vector<std::uint16_t> blue(16, 0);
        blue[3] = 50 * 257;
        TIFFSetField(tiff, TIFFTAG_COLORMAP, red.data(), green.data(), blue.data());
    };
    const auto disable_subsampling = [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    };
    const std::vector<tiff_page> pages{
        {.samples = make_row<uchar>({3}),
         .photometric = PHOTOMETRIC_PALETTE,
         .bits = 4,
         .set_fields = set_palette},
        {.samples = make_row<cv::Vec4b>({{55, 155, 205, 0}}), .photometric = PHOTOMETRIC_SEPARATED},
        {.samples = make_row<cv::Vec3b>({{124, 86, 182}}),
         .photometric = PHOTOMETRIC_YCBCR,
         .set_fields = disable_subsampling},
        {.samples = make_row<cv::Vec3b>({{137, 36, 45}}), .photometric = PHOTOMETRIC_CIELAB}};
    for (const tiff_page& page : pages) {
        BOOST_TEST(cv::norm(read_page(page).pixels, make_row<cv::Vec3b>({{50, 100, 200}}),
                            cv::NORM_INF) <= (page.photometric < PHOTOMETRIC_YCBCR ? 0 : 2),
                   "photometric " << page.photometric);
    }
}

BOOST_AUTO_TEST_CASE(log_luv_agrees_with_opencv) {
    constexpr int compression_parameter = 259;
    const std::string tiff = encode_with_opencv(".tiff", cv::Mat3f(3, 4, {1, 2, 3}),
                                                {compression_parameter, COMPRESSION_SGILOG});
    BOOST_TEST(cv::norm(read_bytes(tiff).pixels, decode_with_opencv(tiff), cv::NORM_INF) < 1e-4);
}

BOOST_AUTO_TEST_CASE(alpha_keeps_its_values_and_its_meaning) {
    for (const std::uint16_t type :
         {EXTRASAMPLE_UNSPECIFIED, EXTRASAMPLE_ASSOCALPHA, EXTRASAMPLE_UNASSALPHA}) {
        const std::string tiff = make_tiff({{.samples = make_row<cv::Vec4b>({{40, 20, 10, 51}}),
                                             .photometric = PHOTOMETRIC_RGB,
                                             .extra_samples = {type}}});
        for (const std::string& bytes : {tiff, convert_bytes(tiff, ".tiff")}) {
            const decoded_image image = read_bytes(bytes);
            BOOST_TEST(check_bytes_equal(image.pixels, make_row<cv::Vec4b>({{10, 20, 40, 51}})));
            BOOST_TEST((image.format.alpha == ferry::alpha_mode::straight) ==
                       (type == EXTRASAMPLE_UNASSALPHA));
            const cv::Vec4b straight = type == EXTRASAMPLE_ASSOCALPHA ? cv::Vec4b{50, 100, 200, 51}
                                                                      : cv::Vec4b{10, 20, 40, 51};
            BOOST_TEST(check_bytes_equal(decode_with_opencv(convert_bytes(bytes, ".png")),
                                         make_row<cv::Vec4b>({straight})));
        }
    }
    const tiff_page gray{.samples = make_row<cv::Vec2w>({{50'000, 20'000}}),
                         .extra_samples = {EXTRASAMPLE_UNASSALPHA}};
    BOOST_TEST(check_bytes_equal(read_page(gray).pixels,
                                 make_row<cv::Vec4w>({{50'000, 50'000, 50'000, 20'000}})));
}

BOOST_AUTO_TEST_CASE(more_than_four_bands_are_refused) {
    FERRY_CHECK_ERROR("has 5 channels, but the limit is 4",
                      read_page({.samples = cv::Mat::zeros(1, 1, CV_8UC(5))}));
}

BOOST_AUTO_TEST_CASE(pages_exclude_reduced_resolution_subfiles) {
    const tiff_page first{.samples = make_constant_image({4, 4}, 1)};
    const tiff_page second{.samples = make_constant_image({5, 3}, 2)};
    const tiff_page thumbnail{.samples = make_constant_image({2, 2}, 9),
                              .set_fields = [](TIFF* tiff) {
                                  TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
                              }};
    BOOST_TEST(check_bytes_equal(read_bytes(make_tiff({thumbnail, first, thumbnail})).pixels,
                                 first.samples));
    const std::string tiff = make_tiff({first, thumbnail, second});
    FERRY_CHECK_ERROR("2 pages or frames; select one with --page", read_bytes(tiff));
    BOOST_TEST(check_bytes_equal(read_bytes(tiff, {.page = 2}).pixels, second.samples));
    FERRY_CHECK_ERROR("truncated", read_bytes(tiff.substr(0, tiff.size() - 60)));
}

BOOST_AUTO_TEST_CASE(orientation_tag_is_applied_once_by_every_decoder) {
    const auto set_fields = [](TIFF* tiff) {
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP);
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    };
    for (tiff_page page : std::vector<tiff_page>{
             {.samples = make_noise({5, 3}, CV_8UC1)},
             {.samples = make_samples({5, 3}, CV_64FC1)},
             {.samples = make_noise({5, 3}, CV_8UC3), .photometric = PHOTOMETRIC_YCBCR}}) {
        page.set_fields = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1); };
        cv::Mat expected;
        cv::rotate(read_page(page).pixels, expected, cv::ROTATE_90_CLOCKWISE);
        page.set_fields = set_fields;
        BOOST_TEST(check_bytes_equal(read_page(page).pixels, expected));
    }
}

BOOST_AUTO_TEST_SUITE_END()
