#include "compiler/cost_model.hpp"

namespace ferry::detail {
namespace {

/// The arithmetic operations that take as long as moving one byte to or from memory.
constexpr double operations_per_byte = 4;

double get_area(cv::Size size) {
    return cv::Size2d{size}.area();
}

double estimate_operations(const node& current) {
    double operations_per_channel = 4;
    if (const auto* warp = current.get_if<resample_node>()) {
        operations_per_channel = warp->map >= stage::shape::affine ? 12 : 24;
    } else if (const auto* stencil = current.get_if<stencil_node>()) {
        operations_per_channel = stencil->get_tap_count().value_or(81);
    }
    return operations_per_channel * get_channel_count(current.input_format);
}

/// Returns the cost of computing the result of `kernel` from its sources.
double estimate_kernel_cost(const lowered_graph& graph, const fused_kernel& kernel) {
    const double area = get_area(get_processed_size(graph, kernel));
    double cost = 0;
    for (const kernel_branch& branch : kernel.branches) {
        const double source_pixels =
            std::min(get_area(get_window(graph, branch).size()) / area, 4.0);
        const format& source = branch.source.pixels;
        cost += source_pixels *
                (get_bytes_per_pixel(source) * operations_per_byte + (source.is_yuv() ? 12 : 0));
        for (const int index : branch.nodes) {
            cost += estimate_operations(graph.nodes[index]);
        }
    }
    return cost;
}

/// Returns how many pixels of its input `reader` evaluates, for each pixel that the input has.
double get_evaluation_ratio(const node& reader) {
    const auto* warp = reader.get_if<resample_node>();
    if (warp == nullptr) {
        return 1;
    }
    const double area_ratio = get_area(reader.size) / get_area(reader.input_size);
    if (warp->has_footprint()) {
        return std::max(4 * area_ratio, warp->is_antialiased ? 2.0 : 1.0);
    }
    return 4 * warp->get_support() * warp->get_support() * area_ratio;
}

}  // namespace

sharing_costs estimate_sharing_costs(const lowered_graph& graph, const fused_kernel& producer,
                                     std::span<const int> readers, const format& storage,
                                     bool is_output) {
    const double kernel_cost = estimate_kernel_cost(graph, producer);
    const double transfer_cost = get_bytes_per_pixel(storage) * operations_per_byte;
    sharing_costs costs{.storing = is_output ? 0 : kernel_cost + transfer_cost};
    for (const int reader : readers) {
        const double ratio = get_evaluation_ratio(graph.nodes[reader]);
        costs.recomputing += ratio * kernel_cost;
        costs.storing += std::min(ratio, 1.0) * transfer_cost;
    }
    return costs;
}

sharing_costs estimate_gathering_costs(const lowered_graph& graph, const fused_kernel& producer,
                                       int reader, const format& storage) {
    // Each sample gathers 4x4 pixels, and evaluates the stencil four times.
    constexpr double evaluations_per_sample = 12;
    const node& warp = graph.nodes[reader];
    return {evaluations_per_sample * get_area(warp.size) / get_area(warp.input_size) *
                estimate_kernel_cost(graph, producer),
            estimate_sharing_costs(graph, producer, std::array{reader}, storage, false).storing};
}

}  // namespace ferry::detail
