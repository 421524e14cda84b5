// The point steps that map between pixels, rays and world points.

#include "operations/points/ray_steps.hpp"

#include <ferry/device_camera.hpp>

#include "operations/camera_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

using detail::make_lens_parameter;
using detail::make_single_stage_step;

parameter make_to_world_parameter(const pose& camera_pose) {
    return detail::make_transform_parameter("to_world", camera_pose.camera_to_world(axes::opencv));
}

void require_input_format(const image_spec& input, const format& expected) {
    if (input.format != expected) {
        detail::fail("the input must be {}", expected.name());
    }
}

/// Returns a stage that computes the world ray through the pixel position `pixel_position`.
stage make_unprojection_stage(const image_spec& input, const camera& calibration,
                              const pose& camera_pose, std::string_view pixel_position) {
    return {
        .output = {format::xyz32f, input.size},
        .code = std::format(
            R"(    const ferry_xyz ray = ferry_unproject_pixel((const ferry_lens*)lens, (ferry_xy){{{}}});
    p = point_to_pixel(rotate_vector(to_world, ray));)",
            pixel_position),
        .parameters = {make_lens_parameter("lens", calibration),
                       make_to_world_parameter(camera_pose)}};
}

}  // namespace

step pixel_rays(const camera& calibration, const pose& camera_pose) {
    return make_single_stage_step("pixel_rays", [=](const image_spec& input) {
        stage result =
            make_unprojection_stage(input, calibration.for_size(input.size), camera_pose, "x, y");
        result.reads_position = true;
        return result;
    });
}

step unproject_pixels(const camera& calibration, const pose& camera_pose) {
    return make_single_stage_step("unproject_pixels", [=](const image_spec& input) {
        require_input_format(input, format::pair32f);
        return make_unprojection_stage(input, calibration, camera_pose, "c[0], c[1]");
    });
}

step project_points(const camera& calibration, const pose& camera_pose) {
    return make_single_stage_step("project_points", [=](const image_spec& input) {
        require_input_format(input, format::xyz32f);
        return stage{
            .output = {format::pair32f, input.size},
            .code =
                R"(    // Subtracting the camera's position first preserves precision far from the world's origin.
    const ferry_xyz offset = {c[0] - to_world[3], c[1] - to_world[7], c[2] - to_world[11]};
    const ferry_xy projected =
        ferry_project_point((const ferry_lens*)lens, rotate_vector(to_camera, offset));
    const real nan_unless_finite = (projected.x - projected.x) + (projected.y - projected.y);
    c[0] = projected.x + nan_unless_finite;
    c[1] = projected.y + nan_unless_finite;)",
            .parameters = {make_lens_parameter("lens", calibration),
                           make_to_world_parameter(camera_pose),
                           detail::make_transform_parameter(
                               "to_camera", camera_pose.world_to_camera(axes::opencv))}};
    });
}

step detail::rotate_rays(const pose& camera_pose) {
    return make_single_stage_step("rotate_rays", [=](const image_spec& input) {
        return stage{.output = input,
                     .code = "    p = point_to_pixel(rotate_vector(to_world, pixel_to_point(p)));",
                     .parameters = {make_to_world_parameter(camera_pose)}};
    });
}

}  // namespace ferry
