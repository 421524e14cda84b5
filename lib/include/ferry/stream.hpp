#pragma once

/// @file
/// Pipelined processing of a sequence of images, with overlapping transfers and kernels.

#include <any>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <ferry/error.hpp>
#include <ferry/plan.hpp>

namespace ferry {

/// The metadata of one frame in a `stream`. It is returned with the frame's result.
struct ticket {
    /// An identifier that the caller chooses, such as a frame number or a timestamp.
    std::uint64_t tag = 0;
    /// For a stream that runs a plan: step parameters for this frame only, under the rules of
    /// `plan::update()`.
    std::vector<step_change> changes{};
    /// Arbitrary user data, which a `stream::function` can read.
    std::any parameters{};
};

/// The outputs of one frame of a `stream`. The caller owns them, and they may outlive the stream.
struct stream_result {
    ferry::ticket ticket;    ///< The metadata that was pushed with the frame.
    cv::Mat image;           ///< The first element of `images`, or empty if there is none.
    ferry::frame on_device;  ///< The first element of `device_frames`, or empty if there is none.
    /// Each output, by output index. Empty with `stream_options::results_on_device`.
    std::vector<cv::Mat> images{};
    /// Each output with `stream_options::results_on_device`, else empty.
    std::vector<ferry::frame> device_frames{};
};

/// Thrown by `stream::pop()` for a frame that has failed. The stream continues with the next frame.
/// The original exception is nested: see `std::rethrow_if_nested()`.
class frame_error : public error {
public:
    /// Creates the error for the frame whose `ticket::tag` is `tag`.
    frame_error(const std::string& message, std::uint64_t tag) : error{message}, tag_{tag} {}

    /// Returns the `ticket::tag` of the failed frame.
    [[nodiscard]] std::uint64_t tag() const noexcept { return tag_; }

private:
    std::uint64_t tag_;
};

/// The overflow policy: what `stream::push()` does while the stream is full.
enum class when_full : std::uint8_t {
    /// It blocks until a result has been popped.
    wait,
    /// It drops an older frame instead of blocking, which suits a live camera. The oldest frame is
    /// dropped if it has completed without an error. Otherwise the new frame is deferred until
    /// there is capacity, in addition to the `stream_options::depth` started frames. A frame that
    /// was already deferred is dropped in either case. `stream::pop()` still returns the oldest
    /// remaining frame, so use a depth of 1 or 2 for the lowest latency.
    keep_newest,
};

/// The options of a `stream`.
struct stream_options {
    /// The maximum number of frames that have been started and not popped, from 1 to 1024.
    int depth = 4;
    /// The behavior of `stream::push()` while the stream is full.
    when_full overflow = when_full::wait;
    /// If true, outputs are not downloaded, and are returned in `stream_result::device_frames`.
    bool results_on_device = false;
    /// With `when_full::wait`: the longest time that a push waits for capacity before it rejects
    /// its frame. If it is empty, a push waits without a limit.
    std::optional<std::chrono::nanoseconds> push_timeout{};
};

/// Keeps several frames in flight, so that one is uploaded while a second is processed and a third
/// is downloaded. A device that shares the host's memory processes the images without a transfer.
/// Results are returned in the order of the pushes. For a plan of a graph or of a merge, a frame
/// consists of one image for each input, and its result holds every output.
///
/// Any number of threads may push and pop, and any number of streams may share a device. A thread
/// that does both must call `pop()` when `full()` is true, since `push()` would block forever.
class stream {
public:
    /// A callback that enqueues the commands for one frame on `queue`, the device's queue, without
    /// waiting for them. It must write every pixel of `output`. It may run plans and kernels, or
    /// use the frames' buffers on `queue`. The frames and their buffers are valid only for those
    /// commands, so `copy()` any pixels that a later frame needs.
    ///
    /// It is called for one frame at a time, in order, inside a push or, with
    /// `when_full::keep_newest`, inside `pop()`. The stream is locked during the call, so the
    /// callback must not call the stream, and should avoid slow host work. An exception from it
    /// becomes the `frame_error` of that frame.
    using function = std::function<void(const frame& input, const frame& output,
                                        compute::command_queue& queue, const ticket& metadata)>;

