#include <mutex>

#include <boost/algorithm/string/replace.hpp>

#include <ferry/device_camera.hpp>

#include "camera/lens.cl.hpp"
#include "camera/lens_parameters.hpp"
#include "execution/graph_cache.hpp"
#include "graph/validation.hpp"
#include "memory/storage.hpp"
#include "operations/points/point_frames.hpp"
#include "operations/points/ray_steps.hpp"
#include "operations/points/user_lens.cl.hpp"

namespace ferry {
namespace {

/// Returns the content of `device_camera::matrices()` for `camera_pose`.
std::array<cv::Matx44f, 2> make_pose_matrices(const pose& camera_pose) {
    return {camera_pose.camera_to_world(axes::opencv), camera_pose.world_to_camera(axes::opencv)};
}

/// Returns true if `points` has no row padding, and is short enough to be one row.
bool can_flatten(const frame& points) {
    return points.pitch() == detail::get_row_bytes(points.format(), points.size(), 0) &&
           cv::Size2l{points.size()}.area() <= detail::max_point_list_length;
}

}  // namespace

struct device_camera::state {
    state(const ferry::device& target_device, ferry::camera source_camera,
          const ferry::pose& initial_pose)
        : device{target_device},
          camera{std::move(source_camera)},
          pose{initial_pose},
          lens{target_device, camera.get_lens_parameters().device_lens},
          matrices{target_device, make_pose_matrices(initial_pose)} {}

    /// Enqueues the step that `make_step` returns for the current pose, which computes each element
    /// of `output` from the same element of `input`.
    void map_points(detail::graph_cache& cache, const auto& make_step, frame input, frame output) {
        detail::require_same_size(input, output);
        detail::require_separate_buffers(input, output);
        // As a single row, a list that is stored as one column still fills the SIMD lanes.
        if (can_flatten(input) && can_flatten(output)) {
            input = detail::frame_internals::flatten(input);
            output = detail::frame_internals::flatten(output);
        }
        const std::scoped_lock lock{mutex};
        cache.run(device, {&input, 1}, output,
                  detail::make_graph_values(pose.camera_to_world(axes::opencv)),
                  [&](graph& steps) { return steps.add_steps({0}, {make_step(camera, pose)}); });
    }

    ferry::device device;
    ferry::camera camera;
    ferry::pose pose;
    constants<ferry::camera::lens_parameters::packed_floats> lens;
    constants<cv::Matx44f> matrices;
    std::mutex mutex;  ///< Guards `pose` and `rays`.
    detail::graph_cache ray_rotation;
    detail::graph_cache projection;
    detail::graph_cache unprojection;
    frame rays;
};

device_camera::device_camera(const ferry::device& device, const ferry::camera& camera,
                             const ferry::pose& pose)
    : state_{std::make_shared<state>(device, camera, pose)} {}

void device_camera::set_pose(const ferry::pose& pose) {
    const std::scoped_lock lock{state_->mutex};
    state_->matrices.update(make_pose_matrices(pose));
    state_->pose = pose;
}

const device& device_camera::device() const noexcept {
    return state_->device;
}

const camera& device_camera::camera() const noexcept {
    return state_->camera;
}

pose device_camera::pose() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->pose;
}

const frame& device_camera::rays() const {
    const std::scoped_lock lock{state_->mutex};
    if (state_->rays.empty()) {
        const frame rays{state_->device, format::xyz32f,
                         detail::get_calibrated_size(state_->camera)};
        const frame unread_source{state_->device, format::mono8, rays.size()};
        plan{state_->device, {pixel_rays(state_->camera)}, format::mono8, rays.size()}.run(
            unread_source, rays);
        state_->rays = rays.read_only_view();
    }
    return state_->rays;
}

void device_camera::world_rays(const frame& directions) const {
    detail::require_type(directions, format::xyz32f);
    const auto make_step = [](const ferry::camera& /*calibration*/, const ferry::pose& pose) {
        return detail::rotate_rays(pose);
    };
    state_->map_points(state_->ray_rotation, make_step, rays(), directions.as(format::xyz32f));
}

void device_camera::project(const frame& points, const frame& pixels) const {
    detail::require_type(points, format::xyz32f);
    detail::require_type(pixels, format::pair32f);
    state_->map_points(state_->projection, project_points, points.as(format::xyz32f),
                       pixels.as(format::pair32f));
}

void device_camera::unproject(const frame& pixels, const frame& directions) const {
    detail::require_type(pixels, format::pair32f);
    detail::require_type(directions, format::xyz32f);
    state_->map_points(state_->unprojection, unproject_pixels, pixels.as(format::pair32f),
                       directions.as(format::xyz32f));
}

argument device_camera::lens() const {
    return state_->lens;
}

const constants<cv::Matx44f>& device_camera::matrices() const noexcept {
    return state_->matrices;
}

std::string lens_source() {
    return boost::replace_first_copy(std::string{embedded::user_lens_cl}, "#include \"lens.cl\"",
                                     embedded::lens_cl);
}

}  // namespace ferry
