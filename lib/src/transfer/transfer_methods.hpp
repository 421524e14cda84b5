#pragma once

// The transfer methods, which the public API calls routes, and the function that dispatches to
// them.

#include "runtime/device_state.hpp"
#include "transfer/transfer_request.hpp"

namespace ferry::detail {

/// Throws if `method` does not support `direction`.
void require_supported_direction(route method, ferry::direction direction);

/// Returns true if `method` needs only one read or write command for each segment of such a
/// transfer. The driver then completes it without any work on a host thread.
[[nodiscard]] bool is_direct_transfer(const device_state& device, route method,
                                      const transfer_properties& properties);

/// Executes `request` on `queue`, and blocks until the data has arrived. If `requested_method` is
/// `route::automatic`, the autotuner selects the method and may time the transfer. The caller must
/// already have waited for all dependencies of the transfer.
void execute_transfer(device_state& device, compute::command_queue& queue, route requested_method,
                      const transfer_request& request);

}  // namespace ferry::detail
