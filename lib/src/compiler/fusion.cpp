#include "compiler/fusion.hpp"

#include <format>

#include "compiler/cost_model.hpp"
#include "compiler/precision.hpp"
#include "compiler/traversal.hpp"
#include "graph/warp_composition.hpp"

namespace ferry::detail {
namespace {

/// A kernel that has no target yet, and to which further nodes may be appended.
struct open_kernel {
    fused_kernel kernel;
    double source_error = 0;  ///< The error of its sources, in levels.

    [[nodiscard]] bool is_empty() const { return kernel.branches.front().nodes.empty(); }
};

/// Visits the nodes in order. Each either extends a copy of the kernel that computes its input, or
/// starts a kernel that reads that input from memory.
class fusion_planner {
public:
    fusion_planner(const lowered_graph& graph, std::span<const value_type> types,
                   const device_traits& device, bool fuses_steps)
        : graph_{graph},
          types_{types},
          device_{device},
          fuses_steps_{fuses_steps},
          states_(graph.nodes.size()) {
        for (int index = 0; const node& current : graph.nodes) {
            for (const int input : current.inputs) {
                states_[input].readers.push_back(index);
            }
            ++index;
        }
    }

    [[nodiscard]] fused_graph plan_kernels() && {
        for (int index = 0; const node& current : graph_.nodes) {
            if (const auto* input = current.get_if<input_node>()) {
                states_[index].producer = {{{{input->source, index}}}};
            } else if (current.is<output_node>()) {
                write_output(index);
            } else {
                states_[index].producer =
                    current.is<merge_node>() ? fuse_merge(index) : fuse_node(index);
                decide_storage(index);
            }
            ++index;
        }
        return std::move(result_);
    }

private:
    struct node_state {
        std::vector<int> readers;
        open_kernel producer;     ///< Computes the node's result, or loads it once it is stored.
        bool is_written = false;  ///< For an output node.
    };

    [[nodiscard]] open_kernel fuse_node(int index) {
        const node& current = graph_.nodes[index];
        const int input = current.inputs.front();
        const bool is_composed = graph_.nodes[input].continues_composition;
        if (const auto barrier = is_composed ? std::nullopt : find_fusion_barrier(index)) {
            store(input, *barrier);
        }
        open_kernel result = states_[input].producer;
        const bool narrows_window = is_crop(current) && !is_composed && can_narrow_window(result);
        for (kernel_branch& branch : result.kernel.branches) {
            (narrows_window ? branch.crops : branch.nodes).push_back(index);
        }
        return result;
    }

    /// Returns true if a crop after `producer` is equivalent to a crop of its source.
    [[nodiscard]] bool can_narrow_window(const open_kernel& producer) const {
        return std::ranges::all_of(producer.kernel.branches.front().nodes, [&](int index) {
            return graph_.nodes[index].is<map_node>() && !graph_.nodes[index].traits.reads_position;
        });
    }

    /// Returns the reason why node `index` cannot extend the kernel of its input, if there is one.
    [[nodiscard]] std::optional<std::string> find_fusion_barrier(int index) const {
        const node& current = graph_.nodes[index];
        const open_kernel& producer = states_[current.inputs.front()].producer;
        if (producer.is_empty()) {
            return std::nullopt;
        }
        const kernel_branch& branch = producer.kernel.branches.front();
        node_list nodes{graph_, branch};
        if (!fuses_steps_) {
            return "fusion is off";
        }
        if (nodes.size() >= max_fused_nodes) {
            return std::format("a kernel has at most {} nodes", max_fused_nodes);
        }
        // Reductions compute in floats, but must measure exactly the bytes that an output would
        // get.
        if (current.is<reduce_node>() &&
            estimate_precision(producer).element == element_type::fixed_point) {
            return "it is computed in fixed point";
        }
        if (current.is<reduce_node>() &&
            select_traversal(nodes, branch.source.pixels, device_) == traversal::filtered_tiles) {
            return "antialiased tiles have no reduction";
        }
        const bool resamples_twice =
            current.is<resample_node>() && nodes.find_first<resample_node>() != nullptr;
        nodes.push_back(&current);
        const auto order = select_traversal(nodes, branch.source.pixels, device_);
        if (resamples_twice || !order) {
            return std::format("{} reads its input from memory", current.origin.step_name);
        }
        if (order == traversal::gathered_stencil && current.is<resample_node>()) {
            const int input = current.inputs.front();
            const sharing_costs costs =
                estimate_gathering_costs(graph_, producer.kernel, index, get_storage(input).pixels);
            if (costs.storing < costs.recomputing) {
                return describe_costs(costs);
            }
        }
        return std::nullopt;
    }

