#include "graph/node.hpp"

#include <algorithm>

#include "runtime/fail.hpp"

namespace ferry::detail {

bool have_same_structure(const node& first, const node& second) {
    const auto get_declaration = [](const parameter& argument) {
        return std::pair{std::string_view{argument.name}, argument.values.size()};
    };
    return std::equal_to<node_structure>{}(first, second) &&
           std::ranges::equal(first.parameters, second.parameters, {}, get_declaration,
                              get_declaration);
}

bool have_same_structure(const lowered_graph& first, const lowered_graph& second) {
    return std::ranges::equal(first.nodes, second.nodes,
                              [](const node& a, const node& b) {
                                  return a.inputs == b.inputs && have_same_structure(a, b);
                              }) &&
           std::ranges::equal(first.images, second.images, {}, &image_type::pixels,
                              &image_type::pixels);
}

int find_writer(const lowered_graph& graph, int image) {
    const auto writer = std::ranges::find_if(graph.nodes, [&](const node& candidate) {
        const auto* output = candidate.get_if<output_node>();
        return output != nullptr && output->target.image == image &&
               output->target.planes != plane_group::chroma;
    });
    return writer == graph.nodes.end() ? -1 : static_cast<int>(writer - graph.nodes.begin());
}

bool uses_fill(const node& current) {
    if (const auto* warp = current.get_if<resample_node>()) {
        return warp->border == border::constant || warp->map < stage::shape::affine;
    }
    const auto* stencil = current.get_if<stencil_node>();
    return stencil != nullptr && stencil->border == border::constant;
}

bool is_crop(const node& current) {
    return current.is<resample_node>() && current.get_if<resample_node>()->is_crop;
}

void throw_input_error(const node_origin& origin, const image_type& input, std::string_view cause) {
    fail("step {} ({}) cannot take a {}x{} {} image: {}", origin.key.step_index, origin.step_name,
         input.size.width, input.size.height, input.pixels.name(), cause);
}

}  // namespace ferry::detail
