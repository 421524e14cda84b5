#include "compiler/compiler_fixture.hpp"

namespace ferry::test {
namespace {

/// Returns the traversal and the target format of each kernel.
std::string format_kernels(const detail::lowered_graph& lowered,
                           const detail::device_traits& device, bool fuses_steps = true) {
    const detail::compiled_graph compiled = compile_graph(lowered, device, fuses_steps);
    std::string text;
    for (std::size_t index = 0; const detail::fused_kernel& kernel : compiled.fused.kernels) {
        text += text.empty() ? "" : " | ";
        text += std::string{to_string(compiled.schedules[index++].order)} + " to " +
                kernel.target.pixels.name();
    }
    return text;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(fusion)

BOOST_AUTO_TEST_CASE(chained_stencils_are_one_kernel) {
    const detail::lowered_graph edges = lower({convert(format::mono8), gaussian(1), sobel()});
    BOOST_TEST(format_kernels(edges, cpu_traits) == "line buffers to mono8");
    BOOST_TEST(format_kernels(edges, gpu_traits) == "local-memory tiles to mono8");
    BOOST_TEST(format_kernels(lower({gaussian(1)}), gpu_traits) == "register window to bgr8");
    BOOST_TEST(format_kernels(lower({median(3), sobel()}, format::mono8), cpu_traits, false) ==
               "line buffers to mono32f | line buffers to mono8");
}

BOOST_AUTO_TEST_CASE(demosaicing_is_recomputed_only_for_a_smaller_image) {
    const auto format_resize = [](cv::Size size) {
        return format_kernels(lower({resize(size), convert(format::rgb32f)}, format::bayer_rggb8),
                              cpu_traits);
    };
    BOOST_TEST(format_resize({640, 360}) == "stencil recomputed at each sample to rgb32f");
    BOOST_TEST(format_kernels(lower({crop({1, 1, 64, 64})}, format::bayer_rggb8), cpu_traits) ==
               "stencil recomputed at each sample to bgr8");
    BOOST_TEST(format_resize({1920, 1080}) ==
               "line buffers to bgr32f_planar | separable resampling to rgb32f");
}

BOOST_AUTO_TEST_CASE(stored_images_have_the_narrowest_sufficient_type) {
    BOOST_TEST(format_kernels(lower({median(3), rotate(5), scale(9)}), cpu_traits) ==
               "line buffers to bgr8 | gather to bgr8");
    BOOST_TEST(format_kernels(lower({rotate(5), box(3), rotate(5)}), cpu_traits) ==
               "gather to bgr8 | line buffers to bgr16_planar | gather to bgr8");
    BOOST_TEST(format_kernels(lower({rotate(5), sobel()}), cpu_traits) ==
               "gather to bgr32f_planar | line buffers to bgr8");
}

BOOST_AUTO_TEST_CASE(costly_shared_steps_are_stored_and_cheap_ones_recomputed) {
    const std::vector<pipeline> branches{{scale(2)}, {scale(3)}};
    BOOST_TEST(format_kernels(lower(make_fan_out({median(5)}, branches)), cpu_traits) ==
               "line buffers to bgr8 | pointwise to bgr8 | pointwise to bgr8");
    BOOST_TEST(format_kernels(lower(make_fan_out({scale(0.5)}, branches)), cpu_traits) ==
               "pointwise to bgr8 | pointwise to bgr8");
}

BOOST_AUTO_TEST_CASE(a_reduction_reads_the_output_that_it_measures) {
    const detail::compiled_graph compiled =
        compile_graph(lower(make_fan_out({rotate(5)}, {{statistics()}, {}})), cpu_traits);
    BOOST_TEST_REQUIRE(compiled.fused.kernels.size() == 2U);
    BOOST_TEST(compiled.fused.intermediates.empty());
    BOOST_TEST(compiled.last_readers == (std::vector{0, -1, 1}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
