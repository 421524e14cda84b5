#pragma once

/// @file
/// Blocking and asynchronous transfers between a `cv::Mat` and a frame.
///
/// Any thread may call these functions. A `cv::Mat` may be a region of a larger one, and a frame
/// may be a view. Invalid arguments throw `error`, and OpenCL failures throw `device_error`.

#include <memory>

#include <opencv2/core/mat.hpp>

#include <ferry/frame.hpp>
#include <ferry/route.hpp>

namespace ferry {

/// The options of an upload or a download.
struct transfer_options {
    /// The transfer method. `route::copy_host_ptr` is an error for a download.
    route via = route::automatic;
    /// The transfer accesses neither side until these events complete, and fails if one of them
    /// fails. They may be user events. Null events are ignored.
    event_list after{};
};

/// Copies `image` into a new frame with the format `format::of(image.type())`. Blocks. After it
/// returns, the caller may overwrite or free `image`.
[[nodiscard]] frame upload(const ferry::device& device, const cv::Mat& image,
                           const transfer_options& options = {});

/// Copies `image` into a new frame with an explicit format, such as RGB or NV12. Blocks. Throws if
/// `image` cannot hold `pixel_format`.
[[nodiscard]] frame upload(const ferry::device& device, const cv::Mat& image,
                           const format& pixel_format, const transfer_options& options = {});

/// Copies `image` into `target`. Blocks. Throws unless the type and size of `image` match `target`.
void upload(const cv::Mat& image, const frame& target, const transfer_options& options = {});

/// Copies `source` into `image`, which must be a `cv::Mat`. Blocks, and throws if an operation that
/// `source` depends on has failed.
///
/// If `image` has the required size and type, it is written in place. Otherwise it is reallocated,
/// which is an error if it is a region or does not own its memory.
void download(const frame& source, cv::OutputArray image, const transfer_options& options = {});

/// Copies `source` into a new `cv::Mat`. Blocks, and throws if an operation that `source` depends
/// on has failed.
[[nodiscard]] cv::Mat download(const frame& source, const transfer_options& options = {});

/// A handle to an asynchronous transfer. It keeps the `cv::Mat` and the frame alive.
///
/// Destruction and assignment block until the transfer has finished, so first complete any user
/// event that the transfer waits for. They report no errors: the pixels of a download are valid
/// only after `wait()` has returned or `done()` has returned true.
class [[nodiscard]] pending_transfer {
public:
    /// The opaque implementation.
    struct state;

    /// Creates a transfer that is already complete and has a null event.
    pending_transfer() noexcept;
    /// For use by `upload_async()` and `download_async()` only.
    explicit pending_transfer(std::unique_ptr<state> transfer_state) noexcept;
    /// Takes over the transfer of `other`, which is then complete and has a null event.
    pending_transfer(pending_transfer&& other) noexcept;
    /// Waits for this object's transfer, and takes over the transfer of `other`.
    pending_transfer& operator=(pending_transfer&& other) noexcept;
    pending_transfer(const pending_transfer&) = delete;
    pending_transfer& operator=(const pending_transfer&) = delete;
    /// Waits for the transfer, and discards any error.
    ~pending_transfer();

    /// Returns an event that completes when the transfer has finished, even if it has failed. Any
    /// queue of the device's context may wait for it.
    [[nodiscard]] compute::event event() const;

    /// Returns true if the transfer has finished. Does not block. Throws like `wait()` if the
    /// transfer has failed.
    [[nodiscard]] bool done() const;

    /// Blocks until the transfer has finished, and throws if it has failed. The error of an upload
    /// is also reported by every later read-back of its frame, or of a frame computed from it,
    /// until a single operation overwrites that entire frame.
    void wait() const;

private:
    std::unique_ptr<state> state_;
};

/// Starts an upload that runs concurrently with other host and device work. Do not modify `image`
/// until the transfer has finished. `target` may be used immediately: later operations on it wait
/// for the upload.
///
/// With `route::read_write`, or `route::pinned` and `host_mat()` memory on a discrete GPU, the
/// transfer consists of OpenCL commands only, unless it depends on a user event. Any other transfer
/// runs on a thread of its own.
pending_transfer upload_async(const cv::Mat& image, const frame& target,
                              const transfer_options& options = {});

/// Starts a download, which runs like the transfer of `upload_async()`. `image` is allocated
/// immediately, under the rules of `download()`. Do not access its pixels until the transfer has
/// finished. Later writes to `source` wait for the download.
pending_transfer download_async(const frame& source, cv::OutputArray image,
                                const transfer_options& options = {});

}  // namespace ferry
