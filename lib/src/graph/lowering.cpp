#include "graph/lowering.hpp"

#include <algorithm>
#include <iterator>

#include "graph/alpha_weighting.hpp"
#include "graph/chain_builder.hpp"
#include "graph/graph_assembler.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

/// The steps from an input or a merge to an image of the graph.
struct path {
    chain_root root;
    chain_builder chain;
};

/// Returns the nodes of `chain` from the merge node on, and removes them from it.
std::vector<node> split_at_merge(std::vector<node>& chain) {
    const auto merge = std::ranges::find_if(chain, &node::is<merge_node>);
    std::vector<node> tail{std::make_move_iterator(merge), std::make_move_iterator(chain.end())};
    chain.erase(merge, chain.end());
    return tail;
}

/// Lowers the path of each output as a pipeline of its own, so that an output does not depend on
/// the others. The assembler then unites the nodes that the paths have in common.
class graph_lowerer {
public:
    graph_lowerer(const graph& steps, generalizations& general, std::optional<input_window> window,
                  std::size_t step_limit)
        : steps_{steps},
          general_{general},
          window_{window},
          step_limit_{step_limit},
          assembler_{steps, general} {}

    [[nodiscard]] lowered_graph lower_outputs() && {
        for (std::size_t index = 0; const graph::image output : steps_.get_outputs()) {
            auto [root, chain] = trace_stored_path(output);
            image_spec spec = chain.get_output();
            spec.rounding_error = 0;
            assembler_.add_output(root, std::move(chain.get_nodes()), index++, spec);
        }
        return std::move(assembler_.get_graph());
    }

    [[nodiscard]] lowered_graph lower_without_output() && {
        auto [root, chain] = trace_path(steps_.get_outputs().front());
        weight_colors_by_alpha(chain.get_nodes());
        assembler_.add_chain(root, std::move(chain.get_nodes()));
        return std::move(assembler_.get_graph());
    }

private:
    /// Returns the complete path to `end`, which will be written to memory.
    [[nodiscard]] path trace_stored_path(graph::image end) {
        path result = trace_path(end);
        result.chain.finish_decoding();
        result.chain.require_storable();
        weight_colors_by_alpha(result.chain.get_nodes());
        propagate_disparities(result);
        return result;
    }

    /// If `current` starts at a merge and computes depth, marks that merge's inputs as disparities.
    void propagate_disparities(const path& current) {
        if (!current.root.image && current.chain.reads_disparities()) {
            general_.disparity_merges.insert(current.root.merge_step);
        }
    }

    [[nodiscard]] path trace_path(graph::image end) {
        const graph::segment& segment = steps_.get_segments()[end.index];
        if (segment.input_index) {
            image_spec input = steps_.get_inputs()[*segment.input_index];
            input.size = window_ ? window_->image_size : input.size;
            const cv::Rect window = window_ ? window_->area : cv::Rect{{}, input.size};
            return {{static_cast<int>(*segment.input_index), window}, {input, window}};
        }
        if (segment.sources.size() > 1) {
            if (!merged_paths_.contains(end.index)) {
                merged_paths_.emplace(end.index, lower_merge(segment));
            }
            return merged_paths_.at(end.index);
        }
        std::vector<side_image> side_images;
        side_images.reserve(segment.side_images.size());
        for (const graph::image image : segment.side_images) {
            side_images.push_back(store_side_image(image));
        }
        path result = trace_path(segment.sources.front());
        add_steps(result.chain, segment.first_step, segment.first_step + segment.step_count,
                  side_images);
        return result;
    }

    [[nodiscard]] side_image store_side_image(graph::image image) {
        // The only input of a graph is copied, since a batch of crops reads a window of it.
        if (const auto input_index = steps_.get_segments()[image.index].input_index;
            input_index && steps_.get_inputs().size() > 1) {
            const image_spec& input = steps_.get_inputs()[*input_index];
            return {{static_cast<int>(*input_index), input.format}, input.size};
        }
        if (!side_images_.contains(image.index)) {
            auto [root, chain] = trace_stored_path(image);
            const image_spec& spec = chain.get_output();
            side_images_[image.index] = {
                assembler_.store_chain(root, std::move(chain.get_nodes()), spec), spec.size};
        }
        return side_images_.at(image.index);
    }

    void add_steps(chain_builder& chain, std::size_t first_step, std::size_t end_step,
                   std::span<const side_image> side_images = {}) const {
        end_step = std::clamp(step_limit_, first_step, end_step);
        chain.get_nodes().reserve(chain.get_nodes().size() + 2 * (end_step - first_step));
        for (std::size_t index = first_step; index < end_step; ++index) {
            chain.add_step(steps_.get_steps()[index], index, side_images);
        }
    }

    /// Adds the steps of `segment` to `input`, up to the merge step, and returns the next index.
    std::size_t add_steps_to_merge(chain_builder& input, const graph::segment& segment) const {
        std::size_t index = segment.first_step;
        for (; input.is_before_merge(); ++index) {
            if (index == segment.first_step + segment.step_count) {
                fail("the steps are for {} frames, but none of them merges the frames",
                     segment.sources.size());
            }
            input.add_step(steps_.get_steps()[index], index);
        }
        return index;
    }

