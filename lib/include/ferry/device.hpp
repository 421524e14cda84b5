#pragma once

/// @file
/// Enumeration and selection of OpenCL devices.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <boost/compute/command_queue.hpp>
#include <boost/compute/context.hpp>
#include <boost/compute/device.hpp>
#include <boost/compute/event.hpp>

namespace ferry {

/// The namespace of Boost.Compute.
namespace compute = boost::compute;

namespace detail {
class device_state;
}

/// Events that must complete before an operation starts. Null events are ignored.
using event_list = std::vector<compute::event>;

/// The type of an OpenCL device, in the order of preference for default selection.
enum class device_kind : std::uint8_t {
    gpu,          ///< A discrete or integrated GPU.
    accelerator,  ///< Any device that is neither a GPU nor a CPU.
    cpu,          ///< The host's processor.
};

/// Returns "gpu", "accelerator" or "cpu".
[[nodiscard]] std::string_view to_string(device_kind kind) noexcept;

/// The properties of an OpenCL device.
struct device_info {
    compute::device id;     ///< The Boost.Compute handle, for further queries.
    std::string name;       ///< `CL_DEVICE_NAME`, without leading or trailing spaces.
    std::string platform;   ///< `CL_PLATFORM_NAME` of the device's platform.
    device_kind kind{};     ///< The device type.
    bool unified_memory{};  ///< True if the device and the host share physical memory.
    bool doubles{};         ///< True if kernels may use `double` (`cl_khr_fp64`).
};

/// Returns all devices of all platforms, in the order to which device indices refer. The result is
/// empty if no OpenCL platform is installed.
[[nodiscard]] std::vector<device_info> list_devices();

/// Settings that are fixed when a device is opened.
struct device_options {
    /// The maximum number of bytes that host_mat() may reserve.
    std::size_t host_budget = std::size_t{2} << 30;
    /// The maximum number of bytes in buffers that are cached for reuse after their frames are
    /// destroyed. It is capped at a quarter of the device's memory. The oldest are freed first.
    std::size_t frame_cache_budget = std::size_t{1} << 30;
    /// The SIMD width of ferry's kernels in adjacent pixels: 1, 4, 8 or 16. The value 0 selects a
    /// width for the device. Any other value throws when a kernel is generated.
    int lanes = 0;
    /// Enables profiling of transfers, mappings, copies and kernels. See take_timeline().
    bool timeline = false;
};

/// An OpenCL device with its context, command queue, program cache and memory pools.
///
/// Copies share all of these, and frames keep them alive. Opening a device creates a context, which
/// takes about 0.3 s on NVIDIA's driver, so open it once. The constructors throw unless the device
/// is little-endian and supports OpenCL 1.2.
///
/// OpenCL does not survive `fork()`. In the child of a process that has used ferry, every call that
/// needs a device throws.
class device {
public:
    /// Opens the device that the environment variable `FERRY_DEVICE` selects. If that is not set,
    /// the order of preference is discrete GPU, integrated GPU, accelerator, CPU.
    device() : device{std::string_view{}} {}

    /// Opens the device that matches `selector`: an index ("1"), a kind ("gpu", "cpu",
    /// "accelerator"), or a case-insensitive substring of the device, platform or vendor name.
    /// Among several matches, the default order of preference decides. An empty `selector` selects
    /// the default device. If nothing matches, throws an error that lists the available devices.
    explicit device(std::string_view selector, const device_options& options = {});

    /// Opens the device at `index` in list_devices(). Throws if `index` is out of range.
    explicit device(std::size_t index, const device_options& options = {});

    /// Shares the caller's `queue`, with its context and device. Throws unless `queue` is in-order
    /// and, if `options.timeline` is set, has `CL_QUEUE_PROFILING_ENABLE`.
    explicit device(const compute::command_queue& queue, const device_options& options = {});

    /// Returns the properties of the device.
    [[nodiscard]] const device_info& info() const noexcept;
    /// Returns `info().name`.
    [[nodiscard]] const std::string& name() const noexcept { return info().name; }
    /// Returns the OpenCL context, which contains all frames of this device.
    [[nodiscard]] const compute::context& context() const noexcept;

    /// Returns the in-order queue for blocking transfers, copies and kernels. Commands that the
    /// caller enqueues on it are ordered with ferry's commands on the same frames. Never assign to
    /// the result.
    [[nodiscard]] compute::command_queue& queue() const noexcept;

    /// Blocks until all commands in queue() have completed. Asynchronous transfers use other
    /// queues, and may still be running.
    void finish() const;

    /// Returns the shared implementation. For internal use only.
    [[nodiscard]] detail::device_state& state() const noexcept { return *state_; }

    /// Returns true for copies of one device. Devices that were opened separately compare unequal
    /// and cannot share frames, even on the same hardware.
    bool operator==(const device&) const noexcept = default;

private:
    std::shared_ptr<detail::device_state> state_;
};

}  // namespace ferry
