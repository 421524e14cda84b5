#include "graph/warp_composition.hpp"

#include <algorithm>

#include "graph/warp_analysis.hpp"

namespace ferry::detail {
namespace {

/// The warps that are composed so far, with the nodes between them.
class composition {
public:
    /// Returns true if the composition is open, and short enough to extend to `warp`.
    [[nodiscard]] bool has_capacity(const node* warp) const {
        return first_ != nullptr && static_cast<std::size_t>(warp - first_) < max_fused_nodes;
    }

    [[nodiscard]] std::span<const node> get_nodes() const { return {first_, last_ + 1}; }

    /// Gives `warp` the sampling that the earlier warps request, unless it has its own.
    void propagate_request(node& warp) const {
        warp.requested_method = warp.requested_method ? warp.requested_method : requested_;
        warp.requests_antialias |= requests_antialias_;
    }

    /// Wider filters than bilinear weigh the pixels around a position, and know only the edge of
    /// the first warp's input. Returns true if `warp` would need the edge of another image.
    [[nodiscard]] bool has_inner_edge_for(const node& warp) const {
        return !is_integer_aligned(warp) &&
               (warp.requested_method >= interpolation::cubic ||
                (warp.requests_antialias && warp.requested_method != interpolation::nearest)) &&
               (is_integer_aligned(*first_) || has_crop_);
    }

    void add(node& warp) {
        if (first_ == nullptr) {
            first_ = &warp;
        }
        last_ = &warp;
        has_crop_ |= warp.get_if<resample_node>()->is_crop;
        if (is_integer_aligned(warp)) {
            return;
        }
        if (requested_ && warp.requested_method && warp.requested_method != requested_) {
            throw_input_error(
                warp.origin, {warp.input_format, warp.input_size},
                "its interpolation differs from an earlier warp's, but they sample only once");
        }
        requested_ = warp.requested_method ? warp.requested_method : requested_;
        requests_antialias_ |= warp.requests_antialias;
        method_ = requested_.value_or(interpolation::linear);
    }

    /// Writes the result to the nodes, and starts an empty composition.
    void finish() {
        for (node* current = first_; current != nullptr && current <= last_; ++current) {
            current->continues_composition = current != last_;
            if (auto* warp = std::get_if<resample_node>(&current->operation)) {
                warp->method = method_;
                warp->is_antialiased = method_ == interpolation::lanczos ||
                                       (requests_antialias_ && method_ != interpolation::nearest &&
                                        method_ != interpolation::area);
            }
        }
        *this = {};
    }

private:
    static bool is_integer_aligned(const node& warp) {
        return warp.get_if<resample_node>()->map == stage::shape::integer_aligned;
    }

    node* first_ = nullptr;
    node* last_ = nullptr;
    bool has_crop_ = false;
    bool requests_antialias_ = false;
    std::optional<interpolation> requested_;
    interpolation method_ = interpolation::nearest;
};

}  // namespace

void compose_warps(std::span<node> chain, std::set<stage_key>& splits) {
    composition open;
    for (node& current : chain) {
        const auto* warp = current.get_if<resample_node>();
        if (warp == nullptr) {
            if (current.is<stencil_node>() || current.is<custom_kernel_node>() ||
                current.traits.reads_position) {
                open.finish();
            }
            continue;
        }
        bool is_composed = open.has_capacity(&current);
        if (is_composed) {
            open.propagate_request(current);
            if (undoes_shrinking(open.get_nodes(), current)) {
                splits.insert(current.origin.key);
            }
            is_composed = !splits.contains(current.origin.key) && !open.has_inner_edge_for(current);
        }
        if (!is_composed) {
            open.finish();
        }
        // A crop before all warps only narrows the source.
        if (is_composed || !warp->is_crop) {
            open.add(current);
        }
    }
    open.finish();
}

void set_sampling_hints(std::span<node> chain) {
    auto first = chain.begin();
    for (auto current = chain.begin(); current != chain.end(); ++current) {
        // A kernel may end inside a composition, at a reduction or before a merge. Only a filter
        // with a footprint then needs its own hints to be correct.
        const auto* warp = current->get_if<resample_node>();
        if (warp != nullptr && (!current->continues_composition || warp->has_footprint())) {
            current->hints = analyze_warps({first, current + 1});
            current->filter_radius = get_filter_radius({first, current + 1});
        }
        if (!current->continues_composition) {
            first = current + 1;
        }
    }
}

}  // namespace ferry::detail
