// Compares randomly generated graphs with the reference, with and without fusion.

#include "steps/reference_graph.hpp"
#include "steps/step_generator.hpp"
#include "support/cuda.hpp"

namespace ferry::test {
namespace {

/// Generates a valid random graph as a sequence of subgraphs, each of which reads earlier images.
/// `seed` determines the structure, and so the kernels; `random` supplies the sizes and values.
class graph_generator {
public:
    /// The graphs of the seeds below this number are small, and contain each kind of subgraph once.
    static constexpr int small_graph_count = 2;

    graph_generator(int seed, random_parameters& random)
        : seed_{seed}, random_{random}, steps_{seed, random} {}

    [[nodiscard]] reference_graph generate_graph() {
        constexpr std::array subgraphs{
            &graph_generator::add_fan_out,       &graph_generator::add_merge,
            &graph_generator::add_statistics,    &graph_generator::add_bayer_preview,
            &graph_generator::add_stencil_chain, &graph_generator::add_branch};
        constexpr std::size_t subgraph_count = subgraphs.size() / small_graph_count;
        steps_.select_interpolation();
        add_input(steps_.make_input());
        for (std::size_t index = 0; index < subgraph_count; ++index) {
            std::invoke(subgraphs.at(is_small() ? seed_ * subgraph_count + index
                                                : steps_.select_index(subgraphs.size())),
                        this);
        }
        return graph_;
    }

private:
    using node = reference_graph::node;

    [[nodiscard]] bool is_small() const { return seed_ < small_graph_count; }

    /// Makes `image` available to later subgraphs.
    node register_image(const node& image) { return images_.emplace_back(image); }

    node select_image() { return images_[steps_.select_index(images_.size())]; }

    node add_input(const reference_pipeline& input) {
        return register_image(graph_.add_input(input));
    }

    node add_random_steps(const node& source) {
        return register_image(graph_.add_steps(source, [this](reference_pipeline& reference) {
            steps_.add_steps(reference, 1, is_small() ? 1 : 3);
        }));
    }

    void add_branch() { graph_.add_output(add_random_steps(select_image())); }

    /// Adds a shared prefix with two branches. The prefix may be an output too.
    void add_fan_out() {
        const node prefix = add_random_steps(select_image());
        graph_.add_output(add_random_steps(prefix));
        if (is_small() || steps_.select_random({false, true})) {
            graph_.add_output(prefix);
        }
        graph_.add_output(add_random_steps(prefix));
    }

    /// Adds consecutive stencils, each with another border. An inner image may be an output too.
    void add_stencil_chain() {
        node image = select_image();
        const std::size_t first_border = steps_.select_index(all_borders.size());
        const std::size_t stencil_count = is_small() ? all_borders.size() : 2 + first_border % 3;
        for (std::size_t index = 0; index < stencil_count; ++index) {
            image = register_image(graph_.add_steps(image, [&](reference_pipeline& reference) {
                if (!is_small() && steps_.select_random({false, true})) {
                    steps_.add_point_step(reference);
                }
                steps_.add_stencil(reference,
                                   all_borders[(first_border + index) % all_borders.size()]);
            }));
            if (index + 1 == stencil_count || (!is_small() && steps_.select_index(4) == 0)) {
                graph_.add_output(image);
            }
        }
    }

    /// Adds a Bayer input and a smaller image of it. No later warp reads that image, so it can have
    /// any interpolation.
    void add_bayer_preview() {
        const format mosaic = steps_.select_random(
            {format::bayer_rggb8, format::bayer_grbg8, format{layout::bayer_bggr, CV_16U}});
        const node input = add_input(random_.make_reference(mosaic, random_.make_size() * 2));
        graph_.add_output(graph_.add_steps(input, [this](reference_pipeline& reference) {
            const cv::Size2d size = reference.get_output_size();
            reference.resize(size * random_.make_uniform(0.5, 0.8),
                             {all_interpolations[steps_.select_index(all_interpolations.size())]});
            if (!is_small()) {
                steps_.add_point_step(reference);
            }
        }));
    }

