#include "compiler/schedule.hpp"

#include <bit>

#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

int get_width_multiplier(const fused_kernel& kernel, const node_list& nodes, traversal order) {
    const auto is_interleaved = [](const format& pixels) {
        return !pixels.is_yuv() && !pixels.is_bayer() && !pixels.planar &&
               pixels.order != layout::xyzrgb;
    };
    const auto ignores_channels = [&](const node* current) {
        // The long sum of a 2D stencil on floats needs several channels to hide its latency.
        const auto* stencil = current->get_if<stencil_node>();
        if (stencil != nullptr && kernel.element == element_type::float32 && stencil->radius &&
            stencil->radius->area() > 0) {
            return false;
        }
        return current->traits.ignores_channels && !current->traits.reads_position &&
               !uses_fill(*current);
    };
    const format& source = kernel.branches.front().source.pixels;
    const bool is_flat = kernel.branches.front().flips.empty() &&
                         (order == traversal::pointwise || order == traversal::line_buffers) &&
                         is_interleaved(source) && is_interleaved(kernel.target.pixels) &&
                         std::ranges::all_of(nodes, ignores_channels);
    return is_flat ? source.channels() : 1;
}

/// Estimates how much code each unrolled row adds.
int estimate_code_size(const node_list& nodes) {
    int size = 0;
    for (const node* current : nodes) {
        const auto* stencil = current->get_if<stencil_node>();
        size += stencil != nullptr ? stencil->get_tap_count().value_or(2) : 2;
    }
    return size;
}

void configure_line_buffers(schedule& tiling, const node_list& nodes, element_type element) {
    const std::vector<stencil_buffer> buffers =
        get_stencil_buffers(nodes, tiling.lane_count, tiling.width_multiplier);
    int column_bytes = 0;
    for (const stencil_buffer& buffer : buffers) {
        column_bytes += (2 * buffer.radius.height + 1) * buffer.channel_count;
    }
    const bool has_floats = element == element_type::float32;
    column_bytes *= has_floats ? 4 : 2 - static_cast<int>(element == element_type::uint8);
    // The widest strip whose buffers leave room in a first-level cache.
    constexpr int max_buffer_bytes = 20 << 10;
    tiling.strip_width =
        128 * std::clamp(max_buffer_bytes / column_bytes / 128, 1, has_floats ? 16 : 48);
    tiling.min_tile_height = std::max(16, 8 * buffers.front().halo.height);
    tiling.max_tile_height = 4 * tiling.min_tile_height;
}

void configure_for_cpu(schedule& tiling, const fused_kernel& kernel, const node_list& nodes) {
    constexpr int max_tile_width = 4096;
    tiling.strip_width = 128;
    if (kernel.element != element_type::float32) {
        tiling.lane_count *= 4;
        tiling.strip_width = max_tile_width;
    }
    if (tiling.order == traversal::separable) {
        tiling.strip_width *= kernel.branches.front().source.pixels.channels() == 1 ? 4 : 2;
        tiling.max_tile_height = 64;
    } else if (tiling.order == traversal::integer_resize) {
        tiling.strip_width = 512;
        tiling.min_tile_height = 16;
        tiling.max_tile_height = 64;
    } else if (tiling.order == traversal::line_buffers) {
        configure_line_buffers(tiling, nodes, kernel.element);
    } else if (tiling.order == traversal::pointwise && kernel.branches.size() > 1) {
        tiling.strip_width = tiling.lane_count;  // The merge's sums then stay in registers.
    }
    // A tile of several rows is one strip wide, so that a reduction sees it in row-major order.
    tiling.tile_width = tiling.max_tile_height > 1 ? tiling.strip_width : max_tile_width;
}

