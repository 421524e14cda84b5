#pragma once

#include <map>

#include "graph/lowering.hpp"
#include "graph/yuv_planes.hpp"

namespace ferry::detail {

/// The start of a chain: `window` of an input image, or else the merge node `merge_index`.
struct chain_root {
    std::optional<int> image{};
    cv::Rect window{};
    int merge_index = 0;
    std::size_t merge_step = 0;  ///< The first of the steps that include that merge.
};

/// Links chains into one lowered graph, in which a node that several chains have in common occurs
/// once. It adds the input and output nodes, and the passes that resample YUV planes.
class graph_assembler {
public:
    graph_assembler(const graph& steps, generalizations& general);

    /// Adds `chain`, whose result another node will read, and returns the index of its last node.
    int add_chain(const chain_root& root, std::vector<node> chain);
    /// Adds `chain`, and writes its result to output `output_index`, which is `output`.
    void add_output(const chain_root& root, std::vector<node> chain, std::size_t output_index,
                    const image_spec& output);
    /// Adds `chain`, and returns the temporary image to which it writes its `result`.
    image_view store_chain(const chain_root& root, std::vector<node> chain,
                           const image_spec& result);
    /// Adds `next`, whose inputs are set, unless an earlier chain has it. Returns its index.
    int add_node(node&& next);

    [[nodiscard]] lowered_graph& get_graph() { return graph_; }

private:
    void prepare_chain(std::vector<node>& chain);
    int add_root(const chain_root& root, std::vector<node>& chain);
    int link_chain(int previous_index, std::span<node> chain);
    void add_yuv_resampling(const yuv_resampling& resampling);
    void add_yuv_warps(const chain_root& root, std::span<const node> warps, image_view target);
    [[nodiscard]] image_view add_temporary_image(const format& pixels, cv::Size size);
    [[nodiscard]] image_view get_view(int image) const;

    generalizations& general_;
    lowered_graph graph_;
    std::size_t input_count_;
    std::size_t shared_node_count_ = 0;           // The nodes of earlier chains.
    std::map<int, image_view> upsampled_inputs_;  // By input, if it is not cropped first.
};

}  // namespace ferry::detail
