#include <algorithm>
#include <cmath>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

// Reads Open3D's JSON camera files, whose matrices are in column-major order.

namespace ferry::detail {
namespace {

/// Returns true for a PinholeCameraIntrinsic.
bool is_open3d_intrinsic(const document_node& parent) {
    // OpenCV files may have this key too, but there it is a list of 3 rows or is accompanied by
    // distortion coefficients.
    const document_node* const list = parent.find({"intrinsic_matrix"});
    const bool has_distortion =
        std::ranges::any_of(parent.children, [](const document_node& member) {
            return member.normalized_key.starts_with("dist") || member.normalized_key == "d" ||
                   member.normalized_key == "k1";
        });
    return list != nullptr && list->is_list && list->children.size() != 3 && !has_distortion;
}

/// Returns true for a PinholeCameraParameters.
bool is_open3d_parameters(const document_node& parent) {
    const document_node* const intrinsic = parent.find({"intrinsic"});
    return intrinsic != nullptr && is_open3d_intrinsic(*intrinsic);
}

/// Returns the list of views if `document` is a PinholeCameraTrajectory, and otherwise null.
const document_node* find_open3d_views(const document_node& document) {
    const document_node* const views = document.find({"parameters"});
    const bool has_views = views != nullptr && views->is_list && !views->children.empty() &&
                           is_open3d_parameters(views->children[0]);
    return has_views ? views : nullptr;
}

std::optional<double> read_depth_scale(const document_node& parent) {
    const document_node* const scale = parent.find({"depth_scale"});
    const double value = scale != nullptr ? read_non_negative(*scale) : 0;
    if (!std::isnormal(value)) {
        return {};
    }
    // librealsense's depth_scale, which scripts copy into these files, is in metres per unit.
    return value < 1 ? 1 / value : value;
}

rig_camera read_open3d_intrinsic(const document_node& parent) {
    const document_node& list = parent.at({"intrinsic_matrix"});
    return {.name = {},
            .camera = {read_image_size(parent),
                       make_validated_intrinsics(list, list.get_matrix<3, 3>().t())},
            .depth_units_per_metre = read_depth_scale(parent)};
}

pose read_open3d_extrinsic(const document_node& view) {
    const document_node& extrinsic = view.at({"extrinsic"});
    const cv::Matx44d matrix = extrinsic.get_matrix<4, 4>().t();
    return with_error_context(extrinsic.key,
                              [&] { return pose::from_world_to_camera(matrix, axes::opencv); });
}

rig_camera read_open3d_parameters(const document_node& view) {
    rig_camera result = read_open3d_intrinsic(view.at({"intrinsic"}));
    result.mount = read_open3d_extrinsic(view);
    if (!result.depth_units_per_metre) {
        result.depth_units_per_metre = read_depth_scale(view);
    }
    return result;
}

}  // namespace

parsed_file read_open3d(const document_node& document) {
    parsed_file result{.frame = reference_frame::world};
    if (is_open3d_intrinsic(document)) {
        result.cameras.push_back(read_open3d_intrinsic(document));
    } else if (is_open3d_parameters(document)) {
        result.cameras.push_back(read_open3d_parameters(document));
    } else if (const document_node* const views = find_open3d_views(document)) {
        for_each_item(*views, [&](const document_node& view) {
            result.cameras.push_back(read_open3d_parameters(view));
        });
        merge_identical_views(result.cameras);
    }
    return result;
}

std::vector<timed_pose> read_open3d_poses(const document_node& document) {
    std::vector<timed_pose> poses;
    if (const document_node* const views = find_open3d_views(document)) {
        for_each_item(*views, [&](const document_node& view) {
            poses.push_back({static_cast<double>(poses.size()), read_open3d_extrinsic(view)});
        });
    }
    return poses;
}

}  // namespace ferry::detail
