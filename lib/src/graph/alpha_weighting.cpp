#include "graph/alpha_weighting.hpp"

#include <algorithm>
#include <format>

#include "memory/white_level.hpp"

namespace ferry::detail {
namespace {

/// Returns a map node on `image` that belongs to the step of `neighbor`.
node make_color_scaling(const node& neighbor, const image_type& image, std::string_view gain) {
    return {{.operation = map_node{},
             .input_format = image.pixels,
             .output_format = image.pixels,
             .body = {std::format(R"(    const float opaque = {:.1f}f;
    const real gain = {};
    EACH_CHANNEL(i, 3) c[i] *= gain;)",
                                  get_white_level(image.pixels.depth), gain)}},
            {.input_size = image.size, .size = image.size},
            neighbor.origin};
}

bool has_straight_alpha(const node& current) {
    return current.input_format.alpha == alpha_mode::straight;
}

/// Returns true for blend() and surround_view(), but not for absolute_difference().
bool averages_frames(const node& current) {
    return current.is<merge_node>() && !current.traits.ignores_channels;
}

}  // namespace

void weight_colors_by_alpha(std::vector<node>& chain) {
    if (std::ranges::none_of(chain, has_straight_alpha)) {
        return;
    }
    // Composed warps sample once, at the first of them. So if any warp interpolates, all may.
    const bool interpolates = std::ranges::any_of(chain, [](const node& current) {
        const auto* warp = current.get_if<resample_node>();
        return warp != nullptr && warp->map != stage::shape::integer_aligned &&
               current.requested_method != interpolation::nearest;
    });
    const auto mixes_pixels = [&](std::size_t index) {
        return index < chain.size() && has_straight_alpha(chain[index]) &&
               (chain[index].is<stencil_node>() || averages_frames(chain[index]) ||
                (chain[index].is<resample_node>() && interpolates));
    };
    std::vector<node> result;
    for (std::size_t index = 0; index < chain.size(); ++index) {
        node current = chain[index];
        if (!mixes_pixels(index)) {
            result.push_back(std::move(current));
            continue;
        }
        if (index == 0 || !mixes_pixels(index - 1)) {
            result.push_back(make_color_scaling(current, {current.input_format, current.input_size},
                                                "c[3] * (1.0f / opaque)"));
        }
        for (int channel = 0; channel < 3; ++channel) {
            current.fill[channel] *= current.fill[3] / get_white_level(current.input_format.depth);
        }
        result.push_back(current);
        if (!mixes_pixels(index + 1)) {
            result.push_back(make_color_scaling(current, {current.output_format, current.size},
                                                "c[3] > 0x1p-20f * opaque ? opaque / c[3] : 0.0f"));
        }
    }
    chain = std::move(result);
}

}  // namespace ferry::detail
