#include "compiler/type_inference.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "memory/white_level.hpp"

namespace ferry::detail {
namespace {

using arithmetic = stage::arithmetic_class;

bool has_negative_weights(const node& current) {
    const auto* warp = current.get_if<resample_node>();
    return warp != nullptr && warp->get_support() > 1;
}

/// Returns true if `current` maps integers to integers.
bool keeps_integers(const node& current) {
    if (uses_fill(current)) {
        return false;
    }
    if (const auto* warp = current.get_if<resample_node>()) {
        return warp->method == interpolation::nearest;
    }
    return current.traits.arithmetic == arithmetic::selection ||
           current.traits.arithmetic == arithmetic::integer_function;
}

/// Returns true if the error of a result of `current` is at most the largest error of its inputs.
bool is_non_expansive(const node& current) {
    return current.is<resample_node>() ? !has_negative_weights(current)
                                       : current.traits.arithmetic >= arithmetic::weighted_mean;
}

value_type infer_forward(const node& current, std::span<const value_type> types) {
    const double white = get_white_level(current.output_format.depth);
    if (const auto* input = current.get_if<input_node>()) {
        const format& stored = input->source.pixels;
        return has_unsigned_integers(stored) ? value_type{0, white, !stored.is_yuv()}
                                             : value_type{};
    }
    const value_type& first_input = types[current.inputs.front()];
    if (current.is<output_node>()) {
        return first_input;
    }
    if (current.traits.saturates) {
        return {0, white};
    }
    // The further input of a map node is its table.
    const std::size_t pixel_input_count = current.is<map_node>() ? 1 : current.inputs.size();
    const bool has_bounded_inputs =
        std::ranges::all_of(current.inputs | std::views::take(pixel_input_count),
                            [&](int index) { return types[index].is_bounded(); });
    if (!has_bounded_inputs || !current.traits.keeps_range || has_negative_weights(current)) {
        return {};
    }
    return {0, white,
            first_input.is_integral && has_unsigned_integers(current.output_format) &&
                keeps_integers(current)};
}

}  // namespace

std::vector<value_type> infer_types(const lowered_graph& graph) {
    std::vector<value_type> types;
    for (const node& current : graph.nodes) {
        types.push_back(infer_forward(current, types));
        const auto* output = current.get_if<output_node>();
        // A reduction measures the image that an output would hold.
        const format& result =
            current.is<reduce_node>() ? current.input_format : current.output_format;
        const format& pixels = output != nullptr ? output->target.pixels : result;
        types.back().tolerates_error = pixels.depth == CV_8U && !pixels.is_yuv();
        types.back().reaches_only_bytes =
            types.back().tolerates_error || (output == nullptr && !current.is<reduce_node>());
    }
    for (const std::size_t index : std::views::iota(0UZ, types.size()) | std::views::reverse) {
        const node& current = graph.nodes[index];
        const bool is_sink = current.is<output_node>() || current.is<reduce_node>();
        const bool passes_error =
            types[index].tolerates_error && (is_sink || is_non_expansive(current));
        const auto* map = current.get_if<map_node>();
        const bool passes_relative_error =
            types[index].reaches_only_bytes &&
            (is_sink || is_non_expansive(current) ||
             (map != nullptr && map->is_conversion && current.traits.keeps_range));
        for (const int input : current.inputs) {
            types[input].reaches_only_bytes &=
                passes_relative_error || graph.nodes[input].is<reduce_node>();
            types[input].tolerates_error &= passes_error || graph.nodes[input].is<reduce_node>();
        }
    }
    return types;
}

std::string_view to_string(element_type type) {
    constexpr std::array names{"float", "uint8", "uint16", "fixed-point 8.8"};
    return names.at(std::to_underlying(type));
}

double get_fixed_point_error(const node& current) {
    if (const auto* input = current.get_if<input_node>()) {
        // Decoding YUV truncates three products to 5 fraction bits, and rounds an offset.
        return input->source.pixels.is_yuv() ? 0.13 : 0;
    }
    // weigh() truncates its product to 8 fraction bits, after rounding the weight to 16.
    constexpr double error_per_term = 0x1p-8 + 255 * 0x1p-17;
    if (current.is<resample_node>() && current.traits.arithmetic == arithmetic::any) {
        return 6 * error_per_term;  // Four products, two of whose weights have twice the error.
    }
    if (current.traits.arithmetic != arithmetic::weighted_mean) {
        return 0;
    }
    const auto* stencil = current.get_if<stencil_node>();
    if (stencil == nullptr) {
        return error_per_term * get_channel_count(current.input_format);
    }
    return stencil->radius ? error_per_term * *stencil->get_tap_count()
                           : std::numeric_limits<double>::infinity();
}

}  // namespace ferry::detail
