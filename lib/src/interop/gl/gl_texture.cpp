#include <array>
#include <utility>

#include <ferry/borrow.hpp>
#include <ferry/host_memory.hpp>
#include <ferry/point_steps.hpp>
#include <ferry/transfer.hpp>

#include "execution/graph_cache.hpp"
#include "interop/gl/cuda_texture.hpp"
#include "interop/gl/gl_functions.hpp"
#include "memory/storage.hpp"

namespace ferry {

using detail::fail;
using enum detail::gl_constant;

namespace {

/// Binds a texture, with no pixel buffer and the settings for packed rows, until its destruction.
class unpack_scope {
public:
    unpack_scope(const detail::gl_functions& gl, unsigned texture)
        : gl_{gl},
          previous_texture_{gl.query_integer(gl_texture_binding_2d)},
          previous_buffer_{gl.query_integer(gl_pixel_unpack_buffer_binding)} {
        gl.bind_texture(gl_texture_2d, texture);
        gl.bind_buffer(gl_pixel_unpack_buffer, 0);
        for (auto& [name, value] : settings_) {
            gl.set_pixel_storage(name, std::exchange(value, gl.query_integer(name)));
        }
    }
    unpack_scope(const unpack_scope&) = delete;
    unpack_scope& operator=(const unpack_scope&) = delete;

    ~unpack_scope() {
        for (const auto& [name, value] : settings_) {
            gl_.set_pixel_storage(name, value);
        }
        gl_.bind_buffer(gl_pixel_unpack_buffer, previous_buffer_);
        gl_.bind_texture(gl_texture_2d, previous_texture_);
    }

private:
    const detail::gl_functions& gl_;
    int previous_texture_;
    int previous_buffer_;
    /// The values to set, and after the constructor those to restore.
    std::array<std::pair<unsigned, int>, 4> settings_{{{gl_unpack_row_length, 0},
                                                       {gl_unpack_skip_rows, 0},
                                                       {gl_unpack_skip_pixels, 0},
                                                       {gl_unpack_alignment, 4}}};
};

texture_method select_method(const device& device, std::optional<texture_method> requested) {
    if (requested.value_or(texture_method::cuda) != texture_method::cuda) {
        return *requested;
    }
    if (detail::cuda_texture::is_supported(device)) {
        return texture_method::cuda;
    }
    if (requested) {
        fail("method is cuda, but device '{}' is not the NVIDIA GPU of the OpenGL context",
             device.name());
    }
    return device.info().unified_memory ? texture_method::mapped_buffer
                                        : texture_method::pinned_copy;
}

}  // namespace

class gl_texture::state {
public:
    state(ferry::device device, const gl_loader& load_function,
          std::optional<texture_method> requested_method)
        : device_{std::move(device)},
          gl_{load_function},
          max_side_{gl_.query_integer(gl_max_texture_size)} {
        if (max_side_ == 0) {
            fail("no OpenGL context is current on this thread");
        }
        method = select_method(device_, requested_method);
        gl_.create_textures(1, &name);
        gl_.create_buffers(1, &pixel_buffer_);
        const unpack_scope scope{gl_, name};
        gl_.set_texture_parameter(gl_texture_2d, gl_texture_min_filter, gl_linear);  // No mipmaps.
    }
    state(const state&) = delete;
    state& operator=(const state&) = delete;

    ~state() {
        cuda_.reset();
        gl_.delete_buffers(1, &pixel_buffer_);
        gl_.delete_textures(1, &name);
    }

    void update(const frame& image) {
        if (image.device() != device_) {
            fail("{} belongs to another device than the texture", detail::describe_frame(image));
        }
        if (std::max(image.size().width, image.size().height) > max_side_) {
            fail("{} exceeds GL_MAX_TEXTURE_SIZE, which is {}", detail::describe_frame(image),
                 max_side_);
        }
        const unpack_scope scope{gl_, name};
        if (image.size() != size) {
            cuda_.reset();  // CUDA's registration refers to the old storage.
            size = image.size();
            gl_.allocate_texture(gl_texture_2d, 0, gl_rgba8, size.width, size.height, 0, gl_rgba,
                                 gl_unsigned_byte, nullptr);
        }
        if (method == texture_method::cuda) {
            if (!cuda_) {
                cuda_.emplace(device_, name, size);
            }
            cuda_->update(image, [&](const frame& target) { convert_to_rgba(image, target); });
        } else if (method == texture_method::mapped_buffer) {
            write_from_pixel_buffer(image);
        } else {
            download_as_rgba(image, pinned_image_);
            write_pixels(pinned_image_.data);
        }
    }

