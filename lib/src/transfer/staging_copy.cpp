#include "transfer/staging_copy.hpp"

#include <algorithm>

#include "memory/staging_pool.hpp"
#include "transfer/buffer_commands.hpp"
#include "transfer/host_copy.hpp"
#include "transfer/transfer_pipeline.hpp"

namespace ferry::detail {
namespace {

// A chunk is the data of one read or write command. Small chunks let the DMA start early, and large
// chunks need fewer commands.
constexpr std::size_t min_chunk_bytes = std::size_t{512} << 10;
constexpr std::size_t max_chunk_bytes = std::size_t{2} << 20;

/// Returns the length of each chunk of `segment`, in the units of its `copy_region`. The DMA and
/// the host copy overlap except during the first chunk of an upload and the last chunk of a
/// download, so those chunks are the smallest.
std::vector<std::size_t> compute_chunk_lengths(const transfer_segment& segment) {
    std::vector<std::size_t> lengths;
    std::size_t chunk_bytes = min_chunk_bytes;
    for (std::size_t remaining = segment.region.get_unit_count(); remaining > 0;
         remaining -= lengths.back()) {
        const std::size_t length = segment.region.count_units_in(chunk_bytes);
        lengths.push_back(remaining < length + length / 2 ? remaining : length);
        chunk_bytes = std::min(chunk_bytes * 2, max_chunk_bytes);
    }
    if (!segment.is_upload()) {
        std::ranges::reverse(lengths);
    }
    return lengths;
}

/// Overlaps the host copy of `segment` with its transfer, chunk by chunk. `staging_buffer` is
/// pinned memory that can hold all of it.
void copy_in_chunks(compute::command_queue& queue, const transfer_segment& segment,
                    std::byte* staging_buffer) {
    transfer_pipeline pipeline{queue, queue};
    for (std::size_t first_unit = 0; const std::size_t length : compute_chunk_lengths(segment)) {
        const transfer_segment chunk = segment.get_slice(first_unit, length);
        pipeline.add_band();
        pipeline.add_transfer(chunk, staging_buffer);
        staging_buffer += chunk.region.get_byte_count();
        first_unit += length;
    }
    pipeline.run();
}

}  // namespace

void copy_with_staging(device_state& device, compute::command_queue& queue,
                       const transfer_segment& segment, staging_mode mode) {
    const std::size_t slice_length = segment.region.count_units_in(staging_pool::ring_bytes);
    const std::size_t slice_bytes = segment.region.get_slice(0, slice_length).get_byte_count();
    const auto allocation = device.get_service<staging_pool>().acquire(queue, slice_bytes);
    std::byte* const staging_buffer = allocation.get();
    try {
        for (std::size_t first_unit = 0; first_unit < segment.region.get_unit_count();
             first_unit += slice_length) {
            const transfer_segment slice = segment.get_slice(first_unit, slice_length);
            if (mode == staging_mode::pipelined) {
                copy_in_chunks(queue, slice, staging_buffer);
            } else if (slice.is_upload()) {
                copy_rows(slice.host_base, staging_buffer, slice.region.with_packed_target());
                read_or_write_buffer(queue, slice.with_staging_buffer(staging_buffer));
            } else {
                read_or_write_buffer(queue, slice.with_staging_buffer(staging_buffer));
                copy_rows(staging_buffer, slice.host_base, slice.region.with_packed_source());
            }
        }
    } catch (...) {
        queue.finish();  // Enqueued commands must complete before the staging buffer is reused.
        throw;
    }
}

}  // namespace ferry::detail
