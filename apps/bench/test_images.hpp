#pragma once

#include <map>

#include <opencv2/core/mat.hpp>

#include <ferry/step.hpp>

namespace ferry::apps::bench {

/// Returns one level, which is 1/255 of the full scale, for the OpenCV depth `depth`.
[[nodiscard]] double get_8bit_step_size(int depth);

/// Provides one photograph in any size and format, and a synthetic scene for depths and points. It
/// caches the images of the most recent size.
class test_images {
public:
    /// An empty `photograph` selects a random texture. Throws unless its depth is 8 or 16 bits.
    explicit test_images(const cv::Mat& photograph);

    /// An `input_index` from 1 to 3 flips the image, each about different axes. A format with
    /// `bits` gets unpacked 16-bit samples, which `workload::make_source` must encode.
    [[nodiscard]] cv::Mat get_image(const image_spec& spec, int input_index);

private:
    cv::Mat photograph_;
    cv::Mat resized_;
    std::map<std::pair<std::string, int>, cv::Mat> cache_;
};

}  // namespace ferry::apps::bench
