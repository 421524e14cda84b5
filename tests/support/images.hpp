#pragma once

#include <cstddef>
#include <vector>

#include <opencv2/core.hpp>

#include <ferry/frame.hpp>

#include "support/checks.hpp"

namespace ferry::test {

/// Returns every cv::Mat depth with 1 to 4 channels.
[[nodiscard]] std::vector<int> get_all_mat_types();

/// Returns an image of random bytes, which depend only on `seed`.
[[nodiscard]] cv::Mat make_noise(cv::Size size, int type, int seed = 1);

/// A CV_8UC1 image of one value.
[[nodiscard]] cv::Mat make_constant_image(cv::Size size, int value);

/// The alignment and pitch of a guarded image, in bytes.
struct placement {
    std::size_t shift = 0;    ///< From a page boundary to the first pixel.
    std::size_t padding = 0;  ///< After each row.
};

/// A copy of an image in host memory, with guard bytes before, after and between its rows.
class guarded_mat {
public:
    guarded_mat(const cv::Mat& pixels, placement layout);

    /// The result does not own its memory.
    [[nodiscard]] const cv::Mat& mat() const { return image_; }

    /// Checks that the pixels equal `expected` and that the guard bytes are unchanged.
    [[nodiscard]] assertion_result check_contents(const cv::Mat& expected) const;

private:
    cv::Mat memory_;
    cv::Mat image_;
};

/// Like guarded_mat, in a device buffer. It is written and read without ferry's transfers.
class guarded_frame {
public:
    guarded_frame(const ferry::device& device, const cv::Mat& pixels, placement layout);

    [[nodiscard]] const ferry::frame& frame() const { return frame_; }
    [[nodiscard]] assertion_result check_contents(const cv::Mat& expected) const;

private:
    compute::buffer buffer_;
    ferry::frame frame_;
};

/// Reads one plane of `source` on the device's queue, without ferry's transfers.
[[nodiscard]] cv::Mat read_raw_plane(const frame& source, int plane = 0);

/// Creates a frame and writes `pixels` to it, without ferry's transfers.
[[nodiscard]] frame make_raw_frame(const ferry::device& device, const cv::Mat& pixels,
                                   const frame_options& options = {});

}  // namespace ferry::test
