#include "interop/gl/cuda_texture.hpp"

#include <algorithm>

#include <ferry/cuda.hpp>

#include "interop/gl/gl_functions.hpp"

namespace ferry::detail {
namespace {

struct graphics_driver {
    cuda_function<unsigned*, int*, unsigned, int> get_devices{"cuGLGetDevices_v2"};
    cuda_function<cuda_handle*, unsigned, unsigned, unsigned> register_image{
        "cuGraphicsGLRegisterImage"};
    cuda_function<unsigned, cuda_handle*, CUstream_st*> map{"cuGraphicsMapResources"};
    cuda_function<unsigned, cuda_handle*, CUstream_st*> unmap{"cuGraphicsUnmapResources"};
    cuda_function<cuda_handle*, cuda_handle, unsigned, unsigned> get_array{
        "cuGraphicsSubResourceGetMappedArray"};
};

const graphics_driver& get_graphics_driver() {
    static const graphics_driver driver;
    return driver;
}

}  // namespace

bool cuda_texture::is_supported(const device& device) {
    if (!shared_buffer::is_supported(device) || !supports_cuda(device)) {
        return false;
    }
    constexpr int all_devices = 1;  // CU_GL_DEVICE_LIST_ALL
    unsigned device_count = 0;
    int ordinal = 0;
    return get_graphics_driver().get_devices.try_call(&device_count, &ordinal, 1, all_devices) &&
           device_count > 0 && ordinal == find_cuda_ordinal(device.info().id);
}

void cuda_texture::update(const frame& image,
                          const std::function<void(const frame& target)>& write_rgba) {
    if (const auto* queue = static_cast<const cuda_queue*>(get_foreign_queue(image))) {
        const frame converted = allocate_on_same_queue(image, format::rgba8, size_);
        write_rgba(converted);
        enqueue_copy(*queue, get_copy_side(converted, 0).address);
        return;
    }
    if (!own_queue_) {
        // CU_STREAM_PER_THREAD, which does not wait for the caller's other streams.
        own_queue_.emplace(device_, reinterpret_cast<CUstream_st*>(2));  // NOLINT(*-int-to-ptr)
    }
    if (!shared_) {
        shared_.emplace(device_, own_queue_->get_context(), format::rgba8, size_);
    }
    shared_->write_with_opencl(write_rgba);
    enqueue_copy(*own_queue_, shared_->get_address());
    own_queue_->finish();  // OpenCL may then overwrite the buffer.
}

void cuda_texture::enqueue_copy(const cuda_queue& queue, cuda_address pixels) {
    const graphics_driver& graphics = get_graphics_driver();
    const cuda_context_scope scope{queue.get_context()};
    if (queue.get_context() != context_) {
        unregister_texture();
        constexpr unsigned write_discard = 2;
        graphics.register_image(&resource_, texture_, gl_texture_2d, write_discard);
        context_ = queue.get_context();
    }
    graphics.map(1, &resource_, queue.get_stream());
    const std::size_t row_bytes = std::size_t{4} * size_.width;
    cuda_copy copy{{.address = pixels, .pitch = row_bytes},
                   {.type = cuda_memory_type::array},
                   row_bytes,
                   static_cast<std::size_t>(size_.height)};
    try {
        graphics.get_array(&copy.target.array, resource_, 0, 0);
        get_cuda_driver().copy_async(&copy, queue.get_stream());
    } catch (const error&) {
        graphics.unmap.call_unchecked(1, &resource_, queue.get_stream());
        throw;
    }
    graphics.unmap(1, &resource_, queue.get_stream());
}

void cuda_texture::unregister_texture() noexcept {
    if (context_ != nullptr) {
        const cuda_context_scope scope{std::exchange(context_, nullptr)};
        unregister_.call_unchecked(resource_);
    }
}

}  // namespace ferry::detail