    unsigned name = 0;
    cv::Size size;
    texture_method method{};

private:
    void convert_to_rgba(const frame& image, const frame& target) {
        conversions_.run(
            device_, {&image, 1}, target.as(format::rgba8.with(image.format().alpha)), {},
            [](graph& steps) { return steps.add_steps({0}, {convert(format::rgba8)}); });
    }

    void download_as_rgba(const frame& image, cv::Mat& pixels) {
        const frame converted = detail::allocate_on_same_queue(image, format::rgba8, size);
        convert_to_rgba(image, converted);
        download(converted, pixels);
    }

    /// `pixels` is an offset if a pixel buffer is bound.
    void write_pixels(const void* pixels) const {
        gl_.write_texture(gl_texture_2d, 0, 0, 0, size.width, size.height, gl_rgba,
                          gl_unsigned_byte, pixels);
    }

    void write_from_pixel_buffer(const frame& image) {
        const std::ptrdiff_t byte_count = std::ptrdiff_t{4} * size.width * size.height;
        gl_.bind_buffer(gl_pixel_unpack_buffer, pixel_buffer_);
        if (byte_count != std::exchange(pixel_buffer_bytes_, byte_count)) {
            gl_.allocate_buffer(gl_pixel_unpack_buffer, byte_count, nullptr, gl_stream_draw);
        }
        // An OpenCL driver may read the memory that it borrows.
        void* const data = gl_.map_buffer(gl_pixel_unpack_buffer, 0, byte_count,
                                          gl_map_read_bit | gl_map_write_bit);
        if (data == nullptr) {
            pixel_buffer_bytes_ = 0;
            fail("OpenGL cannot map a pixel buffer of {} bytes", byte_count);
        }
        try {
            cv::Mat pixels{size, CV_8UC4, data};
            if (detail::get_foreign_queue(image) != nullptr) {
                download_as_rgba(image, pixels);
            } else {
                borrowed binding{device_, pixels, format::rgba8, access::write};
                convert_to_rgba(image, binding.frame());
                binding.give_back();
            }
        } catch (...) {
            gl_.unmap_buffer(gl_pixel_unpack_buffer);
            throw;
        }
        if (gl_.unmap_buffer(gl_pixel_unpack_buffer) == 0) {
            fail("OpenGL has lost the contents of a pixel buffer; call update() again");
        }
        write_pixels(nullptr);
    }

    ferry::device device_;
    detail::gl_functions gl_;
    int max_side_;
    detail::graph_cache conversions_;
    std::optional<detail::cuda_texture> cuda_;
    unsigned pixel_buffer_ = 0;
    std::ptrdiff_t pixel_buffer_bytes_ = 0;
    cv::Mat pinned_image_ = host_mat(device_);
};

std::string_view to_string(texture_method method) noexcept {
    constexpr std::array names{"cuda", "mapped-buffer", "pinned-copy"};
    return names[std::to_underlying(method)];
}

gl_texture::gl_texture(const device& device, const gl_loader& load_function,
                       std::optional<texture_method> method)
    : state_{std::make_unique<state>(device, load_function, method)} {}

gl_texture::gl_texture(gl_texture&& other) noexcept = default;
gl_texture& gl_texture::operator=(gl_texture&& other) noexcept = default;
gl_texture::~gl_texture() = default;

void gl_texture::update(const frame& image) {
    state_->update(image);
}

unsigned gl_texture::get_name() const noexcept {
    return state_->name;
}

cv::Size gl_texture::size() const noexcept {
    return state_->size;
}

texture_method gl_texture::get_method() const noexcept {
    return state_->method;
}

}  // namespace ferry
