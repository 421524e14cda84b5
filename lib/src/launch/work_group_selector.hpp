#pragma once

#include <ferry/kernel.hpp>

namespace ferry::detail {

/// Selects the work-group size of a kernel, within the limits of the kernel and its device. Leaving
/// the choice to NVIDIA's driver would double the cost of a launch. It is not thread-safe.
class work_group_selector {
public:
    work_group_selector(const compute::kernel& kernel, const compute::device& device);

    /// Returns a work-group size that divides `global_size`. Throws if the kernel requires a size
    /// that does not.
    [[nodiscard]] cv::Size select_divisor_size(cv::Size global_size);

private:
    int max_width_;
    int max_height_;
    cv::Size required_size_;  // The kernel's `reqd_work_group_size` attribute, or empty.
    grid cached_selection_{};
};

}  // namespace ferry::detail
