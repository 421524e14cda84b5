#pragma once

#include <functional>
#include <optional>

#include "interop/cuda/cuda_queue.hpp"
#include "interop/cuda/shared_buffer.hpp"

namespace ferry::detail {

/// Writes an OpenGL texture of one size through CUDA, so that the pixels stay on the GPU.
class cuda_texture {
public:
    /// Returns true if `device` runs the current OpenGL context, and can share memory with CUDA.
    [[nodiscard]] static bool is_supported(const device& device);

    cuda_texture(ferry::device device, unsigned texture, cv::Size size)
        : device_{std::move(device)}, texture_{texture}, size_{size} {}
    cuda_texture(const cuda_texture&) = delete;
    cuda_texture& operator=(const cuda_texture&) = delete;
    ~cuda_texture() { unregister_texture(); }

    /// Calls `write_rgba` with a frame in the same kind of memory as `image`, and copies that frame
    /// to the texture.
    void update(const frame& image, const std::function<void(const frame& target)>& write_rgba);

private:
    void enqueue_copy(const cuda_queue& queue, cuda_address pixels);
    void unregister_texture() noexcept;

    ferry::device device_;
    unsigned texture_;
    cv::Size size_;
    cuda_handle context_ = nullptr;  // In which `resource_` is registered.
    cuda_handle resource_ = nullptr;
    cuda_function<cuda_handle> unregister_{"cuGraphicsUnregisterResource"};
    // For OpenCL frames.
    std::optional<cuda_queue> own_queue_;
    std::optional<shared_buffer> shared_;
};

}  // namespace ferry::detail
