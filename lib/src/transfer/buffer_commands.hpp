#pragma once

// The OpenCL commands that read, write and copy a pitched region of a buffer.

#include "transfer/transfer_request.hpp"

namespace ferry::detail {

/// Enqueues a device-to-device copy of `region` from `source` to `target`.
compute::event enqueue_buffer_copy(compute::command_queue& queue, const compute::buffer& source,
                                   const compute::buffer& target, const copy_region& region,
                                   const compute::wait_list& wait_list = {});

/// Transfers `segment` with one read or write command. If `completion_event` is null, the call
/// blocks until the data has arrived. Otherwise it returns at once and stores the command's event.
void read_or_write_buffer(compute::command_queue& queue, const transfer_segment& segment,
                          compute::event* completion_event = nullptr,
                          const compute::wait_list& wait_list = {});

}  // namespace ferry::detail
