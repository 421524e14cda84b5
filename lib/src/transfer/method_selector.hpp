#pragma once

#include <chrono>
#include <map>
#include <optional>

#include <ferry/route.hpp>

#include "runtime/autotuner.hpp"
#include "runtime/device_state.hpp"
#include "transfer/transfer_request.hpp"

namespace ferry::detail {

using method_autotuner = autotuner<route>;

/// Resolves `route::automatic` for one device. It holds one autotuner for each combination of
/// direction, half-octave of size, kind of host memory and continuity. It is thread-safe.
class method_selector {
public:
    explicit method_selector(device_state& device)
        : has_unified_memory_{device.info.unified_memory} {}

    struct selection {
        route method;
        bool is_timed;  ///< If true, the caller must time the transfer and call `add_sample()`.
    };

    /// Selects the method for a transfer that is about to start.
    [[nodiscard]] selection select_method(const transfer_properties& properties);

    /// Selects the method for a transfer that cannot be timed. Returns `std::nullopt` while the
    /// autotuner for `properties` needs more samples.
    [[nodiscard]] std::optional<route> select_converged_method(
        const transfer_properties& properties);

    void add_sample(const transfer_properties& properties, route method,
                    std::chrono::duration<double> duration);

    /// Excludes `method` from the current tuning round for `properties`, after it has failed.
    void exclude_method(const transfer_properties& properties, route method);

    /// Returns the autotuner's state for `properties`, without counting a transfer.
    [[nodiscard]] route_selection describe_selection(const transfer_properties& properties);

private:
    /// Creates the autotuner on first use. The caller must hold `mutex_`.
    [[nodiscard]] method_autotuner& get_autotuner(const transfer_properties& properties);

    bool has_unified_memory_;
    std::mutex mutex_;
    std::map<std::tuple<direction, int, bool, bool>, method_autotuner> autotuners_;
};

}  // namespace ferry::detail
