#include "graph/graph_assembler.hpp"

#include <algorithm>

#include "graph/chain_builder.hpp"
#include "graph/warp_composition.hpp"
#include "graph/yuv_encoding.hpp"

namespace ferry::detail {
namespace {

/// Returns true if a kernel decodes `source` itself. Other formats need their chroma interpolated.
bool is_directly_readable(const format& source) {
    return !source.is_yuv() || source.order == layout::i444 ||
           (source.siting == chroma_siting::replicated && source.order != layout::nv24);
}

/// Returns true if a kernel encodes `target` itself. Other formats are subsampled from 4:4:4.
bool is_directly_writable(const format& target, cv::Size size) {
    return !target.is_yuv() || target.order == layout::i444 ||
           (target.depth == CV_8U && get_chroma_origin(target) == cv::Point2d{0.5, 0.5} &&
            size.width % 2 == 0 && size.height % 2 == 0);
}

/// Returns true if `chain` has only warps between the YUV formats `source` and `target`.
bool only_warps_yuv(const format& source, std::span<const node> chain, const format& target) {
    return source.is_yuv() && target.is_yuv() && source.matrix == target.matrix &&
           chain.back().is<map_node>() && chain.back().get_if<map_node>()->is_conversion &&
           std::ranges::all_of(chain.first(chain.size() - 1), &node::is<resample_node>);
}

/// Removes the crops from `chain` that only map nodes precede, and returns `window` after them.
cv::Rect remove_leading_crops(std::vector<node>& chain, cv::Rect window) {
    auto current = chain.begin();
    while (current != chain.end() && !current->traits.reads_position &&
           (current->is<map_node>() || is_crop(*current))) {
        if (is_crop(*current)) {
            window = current->window + window.tl();
            current = chain.erase(current);
        } else {
            ++current;
        }
    }
    for (node& map : std::span{chain.begin(), current}) {
        map.input_size = map.size = window.size();
    }
    return window;
}

bool has_bounded_fill(const node& current) {
    const double white = get_white_level(current.input_format.depth);
    return std::ranges::all_of(std::span{current.fill}.first(current.input_format.channels()),
                               [&](float value) { return value >= 0 && value <= white; });
}

}  // namespace

graph_assembler::graph_assembler(const graph& steps, generalizations& general)
    : general_{general}, input_count_{steps.get_inputs().size()} {
    // A reallocation would copy the nodes, since moving a cv::Mat may throw.
    graph_.nodes.reserve(steps.get_steps().size() + 4);
    graph_.images.reserve(input_count_ + steps.get_outputs().size());
    for (const image_spec& input : steps.get_inputs()) {
        graph_.images.push_back({input.format, input.size});
    }
    graph_.images.resize(input_count_ + steps.get_outputs().size());
    graph_.first_temporary = static_cast<int>(graph_.images.size());
}

int graph_assembler::add_chain(const chain_root& root, std::vector<node> chain) {
    prepare_chain(chain);
    const int root_index = add_root(root, chain);
    return link_chain(root_index, chain);
}

void graph_assembler::add_output(const chain_root& root, std::vector<node> chain,
                                 std::size_t output_index, const image_spec& output) {
    const int image = static_cast<int>(input_count_ + output_index);
    graph_.images[image] = {output.format, output.size};
    graph_.outputs.push_back(output);
    if (root.image && only_warps_yuv(graph_.images[*root.image].pixels, chain, output.format)) {
        prepare_chain(chain);
        add_yuv_warps(root, std::span{chain}.first(chain.size() - 1), get_view(image));
        return;
    }
    image_view target = get_view(image);
    if (!is_directly_writable(output.format, output.size)) {
        target = add_temporary_image(get_intermediate_format(output.format), output.size);
        if (output.format.depth == CV_8U) {
            chain.push_back(make_yuv_map(format::bgr8, format::bgr16, output.size,
                                         "EACH_CHANNEL(i, 3) c[i] *= 257.0f;"));
        }
    }
    const int result_index = add_chain(root, std::move(chain));
    add_node({{.operation = output_node{target}}, {.size = output.size}, {}, {result_index}});
    if (target.image != image) {
        add_yuv_resampling({target, {{}, output.size}, get_view(image), output.size});
    }
}

image_view graph_assembler::store_chain(const chain_root& root, std::vector<node> chain,
                                        const image_spec& result) {
    const int result_index = add_chain(root, std::move(chain));
    const image_view target = add_temporary_image(result.format, result.size);
    add_node({{.operation = output_node{target}}, {.size = result.size}, {}, {result_index}});
    return target;
}

int graph_assembler::add_node(node&& next) {
    const auto is_same = [&](const node& earlier) {
        // The nodes of a YUV plane have values that depend on the target, so their root is unique.
        const auto* input = next.get_if<input_node>();
        return earlier.inputs == next.inputs && earlier.origin.key == next.origin.key &&
               earlier.origin.merge_input_index == next.origin.merge_input_index &&
               have_same_structure(earlier, next) &&
               (input == nullptr || input->source.planes == plane_group::all);
    };
    const std::span shared = std::span{graph_.nodes}.first(shared_node_count_);
    if (const auto match = std::ranges::find_if(shared, is_same); match != shared.end()) {
        return static_cast<int>(match - shared.begin());
    }
    graph_.nodes.push_back(std::move(next));
    return static_cast<int>(graph_.nodes.size()) - 1;
}

void graph_assembler::prepare_chain(std::vector<node>& chain) {
    shared_node_count_ = graph_.nodes.size();
    compose_warps(chain, general_.splits);
    for (node& current : chain) {
        if (!uses_fill(current)) {
            continue;
        }
        const bool has_integers = has_unsigned_integers(current.input_format);
        if (has_integers && !has_bounded_fill(current)) {
            general_.unbounded_fills.insert(current.origin.key);
        }
        current.traits.keeps_range &=
            has_integers && !general_.unbounded_fills.contains(current.origin.key);
    }
}

int graph_assembler::add_root(const chain_root& root, std::vector<node>& chain) {
    if (!root.image) {
        return root.merge_index;
    }
    image_view source = get_view(*root.image);
    const format decoded = get_working_format(source.pixels);
    cv::Rect window = root.window;
    if (!is_directly_readable(source.pixels)) {
        const std::size_t node_count = chain.size();
        window = remove_leading_crops(chain, window);
        const bool is_shared = chain.size() == node_count;
        if (is_shared && upsampled_inputs_.contains(*root.image)) {
            source = upsampled_inputs_.at(*root.image);
        } else {
            const image_view upsampled =
                add_temporary_image(get_intermediate_format(source.pixels), window.size());
            add_yuv_resampling({source, window, upsampled, window.size()});
            source = upsampled;
            if (is_shared) {
                upsampled_inputs_.emplace(*root.image, upsampled);
            }
        }
        window -= window.tl();
    }
    return add_node({{.operation = input_node{source}, .output_format = decoded},
                     {.size = window.size(), .window = window}});
}

int graph_assembler::link_chain(int previous_index, std::span<node> chain) {
    set_sampling_hints(chain);
    std::optional<int> table_index;
    for (node& current : chain) {
        if (!current.is<input_node>()) {
            current.inputs = {previous_index};
        }
        if (table_index) {
            current.inputs.push_back(*std::exchange(table_index, std::nullopt));
        }
        const auto* reduction = current.get_if<reduce_node>();
        if (reduction != nullptr && reduction->outputs_table) {
            table_index = add_node(std::move(current));
        } else {
            previous_index = add_node(std::move(current));
        }
    }
    return previous_index;
}

void graph_assembler::add_yuv_resampling(const yuv_resampling& resampling) {
    for (const plane_group planes : {plane_group::luma, plane_group::chroma}) {
        std::vector<node> chain = make_plane_chain(resampling, planes);
        link_chain(0, chain);
    }
}

void graph_assembler::add_yuv_warps(const chain_root& root, std::span<const node> warps,
                                    image_view target) {
    yuv_resampling pass{get_view(root.image.value()), root.window, target, {}};
    pass.fill_white = get_white_level(pass.source.pixels.depth);
    const format intermediate = get_intermediate_format(pass.source.pixels);
    do {
        for (; !warps.empty() && is_crop(warps.front()); warps = warps.subspan(1)) {
            pass.window = warps.front().window + pass.window.tl();
        }
        const auto last_warp = std::ranges::find(warps, false, &node::continues_composition);
        pass.warps = {warps.begin(), warps.empty() ? last_warp : last_warp + 1};
        warps = warps.subspan(pass.warps.size());
        pass.size = pass.warps.empty() ? pass.window.size() : pass.warps.back().size;
        pass.target = warps.empty() ? target : add_temporary_image(intermediate, pass.size);
        add_yuv_resampling(pass);
        pass.source = pass.target;
        pass.window = {{}, pass.size};
    } while (!warps.empty());
}

image_view graph_assembler::add_temporary_image(const format& pixels, cv::Size size) {
    graph_.images.push_back({pixels, size});
    return get_view(static_cast<int>(graph_.images.size()) - 1);
}

image_view graph_assembler::get_view(int image) const {
    return {image, graph_.images[image].pixels};
}

}  // namespace ferry::detail
