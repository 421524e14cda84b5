#pragma once

#include <string>

#include <opencv2/core/mat.hpp>

#include <ferry/format.hpp>

namespace ferry::apps {

/// Returns a NumPy file of shape HxW, HxWxC, or CxHxW if the format is planar. YUV planes stay
/// stacked.
[[nodiscard]] std::string encode_npy(const cv::Mat& pixels, const format& pixel_format);

}  // namespace ferry::apps
