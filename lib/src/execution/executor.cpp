#include "execution/executor.hpp"

#include <algorithm>

#include <ferry/copy.hpp>
#include <ferry/detail/work_group.hpp>

#include "execution/pass_description.hpp"
#include "memory/storage.hpp"
#include "runtime/lane_count.hpp"

namespace ferry::detail {
namespace {

/// Returns true for an NVIDIA GPU from Volta on, which has all instructions of intrinsics.cl.
bool supports_ptx(const compute::device& id) {
    constexpr cl_device_info compute_capability_major = 0x4000;
    return id.supports_extension("cl_nv_device_attribute_query") &&
           id.get_info<cl_uint>(compute_capability_major) >= 7;
}

device_traits get_device_traits(const device& device) {
    const compute::device& id = device.info().id;
    const int lane_count = get_lane_count(device.state());
    const bool is_cpu = is_cpu_only(id) && is_cpu_lane_count(lane_count);
    return {lane_count,
            device.state().options.lanes != 0,
            static_cast<int>(id.compute_units()),
            (id.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0,
            supports_ptx(id),
            is_cpu || supports_ptx(id)};
}

}  // namespace

executor::executor(const device& device, const lowered_graph& graph, const plan_options& options)
    : compiled_{compile_graph(graph, get_device_traits(device), options.fuses_steps)},
      temporaries_(compiled_.last_readers.size()),
      frames_(temporaries_.size()) {
    // The buffer sizes are checked first, so that an oversized image fails before any compilation.
    for (const fused_kernel& kernel : compiled_.fused.kernels) {
        const auto [pixels, size] = get_image_type(graph, compiled_.fused, kernel.target.image);
        require_allocatable(device, pixels, size);
    }
    for (std::size_t index = 0; index < compiled_.fused.kernels.size(); ++index) {
        launchers_.emplace_back(device, compiled_, index, graph);
    }
}

void executor::run(const lowered_graph& graph, std::span<const frame> sources,
                   std::span<const frame> targets) {
    try {
        for (std::size_t image = sources.size(); const frame& target : targets) {
            if (compiled_.last_readers[image] >= 0 && target.kernel_access() == access::write) {
                temporaries_[image] =
                    allocate_on_same_queue(target, target.format(), target.size());
            }
            ++image;
        }
        run_kernels(graph, sources, targets);
        for (std::size_t image = sources.size(); const frame& target : targets) {
            if (frame& substitute = temporaries_[image++]; !substitute.empty()) {
                copy(std::exchange(substitute, {}), target);
            }
        }
    } catch (...) {
        std::ranges::fill(temporaries_, frame{});
        throw;
    }
}

void executor::bind_frames(const lowered_graph& graph, std::span<const frame> sources,
                           std::span<const frame> targets) {
    const std::size_t first_temporary = graph.first_temporary;
    for (std::size_t image = 0; image < frames_.size(); ++image) {
        frames_[image] = &temporaries_[image];
        if (image < first_temporary && temporaries_[image].empty()) {
            frames_[image] =
                image < sources.size() ? &sources[image] : &targets[image - sources.size()];
        }
    }
}

void executor::launch_kernel(const lowered_graph& graph, std::size_t index, cv::Range rows) {
    const fused_kernel& kernel = compiled_.fused.kernels[index];
    boost::container::static_vector<kernel_invocation, max_merged_frames> invocations;
    for (const kernel_branch& branch : kernel.branches) {
        invocations.push_back({&graph, invocations.size(), frames_[branch.source.image],
                               frames_[kernel.target.image], rows});
    }
    launchers_[index].launch({invocations.data(), invocations.size()}, frames_);
}

void executor::run_kernels(const lowered_graph& graph, std::span<const frame> sources,
                           std::span<const frame> targets) {
    bind_frames(graph, sources, targets);
    for (int index = 0; const fused_kernel& kernel : compiled_.fused.kernels) {
        const int target = kernel.target.image;
        if (frames_[target]->empty()) {
            const auto [pixels, size] = get_image_type(graph, compiled_.fused, target);
            temporaries_[target] = allocate_on_same_queue(targets.front(), pixels, size);
        }
        launch_kernel(graph, index, cv::Range::all());
        // A released frame returns to the device's pool, where the next temporary image finds it.
        for (std::size_t image = graph.first_temporary; image < temporaries_.size(); ++image) {
            if (compiled_.last_readers[image] == index) {
                temporaries_[image] = {};
            }
        }
        ++index;
    }
}

bool executor::can_run_rows(const lowered_graph& graph) const {
    return std::ranges::all_of(compiled_.fused.kernels, [&](const fused_kernel& kernel) {
        const node& last = graph.nodes[kernel.get_last_node()];
        return compiled_.last_readers[kernel.target.image] < 0 &&
               kernel.target.planes == plane_group::all && !last.is<reduce_node>() &&
               !last.is<custom_kernel_node>();
    });
}

void executor::run_rows(const lowered_graph& graph, std::span<const frame> sources,
                        std::span<const frame> targets, int image, cv::Range rows) {
    bind_frames(graph, sources, targets);
    for (std::size_t index = 0; index < launchers_.size(); ++index) {
        if (compiled_.fused.kernels[index].target.image == image) {
            launch_kernel(graph, index, rows);
        }
    }
}

bool executor::can_batch(std::span<const lowered_graph* const> graphs) const {
    const lowered_graph& first = *graphs.front();
    const auto is_independent = [&](const fused_kernel& kernel) {
        return kernel.branches.size() == 1 && compiled_.last_readers[kernel.target.image] < 0;
    };
    const auto is_batchable = [](const node& current) {
        return !current.is<reduce_node>() && !current.is<custom_kernel_node>() &&
               current.side_images.empty();
    };
    const auto has_same_tables = [&](const lowered_graph* graph) {
        const auto get_table = [](const node& current) { return current.table.data; };
        return std::ranges::equal(graph->nodes, first.nodes, {}, get_table, get_table);
    };
    return std::ranges::all_of(compiled_.fused.kernels, is_independent) &&
           std::ranges::all_of(first.nodes, is_batchable) &&
           std::ranges::all_of(graphs, has_same_tables);
}

void executor::run_batch(std::span<const lowered_graph* const> graphs,
                         std::span<const frame> sources, std::span<const frame> targets) {
    if (graphs.empty()) {
        return;
    }
    const std::size_t input_count = sources.size() / graphs.size();
    const std::size_t output_count = targets.size() / graphs.size();
    if (!can_batch(graphs)) {
        for (std::size_t item = 0; item < graphs.size(); ++item) {
            run(*graphs[item], sources.subspan(item * input_count, input_count),
                targets.subspan(item * output_count, output_count));
        }
        return;
    }
    std::vector<kernel_invocation> invocations(graphs.size());
    for (std::size_t index = 0; const fused_kernel& kernel : compiled_.fused.kernels) {
        for (std::size_t item = 0; item < graphs.size(); ++item) {
            invocations[item] = {
                graphs[item], 0,
                &sources[item * input_count + kernel.branches.front().source.image],
                &targets[item * output_count + kernel.target.image - input_count]};
        }
        launchers_[index++].launch(invocations, {});
    }
}

bool executor::is_reduction_result(int image, const lowered_graph& graph) const {
    return std::ranges::any_of(compiled_.fused.kernels, [&](const fused_kernel& kernel) {
        return kernel.target.image == image &&
               graph.nodes[kernel.get_last_node()].is<reduce_node>();
    });
}

std::vector<pass_info> executor::describe_passes(const lowered_graph& graph) {
    std::vector<pass_info> passes;
    for (kernel_launcher& launcher : launchers_) {
        passes.push_back(describe_pass(graph, compiled_, passes.size()));
        passes.back().source = launcher.get_source(graph);
    }
    return passes;
}

}  // namespace ferry::detail
