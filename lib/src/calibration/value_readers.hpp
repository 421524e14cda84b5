#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <ferry/rig.hpp>

#include "calibration/node.hpp"

// Readers of the values that several calibration formats share: sizes, intrinsics, lens models,
// transforms and rectifications. An error message starts with the key of the invalid value.

namespace ferry::detail {

using optional_model = std::optional<lens_model>;

/// The coordinate of the first pixel's center in formats whose origin is the image's corner.
inline constexpr double corner_origin_offset = 0.5;

/// Calls `visit` with each item of `list`. An error is prefixed with the list's key and the item's
/// index.
void for_each_item(const document_node& list,
                   const std::function<void(const document_node&)>& visit);

// In the next three functions, `keys` is a space-separated list, and `prefix` is prepended to each
// key. read_numbers() throws for a missing key, and read_numbers_or_zeros() returns 0 for it.
[[nodiscard]] bool has_any_key(const document_node& parent, std::string_view keys,
                               const std::string& prefix = {});
[[nodiscard]] std::vector<double> read_numbers(const document_node& parent, std::string_view keys,
                                               const std::string& prefix = {});
[[nodiscard]] std::vector<double> read_numbers_or_zeros(const document_node& parent,
                                                        std::string_view keys);

[[nodiscard]] double read_non_negative(const document_node& value);

/// Reads and validates the members fx, fy, cx and cy.
[[nodiscard]] intrinsics read_intrinsics(const document_node& parent,
                                         const std::string& prefix = {});

/// Returns each of `stems` with `side` as a suffix and as a prefix. `side` identifies a camera of a
/// stereo pair, such as "1" or "left", and is empty for a single camera.
[[nodiscard]] key_aliases make_side_keys(std::string_view side,
                                         std::initializer_list<std::string_view> stems);

/// Converts `pixels` to an int. Throws unless it is a non-negative integer in the range of int.
[[nodiscard]] int to_pixel_count(double pixels);
/// Converts both values with to_pixel_count(). Throws if exactly one of them is 0.
[[nodiscard]] cv::Size to_size(double width, double height);
/// Reads a width and a height from two members of `parent`. Returns nullopt if it has neither.
[[nodiscard]] std::optional<cv::Size> read_size(const document_node& parent,
                                                const key_aliases& width_keys,
                                                const key_aliases& height_keys);
/// Reads a size from a list of two numbers, or from a mapping with `width` and `height`.
[[nodiscard]] cv::Size read_size_value(const document_node& value);
/// Reads the image size from any of its known keys. It prefers the keys of `side` to those without
/// a side, and returns 0x0 if there are none.
[[nodiscard]] cv::Size read_image_size(const document_node& parent, std::string_view side = {});

/// Converts `matrix` to intrinsics and validates them as camera's constructor does, so that an
/// error can name the key of `source`.
[[nodiscard]] intrinsics make_validated_intrinsics(const document_node& source,
                                                   const cv::Matx33d& matrix);

/// Parses the name of a lens model. "none" means the pinhole model.
[[nodiscard]] lens_model read_lens_model(const document_node& name);
/// Returns the lens model that combines `projection` with the distortion that `distortion_name`
/// names, for files that specify them separately. Throws if no model does.
[[nodiscard]] lens_model combine_models(lens_model projection,
                                        const document_node& distortion_name);

/// Reads the distortion `coefficients` and constructs the camera. Trailing zeros beyond the count
/// that `model` takes are dropped, except for the radial-tangential model, whose coefficient count
/// selects the variant.
[[nodiscard]] camera read_distorted_camera(const document_node& coefficients, cv::Size size,
                                           const intrinsics& parameters, lens_model model);

/// Reads a mount from the R and T of x_camera = R x_rig + T. R may be a rotation vector.
[[nodiscard]] pose read_mount(const document_node& rotation, const document_node& translation);
/// Reads a 3x4 or 4x4 transform, as the pose of its source frame in its target frame.
[[nodiscard]] pose read_transform(const document_node& value, axes convention = axes::opencv);
/// Returns the pose for the camera-to-world `values` "tx ty tz qx qy qz qw". Throws unless the
/// quaternion's norm is close to 1.
[[nodiscard]] pose make_quaternion_pose(std::span<const double, 7> values);

/// Reads a rectification from its rotation and its 3x4 projection matrix.
[[nodiscard]] rectification read_rectification(const document_node& rotation,
                                               const document_node& projection, cv::Size size);
/// Sets `target.rectified` to the result of `read`, or `target.rectification_error` if that throws.
void store_rectification(rig_camera& target,
                         const std::function<std::optional<rectification>()>& read);

/// Returns the t of a projection matrix K [I | t], where K is the camera matrix of `view`.
[[nodiscard]] cv::Vec3d read_projection_offset(const document_node& projection,
                                               const rectification& view);
/// Returns the mount of a camera whose rectified `view` has the rig's orientation and is at the
/// position `-offset`.
[[nodiscard]] pose make_rectified_mount(const rectification& view, const cv::Vec3d& offset);
/// Sets the mounts of a stereo pair from the projection matrices under `first_keys` and
/// `second_keys`, with `first` as the origin. Does nothing unless both cameras have a rectification
/// and the projections have a non-zero baseline.
void set_mounts_from_projections(rig_camera& first, rig_camera& second,
                                 const document_node& document, const key_aliases& first_keys,
                                 const key_aliases& second_keys);

/// If there are several `views` and all have the same camera, replaces them with one view that has
/// no name and no mount.
void merge_identical_views(std::vector<rig_camera>& views);

}  // namespace ferry::detail