    /// Creates a stream that runs `plan` on each frame. The stream shares `plan`, so
    /// `plan::update()` affects later frames; it must not change the size of an output. Throws
    /// `error` if `options.depth` is out of range.
    explicit stream(const ferry::plan& plan, const stream_options& options = {});

    /// Creates a stream that calls `callback` for each frame, with frames as described by `input`
    /// and `output`. Throws `error` if `callback` is empty, a size is invalid for its format, or
    /// `options.depth` is out of range.
    stream(const ferry::device& device, const image_spec& input, const image_spec& output,
           function callback, const stream_options& options = {});

    /// Takes over the frames in flight. `other` may then only be destroyed or assigned to.
    stream(stream&& other) noexcept;
    /// Discards this stream's frames like the destructor, and takes over those of `other`.
    stream& operator=(stream&& other) noexcept;
    stream(const stream&) = delete;
    stream& operator=(const stream&) = delete;

    /// Blocks until the device has finished, discards the remaining results and their errors, and
    /// calls their `on_free` callbacks. No other thread may be inside a member function: call
    /// `close()` first to wake blocked threads.
    ~stream();

    /// Copies `image` and starts processing the copy, so the caller may reuse `image` immediately.
    /// With `when_full::wait`, blocks while `full()` is true. Returns false, without accepting the
    /// frame, if the stream is closed or `stream_options::push_timeout` has expired. Throws `error`
    /// if the size or type of `image` differs from the stream's input, or if the stream has several
    /// inputs; `pop()` reports all later errors.
    bool push(const cv::Mat& image, ticket metadata = {});
    /// Like `push()` for one image, but takes one for each input, in the order of the inputs.
    bool push(std::span<const cv::Mat> images, ticket metadata = {});

    /// Allocates an image of input `input_index` for `push_lent()`, in the host memory that
    /// transfers fastest. Call it once for each frame and input. Does not block. The image does not
    /// have to be pushed. Throws `error` if there is no such input.
    [[nodiscard]] cv::Mat lend(std::size_t input_index = 0) const;

    /// Like `push()`, but does not copy `image`, which may come from `lend()` or from the caller.
    /// Do not modify its pixels until `on_free` has been called.
    ///
    /// If the frame is accepted, `on_free` is called exactly once: in the `pop()` for that frame,
    /// in the push that drops it, or in the destructor. A ring of input buffers therefore needs
    /// `stream_options::depth` + 2 entries. `on_free` must not throw or call the stream.
    bool push_lent(const cv::Mat& image, ticket metadata = {}, std::function<void()> on_free = {});
    /// Like `push_lent()` for one image, but takes one for each input. One call of `on_free`
    /// releases them all.
    bool push_lent(std::span<const cv::Mat> images, ticket metadata = {},
                   std::function<void()> on_free = {});

    /// Blocks until the oldest frame has completed, and returns its result. If no frame is in
    /// flight, first waits for a push. Returns `std::nullopt` if the stream is closed and empty.
    /// Throws `frame_error` if the frame has failed.
    [[nodiscard]] std::optional<stream_result> pop();
    /// Like `pop()`, but returns `std::nullopt` unless the oldest frame completes within `timeout`.
    /// That frame then stays in the stream. By default it does not wait at all.
    [[nodiscard]] std::optional<stream_result> try_pop(std::chrono::nanoseconds timeout = {});

    /// Rejects all further pushes, and wakes the threads that wait for capacity or for a push.
    /// Frames in flight can still be popped.
    void close();

    /// Returns true after `close()`, which distinguishes the end of the stream from a timeout.
    [[nodiscard]] bool is_closed() const;
    /// Returns the number of frames that have been pushed, and neither popped nor dropped.
    [[nodiscard]] int get_in_flight_count() const;
    /// Returns true if `stream_options::depth` frames have been started and not yet popped.
    [[nodiscard]] bool full() const;
    /// Returns the number of frames that `when_full::keep_newest` has dropped.
    [[nodiscard]] std::uint64_t dropped() const;

private:
    class state;
    std::unique_ptr<state> state_;
};

}  // namespace ferry
