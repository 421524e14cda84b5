#pragma once

#include <ferry/device.hpp>

namespace ferry::detail {

/// Returns the queue that OpenCV uses in this thread. Throws unless it is in `device`'s context.
[[nodiscard]] compute::command_queue get_opencv_queue(const ferry::device& device);

}  // namespace ferry::detail