    /// One kernel loops over the inputs of a merge, so they must share their code and tables.
    [[nodiscard]] bool can_share_code(int first_index, int other_index) const {
        const node& a = graph_.nodes[first_index];
        const node& b = graph_.nodes[other_index];
        return (a.is<map_node>() || a.is<resample_node>()) && have_same_structure(a, b) &&
               (!a.body.has_table ||
                (a.origin.key == b.origin.key && !a.body.is_per_input && a.inputs.size() == 1));
    }

    /// Returns true if one loop can run the open kernels of all `inputs`.
    [[nodiscard]] bool can_loop_over(std::span<const int> inputs) const {
        const auto get_branch = [&](int input) -> const kernel_branch& {
            return states_[input].producer.kernel.branches.front();
        };
        const auto get_encoding = [&](const kernel_branch& branch) {
            return std::tuple{branch.source.pixels, branch.source.fraction_bits,
                              graph_.nodes[branch.root].output_format.depth};
        };
        const kernel_branch& first = get_branch(inputs.front());
        return (fuses_steps_ || first.nodes.empty()) && std::ranges::all_of(inputs, [&](int input) {
                   return get_encoding(first) == get_encoding(get_branch(input)) &&
                          std::ranges::equal(first.nodes, get_branch(input).nodes,
                                             [&](int a, int b) { return can_share_code(a, b); });
               });
    }

    /// Returns true if node `index` is a warp other than a crop, or only map nodes follow such a
    /// warp.
    [[nodiscard]] bool ends_in_warp(int index) const {
        while (graph_.nodes[index].is<map_node>()) {
            index = graph_.nodes[index].inputs.front();
        }
        return graph_.nodes[index].is<resample_node>() && !is_crop(graph_.nodes[index]);
    }

    /// Returns how many nodes at the end of each of `inputs` must be in the merge's kernel, so that
    /// its code receives the positions at which the last warp has sampled.
    [[nodiscard]] std::size_t count_nodes_from_last_warp(const node& merge) const {
        std::vector<int> inputs = merge.inputs;
        for (std::size_t count = 1;; ++count) {
            const node& first = graph_.nodes[inputs.front()];
            const auto matches_first = [&](int input) {
                return can_share_code(inputs.front(), input);
            };
            if (is_crop(first) || !std::ranges::all_of(inputs, matches_first)) {
                if (std::ranges::any_of(inputs, [&](int input) { return ends_in_warp(input); })) {
                    throw_input_error(merge.origin, {merge.input_format, merge.input_size},
                                      "it reads the sampled positions, so all of its inputs need "
                                      "the same steps and interpolation from their last warp on");
                }
                return 0;
            }
            if (first.is<resample_node>()) {
                return count;
            }
            for (int& input : inputs) {
                input = graph_.nodes[input].inputs.front();
            }
        }
    }

