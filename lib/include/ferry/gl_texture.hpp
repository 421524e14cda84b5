#pragma once

/// @file
/// An OpenGL texture that shows frames. It needs no OpenGL header or library.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include <ferry/frame.hpp>

namespace ferry {

/// Returns the address of the OpenGL function `name`, as `glfwGetProcAddress` and
/// `eglGetProcAddress` do.
using gl_loader = std::function<void (*(const char* name))()>;

/// How pixels reach a gl_texture.
enum class texture_method : std::uint8_t {
    cuda,           ///< They stay on an NVIDIA GPU, which also runs the OpenGL context.
    mapped_buffer,  ///< A device that shares the host's memory writes into a pixel buffer.
    pinned_copy,    ///< They are downloaded to pinned memory, from which OpenGL copies them.
};

/// Returns "cuda", "mapped-buffer" or "pinned-copy".
[[nodiscard]] std::string_view to_string(texture_method method) noexcept;

/// A `GL_TEXTURE_2D` of the format `GL_RGBA8`, whose row 0 is the top row of the image.
///
/// It needs OpenGL 3.0 or OpenGL ES 3.0. The context in which it was constructed must be current
/// during every call and its destruction. It leaves the bindings and settings of that context as
/// they were.
class gl_texture {
public:
    /// Creates the texture, without pixels, for frames of `device`. By default it selects the first
    /// texture_method that the device and the context support. Throws if no context is current, or
    /// if `method` is texture_method::cuda and that is not supported.
    gl_texture(const device& device, const gl_loader& load_function,
               std::optional<texture_method> method = {});
    /// Takes over the texture. `other` may then only be destroyed or assigned to.
    gl_texture(gl_texture&& other) noexcept;
    /// Deletes this texture, and takes over that of `other`.
    gl_texture& operator=(gl_texture&& other) noexcept;
    /// Deletes the texture.
    ~gl_texture();

    /// Converts `image` as `convert(format::rgba8)` does, and gives the texture its size and
    /// pixels. Later OpenGL commands see them. It waits for `image`, unless that is on a
    /// cuda_stream and the method is texture_method::cuda. Throws if `image` exceeds
    /// `GL_MAX_TEXTURE_SIZE`.
    void update(const frame& image);

    /// Returns the texture's name, for `glBindTexture`. It never changes.
    [[nodiscard]] unsigned get_name() const noexcept;
    /// Returns the size of the last image, or 0x0 before the first.
    [[nodiscard]] cv::Size size() const noexcept;
    /// Returns the method that update() uses.
    [[nodiscard]] texture_method get_method() const noexcept;

private:
    class state;
    std::unique_ptr<state> state_;
};

}  // namespace ferry
