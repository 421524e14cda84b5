#pragma once

#include <functional>
#include <vector>

namespace ferry::apps::bench {

/// The arguments of an operation. `Image` is `frame`, `cv::Mat` or `cv::UMat`.
template <class Image>
struct operands {
    std::vector<Image> inputs{};
    Image output{};
    std::vector<Image> tables{};                         ///< Precomputed data, such as maps.
    std::vector<Image> scratch = std::vector<Image>(4);  ///< Buffers that persist between runs.
    std::vector<double> scalars{};  ///< A reduction's result on the host, which replaces `output`.
    std::vector<Image> extra_outputs{};  ///< A job's outputs after the first. They are allocated.
};

template <class Image>
using operation = std::function<void(operands<Image>&)>;

}  // namespace ferry::apps::bench
