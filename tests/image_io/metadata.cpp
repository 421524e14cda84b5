// What the writer keeps, updates and removes.

#include <format>
#include <map>

#include <lcms2.h>
#include <libexif/exif-data.h>
#include <tiffio.h>

#include "image_io/inputs.hpp"

using namespace ferry::apps;
using namespace ferry::test;
using namespace std::string_literals;

namespace {

constexpr std::array metadata_extensions{".jpg", ".png", ".tiff", ".webp", ".jp2"};

struct exif_field {
    int tag;
    ExifFormat type;
    std::string value;
};

/// Appends a big-endian directory and its values to `exif`, and returns its offset as 4 bytes.
std::string append_directory(std::string& exif, const std::vector<exif_field>& fields,
                             const std::string& next = std::string(4, '\0')) {
    std::string directory = to_big_endian(fields.size(), 2);
    for (const auto& [tag, type, value] : fields) {
        directory += to_big_endian(tag, 2) + to_big_endian(type, 2) +
                     to_big_endian(value.size() / exif_format_get_size(type), 4) +
                     (value.size() <= 4 ? value + std::string(4 - value.size(), '\0')
                                        : to_big_endian(exif.size(), 4));
        exif += value.size() <= 4 ? "" : value;
    }
    const std::string offset = to_big_endian(exif.size(), 4);
    exif += directory + next;
    return offset;
}

std::string make_rational(int value) {
    return to_big_endian(value, 4) + to_big_endian(1, 4);
}

/// Describes a stored image of 24x16 pixels.
std::string make_camera_exif(int orientation, const std::string& maker_note = "settings") {
    std::string exif = "MM\0*\0\0\0\0THUMBNAIL!"s;
    const auto make_short = [](int tag, int value) {
        return exif_field{tag, EXIF_FORMAT_SHORT, to_big_endian(value, 2)};
    };
    const std::string thumbnail =
        append_directory(exif, {{0x201, EXIF_FORMAT_LONG, to_big_endian(8, 4)},
                                {0x202, EXIF_FORMAT_LONG, to_big_endian(10, 4)}});
    const std::string gps = append_directory(
        exif,
        {{2, EXIF_FORMAT_RATIONAL, make_rational(51) + make_rational(30) + make_rational(7)}});
    const std::string camera =
        append_directory(exif, {{0x9003, EXIF_FORMAT_ASCII, "2020:01:02 03:04:05\0"s},
                                {0x9214, EXIF_FORMAT_SHORT, "\0\1\0\2"s},
                                {0x927C, EXIF_FORMAT_UNDEFINED, maker_note},
                                make_short(0xA002, 24),
                                make_short(0xA003, 16),
                                {0xA20E, EXIF_FORMAT_RATIONAL, make_rational(4000)},
                                {0xA20F, EXIF_FORMAT_RATIONAL, make_rational(2000)},
                                make_short(0xA405, 28)});
    const std::string first = append_directory(exif,
                                               {{0x10F, EXIF_FORMAT_ASCII, "Maker\0"s},
                                                make_short(0x112, orientation),
                                                {0x11A, EXIF_FORMAT_RATIONAL, make_rational(300)},
                                                {0x11B, EXIF_FORMAT_RATIONAL, make_rational(200)},
                                                {0x8769, EXIF_FORMAT_LONG, camera},
                                                {0x8825, EXIF_FORMAT_LONG, gps}},
                                               thumbnail);
    return exif.replace(4, 4, first);
}

/// Maps tag names to the values as libexif prints them.
std::map<std::string, std::string> list_exif_tags(const std::string& exif) {
    const std::string prefixed = "Exif\0\0"s + exif;
    ExifData* const data = exif_data_new();
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, reinterpret_cast<const uchar*>(prefixed.data()), prefixed.size());
    std::map<std::string, std::string> tags;
    for (ExifContent* directory : data->ifd) {
        for (ExifEntry* entry : std::span{directory->entries, directory->count}) {
            std::array<char, 100> text{};
            tags[exif_tag_get_name_in_ifd(entry->tag, exif_content_get_ifd(directory))] =
                exif_entry_get_value(entry, text.data(), text.size());
        }
    }
    exif_data_unref(data);
    return tags;
}

std::string save_and_close_profile(cmsHPROFILE profile) {
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile, nullptr, &size);
    std::string bytes(size, '\0');
    cmsSaveProfileToMem(profile, bytes.data(), &size);
    cmsCloseProfile(profile);
    return bytes;
}

std::string make_rgb_profile() {
    return save_and_close_profile(cmsCreate_sRGBProfile());
}

