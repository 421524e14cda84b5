#pragma once

#include <boost/test/unit_test.hpp>
#include <opencv2/core.hpp>

#include <ferry/merges.hpp>
#include <ferry/point_steps.hpp>
#include <ferry/statistics.hpp>
#include <ferry/stencils.hpp>
#include <ferry/warps.hpp>

#include "compiler/compiled_graph.hpp"
#include "graph/lowering.hpp"

namespace ferry::test {

inline constexpr detail::device_traits cpu_traits{.lane_count = 8};
inline constexpr detail::device_traits gpu_traits{.lane_count = 4};

[[nodiscard]] inline detail::lowered_graph lower(const graph& steps) {
    detail::generalizations general;
    return detail::lower_graph(steps, general);
}

[[nodiscard]] inline detail::lowered_graph lower(pipeline steps,
                                                 const format& input = format::bgr8) {
    return lower(detail::make_pipeline_graph(std::move(steps), {input, {1920, 1080}}));
}

/// Returns a graph in which each of `branches` follows `shared`, and is an output.
[[nodiscard]] inline graph make_fan_out(const pipeline& shared,
                                        const std::vector<pipeline>& branches) {
    graph steps;
    const graph::image common =
        steps.add_steps(steps.add_input(format::bgr8, {1920, 1080}), shared);
    for (const pipeline& branch : branches) {
        steps.add_output(steps.add_steps(common, branch));
    }
    return steps;
}

}  // namespace ferry::test
