#include <algorithm>
#include <iterator>

#include <ferry/graph.hpp>

#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;

graph::image graph::add_input(image_spec input) {
    if (inputs_.size() == max_graph_images) {
        fail("a graph has at most {} inputs", max_graph_images);
    }
    if (input.camera) {
        input.camera = input.camera->for_size(input.size);
    }
    input.frame = 0;
    segments_.push_back({.input_index = inputs_.size()});
    inputs_.push_back(std::move(input));
    return {segments_.size() - 1};
}

graph::image graph::add_steps(image source, pipeline steps, std::vector<image> side_images) {
    require_image("source", source);
    for (const image side_image : side_images) {
        require_image("an element of side_images", side_image);
    }
    if (steps.empty()) {
        return source;
    }
    const image result = add_segment({source}, std::move(steps));
    segments_.back().side_images = std::move(side_images);
    return result;
}

graph::image graph::add_merge(std::vector<image> sources, pipeline steps) {
    if (sources.size() < 2 || sources.size() > max_merged_frames) {
        fail("a merge takes 2 to {} frames, not {}", max_merged_frames, sources.size());
    }
    if (steps.empty()) {
        fail("steps is empty, expected a merge step");
    }
    for (const image source : sources) {
        require_image("an element of sources", source);
    }
    return add_segment(std::move(sources), std::move(steps));
}

std::size_t graph::add_output(image result) {
    require_image("result", result);
    if (outputs_.size() == max_graph_images) {
        fail("a graph has at most {} outputs", max_graph_images);
    }
    outputs_.push_back(result);
    return outputs_.size() - 1;
}

void graph::replace_step(std::size_t index, step replacement) {
    if (index >= steps_.size()) {
        fail("step index {} is out of range, expected less than the step count {}", index,
             steps_.size());
    }
    steps_[index] = std::move(replacement);
}

graph::image graph::add_segment(std::vector<image> sources, pipeline steps) {
    if (steps_.size() + steps.size() > max_pipeline_steps) {
        fail("a pipeline or graph has at most {} steps, not {}", max_pipeline_steps,
             steps_.size() + steps.size());
    }
    segments_.push_back(
        {.sources = std::move(sources), .first_step = steps_.size(), .step_count = steps.size()});
    std::ranges::move(steps, std::back_inserter(steps_));
    return {segments_.size() - 1};
}

void graph::require_image(std::string_view name, image handle) const {
    if (handle.index >= segments_.size()) {
        fail("{} has index {}, but this graph has {} images", name, handle.index, segments_.size());
    }
}

}  // namespace ferry
