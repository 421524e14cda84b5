#pragma once

// Builds a graph together with its expected outputs.

#include <span>

#include "reference/reference_check.hpp"

namespace ferry::test {

/// Appends steps to a reference pipeline.
using step_appender = std::function<void(reference_pipeline&)>;

/// A graph together with its expected outputs for one set of input images. The reference of each
/// image is the pipeline along its path.
class reference_graph {
public:
    struct node {
        graph::image image;
        reference_pipeline reference;
    };

    struct output {
        reference_pipeline reference;  ///< For statistics(), the measured image.
        bool is_statistics = false;
    };

    /// Computes a pixel from its position and from the pixel of each source at that position.
    using pixel_formula = std::function<interval_pixel(cv::Point, std::span<const interval_pixel>)>;

    /// `input` must have no steps.
    node add_input(const reference_pipeline& input);
    node add_steps(const node& source, const step_appender& append_steps);
    /// Applies the point step `library_step`, whose expected result is `formula`.
    node add_point_step(const node& source, const step& library_step, const pixel_formula& formula);
    /// Applies the steps of `append_prefix` to each of `sources`, and then blend().
    node add_blend(const std::vector<node>& sources, const std::vector<double>& weights,
                   const step_appender& append_prefix = {});
    node add_absolute_difference(const node& first, const node& second);

    void add_output(const node& result);
    void add_statistics_output(const node& measured);

    [[nodiscard]] const graph& get_graph() const { return graph_; }
    [[nodiscard]] const std::vector<output>& get_outputs() const { return outputs_; }

    /// Uploads each input to a region of a larger frame.
    [[nodiscard]] std::vector<frame> upload_inputs(const ferry::device& device) const;
    /// Checks that `results` holds each expected output. A failure describes the output's path.
    [[nodiscard]] assertion_result check_outputs(std::span<const frame> results) const;

private:
    node add_merge(std::vector<node> sources, const step_appender& append_prefix,
                   const step& merge_step, const pixel_formula& formula);

    graph graph_;
    std::vector<reference_pipeline> inputs_;
    std::vector<output> outputs_;
};

}  // namespace ferry::test
