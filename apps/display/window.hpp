#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "display/gl_api.hpp"

struct GLFWwindow;  // NOLINT(readability-identifier-naming)

namespace ferry::apps {

/// A window that shows frames at their aspect ratio. A program has at most one, on its main thread.
class window {
public:
    /// The window is as large as `image_size`, unless the screen is smaller.
    window(const device& device, const std::string& title, cv::Size image_size);

    /// Shows `image`, and handles the pending events.
    void show_frame(const frame& image);
    /// Handles events, and redraws the image, until `deadline` or until is_closed().
    void wait_until(std::chrono::steady_clock::time_point deadline);

    /// Returns true after the close button or the Escape key.
    [[nodiscard]] bool is_closed() const;
    /// Returns true while the key with the upper-case `letter` of a US keyboard is down.
    [[nodiscard]] bool is_key_down(char letter) const;
    /// Returns the pixels that the mouse has moved with its left button down since the last call.
    [[nodiscard]] cv::Point2d take_drag();

    [[nodiscard]] texture_method get_method() const { return texture_.get_method(); }

private:
    struct window_destroyer {
        void operator()(GLFWwindow* handle) const;
    };

    void draw_texture();

    std::unique_ptr<GLFWwindow, window_destroyer> handle_;
    gl_api gl_;
    gl_texture texture_;
    GLuint framebuffer_ = 0;
    std::optional<cv::Point2d> drag_position_;
};

}  // namespace ferry::apps
