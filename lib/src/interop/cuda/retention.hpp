#pragma once

// Keeps objects alive until the CUDA commands that refer to them can no longer run.

#include <memory>

#include "interop/cuda/driver.hpp"

namespace ferry::detail {

/// Returns the graph into which `stream` is being captured, or null.
[[nodiscard]] cuda_handle get_capturing_graph(CUstream_st* stream);

/// Holds `object` until `graph` and all its instances are destroyed, and releases it in a later
/// call of this function. CUDA's own thread must not release it, since that may call CUDA.
void attach_to_graph(cuda_handle graph, std::shared_ptr<const void> object);

/// Holds `object` until the commands in `stream`, of the current context, have finished, and
/// releases it in a later call of this function. During a capture it calls attach_to_graph()
/// instead.
void attach_to_stream(CUstream_st* stream, std::shared_ptr<const void> object);

}  // namespace ferry::detail
