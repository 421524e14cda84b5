#include "compiler/bounds_inference.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "runtime/opencl.hpp"

namespace ferry::detail {
namespace {

/// A closed interval of coordinates. The default is empty.
struct interval {
    double low = INFINITY;
    double high = -INFINITY;

    void include(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
};

/// The bounding box of a set of positions.
struct bounding_box {
    interval x, y;

    [[nodiscard]] bool is_empty() const { return x.low > x.high || y.low > y.high; }
    void include(cv::Point2d position) {
        x.include(position.x);
        y.include(position.y);
    }
    void include(const bounding_box& other) {
        if (!other.is_empty()) {
            include(cv::Point2d{other.x.low, other.y.low});
            include(cv::Point2d{other.x.high, other.y.high});
        }
    }
    [[nodiscard]] bounding_box get_expanded(cv::Size2d margin) const {
        return {{x.low - margin.width, x.high + margin.width},
                {y.low - margin.height, y.high + margin.height}};
    }
};

bounding_box make_box(cv::Rect pixels) {
    return {{1.0 * pixels.x, pixels.br().x - 1.0}, {1.0 * pixels.y, pixels.br().y - 1.0}};
}

/// Returns the smallest rectangle of pixels that contains `box`.
cv::Rect round_outward(const bounding_box& box) {
    if (box.is_empty()) {
        return {};
    }
    return {cv::Point{cvFloor(box.x.low), cvFloor(box.y.low)},
            cv::Point{cvCeil(box.x.high) + 1, cvCeil(box.y.high) + 1}};
}

/// Returns the coordinates on an axis of `size` pixels that `mode` shows in `range`.
interval apply_border(interval range, int size, border mode) {
    const double last = size - 1;
    if (mode == border::constant && (range.high <= -1 || range.low >= size)) {
        return {};
    }
    if (mode == border::reflect || mode == border::reflect_101) {
        range = {std::min(range.low, 2 * last - range.high), std::max(range.high, -range.low)};
    }
    return {std::clamp(range.low, 0.0, last), std::clamp(range.high, 0.0, last)};
}

bounding_box apply_border(const bounding_box& box, cv::Size size, border mode) {
    if (box.is_empty()) {
        return box;
    }
    return {apply_border(box.x, size.width, mode), apply_border(box.y, size.height, mode)};
}

/// Bounds the image of `cell` under the smooth map of `warp`, from its corners and its center.
bounding_box map_cell(const node& warp, const bounding_box& cell) {
    const auto [left, right] = cell.x;
    const auto [top, bottom] = cell.y;
    const cv::Point2d center{(left + right) / 2, (top + bottom) / 2};
    const std::array corners{cv::Point2d{left, top}, cv::Point2d{right, top},
                             cv::Point2d{left, bottom}, cv::Point2d{right, bottom}};
    bounding_box result;
    cv::Point2d mean;
    int valid_count = 0;
    for (const cv::Point2d corner : corners) {
        if (const cv::Point2d mapped = warp.to_input(corner); std::isfinite(mapped.x + mapped.y)) {
            result.include(mapped);
            mean += mapped / 4;
            ++valid_count;
        }
    }
    // A curved map bulges beyond the corners by about as much as its center deviates from them.
    const cv::Point2d mapped_center = warp.to_input(center);
    const double deviation = cv::norm(mapped_center - mean);
    if (valid_count == 4 && deviation < 0.25) {
        return result.get_expanded({2 * deviation + 0.01, 2 * deviation + 0.01});
    }
    if (std::isfinite(mapped_center.x + mapped_center.y)) {
        result.include(mapped_center);
    }
    if (result.is_empty() || std::max(right - left, bottom - top) <= 0.5) {
        return result.get_expanded({1, 1});
    }
    // The cell is strongly curved, or holds the edge of the map's domain.
    for (const cv::Point2d corner : corners) {
        bounding_box quarter;
        quarter.include(corner);
        quarter.include(center);
        result.include(map_cell(warp, quarter));
    }
    return result;
}

/// Bounds the positions that `warp` computes for the positions in `box`.
bounding_box map_positions(const node& warp, const bounding_box& box) {
    const resample_node& resampling = *warp.get_if<resample_node>();
    if (resampling.is_crop) {
        const cv::Point origin = warp.window.tl();
        return {{box.x.low + origin.x, box.x.high + origin.x},
                {box.y.low + origin.y, box.y.high + origin.y}};
    }
    if (!warp.to_input || resampling.map == stage::shape::any) {
        return make_box({{}, warp.input_size});
    }
    bounding_box result;
    if (resampling.map >= stage::shape::affine) {
        for (const double x : {box.x.low, box.x.high}) {
            result.include(warp.to_input({x, box.y.low}));
            result.include(warp.to_input({x, box.y.high}));
        }
        // The kernel's positions are floats.
        const double error = resampling.map == stage::shape::affine
                                 ? 1e-5 * std::max(warp.input_size.width, warp.input_size.height)
                                 : 0;
        return result.get_expanded({error, error});
    }
    constexpr int cell_size = 30;
    for (int row = 0; box.y.low + row <= box.y.high; row += cell_size) {
        for (int column = 0; box.x.low + column <= box.x.high; column += cell_size) {
            const cv::Point2d corner{box.x.low + column, box.y.low + row};
            result.include(
                map_cell(warp, {{corner.x, std::min(corner.x + cell_size, box.x.high)},
                                {corner.y, std::min(corner.y + cell_size, box.y.high)}}));
        }
    }
    return result;
}

/// The part of a node's result that is needed.
struct required_region {
    bounding_box positions;
    double filter_radius = 0;  ///< Inside a composition: how far beyond a position it samples.
};

required_region get_input_region(const node& current, const node& input, required_region needed) {
    const bounding_box entire_input = make_box({{}, current.input_size});
    if (current.is<reduce_node>() || current.is<custom_kernel_node>()) {
        return {entire_input};
    }
    if (!current.continues_composition) {
        needed = {make_box(round_outward(needed.positions))};
    }
    if (const auto* stencil = current.get_if<stencil_node>()) {
        return {stencil->radius ? apply_border(needed.positions.get_expanded(*stencil->radius),
                                               current.input_size, stencil->border)
                                : entire_input};
    }
    const auto* warp = current.get_if<resample_node>();
    if (warp == nullptr) {
        return needed;
    }
    const double radius =
        current.continues_composition ? needed.filter_radius : current.filter_radius;
    const double margin = input.continues_composition ? 0 : radius;
    return {apply_border(map_positions(current, needed.positions).get_expanded({margin, margin}),
                         current.input_size, warp->border),
            radius};
}

/// Returns the pixels that one element of `view` covers.
cv::Size get_block_size(const lowered_graph& graph, const image_view& view) {
    return view.planes == plane_group::chroma ? graph.images[view.image].pixels.get_size_alignment()
                                              : cv::Size{1, 1};
}

}  // namespace

std::vector<cv::Rect> infer_bounds(const lowered_graph& graph, int image, cv::Rect region) {
    std::vector<cv::Rect> bounds(graph.images.size());
    bounds[image] = region;
    std::vector<required_region> required_regions(graph.nodes.size());
    for (const std::size_t index :
         std::views::iota(0UZ, required_regions.size()) | std::views::reverse) {
        const node& current = graph.nodes[index];
        required_region& needed = required_regions[index];
        if (const auto* output = current.get_if<output_node>();
            output != nullptr && !bounds[output->target.image].empty()) {
            // A YUV target computes each chroma sample from an entire block.
            const cv::Rect pixels = bounds[output->target.image];
            const cv::Size block = get_block_size(graph, output->target);
            const cv::Size unit = output->target.pixels.get_size_alignment();
            const auto scale = [](int value, int divisor, int multiple) {
                return value / divisor / multiple * multiple;
            };
            needed.positions = make_box(
                {cv::Point{scale(pixels.x, block.width, unit.width),
                           scale(pixels.y, block.height, unit.height)},
                 cv::Point{scale(pixels.br().x - 1, block.width, unit.width) + unit.width,
                           scale(pixels.br().y - 1, block.height, unit.height) + unit.height}});
        }
        if (needed.positions.is_empty()) {
            continue;
        }
        if (const auto* input = current.get_if<input_node>()) {
            const cv::Rect elements = round_outward(needed.positions) + current.window.tl();
            const cv::Size block = get_block_size(graph, input->source);
            const cv::Size unit = input->source.pixels.get_size_alignment();
            // A pixel of subsampled YUV depends on its block's chroma.
            const cv::Point first{elements.x / unit.width * unit.width * block.width,
                                  elements.y / unit.height * unit.height * block.height};
            const cv::Point end(
                static_cast<int>(round_up(elements.br().x, unit.width)) * block.width,
                static_cast<int>(round_up(elements.br().y, unit.height)) * block.height);
            bounds[input->source.image] |=
                cv::Rect{first, end} & cv::Rect{{}, graph.images[input->source.image].size};
        }
        for (const image_view& side : current.side_images) {
            bounds[side.image] |= current.is<map_node>()
                                      ? round_outward(needed.positions)
                                      : cv::Rect{{}, graph.images[side.image].size};
        }
        for (const int input_index : current.inputs) {
            const required_region input_region =
                get_input_region(current, graph.nodes[input_index], needed);
            required_regions[input_index].positions.include(input_region.positions);
            required_regions[input_index].filter_radius =
                std::max(required_regions[input_index].filter_radius, input_region.filter_radius);
        }
    }
    return bounds;
}

std::vector<cv::Size> infer_halos(std::span<const cv::Size> radii, int column_alignment) {
    std::vector<cv::Size> halos(radii.size());
    cv::Size halo;
    for (std::size_t index = radii.size(); index-- > 0;) {
        halo += cv::Size{static_cast<int>(round_up(radii[index].width, column_alignment)),
                         radii[index].height};
        halos[index] = halo;
    }
    return halos;
}

}  // namespace ferry::detail