    [[nodiscard]] open_kernel fuse_merge(int index) {
        const node& merge = graph_.nodes[index];
        std::vector<int> inputs = merge.inputs;
        const std::size_t fused_count =
            merge.traits.reads_position ? count_nodes_from_last_warp(merge) : 0;
        const bool is_fused =
            can_loop_over(inputs) &&
            states_[inputs.front()].producer.kernel.branches.front().nodes.size() >= fused_count;
        std::vector<std::vector<int>> tails(inputs.size(), {index});
        for (std::size_t branch = 0; branch < inputs.size() && !is_fused; ++branch) {
            while (tails[branch].size() <= fused_count) {
                tails[branch].insert(tails[branch].begin(), inputs[branch]);
                inputs[branch] = graph_.nodes[inputs[branch]].inputs.front();
            }
        }
        const auto is_integral = [&](int input) { return types_[input].is_integral; };
        const image_view storage = select_storage(
            graph_.nodes[inputs.front()].output_format,
            std::ranges::all_of(inputs, is_integral) ? types_[inputs.front()] : value_type{}, 0);
        open_kernel result;
        for (std::size_t branch = 0; const int input : inputs) {
            const open_kernel producer =
                is_fused ? states_[input].producer
                         : write_intermediate(input, storage, "the inputs of a merge differ");
            std::vector<int>& nodes =
                result.kernel.branches.emplace_back(producer.kernel.branches.front()).nodes;
            std::ranges::copy(tails[branch++], std::back_inserter(nodes));
        }
        return result;
    }

    /// Stores the result of node `index` if it is a table, or if sharing it costs less.
    void decide_storage(int index) {
        const node& current = graph_.nodes[index];
        node_state& state = states_[index];
        if (const auto* reduction = current.get_if<reduce_node>()) {
            if (reduction->outputs_table) {
                const image_view table = add_intermediate(index, {.pixels = current.output_format});
                result_.table_images[index] = table.image;
                close_kernel(state.producer, table, "a table for the next step");
            }
            return;
        }
        if (current.is<custom_kernel_node>()) {
            store(index, "the result of a custom kernel");
            return;
        }
        if (state.readers.size() < 2 || current.output_format.is_yuv() ||
            current.continues_composition || !fuses_steps_ || state.producer.is_empty()) {
            return;
        }
        const std::optional<int> output = find_reusable_output(index);
        std::vector<int> readers = state.readers;
        std::erase(readers, output.value_or(-1));
        const sharing_costs costs = estimate_sharing_costs(
            graph_, state.producer.kernel, readers,
            output ? current.output_format : get_storage(index).pixels, output.has_value());
        if (costs.storing < costs.recomputing) {
            store(index, describe_costs(costs));
        } else {
            state.producer.kernel.rationale =
                std::format("; recomputes {}: {}", current.origin.step_name, describe_costs(costs));
        }
    }

    /// Returns true if only outputs and reductions read node `index`. Both round it to its format.
    [[nodiscard]] bool has_only_rounding_readers(int index) const {
        return std::ranges::all_of(states_[index].readers, [&](int reader) {
            return graph_.nodes[reader].is<output_node>() || graph_.nodes[reader].is<reduce_node>();
        });
    }

    /// Returns an output node whose image can serve the other readers of node `index` too.
    [[nodiscard]] std::optional<int> find_reusable_output(int index) const {
        const node_state& state = states_[index];
        const format& pixels = graph_.nodes[index].output_format;
        const bool is_usable =
            graph_.nodes[index].is<custom_kernel_node>() ||
            (fuses_steps_ && !pixels.is_yuv() &&
             (has_only_rounding_readers(index) ||
              may_round_to(pixels, types_[index], estimate_precision(state.producer).error)));
        const auto output = std::ranges::find_if(state.readers, [&](int reader) {
            const auto* writer = graph_.nodes[reader].get_if<output_node>();
            return writer != nullptr && writer->target.pixels == pixels &&
                   !states_[reader].is_written;
        });
        return is_usable && output != state.readers.end() ? std::optional{*output} : std::nullopt;
    }

    /// Returns the precision that `producer` has if it writes bytes.
    [[nodiscard]] kernel_precision estimate_precision(open_kernel producer) const {
        producer.kernel.target = {.pixels = format::mono8};
        return select_element_type(graph_, types_, producer.kernel, producer.source_error, device_);
    }

