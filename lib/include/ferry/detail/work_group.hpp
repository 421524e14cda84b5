#pragma once

/// @file
/// Work-group size limits. OpenCL guarantees only groups of one work-item, and the limit of a
/// kernel may be lower than that of its device.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

#include <boost/compute/kernel.hpp>
#include <opencv2/core/types.hpp>

#include <ferry/device.hpp>

namespace ferry::detail {

/// Returns true if `device` is a CPU, and not a simulator that claims to be every kind of device.
[[nodiscard]] inline bool is_cpu_only(const compute::device& device) {
    return device.type() == compute::device::cpu;
}

/// Returns the largest work-group size, up to `requested`, that `kernel` supports on `device`. Its
/// width and height are powers of two.
[[nodiscard]] inline cv::Size clamp_work_group_size(cv::Size requested,
                                                    const compute::kernel& kernel,
                                                    const compute::device& device) {
    if (requested.area() == 1) {
        return requested;
    }
    const auto max_sizes = device.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const auto max_item_count =
        kernel.get_work_group_info<std::size_t>(device, CL_KERNEL_WORK_GROUP_SIZE);
    const auto clamp_length = [&](std::size_t length, std::size_t axis, std::size_t limit) {
        return static_cast<int>(std::bit_floor(std::min({length, max_sizes.at(axis), limit})));
    };
    const int width = clamp_length(requested.width, 0, max_item_count);
    return {width, clamp_length(requested.height, 1, max_item_count / width)};
}

/// Returns the largest work-group size, up to `requested`, that all kernels of `program` support.
[[nodiscard]] inline cv::Size clamp_work_group_size(cv::Size requested,
                                                    const compute::program& program,
                                                    const compute::device& device) {
    std::istringstream names{program.get_info<std::string>(CL_PROGRAM_KERNEL_NAMES)};
    for (std::string name; requested.area() > 1 && std::getline(names, name, ';');) {
        requested = clamp_work_group_size(requested, program.create_kernel(name), device);
    }
    return requested;
}

}  // namespace ferry::detail
