#pragma once

#include <cstdint>
#include <exception>

#include <ferry/transfer.hpp>

#include "memory/completion.hpp"

namespace ferry::detail {

enum class binding_mode : std::uint8_t { blocking, non_blocking };

/// Binds a `cv::Mat` to a frame. The binding is zero-copy if the device can access the memory of
/// the `cv::Mat`. Otherwise the frame is a separate buffer that is uploaded and downloaded.
///
/// With `binding_mode::blocking`, which `borrowed` uses, the constructor waits for the upload, and
/// `release()` or the destructor ends the binding.
///
/// With `binding_mode::non_blocking`, which `stream` uses, the caller enqueues its commands and
/// then calls `enqueue_readback()` for an output, `invalidate()` and later `wait()`. It must wait
/// for the device's queue before it destroys a zero-copy binding.
class mat_binding {
public:
    /// Binds `image` to a frame of `pixel_format` and `size`. The size of `image` must be
    /// `pixel_format.mat_size(size)`. `device_access` is the device's access to the pixels; with
    /// `access::write`, they are not uploaded.
    mat_binding(const ferry::device& device, const cv::Mat& image, const format& pixel_format,
                cv::Size size, access device_access, binding_mode mode);
    mat_binding(const mat_binding&) = delete;
    mat_binding& operator=(const mat_binding&) = delete;
    ~mat_binding();

    [[nodiscard]] const frame& get_frame() const noexcept { return frame_; }
    [[nodiscard]] bool is_zero_copy() const noexcept { return reservation_ != nullptr; }

    /// Makes all further use of the frame an error. Otherwise a retained copy of the frame would
    /// reflect later changes to the `cv::Mat` on zero-copy devices only.
    void invalidate();

    // Blocking mode.

    /// Waits for the device, updates the `cv::Mat` if the frame may have been written, and
    /// invalidates the frame. Throws, and keeps the binding, if the frame is mapped or a command
    /// that wrote it has failed. After one successful call, further calls have no effect.
    void release();

    /// Calls `release()`. Returns the `device_error` if the `cv::Mat` has lost a result because of
    /// it, and null otherwise.
    [[nodiscard]] std::exception_ptr try_release() noexcept;

    // Non-blocking mode.

    /// Enqueues the download or the mapping that updates the `cv::Mat` from the frame.
    void enqueue_readback();

    /// Returns true if no upload or download is in progress. Throws if one has failed.
    [[nodiscard]] bool is_transfer_complete() const { return transfer_.done(); }

    /// Blocks until any upload or download is complete. Throws if it has failed, or if the pixels
    /// that were read back depend on a failed command.
    void wait() const;

private:
    cv::Mat image_;
    access device_access_;
    binding_mode mode_;
    frame frame_;
    /// Null unless the binding is zero-copy. It must be destroyed before `frame_`, which keeps the
    /// device alive.
    std::shared_ptr<void> reservation_;
    pending_transfer transfer_;
    /// The operations that a zero-copy readback depends on. No transfer reports their failure.
    std::vector<completion_ptr> readback_dependencies_;
    /// The pointer of a readback's mapping that the destructor must unmap, or null.
    void* pending_mapping_ = nullptr;
};

}  // namespace ferry::detail
