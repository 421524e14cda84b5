#pragma once

#include <list>
#include <optional>

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

#include "runtime/device_state.hpp"

namespace ferry::detail {

/// Decides which host memory a device can access without a copy, and tracks the address ranges of
/// its `CL_MEM_USE_HOST_PTR` buffers. It is thread-safe.
class zero_copy_registry {
public:
    explicit zero_copy_registry(device_state& device) : device_{device} {}

    /// Reserves the memory of `image` for one `CL_MEM_USE_HOST_PTR` buffer, until the returned
    /// handle is destroyed. The handle must not outlive the device. Returns null if the driver
    /// would copy such a buffer, or if the range overlaps another reservation, which OpenCL leaves
    /// undefined.
    [[nodiscard]] std::shared_ptr<void> try_reserve(const cv::Mat& image);

    /// Returns the size of a buffer over `image`. For a complete `host_mat()` allocation, which has
    /// spare bytes at its end, the size is rounded up to a cache line.
    [[nodiscard]] std::size_t get_buffer_size(const cv::Mat& image) const;

private:
    struct address_range {
        std::uintptr_t begin;
        std::uintptr_t end;
    };

    device_state& device_;
    std::mutex mutex_;
    // The cached results of probing the driver with unaligned and with aligned memory.
    std::optional<bool> supports_unaligned_zero_copy_;
    std::optional<bool> supports_aligned_zero_copy_;
    std::list<address_range> reserved_ranges_;
};

/// Returns a frame whose buffer is the memory of `image`, which the caller has reserved with
/// `zero_copy_registry::try_reserve()`. The buffer keeps `image` alive.
[[nodiscard]] frame wrap_host_memory(const ferry::device& device, const cv::Mat& image,
                                     const format& pixel_format, access kernel_access);

}  // namespace ferry::detail
