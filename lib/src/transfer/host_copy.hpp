#pragma once

// Pitched copies within host memory. The offsets of `region` are added to `source` and `target`,
// and the two sides must not overlap.

#include "transfer/copy_region.hpp"

namespace ferry::detail {

/// Copies `region` with `memcpy` on the calling thread.
void copy_rows(const std::byte* source, std::byte* target, const copy_region& region) noexcept;

/// Copies `region` on the calling thread, with non-temporal stores if the processor has them. These
/// avoid reading the target's cache lines, and a DMA engine reads RAM faster than the CPU caches.
void copy_rows_non_temporal(const std::byte* source, std::byte* target,
                            const copy_region& region) noexcept;

/// Copies `region` on OpenCV's thread pool, or on the calling thread if it is too small to benefit.
void copy_rows_in_parallel(const std::byte* source, std::byte* target, const copy_region& region);

}  // namespace ferry::detail
