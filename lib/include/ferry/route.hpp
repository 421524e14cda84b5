#pragma once

/// @file
/// The transfer methods between host and device, and the state of their autotuner.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <opencv2/core/mat.hpp>

#include <ferry/device.hpp>

namespace ferry {

/// The direction of a transfer.
enum class direction : std::uint8_t {
    up,    ///< From the host to the device.
    down,  ///< From the device to the host.
};

/// A transfer method between host and device. All methods produce the same bytes.
enum class route : std::uint8_t {
    automatic,      ///< The method that the autotuner selects: see `chosen_route()`.
    read_write,     ///< One read or write command for the buffer, or for a rectangle in it.
    compute_copy,   ///< `boost::compute::copy`, called for each row if the rows are padded.
    map,            ///< Maps the frame, copies on several CPU threads, and unmaps it.
    copy_host_ptr,  ///< A new `CL_MEM_COPY_HOST_PTR` buffer and a device copy. Uploads only.
    use_host_ptr,   ///< A new `CL_MEM_USE_HOST_PTR` buffer and a device copy.
    pinned,         ///< DMA from or to pinned memory, with a staging copy if necessary.
    staged,         ///< A staging copy in chunks on up to 12 threads, overlapped with the DMA.
};

/// Returns "up" or "down".
[[nodiscard]] std::string_view to_string(ferry::direction direction) noexcept;

/// Returns "auto", "read-write", "compute-copy", "map", "copy-host-ptr", "use-host-ptr", "pinned"
/// or "staged".
[[nodiscard]] std::string_view to_string(route method) noexcept;

/// Returns the route for which `to_string()` gives `name`, ignoring case. For an unknown `name`,
/// throws an `error` that lists the valid names.
[[nodiscard]] route parse_route(std::string_view name);

/// Returns the routes that support `direction`, without `route::automatic`.
[[nodiscard]] std::vector<route> get_routes(ferry::direction direction);

/// The autotuner's state for one class of transfers, as returned by `chosen_route()`.
struct route_selection {
    route via{};          ///< The route that the next transfer of this class will use.
    bool is_converged{};  ///< False while the autotuner is timing candidates.
    std::string reason;   ///< A one-line explanation with the measured times.
};

/// Returns the route that `route::automatic` selects for a transfer between `image` and a frame
/// without padding. It is thread-safe, transfers nothing and does not affect the selection. Throws
/// `error` if `image` is empty.
///
/// The autotuner runs no benchmark of its own: it times the application's transfers. It tunes each
/// combination of direction, half-octave of size, kind of host memory and row padding separately.
/// Each of at most three candidate routes runs two to eight consecutive transfers, and the one with
/// the shortest time is then used. Tuning is repeated after 32, 128, 512 transfers and so on.
[[nodiscard]] route_selection chosen_route(const ferry::device& device, ferry::direction direction,
                                           const cv::Mat& image);

}  // namespace ferry
