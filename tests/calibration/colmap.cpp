#include <bit>
#include <cstdint>
#include <format>

#include <ferry/detail/join.hpp>

#include "calibration/fixture.hpp"

using namespace ferry;
using namespace ferry::test;

namespace {

struct colmap_record {
    std::uint32_t model_id;
    std::string model_name;
    std::vector<double> parameters;
};

void append_integer(std::string& bytes, std::uint64_t value, int byte_count) {
    for (int index = 0; index < byte_count; ++index) {
        bytes += static_cast<char>(value >> (8 * index));
    }
}

/// Encodes `records` as cameras.bin. Each camera has 160x120 pixels, and the ids start at 1.
std::string encode_binary(const std::vector<colmap_record>& records) {
    std::string bytes;
    append_integer(bytes, records.size(), 8);
    for (std::uint32_t id = 0; const colmap_record& record : records) {
        append_integer(bytes, ++id, 4);
        append_integer(bytes, record.model_id, 4);
        append_integer(bytes, 160, 8);
        append_integer(bytes, 120, 8);
        for (const double parameter : record.parameters) {
            append_integer(bytes, std::bit_cast<std::uint64_t>(parameter), 8);
        }
    }
    return bytes;
}

std::string encode_text(const std::vector<colmap_record>& records) {
    std::string text;
    for (int id = 0; const colmap_record& record : records) {
        text += std::format("{} {} 160 120 {}\n", ++id, record.model_name,
                            detail::join(record.parameters, " "));
    }
    return text;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(colmap, calibration_fixture)

BOOST_AUTO_TEST_CASE(text_and_binary_files_give_every_model) {
    const auto make_camera = [](double fy, lens_model model, std::vector<double> distortion = {}) {
        return camera{{160, 120}, {110, fy, 79.5, 59.5}, model, std::move(distortion)};
    };
    using enum lens_model;
    const std::vector<std::pair<colmap_record, camera>> cases{
        {{0, "SIMPLE_PINHOLE", {110, 80, 60}}, make_camera(110, pinhole)},
        {{1, "PINHOLE", {110, 112, 80, 60}}, make_camera(112, pinhole)},
        {{2, "SIMPLE_RADIAL", {110, 80, 60, 1}}, make_camera(110, radial_tangential, {1, 0, 0, 0})},
        {{3, "RADIAL", {110, 80, 60, 1, 2}}, make_camera(110, radial_tangential, {1, 2, 0, 0})},
        {{4, "OPENCV", {110, 112, 80, 60, 1, 2, 3, 4}},
         make_camera(112, radial_tangential, {1, 2, 3, 4})},
        {{5, "OPENCV_FISHEYE", {110, 112, 80, 60, 1, 2, 3, 4}},
         make_camera(112, fisheye, {1, 2, 3, 4})},
        {{6, "FULL_OPENCV", {110, 112, 80, 60, 1, 2, 3, 4, 5, 6, 7, 8}},
         make_camera(112, radial_tangential, {1, 2, 3, 4, 5, 6, 7, 8})},
        {{7, "FOV", {110, 112, 80, 60, 0.9}}, make_camera(112, field_of_view, {0.9})},
        {{8, "SIMPLE_RADIAL_FISHEYE", {110, 80, 60, 1}}, make_camera(110, fisheye, {1, 0, 0, 0})},
        {{9, "RADIAL_FISHEYE", {110, 80, 60, 1, 2}}, make_camera(110, fisheye, {1, 2, 0, 0})},
        {{10, "THIN_PRISM_FISHEYE", {110, 112, 80, 60, 1, 2, 3, 4, 5, 6, 7, 8}},
         make_camera(112, thin_prism_fisheye, {1, 2, 3, 4, 5, 6, 7, 8})},
        {{11,
          "RAD_TAN_THIN_PRISM_FISHEYE",
          {110, 112, 80, 60, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
         make_camera(112, fisheye624, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})},
        {{12, "SIMPLE_DIVISION", {110, 80, 60, -0.1}}, make_camera(110, division, {-0.1})},
        {{13, "DIVISION", {110, 112, 80, 60, -0.1}}, make_camera(112, division, {-0.1})},
        {{14, "SIMPLE_FISHEYE", {110, 80, 60}}, make_camera(110, fisheye, {0, 0, 0, 0})},
        {{15, "FISHEYE", {110, 112, 80, 60}}, make_camera(112, fisheye, {0, 0, 0, 0})},
        {{16, "EUCM", {110, 112, 80, 60, 0.6, 1.1}},
         {{160, 120}, {110, 112, 79.5, 59.5, 0, 0, 0.6, 1.1}, extended_unified}},
        {{18, "SKEWED_PINHOLE", {110, 112, 80, 60, 2}}, {{160, 120}, {110, 112, 79.5, 59.5, 2}}}};
    std::vector<colmap_record> records(cases.size());
    std::ranges::transform(cases, records.begin(), [](const auto& entry) { return entry.first; });
    for (const std::string& bytes : {encode_text(records), encode_binary(records)}) {
        const rig actual = parse_rig(bytes);
        for (int id = 0; const auto& [record, expected] : cases) {
            const rig_camera& entry = actual.at(std::to_string(++id));
            BOOST_TEST((entry.camera == expected), record.model_name);
            BOOST_TEST(entry.ignores_exif_orientation);
        }
    }
    BOOST_TEST(!parse_rig(make_kalibr_camera("cam0")).at().ignores_exif_orientation);
}

BOOST_AUTO_TEST_CASE(unsupported_model_fails_only_its_own_camera) {
    const std::vector<colmap_record> records{{99, "CUBIC", {1, 2, 3, 4, 5, 6, 7}},
                                             {1, "PINHOLE", {110, 112, 80, 60}},
                                             {17, "EQUIRECTANGULAR", {160, 120}}};
    for (const std::string& bytes : {encode_text(records), encode_binary(records)}) {
        const rig actual = parse_rig(bytes);
        BOOST_TEST(actual.cameras.size() == 1U);
        BOOST_TEST(actual.at("2").camera.intrinsics().fy == 112);
        FERRY_CHECK_ERROR("camera 1: the COLMAP model", actual.at("1"));
        FERRY_CHECK_ERROR("\"EQUIRECTANGULAR\" is not supported", actual.at("3"));
        FERRY_CHECK_ERROR("there are 3 cameras; choose one of 2", actual.at());
    }
}

BOOST_AUTO_TEST_CASE(damaged_binary_file_is_rejected) {
    const colmap_record record{1, "PINHOLE", {110, 112, 80, 60}};
    const std::string bytes = encode_binary({record, record});
    for (std::size_t size = 8; size < bytes.size(); ++size) {
        FERRY_CHECK_ERROR("is truncated", parse_rig(bytes.substr(0, size)));
    }
    FERRY_CHECK_ERROR("is not COLMAP's cameras.bin", parse_rig(bytes + "x"));
    FERRY_CHECK_ERROR("camera 1: fx must be finite, got nan",
                      parse_rig(encode_binary({{0, "", {NAN, 80, 60}}})));
}

BOOST_AUTO_TEST_SUITE_END()
