#include "compiler/traversal.hpp"

#include <utility>

#include "compiler/bounds_inference.hpp"

namespace ferry::detail {
namespace {

const stencil_node& get_stencil(const node* current) {
    return std::get<stencil_node>(current->operation);
}

/// A GPU has registers for a small square, or for one long row or column.
bool fits_registers(cv::Size radius) {
    const auto [shorter, longer] = std::minmax(radius.width, radius.height);
    return longer <= 3 || (shorter == 0 && longer <= 16);
}

/// Returns true if the stencils are the two halves of one filter. The rows that lie outside the
/// image can then be extrapolated before the horizontal half.
bool is_separable_pair(const node* horizontal, const node* vertical) {
    const stencil_node& first = get_stencil(horizontal);
    const stencil_node& second = get_stencil(vertical);
    return horizontal->origin.key.step_index == vertical->origin.key.step_index &&
           first.radius->height == 0 && second.radius->width == 0 &&
           !horizontal->traits.reads_position && first.border == second.border &&
           horizontal->output_format == horizontal->input_format &&
           (second.border != border::constant || horizontal->traits.keeps_range);
}

bool has_position_map_before(const node_list& nodes, int position) {
    return std::any_of(nodes.begin(), nodes.begin() + position, [](const node* current) {
        return current->is<map_node>() && current->traits.reads_position;
    });
}

bool fits_local_tiles(const node_list& nodes, const device_traits& device) {
    const std::vector<stencil_buffer> buffers = get_stencil_buffers(nodes, device.lane_count, 1);
    // With a larger radius, the overlap of adjacent tiles costs more than storing the image.
    const bool has_small_halos = std::ranges::all_of(buffers, [](const stencil_buffer& buffer) {
        return std::max(buffer.radius.width, buffer.radius.height) <=
               (buffer.channel_count == 1 ? 8 : 3);
    });
    const auto [even_size, odd_size] = get_local_array_sizes(buffers, {32, 16});
    return has_small_halos && even_size + odd_size <= max_local_floats &&
           !nodes.back()->is<reduce_node>();
}

std::optional<traversal> select_buffered_traversal(const node_list& nodes,
                                                   std::span<const int> stencils,
                                                   const device_traits& device) {
    constexpr std::size_t max_stencil_count = 8;
    cv::Size total_radius;
    for (const int position : stencils) {
        const std::optional<cv::Size>& radius = get_stencil(nodes[position]).radius;
        if (!radius || stencils.size() > max_stencil_count) {
            return std::nullopt;
        }
        total_radius += *radius;
    }
    if (device.is_cpu()) {
        return std::max(total_radius.width, total_radius.height) <= 32
                   ? std::optional{traversal::line_buffers}
                   : std::nullopt;
    }
    const bool is_one_filter =
        stencils.size() == 1 || (stencils.size() == 2 && stencils[1] == stencils[0] + 1 &&
                                 is_separable_pair(nodes[stencils[0]], nodes[stencils[1]]));
    if (is_one_filter && fits_registers(total_radius) &&
        !has_position_map_before(nodes, stencils.front())) {
        return traversal::register_window;
    }
    return fits_local_tiles(nodes, device) ? std::optional{traversal::local_tiles} : std::nullopt;
}

std::optional<traversal> select_warp_traversal(const node_list& nodes, const format& source,
                                               const device_traits& device) {
    const std::vector<int> warps = nodes.find_all<resample_node>();
    const std::vector<int> stencils = nodes.find_all<stencil_node>();
    const std::vector<int> merges = nodes.find_all<merge_node>();
    const resample_node& first_warp = get_resampling(*nodes[warps.front()]);
    // Samplers address each pixel by its bytes, which a packed format does not allow.
    if (source.is_packed() || has_position_map_before(nodes, warps.back()) ||
        (!merges.empty() && merges.front() < warps.back())) {
        return std::nullopt;
    }
    if (stencils.empty()) {
        const bool keeps_axes = std::ranges::all_of(warps, [&](int position) {
            return nodes[position]->get_if<resample_node>()->keeps_axes;
        });
        if (first_warp.is_antialiased) {
            return keeps_axes && merges.empty() && nodes.find_first<reduce_node>() == nullptr
                       ? traversal::filtered_tiles
                       : traversal::gather;
        }
        // For up to four taps, a GPU gains more from issuing all loads at once than from reusing
        // rows.
        const bool reuses_rows = device.is_cpu() || !first_warp.is_at_most_bilinear();
        return keeps_axes && reuses_rows && merges.empty() ? traversal::separable
                                                           : traversal::gather;
    }
    const bool can_gather_stencil = stencils.size() == 1 && stencils.front() < warps.front() &&
                                    get_stencil(nodes[stencils.front()]).radius == cv::Size{1, 1} &&
                                    first_warp.is_at_most_bilinear() &&
                                    has_unsigned_integers(source) && get_channel_count(source) == 1;
    return can_gather_stencil ? std::optional{traversal::gathered_stencil} : std::nullopt;
}

}  // namespace

std::string_view to_string(traversal type) {
    constexpr std::array names{"pointwise",
                               "direct taps",
                               "register window",
                               "line buffers",
                               "local-memory tiles",
                               "gather",
                               "separable resampling",
                               "antialiased tiles",
                               "rows, then columns",
                               "stencil recomputed at each sample",
                               "custom kernel"};
    return names.at(std::to_underlying(type));
}

std::optional<traversal> select_traversal(const node_list& nodes, const format& source,
                                          const device_traits& device) {
    if (nodes.find_first<custom_kernel_node>() != nullptr) {
        return nodes.find_all<map_node>().size() + 1 == nodes.size()
                   ? std::optional{traversal::custom}
                   : std::nullopt;
    }
    const std::vector<int> stencils = nodes.find_all<stencil_node>();
    if (!stencils.empty() && nodes.find_first<merge_node>() != nullptr) {
        return std::nullopt;
    }
    if (nodes.find_first<resample_node>() != nullptr) {
        return select_warp_traversal(nodes, source, device);
    }
    if (stencils.empty()) {
        return traversal::pointwise;
    }
    if (const auto buffered = select_buffered_traversal(nodes, stencils, device)) {
        return buffered;
    }
    // Map nodes before the stencil would run for each tap.
    return stencils == std::vector{0} ? std::optional{traversal::direct_taps} : std::nullopt;
}

std::vector<stencil_buffer> get_stencil_buffers(const node_list& nodes, int lane_count,
                                                int width_multiplier) {
    const std::vector<int> positions = nodes.find_all<stencil_node>();
    std::vector<cv::Size> radii;
    for (const int position : positions) {
        radii.push_back(get_stencil(nodes[position]).radius.value());
        radii.back().width *= width_multiplier;
    }
    std::vector<stencil_buffer> buffers;
    for (const cv::Size halo : infer_halos(radii, lane_count)) {
        const int position = positions[buffers.size()];
        buffers.push_back({position,
                           get_channel_count(nodes[position]->input_format) / width_multiplier,
                           radii[buffers.size()], halo});
    }
    return buffers;
}

std::array<int, 2> get_local_array_sizes(std::span<const stencil_buffer> buffers, cv::Size tile) {
    std::array<int, 2> sizes{};
    for (std::size_t index = 0; const stencil_buffer& buffer : buffers) {
        int& size = sizes.at(index++ % 2);
        size = std::max(size, (tile + buffer.halo * 2).area() * buffer.channel_count);
    }
    return sizes;
}

}  // namespace ferry::detail
