#include "compiler/compiler_fixture.hpp"

namespace ferry::test {
namespace {

/// Returns one letter for each node, in upper case if it continues a composition of warps.
std::string format_nodes(const detail::lowered_graph& lowered) {
    std::string letters;
    for (const detail::node& current : lowered.nodes) {
        // Input, map, warp, stencil, merge (blend), reduce, custom kernel and output.
        letters +=
            (current.continues_composition ? "IMWSBRKO" : "imwsbrko")[current.operation.index()];
    }
    return letters;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lowering)

BOOST_AUTO_TEST_CASE(steps_become_nodes_between_input_and_output) {
    BOOST_TEST(format_nodes(lower(pipeline{})) == "io");
    BOOST_TEST(format_nodes(lower({gaussian(1), scale(2), statistics()})) == "issmro");
    BOOST_TEST(format_nodes(lower({scale(2)}, format::bayer_rggb8)) == "ismo");
    BOOST_TEST(format_nodes(lower({scale(2), absolute_difference()})) == "imimbo");
}

BOOST_AUTO_TEST_CASE(warps_are_composed_unless_that_restores_detail) {
    BOOST_TEST(format_nodes(lower({resize({960, 540}), scale(2), resize({64, 64})})) == "iWMwo");
    BOOST_TEST(format_nodes(lower({resize({64, 64}), resize({960, 540})})) == "iwwo");
    BOOST_TEST(format_nodes(lower({rotate(5), median(3), rotate(5)})) == "iwswo");
}

BOOST_AUTO_TEST_CASE(shared_steps_are_lowered_to_shared_nodes) {
    const detail::lowered_graph lowered =
        lower(make_fan_out({median(3)}, {{scale(2)}, {scale(3)}}));
    BOOST_TEST_REQUIRE(format_nodes(lowered) == "ismomo");
    BOOST_TEST(lowered.nodes[4].inputs == std::vector{1});
}

BOOST_AUTO_TEST_CASE(repeated_merges_of_one_image_take_linear_size) {
    graph steps;
    graph::image current = steps.add_input(format::mono8, {8, 8});
    for (int level = 0; level < 100; ++level) {
        current = steps.add_merge({current, current}, {blend({0.5, 0.5})});
    }
    steps.add_output(current);
    BOOST_TEST(lower(steps).nodes.size() == 102U);
}

BOOST_AUTO_TEST_CASE(structure_ignores_values_and_sizes) {
    BOOST_TEST(
        have_same_structure(lower({resize({9, 9}), scale(2)}), lower({resize({64, 8}), scale(3)})));
    BOOST_TEST(!have_same_structure(lower({resize({9, 9})}),
                                    lower({resize({9, 9}, {interpolation::cubic})})));
    BOOST_TEST(!have_same_structure(lower({box(3)}), lower({box(5)})));
    BOOST_TEST(!have_same_structure(lower({box(3)}), lower({box(3, {.border = border::reflect})})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
