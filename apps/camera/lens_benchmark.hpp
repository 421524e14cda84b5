#pragma once

#include <optional>

#include <ferry/camera.hpp>
#include <ferry/device.hpp>

#include "common/benchmark.hpp"

namespace ferry::apps {

/// `error` is the maximum distance in pixels from camera::project(), which uses double precision.
struct lens_result : benchmark_result {
    std::string task{};  ///< "rays" or "project".
    std::size_t point_count = 0;
    std::optional<timing> opencv_time{};  ///< Empty if OpenCV does not support the camera.
};

/// Verifies and times ferry and OpenCV on two tasks: computing the ray of every pixel, and
/// projecting `point_count` points. Each library's input and output stay in its own memory.
[[nodiscard]] std::vector<lens_result> benchmark_lens_functions(const ferry::device& device,
                                                                const ferry::camera& camera,
                                                                int point_count, seconds budget);

}  // namespace ferry::apps
