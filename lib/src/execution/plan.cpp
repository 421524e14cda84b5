#include <ferry/plan.hpp>

#include "compiler/back_projection.hpp"
#include "compiler/bounds_inference.hpp"
#include "execution/batch_layout.hpp"
#include "execution/copy_if_aliased.hpp"
#include "execution/plan_state.hpp"
#include "memory/storage.hpp"

namespace ferry {

using detail::fail;
using detail::lowered_graph;
using detail::require_disjoint;

namespace {

/// Throws unless `index`, the argument `name`, is less than `count`.
void require_index(std::string_view name, std::size_t index, std::size_t count) {
    if (index >= count) {
        fail("{} is {}, expected less than {}", name, index, count);
    }
}

/// Returns the image index of output `output_index` of `owner`.
int get_output_image(const plan& owner, std::size_t output_index) {
    require_index("output_index", output_index, owner.get_output_count());
    return owner.inputs() + static_cast<int>(output_index);
}

}  // namespace

plan::plan(const ferry::device& device, pipeline steps, const image_spec& input)
    : plan{device, detail::make_pipeline_graph(std::move(steps), input)} {}

plan::plan(const ferry::device& device, graph steps, const plan_options& options)
    : state_{std::make_shared<state>(device, std::move(steps), options)} {}

const device& plan::device() const noexcept {
    return state_->device;
}

image_spec plan::input(std::size_t input_index) const {
    require_index("input_index", input_index, state_->inputs.size());
    return state_->inputs[input_index];
}

int plan::inputs() const {
    return static_cast<int>(state_->inputs.size());
}

int plan::get_output_count() const {
    return static_cast<int>(state_->output_count);
}

image_spec plan::output(std::size_t output_index) const {
    require_index("output_index", output_index, state_->output_count);
    const std::scoped_lock lock{state_->mutex};
    return state_->lowered.outputs[output_index];
}

std::vector<pass_info> plan::passes() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->executor->describe_passes(state_->lowered);
}

void plan::run(const frame& source, const frame& target,
               std::span<const step_change> changes) const {
    merge({&source, 1}, target, changes);
}

frame plan::run(const frame& source) const {
    return merge({&source, 1});
}

void plan::run(const cv::Mat& source, cv::OutputArray target) const {
    merge({&source, 1}, target);
}

void plan::merge(std::span<const frame> sources, const frame& target,
                 std::span<const step_change> changes) const {
    state_->enqueue_run(sources, {&target, 1}, changes);
}

frame plan::merge(std::span<const frame> sources) const {
    frame target;
    state_->enqueue_run_to_new_frames(sources, {&target, 1});
    return target;
}

void plan::merge(std::span<const cv::Mat> sources, cv::OutputArray target) const {
    state_->run_blocking(sources, {&target, 1});
}

void plan::run_graph(std::span<const frame> sources, std::span<const frame> targets,
                     std::span<const step_change> changes) const {
    state_->enqueue_run(sources, targets, changes);
}

std::vector<frame> plan::run_graph(std::span<const frame> sources) const {
    std::vector<frame> targets(state_->output_count);
    state_->enqueue_run_to_new_frames(sources, targets);
    return targets;
}

void plan::run_graph(std::span<const cv::Mat> sources, std::vector<cv::Mat>& targets) const {
    // `sources` may be a view of `targets`, whose resizing would invalidate it.
    const std::vector<cv::Mat> source_headers{sources.begin(), sources.end()};
    targets.resize(state_->output_count);
    require_disjoint<cv::Mat>("targets", targets);
    state_->run_blocking(source_headers,
                         std::vector<cv::_OutputArray>(targets.begin(), targets.end()));
}

frame plan::make_batch(int count, std::size_t output_index) const {
    const image_spec spec = detail::get_batch_spec(output(output_index), count);
    return {state_->device, spec.format, spec.size};
}

frame plan::slot(const frame& batch, int index, std::size_t output_index) const {
    return detail::get_slot(batch, index, output(output_index));
}

