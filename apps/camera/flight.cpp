#include "camera/flight.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "camera/scene_renderer.hpp"
#include "display/window.hpp"

namespace ferry::apps {
namespace {

/// An upright camera. The world's y axis points up.
struct flight_state {
    cv::Vec3d position;
    double yaw;
    double pitch;

    [[nodiscard]] pose get_pose() const {
        const cv::Vec3d forward{std::sin(yaw) * std::cos(pitch), std::sin(pitch),
                                std::cos(yaw) * std::cos(pitch)};
        return pose::look_at(position, position + forward, {0, 1, 0});
    }
};

void apply_controls(flight_state& state, window& view, double elapsed_seconds) {
    constexpr double radians_per_pixel = 0.004;
    constexpr double metres_per_second = 2;
    constexpr double max_pitch = 1.5;
    constexpr double min_height = 0.05;
    const cv::Point2d turn = view.take_drag() * radians_per_pixel;
    state.yaw -= turn.x;
    state.pitch = std::clamp(state.pitch - turn.y, -max_pitch, max_pitch);
    const auto get_axis = [&](char positive, char negative) {
        return (view.is_key_down(positive) ? 1.0 : 0.0) - (view.is_key_down(negative) ? 1.0 : 0.0);
    };
    const cv::Vec3d direction{get_axis('D', 'A'), get_axis('Q', 'E'), get_axis('W', 'S')};
    state.position += state.get_pose().rotation() * direction * metres_per_second * elapsed_seconds;
    state.position[1] = std::max(state.position[1], min_height);
}

}  // namespace

void fly_through_scene(const ferry::device& device, const ferry::camera& camera,
                       const pose& start) {
    using clock = std::chrono::steady_clock;
    const cv::Vec3d forward = start.rotation() * cv::Vec3d{0, 0, 1};
    flight_state state{start.position(), std::atan2(forward[0], forward[2]),
                       std::asin(std::clamp(forward[1], -0.99, 0.99))};
    window view{device, "ferry-camera", camera.size()};
    const scene_renderer renderer{device, camera};
    std::cout << "W, A, S, D, Q and E move, dragging turns, and Escape quits. Display: "
              << to_string(view.get_method()) << " on " << device.name() << '\n'
              << std::flush;
    for (clock::time_point previous = clock::now(); !view.is_closed();) {
        view.show_frame(renderer.render_image(state.get_pose()));
        const clock::time_point now = clock::now();
        const std::chrono::duration<double> elapsed = now - std::exchange(previous, now);
        apply_controls(state, view, std::min(elapsed.count(), 0.25));
    }
}

}  // namespace ferry::apps
