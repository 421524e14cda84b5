// Tests the 10-bit to 14-bit formats, in words and packed.

#include "raw/reference_raw.hpp"
#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

constexpr std::array packed_names{"mono10_csi2p", "mono12_csi2p", "mono14_csi2p", "mono10p",
                                  "mono12p",      "mono14p",      "mono10packed", "mono12packed"};

/// Returns `codes` scaled so that the maximum of `bits` bits is 65535.
cv::Mat1d scale_to_16_bits(const cv::Mat& codes, int bits) {
    return cv::Mat1d(codes) * (65535.0 / ((1 << bits) - 1));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(packing, device_fixture)

BOOST_AUTO_TEST_CASE(reference_packing_gives_the_bytes_of_the_standards) {
    const auto pack = [](const char* name, std::initializer_list<std::uint16_t> codes) {
        return pack_codes(make_row(codes), format::named(name));
    };
    using byte = std::uint8_t;
    BOOST_TEST(check_bytes_equal(pack("mono12_csi2p", {0xABC, 0x123}),
                                 make_row<byte>({0xAB, 0x12, 0x3C})));
    BOOST_TEST(
        check_bytes_equal(pack("mono12p", {0xABC, 0x123}), make_row<byte>({0xBC, 0x3A, 0x12})));
    BOOST_TEST(check_bytes_equal(pack("mono12packed", {0xABC, 0x123}),
                                 make_row<byte>({0xAB, 0x3C, 0x12})));
    BOOST_TEST(check_bytes_equal(pack("mono10packed", {0x3FD, 0x006}),
                                 make_row<byte>({0xFF, 0x21, 0x01})));
    BOOST_TEST(check_bytes_equal(pack("mono10_csi2p", {0x004, 0x009, 0x00E, 0x3FF}),
                                 make_row<byte>({1, 2, 3, 0xFF, 0xE4})));
}

BOOST_AUTO_TEST_CASE(names_round_trip_and_include_aliases) {
    for (const std::string name : packed_names) {
        BOOST_TEST(format::named(name).name() == name);
    }
    BOOST_TEST(format::named("BayerRG12p").name() == "bayer_rggb12p");
    BOOST_TEST(format::named("BayerGB10Packed").name() == "bayer_gbrg10packed");
    BOOST_TEST(format::named("SBGGR10_CSI2P").name() == "bayer_bggr10_csi2p");
    BOOST_TEST(format::named("BayerGR14").name() == "bayer_grbg14");
    FERRY_CHECK_ERROR("mono14packed", format::named("mono14packed"));
    FERRY_CHECK_ERROR("mono10p", plan{gpu, {}, format::named("mono10p"), {6, 4}});
}

BOOST_AUTO_TEST_CASE(white_is_the_maximum_of_the_format) {
    const cv::Mat codes = make_row<std::uint16_t>({0, 1365, 4095, 5000});
    BOOST_TEST(check_bytes_equal(
        run_on_host(gpu, {convert(format::mono8)}, format::named("mono12"), codes),
        make_row<std::uint8_t>({0, 85, 255, 255})));
}

BOOST_AUTO_TEST_CASE(each_packing_gives_its_codes) {
    const int count = static_cast<int>(packed_names.size());
    for (int index = 0; index < (is_exhaustive_run() ? 4 : 1) * count; ++index) {
        const format input = format::named(packed_names.at(index % count));
        const int lanes = lane_widths.at((index + index / count + 1) % 4);
        BOOST_TEST_INFO_SCOPE(input.name() << ", " << lanes << " lanes");
        const device lanes_device = open_device_with_lanes(lanes);
        for (const cv::Size size : {select_for_simulator<cv::Size>({1088, 9}, {32, 4}), {20, 5}}) {
            const cv::Mat1w codes = make_random_codes(size, input.bits);
            const cv::Mat actual = run_on_host(lanes_device, {convert(format::mono16)}, input,
                                               pack_codes(codes, input));
            BOOST_TEST(check_near(0.51, actual, scale_to_16_bits(codes, input.bits)));
        }
    }
}

BOOST_AUTO_TEST_CASE(steps_give_the_same_result_for_packed_samples_as_for_words) {
    const auto size = select_for_simulator<cv::Size>({200, 22}, {24, 10});
    const cv::Mat1w codes = make_random_codes(size, 10);
    const std::array pipelines{pipeline{crop({3, 1, size.width - 5, 7}), convert(format::mono16)},
                               pipeline{rotate(20)},
                               pipeline{resize(size / 3, {.antialias = true})},
                               pipeline{resize(size / 2)}, pipeline{gaussian(1)}};
    for (const pipeline& steps : pipelines) {
        BOOST_TEST_INFO_SCOPE(steps.front().name);
        const format input = format::named("mono10_csi2p");
        const cv::Mat expected = run_on_host(gpu, steps, format::mono32f,
                                             cv::Mat1f(scale_to_16_bits(codes, 10) / 65535));
        const cv::Mat1d scaled = cv::Mat1d(expected) * (expected.depth() == CV_32F ? 65535 : 1);
        BOOST_TEST(
            check_near(1.5, run_on_host(gpu, steps, input, pack_codes(codes, input)), scaled));
    }
}

BOOST_AUTO_TEST_CASE(region_of_a_packed_frame_starts_at_a_block) {
    const format input = format::named("mono12p");
    const cv::Mat1w codes = make_random_codes({24, 8}, 12);
    const frame source{gpu, input, codes.size()};
    upload(pack_codes(codes, input), source);
    const cv::Rect area{6, 1, 12, 5};
    const plan unpack{gpu, {convert(format::mono16)}, input, area.size()};
    BOOST_TEST(check_near(0.51, read_raw_plane(unpack.run(source.region(area))),
                          scale_to_16_bits(codes(area), 12)));
    FERRY_CHECK_ERROR("must start at even coordinates", source.region({1, 0, 4, 4}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
