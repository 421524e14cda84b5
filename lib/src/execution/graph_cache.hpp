#pragma once

#include <list>
#include <mutex>

#include "execution/executor.hpp"

namespace ferry::detail {

/// The values, besides the formats and sizes of the frames, on which a graph depends.
using graph_values = boost::container::static_vector<float, 96>;

/// Returns the elements of `matrices`, one after another.
[[nodiscard]] graph_values make_graph_values(const auto&... matrices) {
    graph_values values;
    (values.insert(values.end(), std::begin(matrices.val), std::end(matrices.val)), ...);
    return values;
}

/// Runs one operation on frames whose formats and sizes may differ in each call, unlike those of a
/// plan. It compiles the operation's graph once for each structure. It is thread-safe.
class graph_cache {
public:
    /// Enqueues a run of a graph from `sources` to `target`, which no kernel may both read and
    /// write. `add_steps` receives a graph with an input for each source, and returns its output.
    /// It is called only if the formats, the sizes or `values` differ from those of the previous
    /// run.
    void run(const device& device, std::span<const frame> sources, const frame& target,
             const graph_values& values,
             const std::function<graph::image(graph& steps)>& add_steps);

private:
    struct entry {
        entry(const device& device, lowered_graph graph)
            : lowered{std::move(graph)}, kernels{device, lowered, {}} {}

        lowered_graph lowered;
        executor kernels;
    };

    [[nodiscard]] bool is_current(std::span<const frame> sources, const frame& target,
                                  const graph_values& values) const;

    std::mutex mutex_;
    std::list<entry> entries_;  // The first is that of the previous run.
    graph_values values_{};
};

}  // namespace ferry::detail
