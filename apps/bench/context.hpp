#pragma once

#include <memory>

#include "bench/image_ring_cache.hpp"
#include "bench/lower_bounds.hpp"

namespace ferry::apps::bench {

/// Opens the device on OpenCV's queue, so that `cv::UMat` adds no second queue to the context.
[[nodiscard]] device open_device_on_opencv_queue(const std::string& selector);

/// The resources that all cases of a run share.
struct benchmark_context {
    /// `peer_names` are the values of --peers. Throws if one is unknown or unavailable. If it is
    /// empty, all available peers are used. If `uses_cuda`, `frames` are on a CUDA stream.
    benchmark_context(ferry::device opened_device, std::string selector,
                      const std::vector<std::string>& peer_names, const cv::Mat& source_image,
                      bool uses_cuda);

    ferry::device device;
    std::string device_selector;  ///< The value of --device, for child processes.
    test_images images;
    lower_bound_benchmarks lower_bounds;

    bool uses_mat = false;
    bool uses_umat = false;
    std::unique_ptr<const npp_library> npp;  ///< Null unless NPP is a peer.

    image_ring_cache<frame> frames;
    image_ring_cache<cv::Mat> mats;
    image_ring_cache<cv::Mat> pinned_mats;
    image_ring_cache<cv::UMat> umats;
    image_ring_cache<cv::Mat> cuda_images;
    image_ring_cache<cv::Mat> cuda_pinned_mats;
};

}  // namespace ferry::apps::bench