/// A neutral CMYK profile whose L* falls from 50 to 0 with black ink.
std::string make_cmyk_profile() {
    cmsHPROFILE profile = cmsCreateProfilePlaceholder(nullptr);
    cmsSetProfileVersion(profile, 4.3);
    cmsSetDeviceClass(profile, cmsSigInputClass);
    cmsSetColorSpace(profile, cmsSigCmykData);
    cmsSetPCS(profile, cmsSigLabData);
    std::vector<cmsUInt16Number> table;
    for (int corner = 0; corner < 8; ++corner) {
        table.insert(table.end(), {0x8000, 0x8080, 0x8080, 0, 0x8080, 0x8080});
    }
    cmsPipeline* const pipeline = cmsPipelineAlloc(nullptr, 4, 3);
    for (cmsStage* stage : {cmsStageAllocToneCurves(nullptr, 4, nullptr),
                            cmsStageAllocCLut16bit(nullptr, 2, 4, 3, table.data()),
                            cmsStageAllocToneCurves(nullptr, 3, nullptr)}) {
        cmsPipelineInsertStage(pipeline, cmsAT_END, stage);
    }
    cmsWriteTag(profile, cmsSigAToB0Tag, pipeline);
    cmsPipelineFree(pipeline);
    return save_and_close_profile(profile);
}

constexpr const char* camera_xmp = R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:t="http://ns.adobe.com/tiff/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/" t:Orientation="6" xmp:Label="Zoë">
<xmp:Thumbnails>THUMBNAIL!</xmp:Thumbnails><rs:Regions>face</rs:Regions>
</rdf:Description></rdf:RDF></x:xmpmeta>)";

std::string make_photograph(const std::string& exif) {
    std::string jpeg = encode_with_opencv(".jpg", make_noise({24, 16}, CV_8UC3));
    const std::string profile = "ICC_PROFILE\0\1\1"s + make_rgb_profile();
    jpeg.insert(2, "\xFF\xE2" + to_big_endian(profile.size() + 2, 2) + profile);
    return insert_jpeg_exif(
        insert_app1_segment(jpeg, "http://ns.adobe.com/xap/1.0/\0"s + camera_xmp), exif);
}

std::string make_riff_chunk(const std::string& type, const std::string& data) {
    return type + to_little_endian(data.size(), 4) + data + std::string(data.size() % 2, '\0');
}

std::string insert_webp_exif(const std::string& webp, cv::Size size, const std::string& exif) {
    const std::string header =
        "\x08\0\0\0"s + to_little_endian(size.width - 1, 3) + to_little_endian(size.height - 1, 3);
    return make_riff_chunk("RIFF", "WEBP" + make_riff_chunk("VP8X", header) + webp.substr(12) +
                                       make_riff_chunk("EXIF", exif));
}

std::string make_raw_profile_chunk(const std::string& exif) {
    std::string text = std::format("Raw profile type exif{}\nexif\n{:8}\n", '\0', exif.size());
    for (const uchar byte : exif) {
        text += std::format("{:02x}", byte);
    }
    return make_png_chunk("tEXt", text + '\n');
}

