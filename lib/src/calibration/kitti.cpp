// Reads KITTI's calib_cam_to_cam.txt, and the calib.txt of its odometry, object and tracking
// benchmarks.

#include <set>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

/// Returns the camera names: the "nn" of every key S_nn, K_nn or D_nn.
std::set<std::string> find_kitti_camera_names(const document_node& document) {
    std::set<std::string> names;
    for (const document_node& member : document.children) {
        const std::string& key = member.normalized_key;
        if (key.size() == 3 && key.find_first_of("skd") == 0 && key.find_last_not_of(digits) == 0) {
            names.insert(key.substr(1));
        }
    }
    return names;
}

rig_camera read_kitti_camera(const document_node& document, const std::string& name) {
    const auto has_member = [&](const char* stem) { return document.has({stem + name}); };
    const auto get_member = [&](const char* stem) -> const document_node& {
        return document.at({stem + name});
    };

    const intrinsics parameters =
        make_validated_intrinsics(get_member("K_"), get_member("K_").get_matrix<3, 3>());
    rig_camera result{
        name, read_distorted_camera(get_member("D_"), read_size_value(get_member("S_")), parameters,
                                    lens_model::radial_tangential)};
    if (has_member("R_") || has_member("T_")) {
        result.mount = read_mount(get_member("R_"), get_member("T_"));
    }
    if (has_member("R_rect_") || has_member("P_rect_") || has_member("S_rect_")) {
        store_rectification(result, [&] {
            return read_rectification(get_member("R_rect_"), get_member("P_rect_"),
                                      read_size_value(get_member("S_rect_")));
        });
    }
    return result;
}

/// Reads a camera of calib.txt. The images are already rectified, so the file has only a projection
/// matrix for each camera.
rig_camera read_kitti_projection(const document_node& projection) {
    const cv::Matx33d matrix = projection.get_matrix<3, 4>().get_minor<3, 3>(0, 0);
    const rectification view{{{}, make_validated_intrinsics(projection, matrix)},
                             cv::Matx33d::eye()};
    return {projection.key, view.camera,
            make_rectified_mount(view, read_projection_offset(projection, view)), view};
}

}  // namespace

parsed_file read_kitti(const document_node& document) {
    parsed_file result;
    for (const std::string& name : find_kitti_camera_names(document)) {
        result.cameras.push_back(read_kitti_camera(document, name));
    }
    return result;
}

parsed_file read_kitti_odometry(const document_node& document) {
    parsed_file result;
    // OpenCV's stereo extrinsics also have P1 and P2, but together with rotations.
    if (has_stereo_extrinsics(document) || has_any_key(document, "R1 R2")) {
        return result;
    }
    for (const char* const key : {"P0", "P1", "P2", "P3"}) {
        // A single number under p1 or p2 is a distortion coefficient.
        if (const document_node* const projection = document.find({key});
            projection != nullptr && split_tokens(projection->text).size() > 1) {
            result.cameras.push_back(read_kitti_projection(*projection));
        }
    }
    return result;
}

}  // namespace ferry::detail
