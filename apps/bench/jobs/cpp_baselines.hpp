#pragma once

// Multithreaded C++ loops for the operations that OpenCV lacks. Depths are in millimeters and
// points in meters. Each function allocates its output with `cv::Mat::create()`.

#include <opencv2/core/mat.hpp>

namespace ferry::apps::bench {

/// Computes `origin + depth * ray`, or NaN where the depth is 0. If `color` is not empty, each
/// point has its BGRA color as a fourth value.
void compute_cloud(const cv::Mat& depth, const cv::Mat& rays, const cv::Vec3f& origin,
                   const cv::Mat& color, cv::Mat& cloud);

/// Computes the cloud of a pinhole camera at the origin, which needs no table of rays.
void compute_pinhole_cloud(const cv::Mat& depth, const cv::Matx33f& camera, cv::Mat& cloud);

/// Computes only the valid points. `points` is allocated as one row with a column for each pixel,
/// and then narrowed to the point count.
void compute_pinhole_points(const cv::Mat& depth, const cv::Matx33f& camera, cv::Mat& points);

/// Copies the valid points of `cloud` to `points`, which is allocated in the same way.
void compact_cloud(const cv::Mat& cloud, cv::Mat& points);

/// Renders `depth` from a camera that is moved by `transform`. Each source pixel covers a rectangle
/// of the output, and each output pixel keeps the smallest depth.
void register_depth(const cv::Mat& depth, const cv::Matx33f& camera, const cv::Matx34f& transform,
                    cv::Mat& registered);

/// Computes `numerator / disparity` for 16-bit disparities, or 0 where the disparity is 0.
void convert_disparity(const cv::Mat& disparity, float numerator, cv::Mat& depth);

/// Unpacks MIPI CSI-2's 12-bit samples to 16-bit words.
void unpack_12_bits(const cv::Mat& packed, cv::Mat& words);

/// Replaces each 16-bit sample by its entry in `table`, which has 65536 bytes.
void look_up_words(const cv::Mat& words, const cv::Mat& table, cv::Mat& bytes);

}  // namespace ferry::apps::bench
