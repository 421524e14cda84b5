#include "compiler/back_projection.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/fail.hpp"

namespace ferry::detail {

std::optional<cv::Point2d> map_to_source(const lowered_graph& graph, int image,
                                         cv::Point2d position) {
    for (int index = find_writer(graph, image); index >= 0;) {
        const node& current = graph.nodes[index];
        if (const auto* input = current.get_if<input_node>()) {
            position += cv::Point2d{current.window.tl()};
            index = find_writer(graph, input->source.image);
            continue;
        }
        if (is_crop(current)) {
            position += cv::Point2d{current.window.tl()};
        } else if (current.is<resample_node>()) {
            if (!current.to_input) {
                fail("the step '{}' has no to_input function to map positions with",
                     current.origin.step_name);
            }
            position = current.to_input(position);
            if (!std::isfinite(position.x + position.y)) {
                return std::nullopt;
            }
        }
        index = current.inputs.front();
    }
    return position;
}

std::optional<cv::Rect2d> map_to_source(const lowered_graph& graph, int image,
                                        const cv::Rect2d& box) {
    // A lens bends the edges, and its domain may end inside the box, so this takes a grid.
    constexpr int cell_count = 16;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const cv::Point2d to_corner{0.5, 0.5};
    cv::Point2d low{infinity, infinity};
    cv::Point2d high = -low;
    for (int row = 0; row <= cell_count; ++row) {
        for (int column = 0; column <= cell_count; ++column) {
            const cv::Point2d point =
                box.tl() + cv::Point2d{column * box.width, row * box.height} / cell_count;
            if (const auto mapped = map_to_source(graph, image, point - to_corner)) {
                low = {std::min(low.x, mapped->x), std::min(low.y, mapped->y)};
                high = {std::max(high.x, mapped->x), std::max(high.y, mapped->y)};
            }
        }
    }
    if (low.x > high.x) {
        return std::nullopt;
    }
    return cv::Rect2d{low + to_corner, high + to_corner};
}

}  // namespace ferry::detail
