#pragma once

#include "display/gl_api.hpp"

namespace ferry::apps {

/// An OpenGL context without a window, on the first EGL device that has one. It is current on the
/// constructing thread until its destruction.
class headless_context {
public:
    headless_context();
    headless_context(const headless_context&) = delete;
    headless_context& operator=(const headless_context&) = delete;
    ~headless_context();

    [[nodiscard]] const gl_api& get_api() const { return gl_; }

private:
    gl_api gl_;
    void* display_ = nullptr;
    void* context_ = nullptr;
};

}  // namespace ferry::apps
