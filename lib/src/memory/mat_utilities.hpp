#pragma once

// Ownership, validation and output allocation for `cv::Mat`.

#include <memory>

#include <opencv2/core/mat.hpp>

#include <ferry/format.hpp>

namespace ferry::detail {

/// A `cv::MatAllocator` whose allocations hold a `std::shared_ptr` to the owner of their memory,
/// until their last `cv::Mat` is destroyed. Its allocate() forwards to OpenCV's standard allocator.
class shared_owner_allocator : public cv::MatAllocator {
public:
    cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* step,
                           cv::AccessFlag flags, cv::UMatUsageFlags usage) const override;
    bool allocate(cv::UMatData* data, cv::AccessFlag flags,
                  cv::UMatUsageFlags usage) const override;
    void deallocate(cv::UMatData* data) const override;

    /// Returns OpenCV's allocation record for `bytes` at `data`, which `memory_owner` keeps alive.
    [[nodiscard]] static cv::UMatData* make_mat_data(void* data, std::size_t bytes,
                                                     std::shared_ptr<void> memory_owner);
};

/// Adds reference counting to `header`, which wraps external memory. The result and its copies keep
/// `memory_owner` alive.
[[nodiscard]] cv::Mat attach_owner(cv::Mat header, std::shared_ptr<void> memory_owner);

/// Returns the number of bytes from the first pixel of `image` to the end of its last pixel.
[[nodiscard]] inline std::size_t get_span_bytes(const cv::Mat& image) {
    return (image.rows - 1) * image.step[0] + image.cols * image.elemSize();
}

/// Throws if `image` is empty or has more than two dimensions.
void require_image(const cv::Mat& image);

/// Returns the size of the frame that `image` holds with its planes stacked. Throws if the type or
/// size of `image` is invalid for `pixel_format`.
[[nodiscard]] cv::Size get_image_size(const cv::Mat& image, const format& pixel_format);

/// Returns the `cv::Mat` of `output`, reallocated if it does not have `size` and `type`. Throws if
/// reallocation would detach it from memory in which the caller expects the result.
[[nodiscard]] cv::Mat prepare_output(cv::OutputArray output, cv::Size size, int type);

}  // namespace ferry::detail
