#include "launch/work_group_selector.hpp"

#include <algorithm>

#include <ferry/detail/work_group.hpp>

#include "runtime/fail.hpp"

namespace ferry::detail {
namespace {

/// This size is large enough to occupy a GPU's compute unit, and small enough to give many groups.
constexpr int max_group_item_count = 256;

int find_largest_divisor(int number, int limit) {
    int divisor = std::min(number, limit);
    while (number % divisor != 0) {
        --divisor;
    }
    return divisor;
}

}  // namespace

work_group_selector::work_group_selector(const compute::kernel& kernel,
                                         const compute::device& device)
    : max_width_{clamp_work_group_size({max_group_item_count, 1}, kernel, device).width},
      max_height_{clamp_work_group_size({1, max_group_item_count}, kernel, device).height} {
    const auto required = kernel.get_work_group_info<std::array<std::size_t, 3>>(
        device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    required_size_ = {static_cast<int>(required[0]), static_cast<int>(required[1])};
}

cv::Size work_group_selector::select_divisor_size(cv::Size global_size) {
    if (!required_size_.empty()) {
        if (global_size.width % required_size_.width != 0 ||
            global_size.height % required_size_.height != 0) {
            fail(
                "the kernel requires groups of {}x{}, which do not divide grid::items = {}x{}; set "
                "grid::group to round the global size up",
                required_size_.width, required_size_.height, global_size.width, global_size.height);
        }
        return required_size_;
    }
    if (global_size != cached_selection_.items) {
        const int width = find_largest_divisor(global_size.width, max_width_);
        const int height =
            find_largest_divisor(global_size.height, std::min(max_height_, max_width_ / width));
        cached_selection_ = {global_size, {width, height}};
    }
    return cached_selection_.group;
}

}  // namespace ferry::detail
