#pragma once

// A batch is one frame that holds images of one format and size in slots below each other.

#include <span>
#include <vector>

#include <ferry/step.hpp>

namespace ferry::detail {

/// Returns the format and size of a batch of `count` images of `spec`.
[[nodiscard]] image_spec get_batch_spec(const image_spec& spec, int count);

/// Returns a view of slot `index` of `batch`, as an image of `spec`.
[[nodiscard]] frame get_slot(const frame& batch, int index, const image_spec& spec);

/// Returns the first `count` slots of each of `batches`, the targets of one run after another.
[[nodiscard]] std::vector<frame> get_slots(std::span<const image_spec> outputs,
                                           std::span<const frame> batches, std::size_t count);

}  // namespace ferry::detail
