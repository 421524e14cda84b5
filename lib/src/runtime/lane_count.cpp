#include "runtime/lane_count.hpp"

#include <algorithm>

#include "runtime/fail.hpp"

namespace ferry::detail {

int get_lane_count(const device_state& device) {
    const int requested = device.options.lanes;
    if (requested == 1 || requested == 4 || requested == 8 || requested == 16) {
        return requested;
    }
    if (requested != 0) {
        fail("device_options::lanes must be 1, 4, 8, 16, or 0 for automatic selection, got {}",
             requested);
    }
    if (device.info.kind != device_kind::cpu) {
        return 4;
    }
    // A CPU runtime of width 1, such as llvmpipe, vectorizes across work-items itself.
    const auto native_width = device.info.id.get_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    return native_width == 1 ? 1 : std::clamp(static_cast<int>(native_width), 8, 16);
}

}  // namespace ferry::detail