void plan::run(std::span<const frame> sources, const frame& batch) const {
    state_->require_frame_counts(1, 1);
    run_graph_batch(sources, {&batch, 1});
}

void plan::run(const frame& source, std::span<const cv::Rect> crops, const frame& batch) const {
    run_graph_batch(source, crops, {&batch, 1});
}

void plan::run_graph_batch(std::span<const frame> sources, std::span<const frame> batches) const {
    const std::scoped_lock lock{state_->mutex};
    const std::size_t input_count = state_->inputs.size();
    if (sources.size() % input_count != 0) {
        fail("the number of sources is {}, expected a multiple of {}", sources.size(), input_count);
    }
    const image_spec& input = state_->inputs.front();
    const auto has_other_size = [&](const frame& source) { return source.size() != input.size; };
    const bool has_other_sizes =
        input_count == 1 && !input.camera && std::ranges::any_of(sources, has_other_size);
    std::vector<const lowered_graph*> graphs(sources.size() / input_count, &state_->lowered);
    require_disjoint("batches", batches);
    const std::vector<frame> slots =
        detail::get_slots(state_->lowered.outputs, batches, graphs.size());
    std::vector<frame> unaliased_sources;
    std::vector<detail::input_window> windows;
    unaliased_sources.reserve(sources.size());
    for (const frame& source : sources) {
        if (has_other_sizes && !source.empty() && source.format() == input.format) {
            windows.push_back({source.size(), {{}, source.size()}});
            unaliased_sources.push_back(detail::copy_if_aliased(source, batches));
        } else {
            unaliased_sources.push_back(
                state_->prepare_source(source, unaliased_sources.size() % input_count, batches));
        }
    }
    if (has_other_sizes) {
        graphs = state_->get_crop_specializer().specialize(windows, "sources");
    }
    state_->executor->run_batch(graphs, unaliased_sources, slots);
}

void plan::run_graph_batch(const frame& source, std::span<const cv::Rect> crops,
                           std::span<const frame> batches) const {
    const std::scoped_lock lock{state_->mutex};
    state_->require_frame_counts(1, state_->output_count);
    require_disjoint("batches", batches);
    const std::vector<frame> slots =
        detail::get_slots(state_->lowered.outputs, batches, crops.size());
    const std::vector<frame> sources(crops.size(), state_->prepare_source(source, 0, batches));
    std::vector<detail::input_window> windows;
    windows.reserve(crops.size());
    for (const cv::Rect crop : crops) {
        windows.push_back({source.size(), crop});
    }
    state_->executor->run_batch(state_->get_crop_specializer().specialize(windows, "crops"),
                                sources, slots);
}

void plan::update(std::size_t index, step replacement) {
    const std::scoped_lock lock{state_->mutex};
    step_change change{index, std::move(replacement)};
    state_->lowered = state_->lower_with_changes({&change, 1});
    state_->steps.replace_step(index, std::move(change.replacement));
    state_->crop_specializer.reset();
    state_->host_run.reset();
}

std::optional<cv::Point2d> plan::to_source(cv::Point2d position, std::size_t output_index) const {
    const std::scoped_lock lock{state_->mutex};
    return map_to_source(state_->lowered, get_output_image(*this, output_index), position);
}

std::optional<cv::Rect2d> plan::to_source(const cv::Rect2d& box, std::size_t output_index) const {
    const std::scoped_lock lock{state_->mutex};
    return map_to_source(state_->lowered, get_output_image(*this, output_index), box);
}

std::vector<cv::Rect> plan::get_source_regions(cv::Rect region, std::size_t output_index) const {
    const std::scoped_lock lock{state_->mutex};
    detail::require_inside(region, output(output_index).size);
    std::vector<cv::Rect> regions =
        infer_bounds(state_->lowered, get_output_image(*this, output_index), region);
    regions.resize(state_->inputs.size());
    return regions;
}

}  // namespace ferry