/// Applies the definition of each code: where row 0 and column 0 of `stored` are displayed.
cv::Mat display_pixels(const cv::Mat3b& stored, int code) {
    const int last_x = stored.cols - 1;
    const int last_y = stored.rows - 1;
    cv::Mat3b shown(code >= 5 && code <= 8 ? cv::Size{stored.rows, stored.cols} : stored.size());
    for (int y = 0; y <= last_y; ++y) {
        for (int x = 0; x <= last_x; ++x) {
            const std::array<cv::Point, 10> targets{{{x, y},
                                                     {x, y},
                                                     {last_x - x, y},
                                                     {last_x - x, last_y - y},
                                                     {x, last_y - y},
                                                     {y, x},
                                                     {last_y - y, x},
                                                     {last_y - y, last_x - x},
                                                     {y, last_x - x},
                                                     {x, y}}};
            shown(targets.at(code)) = stored(y, x);
        }
    }
    return shown;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(file_metadata, image_fixture)

BOOST_AUTO_TEST_CASE(every_orientation_is_applied_in_every_container) {
    const std::string jpeg = encode_with_opencv(".jpg", make_noise({24, 16}, CV_8UC3));
    const cv::Mat stored = decode_with_opencv(jpeg);
    const std::string png = encode_with_opencv(".png", stored);
    for (int code = 0; code <= 9; ++code) {
        const std::string exif = make_orientation_exif(code);
        for (const std::string& bytes :
             {insert_jpeg_exif(jpeg, exif), insert_png_chunks(png, make_png_chunk("eXIf", exif)),
              std::string{png}.insert(png.size() - 12, make_png_chunk("eXIf", exif)),
              insert_png_chunks(png, make_raw_profile_chunk(exif)),
              insert_webp_exif(encode_with_opencv(".webp", stored), stored.size(), exif),
              write_bytes(".jp2", stored) + to_big_endian(exif.size() + 24, 4) +
                  "uuidJpgTiffExif->JP2" + exif}) {
            BOOST_TEST_CONTEXT("code " << code << ", " << bytes.substr(1, 8)) {
                const decoded_image image = read_bytes(bytes);
                BOOST_TEST(check_bytes_equal(image.pixels, display_pixels(stored, code)));
                BOOST_TEST(image.metadata.orientation == (code % 9 == 0 ? 1 : code));
                BOOST_TEST(check_bytes_equal(
                    read_bytes(bytes, {.page = {}, .apply_orientation = false}).pixels, stored));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(profile_date_gps_dpi_and_xmp_are_kept_without_thumbnails) {
    for (const char* extension : metadata_extensions) {
        BOOST_TEST_CONTEXT(extension) {
            const std::string bytes =
                convert_bytes(make_photograph(make_camera_exif(1)), extension);
            const image_metadata metadata = read_bytes(bytes).metadata;
            auto tags = list_exif_tags(metadata.exif);
            BOOST_TEST(tags["Make"] == "Maker");
            BOOST_TEST(tags["DateTimeOriginal"] == "2020:01:02 03:04:05");
            BOOST_TEST(tags["GPSLatitude"] == "51, 30,  7");
            BOOST_TEST((tags.contains("SubjectArea") && bytes.contains("settings")));
            BOOST_TEST(!tags.contains("ExifVersion"));
            // A profile's header has its creation time.
            BOOST_TEST((metadata.icc_profile.substr(128) == make_rgb_profile().substr(128)));
            BOOST_TEST(cv::norm(metadata.dpi.value() - cv::Point2d{300, 200}) < 0.03);
            BOOST_TEST((metadata.xmp.contains("Zoë") && metadata.xmp.contains("face")));
            BOOST_TEST(!bytes.contains("THUMBNAIL!"));
        }
    }
}

BOOST_AUTO_TEST_CASE(libtiff_finds_the_exif_and_gps_directories) {
    std::ignore = convert_bytes(make_photograph(make_camera_exif(1)), ".tiff");
    TIFF* const tiff = TIFFOpen(path("output.tiff").c_str(), "r");
    toff_t exif_offset = 0;
    toff_t gps_offset = 0;
    const char* date = "";
    TIFFGetField(tiff, TIFFTAG_EXIFIFD, &exif_offset);
    TIFFGetField(tiff, TIFFTAG_GPSIFD, &gps_offset);
    BOOST_TEST(TIFFReadGPSDirectory(tiff, gps_offset));
    BOOST_TEST(TIFFReadEXIFDirectory(tiff, exif_offset));
    TIFFGetField(tiff, EXIFTAG_DATETIMEORIGINAL, &date);
    BOOST_TEST(date == "2020:01:02 03:04:05");
    TIFFClose(tiff);
}

BOOST_AUTO_TEST_CASE(upright_output_has_updated_orientation_size_and_axes) {
    const image_metadata metadata =
        read_bytes(convert_bytes(make_photograph(make_camera_exif(6)), ".jpg")).metadata;
    auto tags = list_exif_tags(metadata.exif);
    BOOST_TEST(tags["Orientation"] == "Top-left");
    BOOST_TEST(tags["PixelXDimension"] == "16");
    BOOST_TEST(tags["PixelYDimension"] == "24");
    BOOST_TEST(std::stod(tags["FocalPlaneXResolution"]) == 2000);
    BOOST_TEST(metadata.dpi.value() == cv::Point2d(200, 300));
    BOOST_TEST(!tags.contains("SubjectArea"));
    BOOST_TEST(!metadata.xmp.contains("Orientation"));
}

BOOST_AUTO_TEST_CASE(geometry_change_scales_or_drops_resolutions) {
    const image_metadata source = read_bytes(make_photograph(make_camera_exif(1))).metadata;
    const auto write_with = [&](std::optional<geometry_change> geometry) {
        return read_bytes(write_bytes(".jpg", make_noise({12, 4}, CV_8UC3), {source, geometry}))
            .metadata;
    };
    const image_metadata resized = write_with(geometry_change{cv::Point2d{0.5, 0.25}});
    auto tags = list_exif_tags(resized.exif);
    BOOST_TEST(resized.dpi.value() == cv::Point2d(150, 50));
    BOOST_TEST(std::stod(tags["YResolution"]) == 50);
    BOOST_TEST(std::stod(tags["FocalPlaneXResolution"]) == 2000);
    BOOST_TEST(tags["FocalLengthIn35mmFilm"] == "28");
    BOOST_TEST((!tags.contains("SubjectArea") && !resized.xmp.contains("face")));

    const image_metadata cropped = write_with(geometry_change{cv::Point2d{1, 1}});
    BOOST_TEST(cropped.dpi.value() == cv::Point2d(300, 200));
    BOOST_TEST(!list_exif_tags(cropped.exif).contains("FocalLengthIn35mmFilm"));

    for (const image_metadata& warped : {write_with(geometry_change{}), write_with(std::nullopt)}) {
        tags = list_exif_tags(warped.exif);
        BOOST_TEST((!warped.dpi && !tags.contains("FocalPlaneXResolution")));
        BOOST_TEST(tags.contains("GPSLatitude"));
    }
}

BOOST_AUTO_TEST_CASE(maker_note_with_a_preview_is_removed) {
    const std::string photograph =
        make_photograph(make_camera_exif(1, "note \xFF\xD8\xFF\xDB PREVIEW"));
    BOOST_TEST(!convert_bytes(photograph, ".jpg").contains("PREVIEW"));
}

BOOST_AUTO_TEST_CASE(iptc_records_are_kept_without_photoshop_thumbnail) {
    const std::string iptc = "8BIM\4\4\0\0\0\0\0\x09\x1C\2\x19\0\4wren\0"s;
    const std::string resources = "Photoshop 3.0\0"s + "8BIM\4\x0C\0\0\0\0\0\x0ATHUMBNAIL!"s + iptc;
    std::string jpeg = encode_with_opencv(".jpg", make_constant_image({8, 8}, 0));
    jpeg.insert(2, "\xFF\xED" + to_big_endian(resources.size() + 2, 2) + resources);
    BOOST_TEST(convert_bytes(jpeg, ".jpg").contains("Photoshop 3.0\0"s + iptc + '\xFF'));
}

BOOST_AUTO_TEST_CASE(rgb_profile_is_dropped_for_gray_output) {
    const image_metadata source = read_bytes(make_photograph("")).metadata;
    for (const char* extension : {".jpg", ".png", ".tiff", ".jp2", ".bmp"}) {
        const auto get_profile = [&](int type) {
            return read_bytes(write_bytes(extension, make_noise({24, 16}, type), {source}))
                .metadata.icc_profile;
        };
        BOOST_TEST(get_profile(CV_8UC1).empty(), extension);
        BOOST_TEST((get_profile(CV_8UC3) == source.icc_profile), extension);
    }
}

BOOST_AUTO_TEST_CASE(cmyk_profile_is_applied_and_then_dropped) {
    const std::string tiff = encode_with_opencv(".tiff", make_row<cv::Vec4b>({{0, 255, 0, 0}}));
    const std::string profile = make_cmyk_profile();
    TIFF* const handle = TIFFOpen(write_file("a.tiff", tiff).c_str(), "r+");
    TIFFSetField(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED);
    TIFFSetField(handle, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()),
                 profile.data());
    TIFFRewriteDirectory(handle);
    TIFFClose(handle);
    const decoded_image image = read_bytes(convert_bytes(read_file("a.tiff"), ".tiff"));
    // L* 50 is 119 in sRGB. Without the profile, the pixel would be magenta.
    BOOST_TEST(cv::norm(image.pixels, make_row<cv::Vec3b>({{119, 119, 119}}), cv::NORM_INF) <= 2);
    BOOST_TEST(image.metadata.icc_profile.empty());
}

BOOST_AUTO_TEST_CASE(no_metadata_is_added) {
    for (const char* extension : metadata_extensions) {
        const std::string bytes = write_bytes(extension, cv::Mat3b::zeros(4, 4));
        const image_metadata metadata = read_bytes(bytes).metadata;
        BOOST_TEST((metadata.exif + metadata.xmp + metadata.icc_profile).empty(), extension);
        BOOST_TEST((!metadata.dpi && !bytes.contains("pHYs")), extension);
    }
}

BOOST_AUTO_TEST_CASE(png_resolution_text_and_gamma_are_kept) {
    const std::string resolution =
        make_png_chunk("pHYs", to_big_endian(11'811, 4) + to_big_endian(5906, 4) + '\1');
    const std::string chunks = make_png_chunk("gAMA", to_big_endian(100'000, 4)) +
                               make_png_chunk("tEXt", "Creation Time\0yesterday"s) + resolution;
    const std::string png = make_png(1, 8, 0, "\7", chunks);
    BOOST_TEST(convert_bytes(png, ".png").contains(chunks));
    for (const char* extension : {".tiff", ".webp", ".jp2", ".bmp"}) {
        BOOST_TEST(convert_bytes(convert_bytes(png, extension), ".png").contains(resolution),
                   extension);
    }
}

BOOST_AUTO_TEST_SUITE_END()