    /// Adds the inputs of a merge and its node to the graph, and returns the path from there on.
    [[nodiscard]] path lower_merge(const graph::segment& segment) {
        const int input_count = static_cast<int>(segment.sources.size());
        std::optional<path> merged;
        std::vector<node> first_tail;
        std::size_t next_step = 0;
        for (int frame_index = 0; frame_index < input_count; ++frame_index) {
            path input = trace_path(segment.sources[frame_index]);
            input.chain.begin_merge_input(frame_index, input_count);
            next_step = add_steps_to_merge(input.chain, segment);
            if (general_.disparity_merges.contains(segment.first_step)) {
                input.chain.mark_as_disparities();
            }
            propagate_disparities(input);
            std::vector<node>& nodes = input.chain.get_nodes();
            weight_colors_by_alpha(nodes);
            std::vector<node> tail = split_at_merge(nodes);
            const int last_index = assembler_.add_chain(input.root, std::exchange(nodes, {}));
            if (frame_index == 0) {
                merged = std::move(input);
                first_tail = std::move(tail);
            } else {
                require_mergeable(first_tail.front(), tail.front(), last_index);
                merged.value().chain.unite_merge_input(input.chain);
                first_tail.front().other_input_parameters.push_back(tail.front().parameters);
            }
            first_tail.front().inputs.push_back(last_index);
        }
        path& result = merged.value();
        result.root = {.merge_index = assembler_.add_node(std::move(first_tail.front())),
                       .merge_step = segment.first_step};
        result.chain.get_nodes().assign(first_tail.begin() + 1, first_tail.end());
        add_steps(result.chain, next_step, segment.first_step + segment.step_count);
        return std::move(result);
    }

    /// Throws unless `other`, the merge node of a later input, can be united with `first`. The
    /// chain of that input ends at node `last_index`.
    void require_mergeable(const node& first, const node& other, int last_index) {
        if (first.input_format != other.input_format || first.input_size != other.input_size) {
            fail("frame {} reaches the merge as {}x{} {}, expected {}x{} {} like frame 0",
                 other.origin.merge_input_index, other.input_size.width, other.input_size.height,
                 other.input_format.name(), first.input_size.width, first.input_size.height,
                 first.input_format.name());
        }
        const auto get_per_input_nodes = [&](int index) {
            const std::vector<node>& nodes = assembler_.get_graph().nodes;
            std::vector<const node*> result;
            for (; !nodes[index].inputs.empty() && !nodes[index].is<merge_node>();
                 index = nodes[index].inputs.front()) {
                if (nodes[index].body.is_per_input) {
                    result.push_back(&nodes[index]);
                }
            }
            return result;
        };
        const auto is_same_operation = [](const node* a, const node* b) {
            return a->operation == b->operation && a->body == b->body;
        };
        if (!have_same_structure(first, other) ||
            !std::ranges::equal(get_per_input_nodes(first.inputs.front()),
                                get_per_input_nodes(last_index), is_same_operation)) {
            fail("the steps for frame {} must have the structure of those for frame 0",
                 other.origin.merge_input_index);
        }
    }

    const graph& steps_;
    generalizations& general_;
    std::optional<input_window> window_;
    std::size_t step_limit_;
    graph_assembler assembler_;
    std::map<std::size_t, path> merged_paths_;
    std::map<std::size_t, side_image> side_images_;
};

/// Returns the number of frames that the first step with values for several frames expects.
int count_merged_frames(const pipeline& steps, const image_spec& input) {
    chain_builder chain{input, {{}, input.size}};
    int input_count = 1;
    for (std::size_t index = 0; index < steps.size() && input_count == 1; ++index) {
        step probe = steps[index];
        if (probe.fit) {
            probe.fit = [&](const image_spec& spec) {
                std::vector<stage> stages = steps[index].fit(spec);
                for (const stage& description : stages) {
                    input_count = std::max(input_count, description.input_count);
                }
                return input_count == 1 ? stages : std::vector<stage>{};
            };
        }
        chain.add_step(probe, index);
    }
    return input_count;
}

}  // namespace

lowered_graph lower_graph(const graph& steps, generalizations& general,
                          std::optional<input_window> window) {
    if (steps.get_outputs().empty()) {
        fail("the graph has no output; call graph::add_output()");
    }
    // The inputs of a merge share their generalizations, so a new one needs another iteration.
    for (;;) {
        const generalizations initial = general;
        lowered_graph result =
            graph_lowerer{steps, general, window, max_pipeline_steps}.lower_outputs();
        if (general == initial) {
            return result;
        }
    }
}

lowered_graph lower_prefix(const graph& steps, std::size_t step_count, generalizations& general,
                           input_window window) {
    return graph_lowerer{steps, general, window, step_count}.lower_without_output();
}

graph make_pipeline_graph(pipeline steps, const image_spec& input) {
    graph single_input;
    const graph::image source = single_input.add_input(input);
    single_input.add_output(single_input.add_steps(source, std::move(steps)));
    const int input_count =
        count_merged_frames(single_input.get_steps(), single_input.get_inputs().front());
    if (input_count == 1) {
        return single_input;
    }
    graph merging;
    std::vector<graph::image> sources(input_count);
    std::ranges::generate(sources, [&] { return merging.add_input(input); });
    merging.add_output(merging.add_merge(std::move(sources), single_input.get_steps()));
    return merging;
}

}  // namespace ferry::detail
