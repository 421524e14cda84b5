#pragma once

#include <ferry/plan.hpp>

#include "compiler/compiled_graph.hpp"

namespace ferry::detail {

/// Describes kernel `index` of `compiled` with the sizes of `graph`, except for its source.
[[nodiscard]] pass_info describe_pass(const lowered_graph& graph, const compiled_graph& compiled,
                                      std::size_t index);

}  // namespace ferry::detail