/// Selects the largest work-group tile whose buffers leave local memory for several groups.
void configure_local_tiles(schedule& tiling, const node_list& nodes) {
    const std::vector<stencil_buffer> buffers = get_stencil_buffers(nodes, tiling.lane_count, 1);
    for (const cv::Size tile : {cv::Size{64, 32}, cv::Size{64, 16}, cv::Size{32, 16}}) {
        tiling.group = {std::min(tile.width / tiling.tile_width, 32), 8};
        tiling.min_tile_height = tile.height / tiling.group.height;
        const auto [even_size, odd_size] = get_local_array_sizes(buffers, tile);
        if (even_size + odd_size <= max_local_floats * 3 / 4) {
            return;
        }
    }
}

/// Returns the rows of an aligned tile whose rows share no pixels. Narrow pixels need more rows to
/// keep enough bytes in flight, whereas rows of wide ones only scatter the stores.
int select_unrolled_row_count(const schedule& tiling, const fused_kernel& kernel,
                              const node_list& nodes, bool has_stencil) {
    const auto get_element_bytes = [&](const format& pixels) {
        return pixels.is_yuv() || pixels.is_bayer()
                   ? 2
                   : pixels.channels() * CV_ELEM_SIZE1(pixels.depth) / tiling.width_multiplier;
    };
    const format& source = kernel.branches.front().source.pixels;
    const node* reduction = nodes.find_first<reduce_node>();
    const unsigned widest = std::max(
        get_element_bytes(source),
        get_element_bytes(reduction != nullptr ? reduction->input_format : kernel.target.pixels));
    const unsigned column_bytes = has_stencil || reduction != nullptr ? 16 : 8;
    const bool has_narrow_loads = (source.is_yuv() && widest <= 4) || tiling.lane_count == 1;
    return std::clamp(static_cast<int>(std::bit_floor(column_bytes / widest)),
                      has_narrow_loads ? 4 : 2, has_stencil ? 4 : 8);
}

/// Gives the aligned path several rows, which keep more loads in flight and share stencil rows.
void configure_aligned_path(schedule& tiling, const fused_kernel& kernel, const node_list& nodes,
                            std::optional<cv::Size> radius) {
    const int code_size = estimate_code_size(nodes);
    tiling.has_aligned_path = code_size <= 64;
    if (tiling.has_aligned_path && tiling.lane_count == 1 && radius && radius->width == 0) {
        tiling.max_tile_height = 16;
    } else if (code_size <= 32 && radius && radius->height > 0) {
        const bool has_integers = has_unsigned_integers(kernel.branches.front().source.pixels);
        tiling.max_tile_height = code_size > 20 || !has_integers ? 4 : 8;
        tiling.register_limit = has_integers && radius->height > 1 ? 128 : 0;
    } else if (code_size <= 32) {
        tiling.max_tile_height =
            select_unrolled_row_count(tiling, kernel, nodes, radius.has_value());
    }
}

/// A work-group shares each tile. Its rows share the decoding of the source, and their sums fill
/// the registers.
void configure_filtered_tiles(schedule& tiling, const device_traits& device) {
    tiling.tile_width = device.is_cpu() ? 64 : 16;
    tiling.strip_width = device.is_cpu() ? tiling.tile_width : 4;
    tiling.min_tile_height = 4;
    tiling.group = {device.is_cpu() ? 1 : 64, 1};
}

/// A column of lanes gains where the warps shrink the image, which is the usual purpose of
/// composing several. Sizes are values, which a schedule must not depend on.
bool suits_vertical_lanes(const fused_kernel& kernel, const node_list& nodes, traversal order) {
    const auto has_side_images = [](const node* current) { return !current->side_images.empty(); };
    return order == traversal::gather && nodes.find_all<resample_node>().size() > 1 &&
           get_resampling(*nodes.find_first<resample_node>()).map !=
               stage::shape::integer_aligned &&
           !kernel.target.pixels.is_yuv() && !nodes.back()->is<reduce_node>() &&
           std::ranges::none_of(nodes, has_side_images);
}

