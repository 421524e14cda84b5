#include "calibration/value_readers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <opencv2/core/affine.hpp>
#include <opencv2/core/quaternion.hpp>

#include "calibration/text.hpp"
#include "camera/coefficient_count.hpp"

namespace ferry::detail {
namespace {

/// The largest accepted difference of a quaternion's norm from 1. It allows for components that
/// were rounded to two decimals.
constexpr double quaternion_tolerance = 0.02;

/// Reads and validates a 3x3 rotation matrix or a rotation vector.
cv::Matx33d read_rotation(const document_node& value) {
    const std::vector<double> values = value.get_numbers();
    const cv::Matx33d rotation = values.size() == 3
                                     ? cv::Affine3d{cv::Vec3d{values.data()}}.rotation()
                                     : value.get_matrix<3, 3>();
    // Constructing a pose validates the rotation.
    with_error_context(value.key, [&] { return pose::from_extrinsics(rotation, {}); });
    return rotation;
}

}  // namespace

void for_each_item(const document_node& list,
                   const std::function<void(const document_node&)>& visit) {
    for (std::size_t index = 0; index < list.children.size(); ++index) {
        with_error_context(std::format("{}[{}]", list.key, index),
                           [&] { visit(list.children[index]); });
    }
}

bool has_any_key(const document_node& parent, std::string_view keys, const std::string& prefix) {
    return std::ranges::any_of(split_tokens(keys), [&](std::string_view key) {
        return parent.has({prefix + std::string{key}});
    });
}

std::vector<double> read_numbers(const document_node& parent, std::string_view keys,
                                 const std::string& prefix) {
    std::vector<double> values;
    for (const std::string_view key : split_tokens(keys)) {
        values.push_back(parent.at({prefix + std::string{key}}).get_number());
    }
    return values;
}

std::vector<double> read_numbers_or_zeros(const document_node& parent, std::string_view keys) {
    std::vector<double> values;
    for (const std::string_view key : split_tokens(keys)) {
        const document_node* const member = parent.find({std::string{key}});
        values.push_back(member != nullptr ? member->get_number() : 0);
    }
    return values;
}

double read_non_negative(const document_node& value) {
    const double number = value.get_number();
    if (number < 0) {
        fail("{}: must not be negative, got {}", value.key, number);
    }
    return number;
}

intrinsics read_intrinsics(const document_node& parent, const std::string& prefix) {
    const std::vector<double> values = read_numbers(parent, "fx fy cx cy", prefix);
    return make_validated_intrinsics(
        parent.at({prefix + "fx"}),
        intrinsics{values[0], values[1], values[2], values[3]}.matrix());
}

key_aliases make_side_keys(std::string_view side, std::initializer_list<std::string_view> stems) {
    key_aliases keys;
    for (const std::string_view stem : stems) {
        keys.push_back(std::format("{}{}", stem, side));
        keys.push_back(std::format("{}{}", side, stem));
    }
    return keys;
}

int to_pixel_count(double pixels) {
    if (pixels < 0 || pixels > std::numeric_limits<int>::max() || pixels != std::floor(pixels)) {
        fail("expected a non-negative integer number of pixels, got {}", pixels);
    }
    return static_cast<int>(pixels);
}

cv::Size to_size(double width, double height) {
    if ((width == 0) != (height == 0)) {
        fail("the image size must be positive or 0x0, got {}x{}", width, height);
    }
    return {to_pixel_count(width), to_pixel_count(height)};
}

std::optional<cv::Size> read_size(const document_node& parent, const key_aliases& width_keys,
                                  const key_aliases& height_keys) {
    if (!parent.find(width_keys) && !parent.find(height_keys)) {
        return {};
    }
    const document_node& width = parent.at(width_keys);
    const document_node& height = parent.at(height_keys);
    const cv::Vec2d dimensions{width.get_number(), height.get_number()};
    return with_error_context(width.key + ", " + height.key,
                              [&] { return to_size(dimensions[0], dimensions[1]); });
}

cv::Size read_size_value(const document_node& value) {
    if (const auto size = with_error_context(
            value.key, [&] { return read_size(value, {"width"}, {"height"}); })) {
        return *size;
    }
    const std::vector<double> dimensions = value.get_numbers(2);
    return with_error_context(value.key, [&] { return to_size(dimensions[0], dimensions[1]); });
}

cv::Size read_image_size(const document_node& parent, std::string_view side) {
    const auto separate_size =
        read_size(parent, make_side_keys(side, {"image_width", "img_width", "frame_width"}),
                  make_side_keys(side, {"image_height", "img_height", "frame_height"}));
    if (const document_node* const size_node =
            parent.find(make_side_keys(side, {"resolution", "camera_resolution", "image_size",
                                              "img_size", "frame_size", "DIM"}))) {
        const cv::Size size = read_size_value(*size_node);
        if (separate_size && *separate_size != size) {
            fail("{}: {}x{} contradicts the width and height keys, which give {}x{}",
                 size_node->key, size.width, size.height, separate_size->width,
                 separate_size->height);
        }
        return size;
    }
    // A plain "width" is used last: in a file that also has the keys above, it is the width of the
    // calibration board.
    if (const auto size = separate_size ? separate_size
                                        : read_size(parent, make_side_keys(side, {"width"}),
                                                    make_side_keys(side, {"height"}))) {
        return *size;
    }
    return side.empty() ? cv::Size{} : read_image_size(parent);
}

intrinsics make_validated_intrinsics(const document_node& source, const cv::Matx33d& matrix) {
    return with_error_context(
        source.key, [&] { return camera{{}, intrinsics::from_matrix(matrix)}.intrinsics(); });
}

lens_model read_lens_model(const document_node& name) {
    return normalize_key(name.text) == "none"
               ? lens_model::pinhole
               : with_error_context(name.key, [&] { return parse_lens_model(name.text); });
}

lens_model combine_models(lens_model projection, const document_node& distortion_name) {
    const lens_model distortion = read_lens_model(distortion_name);
    if (projection == lens_model::pinhole) {
        return distortion;
    }
    if (distortion == projection || distortion == lens_model::pinhole ||
        (projection == lens_model::unified && distortion == lens_model::radial_tangential)) {
        return projection;
    }
    fail("{}: {} is not supported with the {} camera model", distortion_name.key,
         distortion_name.text, to_string(projection));
}

camera read_distorted_camera(const document_node& coefficients, cv::Size size,
                             const intrinsics& parameters, lens_model model) {
    std::vector<double> distortion = coefficients.get_numbers();
    if (model != lens_model::radial_tangential) {
        const std::size_t max_count = get_max_coefficient_count(model);
        while (distortion.size() > max_count && distortion.back() == 0) {
            distortion.pop_back();
        }
    }
    return with_error_context(coefficients.key,
                              [&] { return camera{size, parameters, model, distortion}; });
}

pose read_mount(const document_node& rotation, const document_node& translation) {
    return pose::from_extrinsics(read_rotation(rotation),
                                 cv::Vec3d{translation.get_numbers(3).data()});
}

pose read_transform(const document_node& value, axes convention) {
    const std::vector<double> values = value.get_numbers();
    cv::Matx44d matrix = cv::Matx44d::eye();
    std::ranges::copy(values.size() == 12 ? values : value.get_numbers(16), matrix.val);
    return with_error_context(value.key,
                              [&] { return pose::from_camera_to_world(matrix, convention); });
}

pose make_quaternion_pose(std::span<const double, 7> values) {
    const cv::Quatd orientation{values[6], values[3], values[4], values[5]};
    if (std::abs(orientation.norm() - 1) > quaternion_tolerance) {
        fail("the quaternion's norm must be within {} of 1, got {:g}", quaternion_tolerance,
             orientation.norm());
    }
    const cv::Affine3d to_world{orientation.toRotMat3x3(), cv::Vec3d{values.data()}};
    return pose::from_camera_to_world(to_world.matrix, axes::opencv);
}

rectification read_rectification(const document_node& rotation, const document_node& projection,
                                 cv::Size size) {
    const cv::Matx33d matrix = projection.get_matrix<3, 4>().get_minor<3, 3>(0, 0);
    return {.camera = {size, make_validated_intrinsics(projection, matrix)},
            .rotation = read_rotation(rotation)};
}

void store_rectification(rig_camera& target,
                         const std::function<std::optional<rectification>()>& read) {
    try {
        target.rectified = read();
    } catch (const error& cause) {
        target.rectification_error = cause.what();
    }
}

cv::Vec3d read_projection_offset(const document_node& projection, const rectification& view) {
    return view.camera.intrinsics().matrix().inv() *
           cv::Vec3d{projection.get_matrix<3, 4>().col(3).val};
}

pose make_rectified_mount(const rectification& view, const cv::Vec3d& offset) {
    return pose::from_extrinsics(view.rotation.t(), view.rotation.t() * offset);
}

void set_mounts_from_projections(rig_camera& first, rig_camera& second,
                                 const document_node& document, const key_aliases& first_keys,
                                 const key_aliases& second_keys) {
    if (!first.rectified || !second.rectified) {
        return;
    }
    const cv::Vec3d offset = read_projection_offset(document.at(second_keys), *second.rectified) -
                             read_projection_offset(document.at(first_keys), *first.rectified);
    if (offset != cv::Vec3d{}) {
        first.mount.emplace();
        second.mount = make_rectified_mount(*first.rectified, {}).inverse() *
                       make_rectified_mount(*second.rectified, offset);
    }
}

void merge_identical_views(std::vector<rig_camera>& views) {
    if (views.size() > 1 && std::ranges::all_of(views, [&](const rig_camera& view) {
            return view.camera == views[0].camera;
        })) {
        views.erase(views.begin() + 1, views.end());
        views[0].name.clear();
        views[0].mount.reset();
    }
}

}  // namespace ferry::detail
