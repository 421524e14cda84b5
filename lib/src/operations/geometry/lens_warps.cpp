// The warps that use a camera model. Each output pixel defines a ray, which the lens of the source
// camera projects to a position in the input.

#include <opencv2/core.hpp>

#include <ferry/warps.hpp>

#include "camera/lens_parameters.hpp"
#include "camera/rotation.hpp"
#include "operations/camera_parameters.hpp"
#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

/// Returns a warp that projects a ray through `source`. For the output pixel (x, y), the ray is
/// `to_source_ray` times (x, y, 1), or times the unprojection by `nonlinear_target` if that is set.
stage make_lens_stage(const image_spec& input, const camera& source, cv::Size size,
                      const cv::Matx33d& to_source_ray,
                      const std::optional<camera>& nonlinear_target, const sampling& options) {
    static_cast<void>(source.for_size(input.size));  // Throws if calibrated for another size.
    stage warp =
        detail::make_sampling_stage(stage::kind::warp, input, size, options, border::constant);
    // A panorama has a seam.
    warp.map = nonlinear_target || detail::is_panorama(source.model()) ? stage::shape::any
                                                                       : stage::shape::smooth;
    warp.parameters = {detail::make_lens_parameter("source", source),
                       {"m", detail::to_finite_floats("the view matrix", to_source_ray.val)}};
    // Without a rotation the rays already have z = 1, so the kernel can skip the division.
    const bool has_unit_z = !nonlinear_target && source.model() <= lens_model::radial_tangential &&
                            cv::norm(to_source_ray.row(2) - cv::Matx13d{0, 0, 1}) < 1e-14;
    warp.parameters.push_back({"has_unit_z", {has_unit_z ? 1.0F : 0.0F}});
    if (nonlinear_target) {
        warp.parameters.push_back(detail::make_lens_parameter("target", *nonlinear_target));
        warp.code =
            "    const ferry_xyz r = ferry_unproject_pixel((const ferry_lens*)target, "
            "(ferry_xy){x, y});";
    } else {
        warp.code = "    const ferry_xyz r = {x, y, (real)(1.0f)};";
    }
    warp.code += R"(
    const ferry_xyz ray = {m[0] * r.x + (m[1] * r.y + m[2] * r.z),
                           m[3] * r.x + (m[4] * r.y + m[5] * r.z),
                           m[6] * r.x + (m[7] * r.y + m[8] * r.z)};
    const ferry_lens* lens = (const ferry_lens*)source;
    const ferry_xy projected = ferry_map_plane_to_pixel(
        lens, has_unit_z != 0 ? (ferry_xy){ray.x, ray.y} : ferry_project_to_plane(lens, ray));
    x = projected.x;
    y = projected.y;)";
    warp.to_input = [=](cv::Point2d position) {
        constexpr double invalid = std::numeric_limits<double>::quiet_NaN();
        const auto ray = nonlinear_target ? nonlinear_target->unproject(position)
                                          : cv::Vec3d{position.x, position.y, 1};
        return detail::project_for_warp(source,
                                        to_source_ray * ray.value_or(cv::Vec3d::all(invalid)));
    };
    return warp;
}

/// Returns a step that warps from `source` to `target`, which share their optical center.
step make_reprojection_step(std::string name, const camera& source, const camera& target,
                            const cv::Matx33d& rotation, const sampling& options) {
    return detail::make_single_stage_step(std::move(name), [=](const image_spec& input) {
        detail::require_rotation(rotation);
        if (input.format.order == layout::depth && rotation(2, 2) < 1 - 1e-12) {
            detail::fail(
                "rotation(2, 2) is {}, expected 1: rotating the optical axis would change the "
                "distances in a depth image",
                rotation(2, 2));
        }
        const camera view = target.size().empty() ? target.for_size(input.size) : target;
        const bool is_pinhole = view.model() == lens_model::pinhole;
        const cv::Matx33d to_source_ray =
            rotation.inv() * (is_pinhole ? view.intrinsics().matrix().inv() : cv::Matx33d::eye());
        stage warp = make_lens_stage(input, source, view.size(), to_source_ray,
                                     is_pinhole ? std::nullopt : std::optional{view}, options);
        warp.output.camera = view;
        return warp;
    });
}

}  // namespace

step undistort(const camera& source, const sampling& options) {
    return undistort(source, source.undistorted(), options);
}

step undistort(const camera& source, const camera& target, const sampling& options) {
    return make_reprojection_step("undistort", source, target, cv::Matx33d::eye(), options);
}

step reproject(const camera& source, const camera& target, const cv::Matx33d& rotation,
               const sampling& options) {
    return make_reprojection_step("reproject", source, target, rotation, options);
}

step rectify(const camera& source, const rectification& view, const sampling& options) {
    return make_reprojection_step("rectify", source, view.camera, view.rotation, options);
}

step ground_view(const camera& source, const pose& camera_pose, const ground_grid& ground,
                 const sampling& options) {
    return detail::make_single_stage_step("ground_view", [=](const image_spec& input) {
        const cv::Matx33d to_world =
            detail::make_matrix_from_rows(ground.across, ground.down,
                                          ground.origin - camera_pose.position())
                .t();
        return make_lens_stage(input, source, ground.size,
                               camera_pose.inverse().rotation() * to_world, std::nullopt, options);
    });
}

}  // namespace ferry
