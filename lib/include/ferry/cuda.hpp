#pragma once

/// @file
/// Frames in CUDA memory, on which plans run in the order of the caller's CUDA stream. It needs no
/// CUDA header or library: the driver is loaded on first use.
///
///     const ferry::cuda_stream stream{gpu, handle};
///     preprocess.run(stream.wrap(surface, format::nv12, {1920, 1080}, pitch),
///                    stream.wrap(binding, preprocess.output()));

#include <cstddef>
#include <memory>
#include <span>

#include <ferry/plan.hpp>

/// The type to which `cudaStream_t` and `CUstream` point.
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace ferry {

namespace detail {
class cuda_queue;
}  // namespace detail

/// Returns true if `device` is an NVIDIA GPU that the CUDA driver lists too, at version 12 or
/// later.
[[nodiscard]] bool supports_cuda(const device& device);

/// Opens the OpenCL device that has the UUID of CUDA's device `ordinal`. Throws if there is none.
[[nodiscard]] device open_cuda_device(int ordinal = 0, const device_options& options = {});

/// The address of CUDA memory. The frame of a pointer to const is read-only.
struct cuda_pointer {
    /// Refers to memory that kernels may read and write.
    cuda_pointer(void* pointer) : address{pointer} {}
    /// Refers to memory that kernels only read.
    cuda_pointer(const void* pointer) : address{pointer}, kernels{access::read} {}

    const void* address;                  ///< The device address.
    access kernels = access::read_write;  ///< The access that kernels have.
};

/// A CUDA stream of the caller, which makes frames of CUDA memory.
///
/// Plans, kernels and copy() enqueue their work on the stream of their frames, without blocking and
/// without OpenCL's queue. All frames of one call, masks included, must be on the same stream. Such
/// a call may be captured in a CUDA graph. upload(), download() and frame::wait() synchronize with
/// the stream. Any other use of these frames throws.
///
/// The stream must outlive its frames, and its context the plans that have run on it.
class cuda_stream {
public:
    /// Refers to `handle`, which must belong to the GPU of `device`. A default stream is that of
    /// the current context, or of the primary context if no context of that GPU is current.
    explicit cuda_stream(const ferry::device& device, CUstream_st* handle = nullptr);

    /// Returns a frame of the caller's memory, which must stay allocated until the stream has
    /// finished with it. `planes` holds offsets from `pointer`, and is empty for packed planes.
    ///
    /// Throws unless all planes lie in one allocation of device memory on this GPU, at addresses
    /// that are multiples of the sample size.
    [[nodiscard]] frame wrap(cuda_pointer pointer, const format& pixel_format, cv::Size size,
                             std::span<const plane_placement> planes = {}) const;
    /// Wraps planes that directly follow each other, as in a `cv::Mat` whose rows start `pitch`
    /// bytes apart.
    [[nodiscard]] frame wrap(cuda_pointer pointer, const format& pixel_format, cv::Size size,
                             std::size_t pitch) const;
    /// Wraps a packed image of `spec`, such as plan::output().
    [[nodiscard]] frame wrap(cuda_pointer pointer, const image_spec& spec) const {
        return wrap(pointer, spec.format, spec.size);
    }
    /// Wraps a packed tensor of `count` images of `spec`, as a batch like that of
    /// plan::make_batch().
    [[nodiscard]] frame wrap_batch(cuda_pointer pointer, const image_spec& spec, int count) const;

    /// Allocates a packed frame in the order of the stream. A plan does that for the results that
    /// it returns.
    [[nodiscard]] frame allocate(const format& pixel_format, cv::Size size) const;

    /// Makes later commands of this stream wait for those that `other` has now. It does not block.
    void enqueue_wait(const cuda_stream& other) const;

    /// Keeps `owner` alive until the commands that the stream has now are finished or, during a
    /// capture, until the graph is destroyed. A later call releases it, without blocking.
    void retain_until_finished(std::shared_ptr<const void> owner) const;

private:
    std::shared_ptr<detail::cuda_queue> queue_;
};

/// Returns the device address of the first pixel of `plane`. Throws unless `image` is on a
/// cuda_stream.
[[nodiscard]] void* get_cuda_pointer(const frame& image, int plane = 0);

}  // namespace ferry
