#include "execution/crop_specializer.hpp"

#include <algorithm>

#include "graph/warp_composition.hpp"
#include "memory/storage.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

/// Returns the number of steps before the trailing point steps, if `steps` is a plain pipeline.
std::optional<std::size_t> count_prefix_steps(const graph& steps, const lowered_graph& lowered) {
    // A point step may depend on the camera, or on the window of a raw input. The passes for YUV
    // planes absorb or change steps.
    if (lowered.outputs.size() > 1 || std::ssize(lowered.images) > lowered.first_temporary ||
        lowered.outputs.front().format.is_yuv() || steps.get_inputs().front().camera ||
        steps.get_inputs().front().format.is_raw() ||
        std::ranges::any_of(lowered.nodes, [](const node& current) {
            return current.is<merge_node>() || !current.side_images.empty();
        })) {
        return std::nullopt;
    }
    std::size_t step_count = 0;
    for (const node& current : lowered.nodes) {
        const std::size_t step_index = current.origin.key.step_index;
        if (!current.is<map_node>() && !current.is<output_node>() &&
            step_index < steps.get_steps().size()) {
            step_count = std::max(step_count, step_index + 1);
        }
    }
    return step_count;
}

/// Makes the input of `graph`, and the warp of `first_step` that follows it, read `crop`.
void refit_first_warp(lowered_graph& graph, const step& first_step, cv::Rect crop) {
    node& input = graph.nodes[0];
    node& warp = graph.nodes[1];
    input.window = crop;
    input.size = warp.input_size = crop.size();
    first_step.refit(crop.size(), warp.parameters, warp.to_input);
    set_sampling_hints({&warp, 1});
}

}  // namespace

crop_specializer::crop_specializer(graph steps, generalizations general, lowered_graph uncropped)
    : steps_{std::move(steps)},
      general_{std::move(general)},
      uncropped_{std::move(uncropped)},
      prefix_step_count_{count_prefix_steps(steps_, uncropped_)},
      uncropped_prefix_{lower_crop({uncropped_.images[0].size, {{}, uncropped_.images[0].size}})} {}

std::vector<const lowered_graph*> crop_specializer::specialize(std::span<const input_window> crops,
                                                               std::string_view name) {
    crop_graphs_.resize(std::max(crop_graphs_.size(), crops.size()), uncropped_);
    std::vector<const lowered_graph*> graphs(crops.size());
    for (std::size_t index = 0; index < crops.size(); ++index) {
        update_values(index, crops[index], name);
        graphs[index] = &crop_graphs_[index];
    }
    return graphs;
}

lowered_graph crop_specializer::lower_crop(input_window crop) const {
    generalizations general = general_;
    return prefix_step_count_ ? lower_prefix(steps_, *prefix_step_count_, general, crop)
                              : lower_graph(steps_, general, crop);
}

bool crop_specializer::can_refit() const {
    return prefix_step_count_ == 1U && steps_.get_steps().front().refit &&
           uncropped_prefix_.nodes.size() == 2;
}

void crop_specializer::update_values(std::size_t index, input_window crop, std::string_view name) {
    require_inside(crop.area, crop.image_size);
    if (can_refit() && std::max(crop.area.width, crop.area.height) <= max_side) {
        refit_first_warp(crop_graphs_[index], steps_.get_steps().front(), crop.area);
        return;
    }
    lowered_graph prefix = lower_crop(crop);
    const auto require_size = [&](cv::Size actual, cv::Size expected) {
        if (actual != expected) {
            fail("{}[{}] gives output size {}x{}, expected {}x{}", name, index, actual.width,
                 actual.height, expected.width, expected.height);
        }
    };
    require_size(prefix.nodes.back().size, uncropped_prefix_.nodes.back().size);
    for (std::size_t output = 0; output < prefix.outputs.size(); ++output) {
        require_size(prefix.outputs[output].size, uncropped_.outputs[output].size);
    }
    if (!have_same_structure(prefix, uncropped_prefix_)) {
        fail("{}[{}], of size {}x{}, needs a different kernel than the full input", name, index,
             crop.area.width, crop.area.height);
    }
    lowered_graph& specialized = crop_graphs_[index];
    for (std::size_t position = 0; node_values& values : prefix.nodes) {
        static_cast<node_values&>(specialized.nodes[position++]) = std::move(values);
    }
    const std::size_t first_temporary = uncropped_.first_temporary;
    std::ranges::copy(std::span{prefix.images}.subspan(first_temporary),
                      std::span{specialized.images}.subspan(first_temporary).begin());
}

}  // namespace ferry::detail
