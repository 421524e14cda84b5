#pragma once

// The interface between ferry-bench and its optional NPP module.

#include <string>

#include <opencv2/core/mat.hpp>

#include "bench/operands.hpp"

namespace ferry::apps::bench {

/// The name of an operation in one of the tables under npp/, and its arguments.
struct npp_call {
    std::string name{};
    std::vector<double> arguments{};
};

/// A GPU image is a `cv::Mat` whose data pointer the host must not dereference. A `stream_index`
/// selects one of `stream_count` CUDA streams. All functions throw on failure.
class npp_library {
public:
    static constexpr int stream_count = 4;

    virtual ~npp_library() = default;

    [[nodiscard]] virtual cv::Mat allocate_gpu(cv::Size size, int type) const = 0;
    [[nodiscard]] virtual cv::Mat allocate_pinned(cv::Size size, int type) const = 0;
    /// Each image may be in pageable, pinned or GPU memory.
    virtual void enqueue_copy(const cv::Mat& source, const cv::Mat& target,
                              int stream_index) const = 0;
    virtual void synchronize(int stream_index) const = 0;
    /// The returned operation requires an allocated `out`.
    [[nodiscard]] virtual operation<cv::Mat> make_operation(const npp_call& call,
                                                            int stream_index) const = 0;
};

/// The module's entry point. The caller owns the result, which is null if CUDA has no GPU named
/// `device_name`.
extern "C" npp_library* ferry_bench_open_npp(const char* device_name);

}  // namespace ferry::apps::bench
