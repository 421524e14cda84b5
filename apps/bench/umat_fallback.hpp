#pragma once

#include <opencv2/core/mat.hpp>

#include "bench/operands.hpp"

namespace ferry::apps::bench {

/// Calls `run` twice, and returns true if OpenCV executed it on the host. OpenCV does so silently
/// if it has no kernel for the arguments, or if the kernel fails to build.
[[nodiscard]] bool detect_host_fallback(const operation<cv::UMat>& run, operands<cv::UMat>& io);

}  // namespace ferry::apps::bench
