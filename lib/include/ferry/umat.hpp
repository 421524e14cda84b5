#pragma once

/// @file
/// Frames and cv::UMat objects that share one OpenCL buffer.
///
/// ferry's and OpenCV's commands on a shared buffer execute in the order of the calls, and either
/// object keeps the buffer alive. A cv::Mat from `UMat::getMat()` counts as a mapping: using the
/// frame throws until that cv::Mat is destroyed. ferry cannot intercept OpenCV's calls, so do not
/// use the cv::UMat while the frame is mapped, or after a borrowed frame has been given back.

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry {

/// Makes OpenCV allocate the calling thread's cv::UMat objects in the context of `device`, and
/// enables `cv::ocl::useOpenCL()`. Call it in each thread that uses them; all these threads share
/// one OpenCV queue. Throws if OpenCV has no OpenCL support.
void attach_opencv(const ferry::device& device);

/// Opens a device on the context and queue that OpenCV uses in the calling thread. Throws if there
/// are none, as when OpenCV finds no GPU.
[[nodiscard]] device device_from_opencv(const device_options& options = {});

/// Wraps `source` in a cv::UMat, with planes stacked as format::mat_size() describes. A region
/// becomes an ROI, so OpenCV's filters read beyond it unless given cv::BORDER_ISOLATED. Does not
/// block.
///
/// Throws if OpenCV uses another context in this thread, if the frame is read-only or
/// write-only, or if no cv::UMat can describe its layout.
[[nodiscard]] cv::UMat as_umat(const frame& source);

/// Wraps `image`, which may be an ROI, in a frame. Blocks only if OpenCV must first bring
/// the device's copy up to date.
///
/// Throws unless `image` and this thread's OpenCV both use the context of `device`.
[[nodiscard]] frame as_frame(const ferry::device& device, const cv::UMat& image);

/// Wraps `image` in a frame whose `pixel_format` cannot be deduced from its type, such as RGB or
/// NV12.
[[nodiscard]] frame as_frame(const ferry::device& device, const cv::UMat& image,
                             const format& pixel_format);

}  // namespace ferry