void configure_gather(schedule& tiling, const fused_kernel& kernel, const node_list& nodes,
                      const resample_node& warp) {
    // A squarer group reads fewer cache lines where the warp rotates.
    const bool transposes = warp.map == stage::shape::integer_aligned && !warp.keeps_axes;
    tiling.group = transposes ? cv::Size{8, 16} : cv::Size{16, 8};
    if (tiling.lane_count > 1 && suits_vertical_lanes(kernel, nodes, tiling.order)) {
        tiling.has_vertical_lanes = true;
        tiling.tile_width = 1;
        tiling.min_tile_height = tiling.lane_count;
        tiling.group = {32, 4};
    }
    tiling.register_limit = kernel.branches.size() > 1 ? 128 : 0;
}

/// Returns true if `kernel` loads interleaved pixels of three floats, and is not a stencil.
bool reads_float_triples(const schedule& tiling, const fused_kernel& kernel,
                         const node_list& nodes) {
    return kernel.branches.front().source.pixels.mat_type() == CV_32FC3 &&
           tiling.width_multiplier == 1 && nodes.find_first<stencil_node>() == nullptr &&
           tiling.order != traversal::custom;
}

void configure_for_gpu(schedule& tiling, const fused_kernel& kernel, const node_list& nodes,
                       const device_traits& device) {
    // With three floats for each work-item, adjacent work-items access adjacent memory.
    const bool has_point_list = tiling.order == traversal::pointwise &&
                                tiling.width_multiplier == 1 &&
                                (kernel.branches.front().source.pixels.order == layout::xyz ||
                                 kernel.target.pixels.order == layout::xyz);
    if ((has_point_list || reads_float_triples(tiling, kernel, nodes)) &&
        !device.is_lane_count_fixed) {
        tiling.lane_count = 1;
    }
    std::optional<cv::Size> radius;
    if (tiling.order == traversal::register_window) {
        radius = get_stencil_buffers(nodes, 1, 1).front().halo;
        // The rows of a tall stencil would take too many registers at four lanes.
        if (!device.is_lane_count_fixed && radius->height > 3) {
            tiling.lane_count = 1;
        }
    }
    tiling.tile_width = tiling.strip_width =
        std::max(kernel.target.pixels.get_size_alignment().width, tiling.lane_count);
    if (tiling.order == traversal::custom || has_point_list) {
        tiling.group = {128, 1};
        return;
    }
    tiling.group = {32, 4};
    const node* first_warp = nodes.find_first<resample_node>();
    const auto* warp = first_warp != nullptr ? first_warp->get_if<resample_node>() : nullptr;
    if (tiling.order == traversal::separable) {
        tiling.max_tile_height = warp->method == interpolation::cubic ? 16 : 8;
    } else if (warp != nullptr) {
        configure_gather(tiling, kernel, nodes, *warp);
    } else if (tiling.order == traversal::local_tiles) {
        configure_local_tiles(tiling, nodes);
    } else if (tiling.order != traversal::direct_taps) {
        configure_aligned_path(tiling, kernel, nodes, radius);
    }
}

/// Returns true if only the frames of a run decide whether all vectors of `kernel` are aligned. An
/// update can move a crop or resize an intermediate image, and must not need another variant.
bool suits_aligned_variant(const schedule& tiling, const lowered_graph& graph,
                           const fused_kernel& kernel, const node_list& nodes) {
    const kernel_branch& branch = kernel.branches.front();
    const auto is_plain_map = [](const node* current) {
        return current->is<map_node>() && current->side_images.empty();
    };
    return tiling.has_aligned_path && tiling.lane_count == 4 &&
           graph.nodes[branch.root].is<input_node>() && branch.crops.empty() &&
           !branch.source.pixels.is_yuv() && !branch.source.pixels.is_packed() &&
           !kernel.target.pixels.is_yuv() && std::ranges::all_of(nodes, is_plain_map);
}

/// The aligned path is unrolled for the largest tile.
bool needs_max_tile_height(const schedule& tiling, cv::Size size) {
    return tiling.has_aligned_path && size.width % tiling.tile_width == 0;
}

}  // namespace