    [[nodiscard]] image_view get_storage(int index) const {
        if (graph_.nodes[index].is<custom_kernel_node>() ||
            (fuses_steps_ && has_only_rounding_readers(index))) {
            return {.pixels = graph_.nodes[index].output_format};
        }
        // Between the halves of a wide filter, a GPU would decode each integer for many rows.
        const node& reader = graph_.nodes[states_[index].readers.front()];
        const bool splits_gpu_filter =
            !device_.is_cpu() && reader.is<stencil_node>() &&
            reader.origin.key.step_index == graph_.nodes[index].origin.key.step_index;
        return select_storage(graph_.nodes[index].output_format,
                              fuses_steps_ && !splits_gpu_filter ? types_[index] : value_type{},
                              estimate_precision(states_[index].producer).error);
    }

    /// Writes the result of node `index` to memory, from where its later readers load it.
    void store(int index, std::string_view reason) {
        node_state& state = states_[index];
        if (const std::optional<int> output = find_reusable_output(index)) {
            states_[*output].is_written = true;
            state.producer =
                close_kernel(state.producer, graph_.nodes[*output].get_if<output_node>()->target,
                             state.readers.size() == 1
                                 ? "an output"
                                 : std::format("an output, which later passes read: {}", reason));
        } else {
            state.producer = write_intermediate(index, get_storage(index), reason);
        }
    }

    open_kernel write_intermediate(int index, const image_view& storage, std::string_view reason) {
        return close_kernel(states_[index].producer, add_intermediate(index, storage),
                            std::format("stored: {}", reason));
    }

    void write_output(int index) {
        const node& output = graph_.nodes[index];
        if (!std::exchange(states_[index].is_written, true)) {
            close_kernel(states_[output.inputs.front()].producer,
                         output.get_if<output_node>()->target, "an output");
        }
    }

    image_view add_intermediate(int index, image_view view) {
        view.image = static_cast<int>(graph_.images.size() + result_.intermediates.size());
        result_.intermediates.push_back({view.pixels, index});
        return view;
    }

    /// Adds `producer` to the result with `target`, and returns an empty kernel that reads that.
    open_kernel close_kernel(const open_kernel& producer, const image_view& target,
                             std::string_view purpose) {
        fused_kernel& kernel = result_.kernels.emplace_back(producer.kernel);
        kernel.target = target;
        kernel.rationale.insert(0, purpose);
        const kernel_precision precision =
            fuses_steps_
                ? select_element_type(graph_, types_, kernel, producer.source_error, device_)
                : kernel_precision{};
        kernel.element = precision.element;
        if (kernel.element != element_type::float32) {
            kernel_branch& branch = kernel.branches.front();
            const auto is_flip = [&](int index) {
                return graph_.nodes[index].is<resample_node>() &&
                       graph_.nodes[index].traits.arithmetic == stage::arithmetic_class::selection;
            };
            std::ranges::copy_if(branch.nodes, std::back_inserter(branch.flips), is_flip);
            std::erase_if(branch.nodes, is_flip);
        }
        const int last_node = kernel.get_last_node();
        return {{{{target, last_node}}},
                precision.error + get_rounding_error(target, types_[last_node])};
    }

    static std::string describe_costs(const sharing_costs& costs) {
        return std::format("storing costs about {:.0f} operations a pixel, and recomputing {:.0f}",
                           costs.storing, costs.recomputing);
    }

    const lowered_graph& graph_;
    std::span<const value_type> types_;
    device_traits device_;
    bool fuses_steps_;
    std::vector<node_state> states_;
    fused_graph result_;
};

}  // namespace

fused_graph fuse_nodes(const lowered_graph& graph, std::span<const value_type> types,
                       const device_traits& device, bool fuses_steps) {
    return fusion_planner{graph, types, device, fuses_steps}.plan_kernels();
}

image_type get_image_type(const lowered_graph& graph, const fused_graph& fused, int image) {
    if (image < std::ssize(graph.images)) {
        return graph.images[image];
    }
    const intermediate_image& intermediate = fused.intermediates[image - graph.images.size()];
    return {intermediate.pixels, graph.nodes[intermediate.node_index].size};
}

}  // namespace ferry::detail
