#include <algorithm>
#include <array>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

// Reads nerfstudio's transforms.json. Each intrinsic value is either at the top level or in every
// frame. If it is in both, the top-level value takes precedence, as in nerfstudio.

namespace ferry::detail {
namespace {

/// Returns nerfstudio's list of frames, or null if `document` has none.
const document_node* find_frames(const document_node& document) {
    const document_node* const frames = document.find({"frames"});
    const bool has_poses = frames != nullptr && !frames->children.empty() &&
                           frames->children[0].has({"transform_matrix"});
    return has_poses ? frames : nullptr;
}

pose read_frame_pose(const document_node& frame) {
    return read_transform(frame.at({"transform_matrix"}), axes::opengl);
}

/// Reads `count` distortion coefficients in nerfstudio's order: k1 k2 k3 k4 p1 p2, or the 12 of
/// fisheye624.
std::vector<double> read_frame_coefficients(const document_node& document,
                                            const document_node& frame, std::size_t count) {
    const document_node& parent =
        has_any_key(document, "k1 k2 k3 p1 p2 distortion_params") ? document : frame;
    if (const document_node* const list = parent.find({"distortion_params"})) {
        return list->get_numbers(count);
    }
    return count == 6 ? read_numbers_or_zeros(parent, "k1 k2 k3 k4 p1 p2")
                      : parent.at({"distortion_params"}).get_numbers();
}

lens_model read_frame_model(const document_node& document, const document_node& frame) {
    const document_node* name = document.find({"camera_model"});
    name = name != nullptr ? name : frame.find({"camera_model"});
    if (name == nullptr) {
        const document_node* const flag =
            document.find({"is_fisheye"});  // Instant NGP writes this key.
        return flag != nullptr && flag->text == "true" ? lens_model::fisheye
                                                       : lens_model::radial_tangential;
    }
    const std::string type = normalize_key(name->text);
    if (type == "opencvfisheye" || type == "fisheye624") {
        return type == "fisheye624" ? lens_model::fisheye624 : lens_model::fisheye;
    }
    constexpr std::array<std::string_view, 5> perspective_types{"simplepinhole", "pinhole",
                                                                "simpleradial", "radial", "opencv"};
    if (!std::ranges::contains(perspective_types, type)) {
        fail("camera_model: \"{:.40}\" is not supported", name->text);
    }
    return lens_model::radial_tangential;
}

/// Constructs a camera from the coefficients `c`, which are in nerfstudio's order. A fisheye with
/// tangential terms needs the thin prism fisheye model.
camera make_distorted_camera(cv::Size size, const intrinsics& parameters, lens_model model,
                             const std::vector<double>& c) {
    if (model == lens_model::fisheye624) {
        return {size, parameters, model, c};
    }
    if (model == lens_model::fisheye) {
        return c[4] == 0 && c[5] == 0 ? camera{size, parameters, model, {c[0], c[1], c[2], c[3]}}
                                      : camera{size,
                                               parameters,
                                               lens_model::thin_prism_fisheye,
                                               {c[0], c[1], c[4], c[5], c[2], c[3], 0, 0}};
    }
    if (c[3] != 0) {
        fail("k4: must be 0, got {}; the radial-tangential model has no r^8 term", c[3]);
    }
    return c == std::vector<double>(6)
               ? camera{size, parameters}
               : camera{size, parameters, model, {c[0], c[1], c[4], c[5], c[2]}};
}

camera read_frame_camera(const document_node& document, const document_node& frame) {
    const auto read_value = [&](const std::string& key) {
        return (document.has({key}) ? document : frame).at({key}).get_number();
    };
    const lens_model model = read_frame_model(document, frame);
    const intrinsics parameters{.fx = read_value("fl_x"),
                                .fy = read_value("fl_y"),
                                .cx = read_value("cx") - corner_origin_offset,
                                .cy = read_value("cy") - corner_origin_offset};
    const double width = read_value("w");
    return make_distorted_camera(
        to_size(width, read_value("h")), parameters, model,
        read_frame_coefficients(document, frame, model == lens_model::fisheye624 ? 12 : 6));
}

}  // namespace

parsed_file read_nerfstudio(const document_node& document) {
    parsed_file result{.unit = length_unit::arbitrary};
    if (const document_node* const frames = find_frames(document)) {
        for_each_item(*frames, [&](const document_node& frame) {
            const document_node* const path = frame.find({"file_path"});
            result.cameras.push_back({path != nullptr ? path->text : "",
                                      read_frame_camera(document, frame), read_frame_pose(frame)});
        });
    } else if (document.has({"fl_x"})) {
        result.cameras.push_back({"", read_frame_camera(document, {})});
    }
    merge_identical_views(result.cameras);
    for (rig_camera& entry : result.cameras) {
        entry.ignores_exif_orientation = true;
    }
    return result;
}

std::vector<timed_pose> read_nerfstudio_poses(const document_node& document) {
    std::vector<timed_pose> poses;
    if (const document_node* const frames = find_frames(document)) {
        for_each_item(*frames, [&](const document_node& frame) {
            const document_node* const time = frame.find({"time"});
            poses.push_back(
                {time != nullptr ? time->get_number() : static_cast<double>(poses.size()),
                 read_frame_pose(frame)});
        });
    }
    return poses;
}

}  // namespace ferry::detail
