#include "execution/kernel_launcher.hpp"

#include <algorithm>

#include <ferry/detail/work_group.hpp>
#include <ferry/error.hpp>

#include "codegen/pixel_layout.hpp"
#include "launch/timed_launch.hpp"
#include "memory/storage.hpp"
#include "runtime/opencl.hpp"
#include "runtime/program_cache.hpp"

namespace ferry::detail {
namespace {

std::string get_build_options(const device& device, const schedule& tiling) {
    return tiling.register_limit > 0 &&
                   device.info().id.supports_extension("cl_nv_compiler_options")
               ? std::format("-w -cl-nv-maxrregcount={}", tiling.register_limit)
               : "-w";
}

/// Shrinks `range` to about `target_group_count` work-groups, since each group of a reduction
/// stores a partial result. A work-item then processes `launch.tiles_per_item` tiles.
void coarsen_reduction_grid(grid& range, launch_info& launch, cv::Size image_size,
                            int target_group_count) {
    const auto groups_per_row = static_cast<int>(divide_up(range.items.width, range.group.width));
    // The counters of a work-group have 32 bits, which limits the pixels that it can process.
    const auto min_group_count =
        static_cast<int>(cv::Size_<std::int64_t>{image_size}.area() >> 30U) + 1;
    const std::size_t item_row_count =
        divide_up(std::max(target_group_count, min_group_count), groups_per_row) *
        range.group.height;
    launch.tiles_per_item = static_cast<int>(divide_up(range.items.height, item_row_count));
    range.items.height = static_cast<int>(divide_up(range.items.height, launch.tiles_per_item));
    launch.group_count =
        groups_per_row * static_cast<int>(divide_up(range.items.height, range.group.height));
}

/// Builds `source`, and returns the largest work-group up to that of `tiling` that its kernels
/// support. An error in the code of one of `nodes` is reported with its step and line.
cv::Size build_and_clamp_group(const device& device, const std::string& source,
                               const schedule& tiling, const node_list& nodes) {
    try {
        return call_opencl("building a plan's kernel", [&] {
            return clamp_work_group_size(
                tiling.group,
                build_program(device.state(), source, get_build_options(device, tiling)),
                device.info().id);
        });
    } catch (const device_error& cause) {
        throw device_error{describe_step_errors(cause.what(), source, nodes) + cause.what(),
                           cause.status()};
    }
}

}  // namespace

kernel_launcher::kernel_launcher(device launch_device, const compiled_graph& compiled,
                                 std::size_t index, const lowered_graph& graph)
    : device_{std::move(launch_device)},
      compiled_{&compiled},
      kernel_{&compiled.fused.kernels[index]},
      schedule_{compiled.schedules[index]},
      memory_{device_, kernel_->branches.front().nodes} {
    if (const auto* reduction = graph.nodes[kernel_->get_last_node()].get_if<reduce_node>()) {
        reduction_ = *reduction;
    }
    if (const auto* custom = graph.nodes[kernel_->get_last_node()].get_if<custom_kernel_node>()) {
        custom_kernel_ = *custom;
    }
    static_cast<void>(get_source(graph));
    memory_.upload_changed_tables(graph, nullptr);
}

const std::string& kernel_launcher::get_source(const lowered_graph& graph) {
    const kernel_variant variant{
        .uses_generic_loads = needs_generic_variant(graph, 0),
        .assumes_aligned_rows =
            schedule_.has_aligned_variant && has_aligned_rows(get_processed_size(graph, *kernel_))};
    return get_variant(graph, variant).code.source;
}

bool kernel_launcher::needs_generic_variant(const lowered_graph& graph,
                                            std::size_t branch_index) const {
    // Only the samplers of warps load pairs of units.
    return (schedule_.order == traversal::gather || schedule_.order == traversal::separable) &&
           is_tiny(get_window(graph, kernel_->branches[branch_index]).size());
}

const kernel_launcher::built_variant& kernel_launcher::get_variant(const lowered_graph& graph,
                                                                   kernel_variant variant) {
    while (!variants_.contains(variant)) {
        kernel_code code =
            generate_code(graph, compiled_->types, *kernel_, schedule_, compiled_->device, variant);
        const cv::Size group = build_and_clamp_group(device_, code.source, schedule_,
                                                     {graph, kernel_->branches.front()});
        if (group != schedule_.group) {
            schedule_.group = group;
            tuner_.reset();
            variants_.clear();  // The source may depend on the size of the work-group.
            continue;
        }
        // The program is cached, so these do not compile it again.
        std::vector<kernel> entry_points;
        entry_points.reserve(code.entry_points.size());
        for (const std::string& name : code.entry_points) {
            entry_points.emplace_back(device_, code.source, name,
                                      get_build_options(device_, schedule_));
        }
        variants_.emplace(variant, built_variant{std::move(code), std::move(entry_points)});
    }
    return variants_.at(variant);
}

void kernel_launcher::launch(std::span<const kernel_invocation> invocations,
                             std::span<const frame* const> images) {
    memory_.upload_changed_tables(*invocations.front().graph,
                                  get_foreign_queue(*invocations.front().target));
    while (!invocations.empty()) {
        invocations = invocations.subspan(launch_batch_chunk(invocations, images));
    }
}

cv::Size kernel_launcher::get_launch_size(const kernel_invocation& invocation) const {
    const cv::Size size = get_processed_size(*invocation.graph, *kernel_);
    return {size.width * schedule_.width_multiplier,
            (invocation.rows & cv::Range{0, size.height}).size()};
}

schedule_tuner::selection kernel_launcher::select_shape(const kernel_invocation& invocation,
                                                        std::size_t image_count) {
    const cv::Size size = get_launch_size(invocation);
    // The aligned path needs the tallest tiles, which leave a GPU idle on a small image. The shape
    // of a reduction determines the order of its sums, so it must not depend on the frames.
    schedule tiling = schedule_;
    if (tiling.has_aligned_path && !reduction_) {
        const cv::Rect window = get_window(*invocation.graph, kernel_->branches.front());
        tiling.has_aligned_path = has_word_aligned_rows(*invocation.source, window.x) &&
                                  has_word_aligned_rows(*invocation.target, 0);
    }
    if (reduction_ || image_count > 1 || invocation.rows != cv::Range::all() ||
        get_foreign_queue(*invocation.target) != nullptr) {
        return {{select_tile_height(tiling, compiled_->device, size, image_count), tiling.group},
                false};
    }
    if (const std::pair key{size, tiling.has_aligned_path}; !tuner_ || key != tuner_key_) {
        // A CPU's runtime compiles a kernel again for each work-group size.
        tuner_.emplace(get_candidate_shapes(tiling, compiled_->device, size,
                                            device_.info().kind == device_kind::gpu));
        tuner_key_ = key;
    }
    return tuner_->select_shape();
}

grid kernel_launcher::get_grid(const kernel_invocation& invocation, launch_shape shape,
                               launch_info& launch) const {
    const cv::Size size = get_launch_size(invocation);
    launch.first_row = std::max(invocation.rows.start, 0);
    launch.tile_height = shape.tile_height;
    grid range{{static_cast<int>(divide_up(size.width, schedule_.tile_width)),
                static_cast<int>(divide_up(size.height, launch.tile_height))},
               shape.group};
    if (reduction_) {
        constexpr std::size_t max_scratch_bytes = std::size_t{64} << 20;
        const std::size_t max_group_count =
            max_scratch_bytes / (get_group_bytes(schedule_, *reduction_) + 1);
        coarsen_reduction_grid(range, launch, size,
                               static_cast<int>(std::min<std::size_t>(
                                   4 * compiled_->device.compute_unit_count, max_group_count)));
    } else if (schedule_.order == traversal::filtered_tiles) {
        range.items.width *= range.group.width;  // An entire work-group processes each tile.
    } else if (schedule_.order == traversal::local_tiles) {
        // A work-group must not span two images of a batch.
        range.items.height = static_cast<int>(round_up(range.items.height, range.group.height));
    }
    return range;
}

grid kernel_launcher::get_entry_grid(const lowered_graph& graph, std::size_t index,
                                     grid range) const {
    if (reduction_ && index > 0) {
        range.items = {range.group.width * reduction_->finish_group_count, range.group.height};
    } else if (custom_kernel_) {
        if (const auto& get_item_count =
                graph.nodes[kernel_->get_last_node()].launches[index].get_item_count) {
            range.items = get_item_count(schedule_.tile_width, range.group.width);
        }
    }
    return range;
}

int kernel_launcher::find_source(const frame& source) const {
    const auto shares_buffer = [&](const frame* bound) { return share_storage(*bound, source); };
    return static_cast<int>(std::ranges::find_if(sources_, shares_buffer) - sources_.begin());
}

std::span<const kernel_invocation> kernel_launcher::collect_sources(
    std::span<const kernel_invocation> invocations) {
    sources_.clear();
    for (std::size_t index = 0; index < invocations.size(); ++index) {
        if (find_source(*invocations[index].source) == std::ssize(sources_)) {
            if (sources_.size() == max_batch_sources) {
                return invocations.first(index);
            }
            sources_.push_back(invocations[index].source);
        }
    }
    return invocations;
}

void kernel_launcher::bind_buffers(const kernel_code& code, const kernel_invocation& invocation,
                                   std::span<const frame* const> images, const frame& scratch) {
    using kind = buffer_binding::kind;
    const auto get_node = [&](int position) -> const node& {
        return invocation.graph->nodes[kernel_->branches.front().nodes[position]];
    };
    const auto get_table = [&](int position) -> const frame& {
        const node& current = get_node(position);
        if (current.is<map_node>() && current.inputs.size() > 1) {
            return *images[compiled_->fused.table_images.at(current.inputs[1])];
        }
        return memory_.get_table(position, *invocation.target);
    };
    // Unused sources are null, since each buffer adds 0.2 us to a launch on NVIDIA's driver.
    static const compute::buffer null_buffer;
    const auto get_argument = [&](const buffer_binding& binding) {
        switch (binding.type) {
        case kind::target: return argument::pointer_to(writes(*invocation.target));
        case kind::table: return argument::pointer_to(reads(get_table(binding.index)));
        case kind::mask: {
            const frame& mask = get_node(binding.index).mask;
            if (foreign_queue* const queue = get_foreign_queue(mask)) {
                queue->retain_for_replay(mask);
            }
            return argument::pointer_to(reads(mask));
        }
        case kind::side_image: {
            const std::vector<image_view>& sides = get_node(binding.index).side_images;
            const frame& side = *images[sides[binding.side_index].image];
            const auto* custom = get_node(binding.index).get_if<custom_kernel_node>();
            const bool is_updated = custom != nullptr && custom->updates_side_image &&
                                    binding.side_index + 1 == sides.size();
            return argument::pointer_to(is_updated ? updates(side) : reads(side));
        }
        case kind::scratch: return argument::pointer_to(updates(scratch));
        case kind::source: break;
        }
        return binding.index < std::ssize(sources_)
                   ? argument::pointer_to(reads(*sources_[binding.index]))
                   : argument{null_buffer};
    };
    arguments_.clear();
    std::ranges::transform(code.buffers, std::back_inserter(arguments_), get_argument);
}

frame kernel_launcher::acquire_scratch(const frame& target, int group_count) {
    if (!reduction_) {
        return memory_.acquire_scratch(target, custom_kernel_ ? custom_kernel_->scratch_bytes : 0,
                                       0);
    }
    const std::size_t common_bytes = get_common_bytes(*reduction_);
    return memory_.acquire_scratch(
        target, common_bytes + group_count * get_group_bytes(schedule_, *reduction_), common_bytes);
}

std::size_t kernel_launcher::launch_batch_chunk(std::span<const kernel_invocation> invocations,
                                                std::span<const frame* const> images) {
    const lowered_graph& graph = *invocations.front().graph;
    const bool is_batch = invocations.size() > kernel_->branches.size();
    launch_info launch;
    const auto [shape, is_timed] =
        select_shape(invocations.front(), is_batch ? invocations.size() : 1);
    grid range = get_grid(invocations.front(), shape, launch);
    // The images of a batch are stacked along y. Some GPUs support at most 65,535 work-groups in
    // that dimension, unless the driver splits the launch.
    const int item_row_count = range.items.height;
    if (is_batch) {
        invocations = invocations.first(std::clamp<std::size_t>(
            65535 * schedule_.group.height / item_row_count, 1, invocations.size()));
    }
    invocations = collect_sources(invocations);
    const int image_count = is_batch ? static_cast<int>(invocations.size()) : 1;
    range.items.height *= image_count;

    const bool uses_generic_loads =
        std::ranges::any_of(invocations, [&](const kernel_invocation& item) {
            return needs_generic_variant(*item.graph, item.branch_index) ||
                   needs_generic_loads(*item.source, kernel_->branches.front().source,
                                       compiled_->device);
        });
    const bool assumes_aligned_rows = schedule_.has_aligned_variant && !is_batch &&
                                      has_aligned_rows(*invocations.front().source) &&
                                      has_aligned_rows(*invocations.front().target);
    const built_variant& variant =
        get_variant(graph, {uses_generic_loads, is_batch, assumes_aligned_rows});
    if (range.group.area() != schedule_.group.area()) {
        return 0;
    }
    uniforms_.clear();
    for (const kernel_invocation& item : invocations) {
        launch.source_index = find_source(*item.source);
        launch.allows_word_overread = static_cast<int>(allows_word_overread(*item.source));
        append_uniforms(*kernel_, variant.code.uniforms, schedule_.width_multiplier, item, launch,
                        images, uniforms_);
    }

    const frame& target = *invocations.front().target;
    // `scratch` is released only after all launches. If one of them throws, the partial
    // counts are discarded and cannot corrupt the next run.
    frame scratch = acquire_scratch(target, launch.group_count);
    bind_buffers(variant.code, invocations.front(), images, scratch);
    const frame uniform_buffer =
        variant.code.has_uniform_buffer ? memory_.upload_uniforms(target, uniforms_) : frame{};
    if (variant.code.has_uniform_buffer) {
        arguments_.insert(arguments_.end(), {argument::pointer_to(reads(uniform_buffer)),
                                             image_count, item_row_count});
    } else {
        arguments_.push_back(argument::from_bytes(uniforms_));
    }
    for (std::size_t index = 0; const kernel& entry_point : variant.entry_points) {
        const grid entry_range = get_entry_grid(graph, index++, range);
        if (is_timed) {
            tuner_->add_pending_launch(
                kernel_internals::launch_timed(entry_point, entry_range, arguments_));
        } else {
            entry_point.launch(entry_range, arguments_);
        }
    }
    memory_.release_scratch(std::move(scratch));
    return invocations.size();
}

}  // namespace ferry::detail