    void add_statistics() { graph_.add_statistics_output(select_image()); }

    /// Merges an earlier image with a branch of another structure, which may start at a new input.
    void add_merge() {
        const node first = select_image();
        const node second = is_small() || steps_.select_random({false, true})
                                ? add_input(steps_.make_input())
                                : add_random_steps(select_image());
        const step_appender match_first = [&first](reference_pipeline& reference) {
            reference.resize(first.reference.get_output_size())
                .convert(first.reference.get_output_format());
        };
        const node merged = register_image(
            steps_.select_random({false, true})
                ? graph_.add_absolute_difference(first, graph_.add_steps(second, match_first))
                : graph_.add_blend({first, second},
                                   {random_.make_uniform(0, 1), random_.make_uniform(-0.2, 0.6)},
                                   match_first));
        graph_.add_output(is_small() ? merged : add_random_steps(merged));
    }

    int seed_;
    random_parameters& random_;
    step_generator steps_;
    reference_graph graph_;
    std::vector<node> images_;
};

/// Checks that two 8-bit results differ by at most 1 level, except by the width of the reference's
/// interval at a discontinuity. The reference alone would allow 2 levels.
assertion_result check_within_one_level(const frame& fused, const frame& unfused,
                                        const reference_pipeline& reference) {
    const pixel_function expected = reference.evaluate_output();
    const pixel_function unfused_pixels =
        decode_planes(unfused.format(), download_planes(unfused)).evaluate_pixels();
    const auto widen_pixel = [&](cv::Point position) {
        interval_pixel pixel = unfused_pixels(position);
        std::ranges::transform(pixel, expected(position), pixel.begin(),
                               [](interval value, interval range) {
                                   const double width = range.high - range.low;
                                   return value + interval{-width, width};
                               });
        return pixel;
    };
    return check_encoded_image(fused.format(), download_planes(fused), {fused.size(), widen_pixel});
}

void check_graph(const device& gpu, const reference_graph& reference) {
    const plan fused_plan{gpu, reference.get_graph()};
    const plan unfused_plan{gpu, reference.get_graph(), {.fuses_steps = false}};
    BOOST_TEST(fused_plan.passes().size() <= unfused_plan.passes().size());

    const std::vector<frame> sources = reference.upload_inputs(gpu);
    const auto run_plan = [&](const plan& steps) {
        std::vector<frame> targets;
        targets.reserve(steps.get_output_count());
        for (int index = 0; index < steps.get_output_count(); ++index) {
            targets.emplace_back(gpu, steps.output(index).format, steps.output(index).size);
        }
        run_on_tested_executor(steps, sources, targets);
        return targets;
    };
    const std::vector<frame> fused = run_plan(fused_plan);
    const std::vector<frame> unfused = run_plan(unfused_plan);
    BOOST_TEST(reference.check_outputs(fused));
    BOOST_TEST(reference.check_outputs(unfused));
    for (std::size_t index = 0; const reference_graph::output& output : reference.get_outputs()) {
        if (!output.is_statistics && output.reference.get_output_format().depth == CV_8U) {
            BOOST_TEST_INFO("output " << index << ": " << output.reference.get_description());
            BOOST_TEST(
                check_within_one_level(fused.at(index), unfused.at(index), output.reference));
        }
        ++index;
    }
}

}  // namespace

BOOST_AUTO_TEST_CASE(random_graphs_match_reference_with_and_without_fusion) {
    const int seed_count = is_exhaustive_run() ? 60 : graph_generator::small_graph_count;
    for (int seed = 0; seed < select_for_simulator(seed_count, 1); ++seed) {
        const int lanes = lane_widths[(seed + 2) % lane_widths.size()];
        const device gpu = open_device_with_lanes(lanes);
        random_parameters random{seed};
        for (int iteration = 0; iteration < select_for_simulator(3, 1); ++iteration) {
            BOOST_TEST_INFO_SCOPE(lanes << " lanes, seed " << seed << ", iteration " << iteration);
            check_graph(gpu, graph_generator{seed, random}.generate_graph());
        }
    }
}

}  // namespace ferry::test
