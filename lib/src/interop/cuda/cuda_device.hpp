#pragma once

#include <mutex>
#include <optional>

#include "interop/cuda/driver.hpp"
#include "runtime/device_state.hpp"

namespace ferry::detail {

/// Returns the ordinal of the CUDA device that has the UUID of `id`, if there is one. Throws if the
/// driver is missing.
[[nodiscard]] std::optional<int> find_cuda_ordinal(const compute::device& id);

/// The CUDA side of a device. It is a service of `device_state`.
class cuda_device {
public:
    /// Throws unless CUDA lists `device`.
    explicit cuda_device(device_state& device);
    cuda_device(const cuda_device&) = delete;
    cuda_device& operator=(const cuda_device&) = delete;
    ~cuda_device();

    [[nodiscard]] int get_ordinal() const { return ordinal_; }
    /// Returns the pool of stream-ordered memory, which caches as much as the pool of frames.
    [[nodiscard]] cuda_handle get_pool() const { return pool_; }

    /// Returns the context in which `stream` runs, as the constructor of cuda_stream specifies.
    [[nodiscard]] cuda_handle get_context(CUstream_st* stream);

private:
    [[nodiscard]] bool owns_context(cuda_handle context) const;

    int ordinal_ = 0;
    cuda_handle pool_ = nullptr;
    std::once_flag primary_context_flag_;
    /// Once retained it is never released, like that of CUDA's runtime.
    cuda_handle primary_context_ = nullptr;
};

}  // namespace ferry::detail
