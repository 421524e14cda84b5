#pragma once

// The steps from which depth_camera and compact() build their graphs.

#include <ferry/depth.hpp>

namespace ferry::detail {

/// Returns true if `calibration` projects like a pinhole, regardless of its lens model. It then
/// needs no ray table.
[[nodiscard]] bool has_pinhole_projection(const camera& calibration);

/// Returns a step whose pair32f result is the ray table of the pixel centers, or of the pixel
/// corners if `has_corners`. Only the size of its input matters.
[[nodiscard]] step make_ray_table_step(const camera& calibration, depth_measure measure,
                                       bool has_corners);

/// Returns depth_to_cloud(). If `has_ray_table`, the last side image is the table of pixel centers.
[[nodiscard]] step make_cloud_step(const camera& calibration, const pose& camera_pose,
                                   const depth_options& options, std::optional<format> color_format,
                                   bool has_ray_table);

/// Returns a step that renders a depth image of `source` as `target` would see it, in
/// `target_format`. `to_target` is the pose of `source` in the coordinates of `target`. Unless
/// `source` is a pinhole, the side images are its ray tables of the centers and of the corners.
[[nodiscard]] step make_registration_step(const camera& source, const camera& target,
                                          const pose& to_target, const depth_options& options,
                                          const format& target_format);

/// Returns a step that stores a cloud unchanged, with stores that suit its large points.
[[nodiscard]] step make_cloud_store_step();

/// Returns a step that writes the valid points of a cloud to one row of `capacity` points, and
/// their number to its side image, which has `count_format`. If `has_finite_or_nan_points`, a point
/// is valid if its z is.
[[nodiscard]] step make_compaction_step(int capacity, bool has_finite_or_nan_points);

/// The format of point_list::count().
inline constexpr format count_format{layout::mono, CV_32S};

}  // namespace ferry::detail
