#include <algorithm>
#include <cmath>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

// Reads ORB-SLAM's settings files. The first camera's keys have the prefix "Camera." in ORB-SLAM2
// and early ORB-SLAM3, and "Camera1." in file version 1.0.

namespace ferry::detail {
namespace {

/// Returns the normalized value of Camera.type. It defaults to "pinhole", since ORB-SLAM2 has no
/// such key.
std::string get_camera_type(const document_node& document) {
    const document_node* const type = document.find({"Camera.type"});
    std::string name = type != nullptr ? normalize_key(type->text) : "pinhole";
    if (name != "pinhole" && name != "rectified" && name != "kannalabrandt8") {
        fail("Camera.type: expected PinHole, Rectified or KannalaBrandt8, got \"{:.40}\"",
             type->text);
    }
    return name;
}

camera read_orb_camera(const document_node& document, const std::string& prefix) {
    const std::string type = get_camera_type(document);
    const intrinsics parameters = read_intrinsics(document, prefix);
    const cv::Size size =
        read_size(document, {"Camera.width"}, {"Camera.height"}).value_or(cv::Size{});
    if (type == "kannalabrandt8") {
        return {size, parameters, lens_model::fisheye,
                read_numbers(document, "k1 k2 k3 k4", prefix)};
    }
    if (type == "rectified" || !has_any_key(document, "k1 k2 p1 p2", prefix)) {
        return {size, parameters};
    }
    const bool has_k3 = document.has({prefix + "k3"});
    return {size, parameters, lens_model::radial_tangential,
            read_numbers(document, has_k3 ? "k1 k2 p1 p2 k3" : "k1 k2 p1 p2", prefix)};
}

/// Reads the unrectified cameras and their rectifications from LEFT.* and RIGHT.*. The keys
/// Camera.* are ignored, since they repeat LEFT.P.
parsed_file read_unrectified_pair(const document_node& document) {
    parsed_file result;
    for (const std::string side : {"LEFT", "RIGHT"}) {
        const document_node& matrix = document.at({side + ".K"});
        const cv::Size size =
            read_size(document, {side + ".width"}, {side + ".height"}).value_or(cv::Size{});
        rig_camera& entry = result.cameras.emplace_back(
            normalize_key(side),
            read_distorted_camera(document.at({side + ".D"}), size,
                                  make_validated_intrinsics(matrix, matrix.get_matrix<3, 3>()),
                                  lens_model::radial_tangential));
        store_rectification(entry, [&] {
            return read_rectification(document.at({side + ".R"}), document.at({side + ".P"}), size);
        });
    }
    set_mounts_from_projections(result.cameras[0], result.cameras[1], document, {"LEFT.P"},
                                {"RIGHT.P"});
    return result;
}

/// Returns the baseline of a pair whose images are already rectified, or 0 if the file describes no
/// such pair.
double read_rectified_baseline(const document_node& document, const camera& left) {
    if (left.model() == lens_model::fisheye ||
        std::ranges::any_of(left.distortion(), [](double value) { return value != 0; })) {
        return 0;
    }
    if (const document_node* const baseline = document.find({"Stereo.b"})) {
        return baseline->get_number();
    }
    const document_node* const baseline_times_fx = document.find({"Camera.bf"});
    return baseline_times_fx != nullptr ? baseline_times_fx->get_number() / left.intrinsics().fx
                                        : 0;
}

/// Returns the second camera of a stereo pair, mounted relative to `left`.
std::optional<rig_camera> read_right_camera(const document_node& document, rig_camera& left) {
    if (document.has({"Camera2.fx"}) && get_camera_type(document) != "rectified") {
        return rig_camera{"right", read_orb_camera(document, "Camera2."),
                          read_transform(document.at({"Stereo.T_c1_c2", "Tlr"}))};
    }
    // In an RGB-D file, the baseline is that of a virtual camera, which has no images.
    const double baseline =
        left.depth_units_per_metre ? 0 : read_rectified_baseline(document, left.camera);
    if (baseline == 0) {
        return {};
    }
    left.rectified = {left.camera.undistorted(), cv::Matx33d::eye()};
    return rig_camera{"right", left.camera,
                      pose::from_extrinsics(cv::Matx33d::eye(), {-baseline, 0, 0}), left.rectified};
}

std::optional<double> read_depth_map_factor(const document_node& document) {
    const document_node* const factor = document.find({"RGBD.DepthMapFactor", "DepthMapFactor"});
    if (factor == nullptr) {
        return {};
    }
    const double value = read_non_negative(*factor);
    return value < 1e-5 ? 1 : value;  // ORB-SLAM's tracker treats a factor near 0 as 1.
}

}  // namespace

parsed_file read_orb_slam(const document_node& document) {
    if (document.has({"LEFT.K"})) {
        return read_unrectified_pair(document);
    }
    const std::string prefix =
        has_any_key(document, "fx fy cx cy", "Camera1.") ? "Camera1." : "Camera.";
    if (!has_any_key(document, "fx fy cx cy", prefix)) {
        return {};
    }
    rig_camera left{.name = {},
                    .camera = read_orb_camera(document, prefix),
                    .depth_units_per_metre = read_depth_map_factor(document)};
    const document_node* const to_body = document.find({"IMU.T_b_c1", "Tbc"});
    if (to_body != nullptr) {
        left.mount = read_transform(*to_body);
    }
    const reference_frame frame =
        to_body != nullptr ? reference_frame::body : reference_frame::file;
    std::optional<rig_camera> right = read_right_camera(document, left);
    if (!right) {
        return {{left}, frame};
    }
    left.name = "left";
    const pose left_mount = left.mount.value_or(pose{});
    left.mount = left_mount;
    right->mount = left_mount * right->mount.value_or(pose{});
    return {{left, *right}, frame};
}

}  // namespace ferry::detail
