#include "transfer/host_copy.hpp"

#include <algorithm>
#include <cstring>

#include <opencv2/core/utility.hpp>

#include "runtime/opencl.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ferry::detail {
namespace {

/// Calls `copy_bytes`, which has the signature of `memcpy`, for each row of `region`.
template <class CopyFunction>
void copy_each_row(const std::byte* source, std::byte* target, const copy_region& region,
                   CopyFunction copy_bytes) {
    for (std::size_t row = 0; row < region.row_count; ++row) {
        copy_bytes(target + region.target.offset + row * region.target.pitch,
                   source + region.source.offset + row * region.source.pitch, region.row_bytes);
    }
}

#ifdef __SSE2__
/// Writes the complete cache lines of `target` with non-temporal stores, and the rest with
/// `memcpy`.
void copy_bytes_non_temporal(std::byte* target, const std::byte* source,
                             std::size_t byte_count) noexcept {
    constexpr std::size_t line_bytes = 64;
    // The hardware prefetcher stops at each page boundary, so prefetch in software.
    constexpr std::size_t prefetch_distance = 2048;
    std::size_t offset =
        std::min(byte_count, -reinterpret_cast<std::uintptr_t>(target) % line_bytes);
    std::memcpy(target, source, offset);
    for (; byte_count - offset >= line_bytes; offset += line_bytes) {
        __builtin_prefetch(source + std::min(offset + prefetch_distance, byte_count - 1), 0, 2);
        for (std::size_t index = offset; index < offset + line_bytes; index += sizeof(__m128i)) {
            _mm_stream_si128(reinterpret_cast<__m128i*>(target + index),
                             _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + index)));
        }
    }
    std::memcpy(target + offset, source + offset, byte_count - offset);
}
#endif

}  // namespace

void copy_rows(const std::byte* source, std::byte* target, const copy_region& region) noexcept {
    copy_each_row(source, target, region, std::memcpy);
}

void copy_rows_non_temporal(const std::byte* source, std::byte* target,
                            const copy_region& region) noexcept {
#ifdef __SSE2__
    // Shorter rows consist mostly of partial cache lines.
    constexpr std::size_t min_row_bytes = 512;
    if (region.row_bytes >= min_row_bytes) {
        copy_each_row(source, target, region, copy_bytes_non_temporal);
        _mm_sfence();
        return;
    }
#endif
    copy_rows(source, target, region);
}

void copy_rows_in_parallel(const std::byte* source, std::byte* target, const copy_region& region) {
    // Waking a thread takes about as long as copying this many bytes.
    constexpr std::size_t min_bytes_per_thread = std::size_t{256} << 10;
    // A copy of this size does not fit in the caches.
    constexpr std::size_t min_non_temporal_bytes = std::size_t{4} << 20;
    const copy_region flat_region = region.flatten_rows();
    const std::size_t byte_count = flat_region.get_byte_count();
    const auto copy_slice =
        byte_count >= min_non_temporal_bytes ? copy_rows_non_temporal : copy_rows;
    const std::size_t thread_count =
        std::min<std::size_t>(byte_count / min_bytes_per_thread, std::max(cv::getNumThreads(), 1));
    if (thread_count <= 1) {
        copy_slice(source, target, flat_region);
        return;
    }
    const std::size_t slice_length = divide_up(flat_region.get_unit_count(), thread_count);
    const int slice_count = static_cast<int>(divide_up(flat_region.get_unit_count(), slice_length));
    cv::parallel_for_({0, slice_count}, [&](const cv::Range& range) {
        copy_slice(source, target,
                   flat_region.get_slice(range.start * slice_length, range.size() * slice_length));
    });
}

}  // namespace ferry::detail
