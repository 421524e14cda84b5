#pragma once

#include <list>

#include <boost/container/small_vector.hpp>

#include <ferry/stream.hpp>

#include "transfer/mat_binding.hpp"

namespace ferry::detail {

/// The host images of one stream frame, by input index.
using input_image_list = boost::container::small_vector<cv::Mat, 2>;

/// Enqueues the commands of one stream frame on the device's queue.
using frame_processor = std::function<void(std::span<const frame> inputs,
                                           std::span<const frame> outputs, const ticket& metadata)>;

/// The settings that all frames of a stream share.
struct stream_config {
    ferry::device device;
    std::vector<image_spec> inputs;
    std::vector<image_spec> outputs;
    frame_processor process_frame;
    bool results_on_device;
};

/// The state of one stream frame between `stream::push()` and `stream::pop()`.
class in_flight_frame {
public:
    in_flight_frame(input_image_list input_images, ticket metadata, std::function<void()> on_free);
    in_flight_frame(const in_flight_frame&) = delete;
    in_flight_frame& operator=(const in_flight_frame&) = delete;

    /// Waits until the device no longer uses the input images, and then calls `on_free`.
    ~in_flight_frame();

    /// Enqueues the uploads, the processing and the downloads. An exception is stored for
    /// `wait_for_result()`.
    void start(const stream_config& config) noexcept;

    /// Returns true if the frame has completed without an error. Does not block.
    [[nodiscard]] bool has_succeeded() const;

    /// Returns true if the frame has completed or failed. Does not block.
    [[nodiscard]] bool has_finished() const;

    /// Blocks until the frame has completed. Throws `frame_error` if it has failed.
    [[nodiscard]] stream_result wait_for_result();

private:
    /// Returns true if all uploads and downloads are complete. Throws if one has failed.
    [[nodiscard]] bool are_transfers_complete() const;
    void enqueue_commands(const stream_config& config);

    input_image_list input_images_;
    std::function<void()> on_free_;
    stream_result result_;
    // These are lists because a mat_binding is not movable.
    std::list<mat_binding> input_bindings_;
    std::list<mat_binding> output_bindings_;
    /// A marker after the frame's commands on the device's queue. It is null if waiting for the
    /// downloads is sufficient.
    compute::event completion_marker_;
    std::exception_ptr exception_;
};

/// Allocates a `cv::Mat` for `spec` with `host_mat()`, which falls back to pageable memory when the
/// device's host memory budget is exhausted.
[[nodiscard]] cv::Mat allocate_stream_image(const ferry::device& device, const image_spec& spec);

}  // namespace ferry::detail
