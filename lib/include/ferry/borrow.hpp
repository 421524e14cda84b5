#pragma once

/// @file
/// Scoped binding of a `cv::Mat` to a frame, without a copy where the device allows it.

#include <exception>
#include <memory>

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>

namespace ferry {

namespace detail {
class mat_binding;
}  // namespace detail

/// Binds a `cv::Mat` to a frame until `give_back()` or destruction. The binding is zero-copy if the
/// driver accesses the memory of the `cv::Mat` directly. Otherwise the pixels are uploaded when the
/// binding starts and downloaded when it ends, with `route::automatic`.
///
/// The binding keeps the `cv::Mat` alive. Until it ends, access the pixels only through `frame()`;
/// with `access::read`, the host may also read the `cv::Mat`. ferry cannot check this rule, and the
/// result of any other access depends on the device.
class borrowed {
public:
    /// Binds `image` with the format `format::of(image.type())`. Blocks while the pixels are
    /// uploaded, if an upload is necessary. Throws `error` if `image` is empty.
    ///
    /// `mode` is the device's access to the pixels, regardless of whether `image` is const. With
    /// `access::read`, writing the frame is an error. With `access::write`, the upload is skipped,
    /// and a pixel that the device does not write becomes unspecified.
    borrowed(const ferry::device& device, const cv::Mat& image, access mode = access::read_write);

    /// Binds `image` with an explicit format, such as RGB or NV12. Throws `error` if `image` cannot
    /// hold `pixel_format`.
    borrowed(const ferry::device& device, const cv::Mat& image, const format& pixel_format,
             access mode = access::read_write);

    /// Takes over the binding. The moved-from object no longer ends it.
    borrowed(borrowed&&) noexcept = default;
    borrowed& operator=(borrowed&&) = delete;
    borrowed(const borrowed&) = delete;
    borrowed& operator=(const borrowed&) = delete;

    /// Ends the binding like `give_back()`. Throws `device_error` if the device's result is lost,
    /// unless `give_back()` has already thrown one or another exception is propagating. If a
    /// container or a smart pointer holds this object, call `give_back()` first, since their
    /// destructors cannot propagate an exception.
    ///
    /// If the frame is still mapped, the binding lasts until the mapping and every copy of the
    /// frame are destroyed.
    ~borrowed() noexcept(false);

    /// Returns the bound frame. After the binding has ended, any operation on this frame or on a
    /// view of it throws `error`.
    [[nodiscard]] const ferry::frame& frame() const noexcept { return frame_; }

    /// Returns true if the binding is zero-copy, and false if the device works on a copy.
    [[nodiscard]] bool shared() const noexcept { return is_zero_copy_; }

    /// Ends the binding. Blocks until the device has finished with the frame and the `cv::Mat`
    /// holds the pixels that the device wrote. After one successful call, further calls have no
    /// effect. Throws, and keeps the binding, if the frame is mapped or work on it has failed.
    void give_back();

private:
    std::shared_ptr<detail::mat_binding> binding_;
    ferry::frame frame_;
    bool is_zero_copy_ = false;
    bool is_error_reported_ = false;
    int initial_exception_count_ = std::uncaught_exceptions();
};

}  // namespace ferry
