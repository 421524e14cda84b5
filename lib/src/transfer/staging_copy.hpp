#pragma once

// The staging copy: a transfer of pageable host memory through a pinned staging buffer.

#include <cstdint>

#include "runtime/device_state.hpp"
#include "transfer/transfer_request.hpp"

namespace ferry::detail {

enum class staging_mode : std::uint8_t {
    /// `route::pinned`: the calling thread copies on the host, and one command transfers the data.
    serial,
    /// `route::staged`: several threads copy chunks on the host while other chunks are transferred.
    pipelined,
};

/// Transfers `segment` through a pinned buffer from the device's `staging_pool`, and blocks until
/// the data has arrived. A segment above `staging_pool::ring_bytes` is transferred in slices.
void copy_with_staging(device_state& device, compute::command_queue& queue,
                       const transfer_segment& segment, staging_mode mode);

}  // namespace ferry::detail
