#include "graph/warp_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include <boost/container/small_vector.hpp>

namespace ferry::detail {
namespace {

/// In the order in which positions pass through them: from the output to the source.
using warp_chain = boost::container::small_vector<const node*, 4>;

warp_chain get_warp_chain(std::span<const node> nodes) {
    warp_chain chain;
    for (const node& current : std::views::reverse(nodes)) {
        if (current.is<resample_node>()) {
            chain.push_back(&current);
        }
    }
    return chain;
}

bool is_affine(const warp_chain& chain) {
    return std::ranges::all_of(
        chain, [](const node* warp) { return get_resampling(*warp).map >= stage::shape::affine; });
}

/// A warp without a map on the host is taken for a resize.
cv::Point2d map_to_input(const node& warp, cv::Point2d position) {
    if (warp.to_input) {
        return warp.to_input(position);
    }
    return {position.x * warp.input_size.width / warp.size.width,
            position.y * warp.input_size.height / warp.size.height};
}

cv::Point2d map_to_source(const warp_chain& chain, cv::Point2d position) {
    for (const node* warp : chain) {
        position = map_to_input(*warp, position);
    }
    return position;
}

/// As get_footprint() in sampling.cl. It is NaN where a map is invalid.
cv::Size2d get_footprint(const warp_chain& chain, cv::Point2d position) {
    const auto get_derivative = [&](cv::Point2d half_step) {
        return map_to_source(chain, position + half_step) -
               map_to_source(chain, position - half_step);
    };
    const cv::Point2d across = get_derivative({0.5, 0});
    const cv::Point2d down = get_derivative({0, 0.5});
    return {std::hypot(across.x, down.x), std::hypot(across.y, down.y)};
}

/// Calls `visit` with the center of each cell of a square grid over an image of `size`.
void for_each_grid_point(cv::Size size, int cells_per_side, const auto& visit) {
    for (int row = 0; row < cells_per_side; ++row) {
        for (int column = 0; column < cells_per_side; ++column) {
            visit(cv::Point2d{(column + 0.5) * size.width / cells_per_side - 0.5,
                              (row + 0.5) * size.height / cells_per_side - 0.5});
        }
    }
}

/// Measured at the output's center. At least two, since a pixel reads two rows itself.
int get_prefetch_row_offset(warp_chain chain) {
    const cv::Point2d center = cv::Point2d{chain.front()->size} / 2;
    const auto is_irregular = [](const node* warp) {
        return get_resampling(*warp).map == stage::shape::any;
    };
    chain.erase(std::ranges::remove_if(chain, is_irregular).begin(), chain.end());
    const double row_step =
        map_to_source(chain, center + cv::Point2d{0, 1}).y - map_to_source(chain, center).y;
    if (std::isnan(row_step)) {
        return 2;
    }
    const int row_count = cvRound(std::clamp(row_step, -1e3, 1e3));
    return row_step < 0 ? std::min(row_count, -2) : std::max(row_count, 2);
}

/// The largest footprint on the source. A curved map's is unbounded near its horizon, so only
/// positions inside the source count, and they get a margin for what lies between the samples.
cv::Size2d get_max_footprint(const warp_chain& chain, cv::Size output_size, cv::Size source_size) {
    if (is_affine(chain)) {
        return get_footprint(chain, {}) * 1.001;
    }
    cv::Size2d largest;
    const auto add_sample = [&](cv::Point2d position) {
        const cv::Size2d footprint = get_footprint(chain, position) * 4.0;
        largest = {std::fmax(largest.width, footprint.width),
                   std::fmax(largest.height, footprint.height)};
    };
    const cv::Rect2d source_area{{-1, -1}, source_size + cv::Size{1, 1}};
    // The whole source may lie between the samples, so the one nearest to it always counts.
    double min_distance = INFINITY;
    cv::Point2d nearest;
    for_each_grid_point(output_size, 17, [&](cv::Point2d position) {
        const cv::Point2d mapped = map_to_source(chain, position);
        if (source_area.contains(mapped)) {
            add_sample(position);
        }
        if (const double distance = cv::norm(mapped - source_area.br() / 2);
            distance < min_distance) {
            min_distance = distance;
            nearest = position;
        }
    });
    add_sample(nearest);
    const double limit = 2.0 * std::max(source_size.width, source_size.height);
    return {std::min(largest.width, limit), std::min(largest.height, limit)};
}

/// Estimates how many source pixels area sampling weighs, with boxes of up to `max_width`.
double estimate_tap_count(const warp_chain& chain, double max_width) {
    const cv::Size2d source_size = chain.back()->input_size;
    const bool skips_outside = get_resampling(*chain.back()).border == border::constant;
    if (skips_outside && is_affine(chain)) {
        return (source_size.width + 3 * max_width) * (source_size.height + 3 * max_width);
    }
    constexpr int cells_per_side = 17;
    const cv::Point2d margin{max_width, max_width};
    double area_sum = 0;
    for_each_grid_point(chain.front()->size, cells_per_side, [&](cv::Point2d position) {
        const cv::Size2d box = get_footprint(chain, position);
        if (!std::isnan(box.area()) &&
            (!skips_outside || cv::Rect2d{-margin, cv::Point2d{source_size} + margin}.contains(
                                   map_to_source(chain, position)))) {
            area_sum += std::min(box.width, max_width) * std::min(box.height, max_width);
        }
    });
    return area_sum / (cells_per_side * cells_per_side) * cv::Size2d{chain.front()->size}.area();
}

float get_max_filter_width(const warp_chain& chain) {
    const cv::Size2d source_size = chain.back()->input_size;
    const cv::Size2d output_size = chain.front()->size;
    const double default_width =
        std::max(64.0, 2 * std::max(source_size.width, source_size.height) /
                           std::min(output_size.width, output_size.height));
    const cv::Size2d footprint =
        get_max_footprint(chain, chain.front()->size, chain.back()->input_size);
    const double width = std::max({default_width, footprint.width, footprint.height});
    const double max_tap_count =
        std::max({0x1p33, 4096 * output_size.area(), 64 * source_size.area()});
    const double taps_per_pixel = std::pow(2 * get_resampling(*chain.front()).get_support(), 2);
    if (width > default_width &&
        taps_per_pixel * estimate_tap_count(chain, width) > max_tap_count) {
        const node& last_warp = *chain.front();
        throw_input_error(
            last_warp.origin, {last_warp.input_format, last_warp.input_size},
            std::format("{} sampling over boxes of up to {:.0f} pixels on a side "
                        "would read more than {:.0f} "
                        "pixels; resize the image first",
                        taps_per_pixel > 1 ? "antialiased" : "area", width, max_tap_count));
    }
    return static_cast<float>(width);
}

/// Follows a step of one output pixel through `chain`. Returns true if it is shorter by more than
/// `min_ratio` in one warp's input than in both the output and a later input.
bool has_bottleneck(const warp_chain& chain, cv::Point2d start, cv::Point2d end, double min_ratio) {
    double shortest_length = 1;
    for (const node* warp : chain) {
        start = map_to_input(*warp, start);
        end = map_to_input(*warp, end);
        const double length = cv::norm(end - start);
        if (shortest_length * min_ratio < std::min(length, 1.0)) {
            return true;
        }
        shortest_length = std::fmin(shortest_length, length);
    }
    return false;
}

}  // namespace

sampling_hints analyze_warps(std::span<const node> composition) {
    const warp_chain chain = get_warp_chain(composition);
    sampling_hints hints{get_prefetch_row_offset(chain),
                         static_cast<float>(chain.back()->input_size.width) /
                             static_cast<float>(chain.front()->size.width)};
    if (get_resampling(*chain.front()).has_footprint()) {
        hints.max_filter_width = get_max_filter_width(chain);
        const cv::Size2d footprint = get_footprint(chain, {});
        hints.footprint = cv::Size2d{std::fmax(footprint.width, 1), std::fmax(footprint.height, 1)};
    }
    return hints;
}

double get_filter_radius(std::span<const node> composition) {
    const resample_node& warp = get_resampling(composition.back());
    if (!warp.has_footprint()) {
        return warp.method == interpolation::cubic ? 1 : 0;
    }
    const sampling_hints& hints = composition.back().hints;
    return warp.get_support() * (is_affine(get_warp_chain(composition))
                                     ? std::max(hints.footprint.width, hints.footprint.height)
                                     : hints.max_filter_width);
}

bool undoes_shrinking(std::span<const node> earlier_nodes, const node& warp) {
    warp_chain chain = get_warp_chain(earlier_nodes);
    if (chain.empty() || get_resampling(warp).map == stage::shape::integer_aligned) {
        return false;
    }
    // A lens scales each part of an image a little, which is no attempt to discard detail.
    constexpr double min_curved_ratio = 1.5;
    if (!warp.to_input) {  // It may enlarge by any factor.
        return std::ranges::any_of(chain, [](const node* earlier) {
            const cv::Size2d footprint = get_central_footprint(*earlier);
            return std::max(footprint.width, footprint.height) > min_curved_ratio;
        });
    }
    chain.insert(chain.begin(), &warp);
    const double min_ratio = is_affine(chain) ? 1.001 : min_curved_ratio;
    bool is_undone = false;
    for_each_grid_point(warp.size, is_affine(chain) ? 1 : 3, [&](cv::Point2d position) {
        for (const cv::Point2d step : {cv::Point2d{1, 0}, cv::Point2d{0, 1}}) {
            is_undone |= has_bottleneck(chain, position, position + step, min_ratio);
        }
    });
    return is_undone;
}

std::optional<std::array<bool, 2>> get_mirrored_axes(const node& warp) {
    const resample_node& resampling = get_resampling(warp);
    if (resampling.map != stage::shape::integer_aligned || !resampling.keeps_axes ||
        !warp.to_input || warp.size != warp.input_size) {
        return std::nullopt;
    }
    const cv::Point2d origin = warp.to_input({0, 0});
    const cv::Point2d step = warp.to_input({1, 1}) - origin;
    const auto is_bijective = [](double first, double gain, int size) {
        return (gain == 1 && first == 0) || (gain == -1 && first == size - 1);
    };
    if (!is_bijective(origin.x, step.x, warp.size.width) ||
        !is_bijective(origin.y, step.y, warp.size.height)) {
        return std::nullopt;
    }
    return std::array{step.x < 0, step.y < 0};
}

cv::Size2d get_central_footprint(const node& warp) {
    return get_footprint({&warp}, cv::Point2d{warp.size} / 2);
}

}  // namespace ferry::detail
