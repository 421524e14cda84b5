#pragma once

/// @file
/// Statistics and trimming of a device's memory pools.

#include <cstddef>

#include <ferry/device.hpp>

namespace ferry {

/// The state of a device's pools of frame buffers, host memory and staging buffers.
struct memory_usage {
    std::size_t allocations = 0;    ///< The cumulative number of buffers and blocks allocated.
    std::size_t cached_frames = 0;  ///< Bytes in idle frame buffers that are cached for reuse.
    std::size_t host_reserved = 0;  ///< Bytes in the blocks from which host_mat() allocates.
    std::size_t host_in_use = 0;    ///< The part of `host_reserved` that `cv::Mat`s refer to.
    /// Bytes in idle pinned staging buffers. At most 8 are cached, usually of up to 32 MiB each.
    std::size_t cached_staging = 0;
};

/// Returns the current state of the pools of `device`.
[[nodiscard]] memory_usage memory_usage_of(const ferry::device& device);

/// Frees the idle memory in the pools of `device`. When the driver is out of memory, ferry calls
/// this itself and retries once before it throws.
void trim_memory(const ferry::device& device);

}  // namespace ferry
