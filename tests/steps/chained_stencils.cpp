// Tests consecutive stencils, which must run as one kernel with each stencil's own border.

#include "steps/random_parameters.hpp"
#include "steps/test_inputs.hpp"

namespace ferry::test {
namespace {

/// Supplies the border of each stencil of a chain: all modes in turn, each with a random fill.
class border_sequence {
public:
    border_sequence(std::size_t first_index, random_parameters& random)
        : index_{first_index}, random_{random} {}

    [[nodiscard]] sampling get_next(const reference_pipeline& reference) {
        return {.border = all_borders[index_++ % all_borders.size()],
                .fill = random_.make_color(reference)};
    }

private:
    std::size_t index_;
    random_parameters& random_;
};

using chain_builder =
    std::function<void(reference_pipeline&, border_sequence&, random_parameters&)>;

/// Returns sizes from less than a stencil's radius to several tiles in both directions.
std::vector<cv::Size> get_chain_sizes() {
    if (is_simulator()) {
        return {{1, 1}, {21, 6}};
    }
    return {{1, 1}, {2, 3}, {1, 40}, {37, 1}, {5, 4}, {16, 16}, {67, 9}, {1088, 70}, {1101, 71}};
}

void check_chain_sizes(const device& gpu, const format& input, std::size_t first_border,
                       const chain_builder& add_chain) {
    random_parameters random{1};
    for (const cv::Size size : get_chain_sizes()) {
        reference_pipeline reference = random.make_reference(input, size);
        border_sequence borders{first_border, random};
        add_chain(reference, borders, random);
        BOOST_TEST_INFO_SCOPE(reference.get_description());
        BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
        BOOST_TEST(make_plan(gpu, reference).passes().size() == 1U);
    }
}

/// Checks a chain at `default_lanes` with `first_border` on its first stencil. An exhaustive run
/// adds the other lane widths, each with another first border.
void check_chain(int default_lanes, const format& input, border first_border,
                 const chain_builder& add_chain) {
    for (auto border_index = static_cast<std::size_t>(first_border);
         const device& gpu : open_test_devices(default_lanes)) {
        BOOST_TEST_INFO_SCOPE("first border " << border_index % all_borders.size());
        check_chain_sizes(gpu, input, border_index++, add_chain);
    }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(chained_stencils)

BOOST_AUTO_TEST_CASE(mono8_morphology_matches_reference_in_one_pass) {
    check_chain(16, format::mono8, border::reflect_101,
                [](reference_pipeline& reference, border_sequence& borders, random_parameters&) {
                    reference.median(3, borders.get_next(reference)).threshold(140);
                    reference.dilate(3, borders.get_next(reference));
                    reference.erode(5, borders.get_next(reference));
                });
}

BOOST_AUTO_TEST_CASE(bgr8_edges_match_reference_in_one_pass) {
    check_chain(8, format::bgr8, border::reflect_101,
                [](reference_pipeline& reference, border_sequence& borders, random_parameters&) {
                    reference.gaussian(0.6, borders.get_next(reference)).convert(format::mono8);
                    reference.sobel(gradient::magnitude, borders.get_next(reference));
                });
}

BOOST_AUTO_TEST_CASE(bgr8_chain_after_crop_matches_reference_in_one_pass) {
    check_chain(16, format::bgr8, border::replicate,
                [](reference_pipeline& reference, border_sequence& borders, random_parameters&) {
                    const cv::Size size = reference.get_output_size();
                    reference.crop({cv::Point{size.width / 7, size.height / 7}, cv::Point{size}});
                    reference.box(3, borders.get_next(reference)).scale({0.9, 1.1, 0.5}, 7);
                    reference.dilate(3, borders.get_next(reference));
                });
}

BOOST_AUTO_TEST_CASE(mono16_chain_matches_reference_in_one_pass) {
    check_chain(
        4, format::mono16, border::reflect,
        [](reference_pipeline& reference, border_sequence& borders, random_parameters& random) {
            reference.box(3, borders.get_next(reference)).scale(0.7, 900);
            reference.median(3, borders.get_next(reference)).gamma(0.8);
            reference.convolve(random.make_weights({5, 3}), borders.get_next(reference));
        });
}

BOOST_AUTO_TEST_CASE(four_mono32f_stencils_match_reference_in_one_pass) {
    check_chain(
        1, format::mono32f, border::constant,
        [](reference_pipeline& reference, border_sequence& borders, random_parameters& random) {
            reference.convolve(random.make_weights({3, 1}), borders.get_next(reference));
            reference.convolve(random.make_weights({1, 5}), borders.get_next(reference));
            reference.scale(-1.5, 0.25).erode(3, borders.get_next(reference));
            reference.sobel(gradient::x, borders.get_next(reference));
        });
}

BOOST_AUTO_TEST_CASE(bgr32f_chain_matches_reference_in_one_pass) {
    check_chain(
        8, format::bgr32f, border::constant,
        [](reference_pipeline& reference, border_sequence& borders, random_parameters& random) {
            reference.gaussian(0.3, borders.get_next(reference));
            reference.colour_matrix(random.make_color_matrix(), {0.1, 0, -0.1});
            reference.box(3, borders.get_next(reference)).planar();
        });
}

BOOST_AUTO_TEST_CASE(bayer_to_smaller_tensor_matches_reference_in_one_pass) {
    random_parameters random{1};
    for (const device& gpu : open_test_devices(8)) {
        for (const cv::Size size :
             {cv::Size{22, 10}, select_for_simulator<cv::Size>({1102, 142}, {16, 12})}) {
            reference_pipeline reference = random.make_reference(format::bayer_rggb8, size);
            reference.resize(size * 2 / 5).convert(format::rgb32f).planar();
            BOOST_TEST(check_against_reference(gpu, reference, random.get_generator()));
            BOOST_TEST(make_plan(gpu, reference).passes().size() == 1U);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ferry::test
