#pragma once

// The interface of a second executor, whose frames lie in the memory of another API than OpenCL.

#include <cstdint>
#include <memory>
#include <span>

#include <boost/compute/kernel.hpp>
#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry::detail {

/// Says which call has made the storage of a foreign frame.
enum class foreign_origin : std::uint8_t {
    wrapped,    ///< The memory is the caller's.
    allocated,  ///< foreign_queue::allocate_frame().
    table,      ///< foreign_queue::upload_table().
};

/// One launch of a kernel that OpenCL has built.
struct foreign_launch {
    const compute::kernel& kernel;
    /// Belongs to the queue, and persists between the launches of `kernel`. It starts as null.
    const void*& loaded_kernel;
    cv::Size group_count;
    cv::Size group_size;
    /// A pointer to the value of each parameter. That of a frame's buffer is storage::address.
    std::span<const void*> parameters;
    std::span<const frame_use> uses;
};

/// An in-order queue of another API. It orders all operations on the frames that belong to it, so
/// they track no events. Only the functions that say so block.
class foreign_queue {
public:
    virtual ~foreign_queue() = default;

    /// Returns a frame on this queue, whose memory is freed after the commands that precede its
    /// destruction.
    [[nodiscard]] virtual frame allocate_frame(const format& pixel_format, cv::Size size) = 0;
    /// Returns a read-only copy of the continuous `table`, which kernels on any queue of this API
    /// may read. It waits for its own transfer, but not for this queue.
    [[nodiscard]] virtual frame upload_table(const cv::Mat& table) = 0;

    /// If commands are being recorded for replay, keeps the memory of `image`, which a plan holds,
    /// for as long as the recording. Tables need no such call.
    virtual void retain_for_replay(const frame& image) = 0;

    /// Copies `bytes` to the start of `target`. The caller may reuse them immediately.
    virtual void enqueue_write(const frame& target, std::span<const std::byte> bytes) = 0;
    /// Sets the first `byte_count` bytes of `target` to zero.
    virtual void enqueue_clear(const frame& target, std::size_t byte_count) = 0;
    /// Copies between frames of one format and size, which do not overlap.
    virtual void enqueue_copy(const frame& source, const frame& target) = 0;
    virtual void enqueue_kernel(const foreign_launch& launch) = 0;

    /// Copies from or to the stacked `image`, which matches the frame, and blocks.
    virtual void upload(const cv::Mat& image, const frame& target) = 0;
    virtual void download(const frame& source, const cv::Mat& image) = 0;
    /// Blocks until all commands have finished.
    virtual void finish() = 0;
};

/// Returns the queue of `image`, or null if it is an OpenCL frame. Throws if `image` is empty.
[[nodiscard]] foreign_queue* get_foreign_queue(const frame& image);

/// Allocates a frame of the same device and API as `reference`.
[[nodiscard]] frame allocate_on_same_queue(const frame& reference, const format& pixel_format,
                                           cv::Size size);

}  // namespace ferry::detail
