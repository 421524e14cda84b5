#pragma once

#include <thread>

#include "interop/cuda/cuda_device.hpp"
#include "memory/foreign_queue.hpp"

namespace ferry::detail {

/// Runs ferry's commands on a CUDA stream of the caller. It holds no state of its own, so several
/// instances may refer to one stream.
class cuda_queue : public foreign_queue, public std::enable_shared_from_this<cuda_queue> {
public:
    cuda_queue(const ferry::device& device, CUstream_st* stream);

    /// Returns null for the legacy default stream. That also stands for the default stream of
    /// another thread, with which it synchronizes.
    [[nodiscard]] CUstream_st* get_stream() const noexcept;
    [[nodiscard]] cuda_handle get_context() const { return context_; }

    /// Implements cuda_stream::wrap(), for one element of `planes` for each plane.
    [[nodiscard]] frame wrap(cuda_address address, access kernel_access, const format& pixel_format,
                             cv::Size size, std::span<const plane_placement> planes);

    /// Implements cuda_stream::enqueue_wait().
    void enqueue_wait(const cuda_queue& other);

    [[nodiscard]] frame allocate_frame(const format& pixel_format, cv::Size size) override;
    [[nodiscard]] frame upload_table(const cv::Mat& table) override;
    void retain_for_replay(const frame& image) override;
    void enqueue_write(const frame& target, std::span<const std::byte> bytes) override;
    void enqueue_clear(const frame& target, std::size_t byte_count) override;
    void enqueue_copy(const frame& source, const frame& target) override;
    void enqueue_kernel(const foreign_launch& launch) override;
    void upload(const cv::Mat& image, const frame& target) override;
    void download(const frame& source, const cv::Mat& image) override;
    void finish() override;

private:
    /// Throws unless `image` is on this stream.
    void require_same_stream(const frame& image) const;
    /// Returns the bytes from `address` to the end of its allocation. Throws unless that is device
    /// memory of this GPU.
    [[nodiscard]] std::size_t get_remaining_bytes(cuda_address address) const;
    /// Enqueues the copy of each plane of a `shape`, between the sides that the functions return.
    void copy_planes(const frame& shape, const auto& get_source, const auto& get_target);

    ferry::device device_;
    cuda_device& cuda_;
    CUstream_st* handle_;
    std::thread::id thread_ = std::this_thread::get_id();
    cuda_handle context_;
};

/// Returns `plane` of `image`, which is in CUDA memory, as one side of a copy.
[[nodiscard]] cuda_copy_side get_copy_side(const frame& image, int plane);

}  // namespace ferry::detail
