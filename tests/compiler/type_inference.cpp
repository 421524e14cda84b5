#include "compiler/compiler_fixture.hpp"

namespace ferry::test {
namespace {

/// Returns the type of the first node after the input.
detail::value_type infer_first_type(pipeline steps, const format& input = format::bgr8) {
    return infer_types(lower(std::move(steps), input)).at(1);
}

std::string_view get_element_type(pipeline steps, const format& input = format::bgr8) {
    return to_string(
        compile_graph(lower(std::move(steps), input), cpu_traits).fused.kernels.back().element);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(type_inference)

BOOST_AUTO_TEST_CASE(selections_keep_integers_and_means_keep_the_range) {
    BOOST_TEST(infer_first_type({median(3)}).is_integral);
    BOOST_TEST(infer_first_type({flip(flip_axis::vertical)}).is_integral);
    BOOST_TEST(!infer_first_type({box(3)}).is_integral);
    BOOST_TEST(infer_first_type({box(3)}, format::mono16).max_value == 65535);
    BOOST_TEST(infer_first_type({rotate(5)}).is_bounded());
}

BOOST_AUTO_TEST_CASE(overshoot_and_large_fills_leave_the_range) {
    BOOST_TEST(!infer_first_type({scale(2)}).is_bounded());
    BOOST_TEST(!infer_first_type({resize({9, 9}, {interpolation::cubic})}).is_bounded());
    BOOST_TEST(!infer_first_type({rotate(5, {.fill = 300})}).is_bounded());
    BOOST_TEST(!infer_first_type({median(3)}, format::mono32f).is_bounded());
}

BOOST_AUTO_TEST_CASE(errors_are_tolerated_only_where_nothing_amplifies_them) {
    BOOST_TEST(infer_first_type({median(3), box(3), resize({9, 9})}).tolerates_error);
    BOOST_TEST(!infer_first_type({median(3), threshold(9)}).tolerates_error);
    BOOST_TEST(!infer_first_type({median(3), sobel()}).tolerates_error);
    BOOST_TEST(!infer_first_type({median(3), convert(format::bgr16)}).tolerates_error);
    BOOST_TEST(
        !infer_types(lower(make_fan_out({median(3)}, {{}, {scale(9)}}))).at(1).tolerates_error);
}

BOOST_AUTO_TEST_CASE(fixed_point_needs_a_proved_bound) {
    BOOST_TEST(get_element_type({flip(flip_axis::horizontal), convert(format::rgb8)}) == "uint8");
    BOOST_TEST(get_element_type({dilate(7), threshold(9)}) == "uint8");
    BOOST_TEST(get_element_type({convert(format::mono8), gaussian(1)}) == "fixed-point 8.8");
    BOOST_TEST(get_element_type({gaussian(1), threshold(9)}) == "float");
    BOOST_TEST(get_element_type({gaussian(1)}, format::mono16) == "float");
    BOOST_TEST(get_element_type({}, format::nv12.with(chroma_siting::left)) == "float");
    // Rounding the resized image to bytes leaves too little of the bound for 122 products.
    BOOST_TEST(get_element_type({box(61)}) == "fixed-point 8.8");
    BOOST_TEST(get_element_type({resize({99, 99}), box(61)}) == "float");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
