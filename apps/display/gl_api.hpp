#pragma once

#include <GL/glcorearb.h>
#include <opencv2/core/mat.hpp>

#include <ferry/gl_texture.hpp>

namespace ferry::apps {

/// The functions of an OpenGL context that the programs call besides those of gl_texture.
struct gl_api {
    explicit gl_api(gl_loader context_loader) : loader{std::move(context_loader)} {}

    template <class Function>
    [[nodiscard]] Function load(const char* name) const {
        return reinterpret_cast<Function>(loader(name));
    }

    /// Returns the RGBA pixels of `texture`, whose size is `size`.
    [[nodiscard]] cv::Mat read_texture(GLuint texture, cv::Size size) const;

    gl_loader loader;
    PFNGLFINISHPROC finish = load<PFNGLFINISHPROC>("glFinish");
    PFNGLCLEARPROC clear = load<PFNGLCLEARPROC>("glClear");
    PFNGLGETERRORPROC get_error = load<PFNGLGETERRORPROC>("glGetError");
    PFNGLGENTEXTURESPROC create_textures = load<PFNGLGENTEXTURESPROC>("glGenTextures");
    PFNGLDELETETEXTURESPROC delete_textures = load<PFNGLDELETETEXTURESPROC>("glDeleteTextures");
    PFNGLBINDTEXTUREPROC bind_texture = load<PFNGLBINDTEXTUREPROC>("glBindTexture");
    PFNGLTEXIMAGE2DPROC allocate_texture = load<PFNGLTEXIMAGE2DPROC>("glTexImage2D");
    PFNGLTEXSUBIMAGE2DPROC write_texture = load<PFNGLTEXSUBIMAGE2DPROC>("glTexSubImage2D");
    PFNGLPIXELSTOREIPROC set_pixel_storage = load<PFNGLPIXELSTOREIPROC>("glPixelStorei");
    PFNGLGENFRAMEBUFFERSPROC create_framebuffers =
        load<PFNGLGENFRAMEBUFFERSPROC>("glGenFramebuffers");
    PFNGLBINDFRAMEBUFFERPROC bind_framebuffer = load<PFNGLBINDFRAMEBUFFERPROC>("glBindFramebuffer");
    PFNGLFRAMEBUFFERTEXTURE2DPROC attach_texture =
        load<PFNGLFRAMEBUFFERTEXTURE2DPROC>("glFramebufferTexture2D");
    PFNGLBLITFRAMEBUFFERPROC blit = load<PFNGLBLITFRAMEBUFFERPROC>("glBlitFramebuffer");
};

}  // namespace ferry::apps
