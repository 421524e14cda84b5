#pragma once

#include <span>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

namespace ferry::apps {

struct test_image {
    std::string source;       ///< The file name, or "noise".
    cv::Mat pixels;           ///< Continuous.
    bool is_primary = false;  ///< True for the one image that gets the explanatory benchmarks.

    [[nodiscard]] std::size_t get_byte_count() const { return pixels.total() * pixels.elemSize(); }
    /// Returns the size and format, such as "640x480 bgr8".
    [[nodiscard]] std::string format_shape() const;
};

/// Loads each of `files` at each of `sizes`, or at its original size if `sizes` is empty. Without
/// `files` it generates noise at each size, and without either, a sweep from 64 bytes to 8K. The
/// primary image is the largest one up to 4K BGR, or the smallest if all are larger.
[[nodiscard]] std::vector<test_image> load_test_images(std::span<const std::string> files,
                                                       std::span<const cv::Size> sizes);

}  // namespace ferry::apps