schedule make_schedule(const lowered_graph& graph, const fused_kernel& kernel,
                       const device_traits& device) {
    const kernel_branch& branch = kernel.branches.front();
    const node_list nodes{graph, branch};
    schedule tiling{select_traversal(nodes, branch.source.pixels, device).value(),
                    device.lane_count};
    if (tiling.order == traversal::separable && kernel.element != element_type::float32) {
        tiling.order = traversal::integer_resize;
    }
    tiling.width_multiplier = get_width_multiplier(kernel, nodes, tiling.order);
    if (tiling.order == traversal::filtered_tiles) {
        configure_filtered_tiles(tiling, device);
    } else if (device.is_cpu()) {
        configure_for_cpu(tiling, kernel, nodes);
    } else {
        configure_for_gpu(tiling, kernel, nodes, device);
        tiling.has_aligned_variant = suits_aligned_variant(tiling, graph, kernel, nodes);
    }
    if (const auto* reduction = graph.nodes[kernel.get_last_node()].get_if<reduce_node>()) {
        // One group would take longer than a launch to copy a very large histogram.
        tiling.is_single_launch = device.has_device_fence && reduction->finish_group_count <= 8;
    }
    tiling.min_tile_height = static_cast<int>(
        round_up(tiling.min_tile_height, kernel.target.pixels.get_size_alignment().height));
    tiling.max_tile_height = std::max(tiling.min_tile_height, tiling.max_tile_height);
    return tiling;
}

int select_tile_height(const schedule& tiling, const device_traits& device, cv::Size size,
                       std::size_t image_count) {
    if (needs_max_tile_height(tiling, size)) {
        return tiling.max_tile_height;
    }
    // A GPU hides its memory latency among many work-items; a CPU only needs to balance its load.
    // Short tiles of a stencil also load more rows twice.
    const std::size_t gpu_item_count = tiling.order == traversal::register_window ? 256 : 1024;
    const std::size_t min_tile_count =
        (device.is_cpu() ? 4 : gpu_item_count) * device.compute_unit_count;
    const std::size_t tile_count = divide_up(size.width, tiling.tile_width) *
                                   divide_up(size.height, tiling.min_tile_height) * image_count;
    return tiling.min_tile_height *
           static_cast<int>(std::clamp<std::size_t>(
               tile_count / min_tile_count, 1, tiling.max_tile_height / tiling.min_tile_height));
}

std::vector<launch_shape> get_candidate_shapes(const schedule& tiling, const device_traits& device,
                                               cv::Size size, bool varies_group) {
    const int height = select_tile_height(tiling, device, size, 1);
    std::vector<launch_shape> shapes{{height, tiling.group}};
    // The source of these kernels depends on the work-group.
    if (tiling.order == traversal::local_tiles || tiling.order == traversal::filtered_tiles ||
        tiling.order == traversal::custom) {
        return shapes;
    }
    const auto add_shape = [&](const launch_shape& shape) {
        if (std::ranges::count(shapes, shape) == 0) {
            shapes.push_back(shape);
        }
    };
    if (!needs_max_tile_height(tiling, size)) {
        const int unit = tiling.min_tile_height;
        for (const int unit_count : {height / unit / 2, height / unit * 2}) {
            add_shape(
                {unit * std::clamp(unit_count, 1, tiling.max_tile_height / unit), tiling.group});
        }
    }
    for (const cv::Size group : {cv::Size{32, 4}, cv::Size{16, 8}, cv::Size{8, 16}}) {
        if (varies_group && group.area() == tiling.group.area()) {
            add_shape({height, group});
        }
    }
    return shapes;
}

std::size_t get_common_bytes(const reduce_node& reduction) {
    return 8 + round_up(reduction.common_bytes, 8);  // With the counter of finished groups.
}

std::size_t get_group_bytes(const schedule& tiling, const reduce_node& reduction) {
    return round_up(reduction.group_bytes +
                        (tiling.group.area() == 1 ? reduction.single_item_scratch_bytes : 0),
                    8);
}

}  // namespace ferry::detail
