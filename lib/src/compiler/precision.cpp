#include "compiler/precision.hpp"

#include "compiler/traversal.hpp"

namespace ferry::detail {
namespace {

using arithmetic = stage::arithmetic_class;

/// Before its final rounding, an 8-bit result may be off by less than 1 level. The rest of that is
/// reserved for float arithmetic, and for one approximation by a node that tolerates an error.
constexpr double max_error = 0.85;

constexpr int fixed_point_fraction_bits = 8;

/// Returns true if the only warp in `nodes` is a bilinear resize that integer_resize.cl computes.
/// That reads every column, which is faster than floats for most sizes only if it must decode YUV.
/// Sizes must not matter, so that a crop in a batch gives the same bytes as a plan for its size.
bool has_integer_resize(const node_list& nodes, const format& source) {
    if (!source.is_yuv() || nodes.find_all<resample_node>().size() != 1) {
        return false;
    }
    const node& resize = *nodes.find_first<resample_node>();
    const resample_node& warp = *resize.get_if<resample_node>();
    return warp.method == interpolation::linear && warp.border == border::replicate &&
           warp.map == stage::shape::affine && warp.keeps_axes && resize.to_input;
}

/// Returns true if the library has integer loads and loops for `kernel`.
bool has_integer_schedule(const fused_kernel& kernel, const node_list& nodes,
                          const device_traits& device) {
    const format& source = kernel.branches.front().source.pixels;
    const auto order = select_traversal(nodes, source, device);
    // Of the warps, only flips have an arithmetic class of their own.
    const bool has_integer_warps =
        order == traversal::separable && (!source.is_yuv() || has_integer_resize(nodes, source));
    return device.is_cpu() && !source.is_packed() &&
           (order == traversal::pointwise || order == traversal::line_buffers ||
            has_integer_warps) &&
           has_unsigned_integers(source) && has_unsigned_integers(kernel.target.pixels) &&
           !kernel.target.pixels.is_yuv() && (!source.is_yuv() || source.depth == CV_8U);
}

}  // namespace

kernel_precision select_element_type(const lowered_graph& graph, std::span<const value_type> types,
                                     const fused_kernel& kernel, double source_error,
                                     const device_traits& device) {
    const kernel_branch& branch = kernel.branches.front();
    const node_list nodes{graph, branch};
    const node& root = graph.nodes[branch.root];
    const int depth = root.output_format.depth;
    bool has_integer_code = has_integer_schedule(kernel, nodes, device);
    bool is_exact = !branch.source.pixels.is_yuv() && branch.source.pixels.depth == depth &&
                    kernel.target.pixels.depth == depth;
    bool is_non_expansive = true;
    double fixed_point_error = root.is<input_node>() ? get_fixed_point_error(root) : 0;
    for (const int index : branch.nodes) {
        const node& current = graph.nodes[index];
        const arithmetic operations =
            current.is<resample_node>() && has_integer_resize(nodes, branch.source.pixels)
                ? arithmetic::weighted_mean
                : current.traits.arithmetic;
        has_integer_code &= operations != arithmetic::any && current.output_format.depth == depth &&
                            types[index].is_bounded();
        is_exact &= operations == arithmetic::selection ||
                    (operations == arithmetic::integer_function && types[index].is_integral);
        is_non_expansive &= operations >= arithmetic::weighted_mean;
        fixed_point_error += get_fixed_point_error(current);
    }
    // A fill that is not an integer is rounded, which commutes with selection.
    if (has_integer_code && is_exact) {
        return {depth == CV_8U ? element_type::uint8 : element_type::uint16, source_error};
    }
    if (has_integer_code && is_non_expansive && types[kernel.get_last_node()].tolerates_error &&
        source_error + fixed_point_error <= max_error) {
        return {element_type::fixed_point, source_error + fixed_point_error};
    }
    return {element_type::float32, source_error};
}

bool may_round_to(const format& pixels, const value_type& type, double error) {
    return pixels.depth == CV_32F ||
           (has_unsigned_integers(pixels) && type.is_bounded() &&
            (type.is_integral || (type.tolerates_error && error + 0.5 <= max_error)));
}

image_view select_storage(const format& pixels, const value_type& type, double error) {
    // Warps fetch interleaved bytes at once. Wider samples load faster from planes.
    const bool is_planar = pixels.channels() > 1;
    if (has_unsigned_integers(pixels) && may_round_to(pixels, type, error)) {
        return {.pixels = {pixels.order, pixels.depth, is_planar && pixels.depth != CV_8U}};
    }
    if (type.is_bounded() && type.tolerates_error) {
        return {.pixels = {pixels.order, CV_16U, is_planar},
                .fraction_bits = fixed_point_fraction_bits};
    }
    return {.pixels = {pixels.order, CV_32F, is_planar}};
}

double get_rounding_error(const image_view& view, const value_type& type) {
    return type.is_integral || !has_unsigned_integers(view.pixels)
               ? 0
               : 0.5 / (1 << view.fraction_bits);
}

}  // namespace ferry::detail
