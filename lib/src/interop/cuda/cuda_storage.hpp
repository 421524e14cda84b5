#pragma once

#include "interop/cuda/cuda_queue.hpp"
#include "memory/storage.hpp"

namespace ferry::detail {

/// Storage in the device's pool of CUDA memory. Freeing it never blocks.
///
/// An allocated frame is freed in the order of its stream. A table, and a frame that a graph
/// retains, may outlive their streams, and are freed after an event on each.
class cuda_storage : public storage {
public:
    /// Allocates `byte_count` bytes on the stream of `queue`, whose context must be current.
    cuda_storage(const ferry::device& owner, const std::shared_ptr<cuda_queue>& queue,
                 std::size_t byte_count);
    /// Uploads the continuous `table` instead, without using that stream.
    cuda_storage(const ferry::device& owner, const std::shared_ptr<cuda_queue>& queue,
                 const cv::Mat& table);
    cuda_storage(const cuda_storage&) = delete;
    cuda_storage& operator=(const cuda_storage&) = delete;
    ~cuda_storage();

    /// Delays freeing until after the commands in `stream`, of the current context `context`.
    void record_use(cuda_handle context, CUstream_st* stream);
    /// Delays freeing until `graph` is destroyed.
    void retain_in_graph(cuda_handle graph);

private:
    class shared_allocation;

    [[nodiscard]] const cuda_queue& get_queue() const noexcept {
        return static_cast<const cuda_queue&>(*foreign);
    }
    /// Returns `shared_`, after creating it if necessary.
    [[nodiscard]] std::shared_ptr<shared_allocation> share_allocation();

    std::shared_ptr<shared_allocation> shared_;  // If it is not null, it frees the memory.
};

}  // namespace ferry::detail
