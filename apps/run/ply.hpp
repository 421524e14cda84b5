#pragma once

#include <string>

#include <opencv2/core/mat.hpp>

namespace ferry::apps {

/// Returns the bytes of a binary PLY file. `points` is one row of xyz32f or xyzrgb32f, which may be
/// empty.
[[nodiscard]] std::string encode_ply(const cv::Mat& points);

}  // namespace ferry::apps
