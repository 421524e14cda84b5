#pragma once

/// @file
/// `graph`: pipelines that are connected to several inputs and several outputs.

#include <cstddef>
#include <optional>
#include <vector>

#include <ferry/step.hpp>

namespace ferry {

/// The maximum number of inputs of a graph, and the maximum number of its outputs.
inline constexpr int max_graph_images = 64;

/// A directed acyclic graph of steps, which a `plan` compiles. It is a copyable value, and needs no
/// device.
///
/// Each output is the result of the steps on its path, as if they were one pipeline. The plan
/// decides whether the steps that several outputs share are stored or recomputed.
///
/// Inputs, outputs and steps are each numbered from 0, in the order in which they are added. A
/// graph has at most `max_pipeline_steps` steps. Steps are checked when a plan is constructed.
class graph {
public:
    /// Identifies an input or an intermediate image. It is valid in the graph that returned it, and
    /// in later copies of that graph.
    struct image {
        std::size_t index;  ///< The index in get_segments().
    };

    /// Defines one image: an input, or the result of consecutive steps.
    struct segment {
        std::optional<std::size_t> input_index{};  ///< Set if the image is an input.
        std::vector<image> sources{};      ///< The inputs of the steps: several if one step merges.
        std::size_t first_step = 0;        ///< The index of the first step in get_steps().
        std::size_t step_count = 0;        ///< The number of steps.
        std::vector<image> side_images{};  ///< The further images that the steps may read.
    };

    /// Adds an input. Throws if the graph already has `max_graph_images` inputs, or if the camera
    /// of `input` is calibrated for another size.
    image add_input(image_spec input);
    /// Adds an input that has no camera and default units.
    image add_input(const format& input_format, cv::Size input_size) {
        return add_input({input_format, input_size});
    }

    /// Applies `steps` to `source`, and returns the result. A step such as depth_to_cloud() also
    /// reads `side_images`, at the position of each pixel.
    image add_steps(image source, pipeline steps, std::vector<image> side_images = {});
    /// Applies `steps`, one of which must be a merge step, to `sources`. The steps before the merge
    /// apply to each source, and must give them all one format and size.
    image add_merge(std::vector<image> sources, pipeline steps);

    /// Makes `result` an output, and returns its output index. Other steps may still read it.
    /// Throws if the graph already has `max_graph_images` outputs.
    std::size_t add_output(image result);

    /// Returns the description of each input.
    [[nodiscard]] const std::vector<image_spec>& get_inputs() const noexcept { return inputs_; }
    /// Returns the image of each output.
    [[nodiscard]] const std::vector<image>& get_outputs() const noexcept { return outputs_; }
    /// Returns all steps. The size before add_steps() is the index of the first step that it adds,
    /// for plan::update().
    [[nodiscard]] const pipeline& get_steps() const noexcept { return steps_; }
    /// Returns the definition of each image. A segment's sources precede it.
    [[nodiscard]] const std::vector<segment>& get_segments() const noexcept { return segments_; }

    /// Replaces step `index`. It does not affect existing plans. Throws if there is no such step.
    void replace_step(std::size_t index, step replacement);

private:
    image add_segment(std::vector<image> sources, pipeline steps);
    void require_image(std::string_view name, image handle) const;

    std::vector<image_spec> inputs_;
    std::vector<image> outputs_;
    pipeline steps_;
    std::vector<segment> segments_;
};

}  // namespace ferry
