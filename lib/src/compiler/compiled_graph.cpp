#include "compiler/compiled_graph.hpp"

namespace ferry::detail {

compiled_graph compile_graph(const lowered_graph& graph, const device_traits& device,
                             bool fuses_steps) {
    std::vector<value_type> types = infer_types(graph);
    fused_graph fused = fuse_nodes(graph, types, device, fuses_steps);
    std::vector<schedule> schedules;
    std::vector<int> last_readers(graph.images.size() + fused.intermediates.size(), -1);
    for (int index = 0; const fused_kernel& kernel : fused.kernels) {
        schedules.push_back(make_schedule(graph, kernel, device));
        if (kernel.target.image >= graph.first_temporary) {
            last_readers[kernel.target.image] = index;  // In case no kernel reads it.
        }
        for (const kernel_branch& branch : kernel.branches) {
            last_readers[branch.source.image] = index;
            for (const node* current : node_list{graph, branch}) {
                for (const image_view& side : current->side_images) {
                    last_readers[side.image] = index;
                }
                if (current->is<map_node>() && current->inputs.size() > 1) {
                    last_readers[fused.table_images.at(current->inputs[1])] = index;
                }
            }
        }
        ++index;
    }
    return {device, std::move(types), std::move(fused), std::move(schedules),
            std::move(last_readers)};
}

}  // namespace ferry::detail
