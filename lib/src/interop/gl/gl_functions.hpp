#pragma once

// The part of OpenGL 3.0 that ferry calls, from the caller's loader.

#include <ferry/gl_texture.hpp>

#include "runtime/fail.hpp"

namespace ferry::detail {

/// Each has the value of the OpenGL constant of the same name.
enum gl_constant : std::uint16_t {
    gl_map_read_bit = 0x1,
    gl_map_write_bit = 0x2,
    gl_unpack_row_length = 0xCF2,
    gl_unpack_skip_rows = 0xCF3,
    gl_unpack_skip_pixels = 0xCF4,
    gl_unpack_alignment = 0xCF5,
    gl_max_texture_size = 0xD33,
    gl_texture_2d = 0xDE1,
    gl_unsigned_byte = 0x1401,
    gl_rgba = 0x1908,
    gl_linear = 0x2601,
    gl_texture_min_filter = 0x2801,
    gl_rgba8 = 0x8058,
    gl_texture_binding_2d = 0x8069,
    gl_stream_draw = 0x88E0,
    gl_pixel_unpack_buffer = 0x88EC,
    gl_pixel_unpack_buffer_binding = 0x88EF,
};

struct gl_functions {
    explicit gl_functions(const gl_loader& load_function) {
        const auto load = [&]<class Function>(Function*& pointer, const char* name) {
            pointer = reinterpret_cast<Function*>(load_function ? load_function(name) : nullptr);
            if (pointer == nullptr) {
                fail("load_function has no {}, expected a current context of OpenGL 3.0", name);
            }
        };
        load(get_integer, "glGetIntegerv");
        load(set_pixel_storage, "glPixelStorei");
        load(create_textures, "glGenTextures");
        load(delete_textures, "glDeleteTextures");
        load(bind_texture, "glBindTexture");
        load(set_texture_parameter, "glTexParameteri");
        load(allocate_texture, "glTexImage2D");
        load(write_texture, "glTexSubImage2D");
        load(create_buffers, "glGenBuffers");
        load(delete_buffers, "glDeleteBuffers");
        load(bind_buffer, "glBindBuffer");
        load(allocate_buffer, "glBufferData");
        load(map_buffer, "glMapBufferRange");
        load(unmap_buffer, "glUnmapBuffer");
    }

    /// Returns 0 if no context is current.
    [[nodiscard]] int query_integer(unsigned name) const {
        int value = 0;
        get_integer(name, &value);
        return value;
    }

    void (*get_integer)(unsigned, int*){};
    void (*set_pixel_storage)(unsigned, int){};
    void (*create_textures)(int, unsigned*){};
    void (*delete_textures)(int, const unsigned*){};
    void (*bind_texture)(unsigned, unsigned){};
    void (*set_texture_parameter)(unsigned, unsigned, int){};
    void (*allocate_texture)(unsigned, int, int, int, int, int, unsigned, unsigned, const void*){};
    void (*write_texture)(unsigned, int, int, int, int, int, unsigned, unsigned, const void*){};
    void (*create_buffers)(int, unsigned*){};
    void (*delete_buffers)(int, const unsigned*){};
    void (*bind_buffer)(unsigned, unsigned){};
    void (*allocate_buffer)(unsigned, std::ptrdiff_t, const void*, unsigned){};
    void* (*map_buffer)(unsigned, std::ptrdiff_t, std::ptrdiff_t, unsigned){};
    unsigned char (*unmap_buffer)(unsigned){};
};

}  // namespace ferry::detail
