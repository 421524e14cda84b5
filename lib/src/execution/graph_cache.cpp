#include "execution/graph_cache.hpp"

#include "graph/lowering.hpp"

namespace ferry::detail {

bool graph_cache::is_current(std::span<const frame> sources, const frame& target,
                             const graph_values& values) const {
    if (entries_.empty() || values != values_) {
        return false;
    }
    const lowered_graph& lowered = entries_.front().lowered;
    const auto has_type = [](const frame& image, const image_type& type) {
        return image.format() == type.pixels && image.size() == type.size;
    };
    return lowered.images.size() == sources.size() + 1 && has_type(target, lowered.images.back()) &&
           std::ranges::equal(sources, std::span{lowered.images}.first(sources.size()), has_type);
}

void graph_cache::run(const device& device, std::span<const frame> sources, const frame& target,
                      const graph_values& values,
                      const std::function<graph::image(graph& steps)>& add_steps) {
    const std::scoped_lock lock{mutex_};
    if (!is_current(sources, target, values)) {
        graph steps;
        for (const frame& source : sources) {
            steps.add_input(source.format(), source.size());
        }
        steps.add_output(add_steps(steps));
        generalizations general;
        lowered_graph lowered = lower_graph(steps, general);
        const auto match = std::ranges::find_if(entries_, [&](const entry& cached) {
            return have_same_structure(cached.lowered, lowered);
        });
        if (match == entries_.end()) {
            entries_.emplace_front(device, std::move(lowered));
        } else {
            match->lowered = std::move(lowered);
            entries_.splice(entries_.begin(), entries_, match);
        }
        values_ = values;
    }
    entries_.front().kernels.run(entries_.front().lowered, sources, {&target, 1});
}

}  // namespace ferry::detail
