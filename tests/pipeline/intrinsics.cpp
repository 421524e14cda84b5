// Tests intrinsics.cl: the portable bodies, or on an NVIDIA GPU the inline PTX.

#include "reference/test_utilities.hpp"

namespace ferry::test {
namespace {

constexpr int sample_count = 256;

/// Returns one row of random 24-bit integers, which floats hold exactly.
cv::Mat_<cv::Vec3f> make_operands() {
    cv::Mat_<cv::Vec3i> integers(1, sample_count);
    cv::RNG{7}.fill(integers, cv::RNG::UNIFORM, 0, 1 << 24);
    return integers;
}

/// Extends an operand to 32 bits, as the kernel of evaluate() does.
std::uint32_t to_word(float operand) {
    return static_cast<std::uint32_t>(operand) * 2654435761U;
}

/// Returns `expression` of the words `a`, `b` and `d` for each pixel of `operands`.
std::vector<std::uint32_t> evaluate(const device& gpu, const cv::Mat& operands,
                                    std::string_view expression) {
    const std::string code = std::format(R"(EACH_LANE(lane) {{
        const uint a = (uint)LANE(float, c[0], lane) * 2654435761u;
        const uint b = (uint)LANE(float, c[1], lane) * 2654435761u;
        const uint d = (uint)LANE(float, c[2], lane) * 2654435761u;
        const uint result = {};
        LANE(float, c[0], lane) = result >> 16;
        LANE(float, c[1], lane) = result & 0xffffu;
    }})",
                                         expression);
    const step intrinsic{"intrinsic", [&](const image_spec& input) {
                             return std::vector{stage{.output = input, .code = code}};
                         }};
    cv::Mat_<cv::Vec3f> halves;
    plan{gpu, {intrinsic}, format::bgr32f, operands.size()}.run(operands, halves);
    std::vector<std::uint32_t> results;
    for (const cv::Vec3f& pixel : halves) {
        results.push_back(static_cast<std::uint32_t>(pixel[0]) << 16U |
                          static_cast<std::uint32_t>(pixel[1]));
    }
    return results;
}

std::uint32_t get_byte(std::uint64_t bytes, std::uint32_t index) {
    return bytes >> (8 * index) & 0xffU;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(intrinsics, device_fixture)

BOOST_AUTO_TEST_CASE(permute_bytes_selects_from_both_words) {
    const cv::Mat_<cv::Vec3f> operands = make_operands();
    std::vector<std::uint32_t> expected;
    for (const cv::Vec3f& pixel : operands) {
        const std::uint64_t bytes = std::uint64_t{to_word(pixel[1])} << 32U | to_word(pixel[0]);
        expected.push_back(0);
        for (std::uint32_t byte = 0; byte < 4; ++byte) {
            expected.back() |= get_byte(bytes, to_word(pixel[2]) >> (4 * byte) & 7U) << (8 * byte);
        }
    }
    BOOST_TEST(evaluate(gpu, operands, "permute_bytes(a, b, d & 0x7777u)") == expected,
               boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(add_dot_product_uses_either_pair_of_bytes) {
    const cv::Mat_<cv::Vec3f> operands = make_operands();
    for (const std::uint32_t first_byte : {0U, 2U}) {
        std::vector<std::uint32_t> expected;
        for (const cv::Vec3f& pixel : operands) {
            const std::uint32_t weights = to_word(pixel[0]);
            expected.push_back(to_word(pixel[2]) +
                               weights % 65536 * get_byte(to_word(pixel[1]), first_byte) +
                               weights / 65536 * get_byte(to_word(pixel[1]), first_byte + 1));
        }
        const std::string call = std::format("add_dot_product(a, b, {}, d)", first_byte > 0);
        BOOST_TEST(evaluate(gpu, operands, call) == expected, boost::test_tools::per_element());
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
