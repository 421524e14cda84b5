#include "display/headless_context.hpp"

#include <array>
#include <span>

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <ferry/error.hpp>

#include "display/shared_library.hpp"

#define FERRY_EGL(name) FERRY_LOAD_FUNCTION("libEGL.so.1", name)

namespace ferry::apps {

headless_context::headless_context() : gl_{FERRY_EGL(eglGetProcAddress)} {
    std::array<EGLDeviceEXT, 16> devices{};
    EGLint device_count = 0;
    if (const auto query_devices = gl_.load<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT")) {
        query_devices(devices.size(), devices.data(), &device_count);
    }
    FERRY_EGL(eglBindAPI)(EGL_OPENGL_API);
    for (EGLDeviceEXT device : std::span{devices}.first(device_count)) {
        display_ = FERRY_EGL(eglGetPlatformDisplay)(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
        if (FERRY_EGL(eglInitialize)(display_, nullptr, nullptr) == EGL_FALSE) {
            continue;
        }
        context_ = FERRY_EGL(eglCreateContext)(display_, nullptr, nullptr, nullptr);
        if (context_ != nullptr &&
            FERRY_EGL(eglMakeCurrent)(display_, nullptr, nullptr, context_) == EGL_TRUE) {
            return;
        }
    }
    throw error{"no EGL device provides an OpenGL context"};
}

headless_context::~headless_context() {
    gl_.load<PFNEGLMAKECURRENTPROC>("eglMakeCurrent")(display_, nullptr, nullptr, nullptr);
    gl_.load<PFNEGLDESTROYCONTEXTPROC>("eglDestroyContext")(display_, context_);
}

}  // namespace ferry::apps
