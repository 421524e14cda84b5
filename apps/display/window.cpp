#include "display/window.hpp"

#include <algorithm>
#include <format>
#include <utility>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <ferry/error.hpp>

#include "display/shared_library.hpp"

#define FERRY_GLFW(name) FERRY_LOAD_FUNCTION("libglfw.so.3", name)

namespace ferry::apps {
namespace {

[[noreturn]] void fail_glfw() {
    const char* description = nullptr;
    FERRY_GLFW(glfwGetError)(&description);
    throw error{std::format("cannot open a window: {}",
                            description != nullptr ? description : "unknown cause")};
}

/// Returns the largest size with the aspect ratio of `size` that fits in `limit`.
cv::Size fit_size(cv::Size2d size, cv::Size2d limit) {
    const cv::Size fitted = size * std::min(limit.width / size.width, limit.height / size.height);
    return {std::max(fitted.width, 1), std::max(fitted.height, 1)};
}

GLFWwindow* open_window(const std::string& title, cv::Size size) {
    if (FERRY_GLFW(glfwInit)() == GLFW_FALSE) {
        fail_glfw();
    }
    if (GLFWmonitor* monitor = FERRY_GLFW(glfwGetPrimaryMonitor)()) {
        const GLFWvidmode* mode = FERRY_GLFW(glfwGetVideoMode)(monitor);
        if (mode != nullptr && (size.width > mode->width || size.height > mode->height)) {
            size = fit_size(size, {0.9 * mode->width, 0.9 * mode->height});
        }
    }
    FERRY_GLFW(glfwWindowHint)(GLFW_CONTEXT_VERSION_MAJOR, 3);
    GLFWwindow* const handle =
        FERRY_GLFW(glfwCreateWindow)(size.width, size.height, title.c_str(), nullptr, nullptr);
    if (handle == nullptr) {
        fail_glfw();
    }
    FERRY_GLFW(glfwMakeContextCurrent)(handle);
    FERRY_GLFW(glfwSwapInterval)(1);
    FERRY_GLFW(glfwSetKeyCallback)(handle, [](GLFWwindow* source, int key, int, int, int) {
        if (key == GLFW_KEY_ESCAPE) {
            FERRY_GLFW(glfwSetWindowShouldClose)(source, GLFW_TRUE);
        }
    });
    return handle;
}

}  // namespace

void window::window_destroyer::operator()(GLFWwindow* handle) const {
    FERRY_GLFW(glfwDestroyWindow)(handle);
}

window::window(const device& device, const std::string& title, cv::Size image_size)
    : handle_{open_window(title, image_size)},
      gl_{FERRY_GLFW(glfwGetProcAddress)},
      texture_{device, gl_.loader} {
    gl_.create_framebuffers(1, &framebuffer_);
    gl_.bind_framebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
    gl_.attach_texture(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                       texture_.get_name(), 0);
}

void window::draw_texture() {
    cv::Size area;
    FERRY_GLFW(glfwGetFramebufferSize)(handle_.get(), &area.width, &area.height);
    const cv::Size source = texture_.size();
    gl_.clear(GL_COLOR_BUFFER_BIT);
    if (!source.empty()) {
        const cv::Size fitted = fit_size(source, area);
        const cv::Rect target{cv::Point{(area - fitted) / 2}, fitted};
        // The window's row 0 is at the bottom.
        gl_.blit(0, 0, source.width, source.height, target.x, target.br().y, target.br().x,
                 target.y, GL_COLOR_BUFFER_BIT, GL_LINEAR);
    }
    FERRY_GLFW(glfwSwapBuffers)(handle_.get());
}

void window::show_frame(const frame& image) {
    texture_.update(image);
    draw_texture();
    FERRY_GLFW(glfwPollEvents)();
}

void window::wait_until(std::chrono::steady_clock::time_point deadline) {
    using seconds = std::chrono::duration<double>;
    constexpr seconds redraw_interval{0.1};
    for (seconds remaining;
         (remaining = deadline - std::chrono::steady_clock::now()) > seconds{} && !is_closed();) {
        FERRY_GLFW(glfwWaitEventsTimeout)(std::min(remaining, redraw_interval).count());
        // A swap may wait for the screen's refresh, which must not delay the next frame of a video.
        if (remaining > 2 * redraw_interval) {
            draw_texture();
        }
    }
}

bool window::is_closed() const {
    return FERRY_GLFW(glfwWindowShouldClose)(handle_.get()) == GLFW_TRUE;
}

bool window::is_key_down(char letter) const {
    return FERRY_GLFW(glfwGetKey)(handle_.get(), letter) == GLFW_PRESS;
}

cv::Point2d window::take_drag() {
    if (FERRY_GLFW(glfwGetMouseButton)(handle_.get(), GLFW_MOUSE_BUTTON_LEFT) != GLFW_PRESS) {
        drag_position_.reset();
        return {};
    }
    cv::Point2d position;
    FERRY_GLFW(glfwGetCursorPos)(handle_.get(), &position.x, &position.y);
    return position - std::exchange(drag_position_, position).value_or(position);
}

}  // namespace ferry::apps
