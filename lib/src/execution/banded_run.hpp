#pragma once

// A run from host memory to host memory on a discrete GPU, which overlaps the upload, the kernels
// and the download of one frame by dividing it into bands of rows.

#include <functional>

#include "graph/node.hpp"

namespace ferry::detail {

/// The rows of each input and output, by image index, that each band adds.
struct band_layout {
    struct image_rows {
        int image;
        cv::Range rows;
    };
    std::vector<std::vector<image_rows>> bands;
};

/// Enqueues the kernels that write `rows` of the output with the index `image`, if it is an output.
using row_launcher = std::function<void(std::span<const frame> sources,
                                        std::span<const frame> targets, int image, cv::Range rows)>;

/// Returns true if `device` is a discrete GPU on which one queue may write rows of a buffer while
/// another uses its other rows. OpenCL leaves that undefined; NVIDIA's driver is tested to allow
/// it.
[[nodiscard]] bool supports_bands(const device& device);

/// Returns the number of bands that suits the bytes of the inputs and outputs of `graph`. It is 1
/// if they are too small to gain, or too large for pinned memory.
[[nodiscard]] int select_band_count(const lowered_graph& graph);

/// Divides each output of `graph` into `band_count` bands. Each band adds those rows of the inputs
/// that it reads, and that no earlier band has added.
[[nodiscard]] band_layout make_band_layout(const lowered_graph& graph, int band_count);

/// Runs `graph` on `images`, its inputs and then its outputs, and blocks until those are complete.
/// No output may overlap another image. Returns false if
/// memory runs out; the outputs are then unspecified.
[[nodiscard]] bool try_run_in_bands(const device& device, const row_launcher& launch_rows,
                                    const lowered_graph& graph, const band_layout& layout,
                                    std::span<const cv::Mat> images);

}  // namespace ferry::detail
