#include "execution/plan_state.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include <ferry/borrow.hpp>
#include <ferry/detail/join.hpp>

#include "execution/copy_if_aliased.hpp"
#include "execution/host_images.hpp"
#include "memory/format_traits.hpp"
#include "memory/mat_utilities.hpp"
#include "memory/storage.hpp"

namespace ferry {

using detail::copy_if_aliased;
using detail::fail;
using detail::host_run_state;
using detail::lowered_graph;
using detail::remove_padding;
using detail::require_disjoint;

namespace {

/// Identifies element `index` of the `count` sources or targets of a run.
struct frame_role {
    bool is_source;
    std::size_t index;
    std::size_t count;
};

[[noreturn]] void fail_mismatch(std::string_view actual, const image_spec& expected,
                                frame_role role) {
    fail("{}{} is {}, but the plan's {} is {}x{} {}", role.is_source ? "source" : "target",
         role.count > 1 ? std::format("s[{}]", role.index) : "", actual,
         role.is_source ? "input" : "output", expected.size.width, expected.size.height,
         expected.format.name());
}

void require_frame_matches(const frame& actual, const image_spec& expected, frame_role role) {
    if (actual.format() != expected.format || actual.size() != expected.size) {
        fail_mismatch(actual.empty() ? "an empty frame" : detail::describe_frame(actual), expected,
                      role);
    }
}

/// Returns true if one of `images` after the first `source_count` shares pixels with one of those.
bool has_overlapping_target(std::span<const cv::Mat> images, std::size_t source_count) {
    return std::ranges::any_of(images.subspan(source_count), [&](const cv::Mat& target) {
        return std::ranges::any_of(images.first(source_count), [&](const cv::Mat& source) {
            return detail::share_pixels(source, target);
        });
    });
}

}  // namespace

plan::state::state(ferry::device plan_device, graph plan_steps, const plan_options& build_options)
    : device{std::move(plan_device)},
      options{build_options},
      inputs{plan_steps.get_inputs()},
      output_count{plan_steps.get_outputs().size()},
      steps{std::move(plan_steps)},
      lowered{detail::lower_graph(steps, general)},
      executor{std::make_shared<detail::executor>(device, lowered, options)} {}

lowered_graph plan::state::lower_with_changes(std::span<const step_change> changes) {
    graph changed_steps = steps;
    for (const auto& [index, replacement] : changes) {
        changed_steps.replace_step(index, replacement);
    }
    detail::generalizations needed = general;
    lowered_graph result = detail::lower_graph(changed_steps, needed);
    std::optional<lowered_graph> generalized;
    if (needed != general) {
        generalized = detail::lower_graph(steps, needed);
    }
    if (!have_same_structure(result, generalized ? *generalized : lowered)) {
        std::vector<std::string> descriptions;
        for (const auto& [index, replacement] : changes) {
            descriptions.push_back(std::format("steps[{}] ({}) by {}", index,
                                               steps.get_steps()[index].name, replacement.name));
        }
        fail(
            "replacing {} changes the structure of the plan's kernels, but only parameter "
            "values may change; make a new plan",
            detail::join(descriptions, ", "));
    }
    if (generalized) {
        executor = std::make_shared<detail::executor>(device, *generalized, options);
        lowered = std::move(*generalized);
        general = std::move(needed);
        crop_specializer.reset();
        host_run.reset();
    }
    return result;
}

void plan::state::require_frame_counts(std::size_t source_count, std::size_t target_count) const {
    if (source_count != inputs.size()) {
        fail("the number of sources is {}, expected {}{}", source_count, inputs.size(),
             source_count == 1 ? "; pass all of them to merge() or run_graph()" : "");
    }
    if (target_count != output_count) {
        fail("the number of targets is {}, expected {}{}", target_count, output_count,
             target_count == 1 ? "; pass all of them to run_graph()" : "");
    }
}

frame plan::state::prepare_source(const frame& source, std::size_t index,
                                  std::span<const frame> targets) const {
    require_frame_matches(source, inputs[index], {true, index, inputs.size()});
    return copy_if_aliased(source, targets);
}

void plan::state::enqueue_run(std::span<const frame> sources, std::span<const frame> targets,
                              std::span<const step_change> changes) {
    const std::scoped_lock lock{mutex};
    require_frame_counts(sources.size(), targets.size());
    const lowered_graph changed = changes.empty() ? lowered_graph{} : lower_with_changes(changes);
    enqueue_graph(changes.empty() ? lowered : changed, *executor, sources, targets);
}

void plan::state::enqueue_graph(const lowered_graph& active, detail::executor& kernels,
                                std::span<const frame> sources,
                                std::span<const frame> targets) const {
    for (std::size_t index = 0; index < targets.size(); ++index) {
        require_frame_matches(targets[index], active.outputs[index], {false, index, output_count});
    }
    require_disjoint("targets", targets);
    boost::container::small_vector<frame, 4> unaliased_sources;
    for (const frame& source : sources) {
        unaliased_sources.push_back(prepare_source(source, unaliased_sources.size(), targets));
    }
    kernels.run(active, {unaliased_sources.data(), unaliased_sources.size()}, targets);
}

void plan::state::enqueue_run_to_new_frames(std::span<const frame> sources,
                                            std::span<frame> targets) {
    const std::scoped_lock lock{mutex};
    for (std::size_t index = 0; index < targets.size(); ++index) {
        const image_spec& spec = lowered.outputs[index];
        if (!sources.empty() && !sources.front().empty() &&
            detail::get_foreign_queue(sources.front()) != nullptr) {
            targets[index] =
                detail::allocate_on_same_queue(sources.front(), spec.format, spec.size);
        } else if (executor->is_reduction_result(static_cast<int>(inputs.size() + index),
                                                 lowered)) {
            targets[index] =
                detail::frame_internals::allocate_for_readback(device, spec.format, spec.size);
        } else {
            targets[index] = {device, spec.format, spec.size};
        }
    }
    enqueue_run(sources, targets);
}

detail::crop_specializer& plan::state::get_crop_specializer() {
    return crop_specializer ? *crop_specializer : crop_specializer.emplace(steps, general, lowered);
}

std::shared_ptr<const host_run_state> plan::state::get_host_run() {
    const std::scoped_lock lock{mutex};
    // Laying out the bands of a lens warp takes longer than they save in one run. Values that
    // are used only once therefore get none.
    if (!host_run) {
        host_run = std::make_shared<host_run_state>(lowered, executor);
    } else if (!host_run->bands) {
        const int band_count = detail::supports_bands(device) && executor->can_run_rows(lowered)
                                   ? detail::select_band_count(lowered)
                                   : 1;
        host_run = std::make_shared<host_run_state>(
            lowered, executor,
            band_count > 1 ? detail::make_band_layout(lowered, band_count) : detail::band_layout{});
    }
    return host_run;
}

bool plan::state::try_run_in_bands(const host_run_state& run, std::span<const cv::Mat> images) {
    if (!run.bands || run.bands->bands.empty() || has_overlapping_target(images, inputs.size())) {
        return false;
    }
    const auto launch_rows = [&](auto sources, auto targets, int image, cv::Range rows) {
        const std::scoped_lock lock{mutex};
        run.executor->run_rows(run.graph, sources, targets, image, rows);
    };
    return detail::try_run_in_bands(device, launch_rows, run.graph, *run.bands, images);
}

void plan::state::run_blocking(std::span<const cv::Mat> sources,
                               std::span<const cv::_OutputArray> targets) {
    require_frame_counts(sources.size(), targets.size());
    // A target may be the same cv::Mat as a source, whose pixels these headers keep alive.
    boost::container::small_vector<cv::Mat, 2> images{sources.begin(), sources.end()};
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const image_spec& spec = inputs[index];
        const cv::Size size = detail::get_image_size(sources[index], spec.format);
        if (size != detail::get_padded_size(spec.format, spec.size)) {
            fail_mismatch(
                std::format("a {}x{} {} frame", size.width, size.height, spec.format.name()), spec,
                {true, index, inputs.size()});
        }
    }
    const std::shared_ptr<const host_run_state> run = get_host_run();
    for (std::size_t index = 0; index < targets.size(); ++index) {
        images.push_back(detail::prepare_host_target(targets[index], run->graph.outputs[index]));
    }
    if (!try_run_in_bands(*run, {images.data(), images.size()})) {
        run_on_bindings(*run, {images.data(), images.size()});
    }
}

void plan::state::run_on_bindings(const host_run_state& run, std::span<const cv::Mat> images) {
    std::vector<borrowed> bindings;
    std::vector<frame> frames;
    bindings.reserve(images.size());
    for (std::size_t index = 0; index < images.size(); ++index) {
        const auto [pixels, size] = run.graph.images[index];
        bindings.emplace_back(device, images[index], pixels,
                              index < inputs.size() ? access::read : access::write);
        frames.push_back(remove_padding(bindings.back().frame(), {pixels, size}));
    }
    {
        const std::scoped_lock lock{mutex};
        enqueue_graph(run.graph, *run.executor, std::span{frames}.first(inputs.size()),
                      std::span{frames}.subspan(inputs.size()));
    }
    std::ranges::for_each(bindings.rbegin(), bindings.rend(), &borrowed::give_back);
}

}  // namespace ferry
