// Reads Kalibr's camchain files and EuRoC's sensor.yaml, which describe a camera with the same
// keys.

#include <algorithm>
#include <utility>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

/// Reads `list`, which holds the projection parameters of `model` followed by fx, fy, cx and cy.
intrinsics read_kalibr_intrinsics(const document_node& list, lens_model model) {
    std::vector<double intrinsics::*> members;
    if (model == lens_model::unified) {
        members = {&intrinsics::xi};
    } else if (model == lens_model::double_sphere) {
        members = {&intrinsics::xi, &intrinsics::alpha};
    } else if (model == lens_model::extended_unified) {
        members = {&intrinsics::alpha, &intrinsics::beta};
    }
    const std::vector<double> values = list.get_numbers(members.size() + 4);
    const auto pinhole = std::span{values}.last<4>();
    intrinsics parameters{pinhole[0], pinhole[1], pinhole[2], pinhole[3]};
    for (std::size_t index = 0; index < members.size(); ++index) {
        parameters.*members[index] = values[index];
    }
    return with_error_context(list.key, [&] {
        return camera{{}, parameters, members.empty() ? lens_model::pinhole : model}.intrinsics();
    });
}

/// Returns the pose of `sensor` relative to the body or IMU, if the file has it.
std::optional<pose> read_body_mount(const document_node& sensor) {
    if (const document_node* const from_body = sensor.find({"T_cam_imu"})) {
        return read_transform(*from_body).inverse();
    }
    if (const document_node* const to_body = sensor.find({"T_imu_cam", "T_BS"})) {
        return read_transform(*to_body);
    }
    return {};
}

rig_camera read_sensor(const document_node& sensor, const std::string& name) {
    const lens_model projection = read_lens_model(sensor.at({"camera_model"}));
    const document_node& distortion_name = sensor.at({"distortion_model"});
    const lens_model model = combine_models(projection, distortion_name);
    const intrinsics parameters = read_kalibr_intrinsics(sensor.at({"intrinsics"}), model);
    const cv::Size size = read_size_value(sensor.at({"resolution"}));
    const key_aliases coefficient_keys{"distortion_coeffs", "distortion_coefficients"};
    const bool is_undistorted = read_lens_model(distortion_name) == lens_model::pinhole;
    return {
        .name = name,
        .camera = is_undistorted && !sensor.has(coefficient_keys)
                      ? camera{size, parameters, model}
                      : read_distorted_camera(sensor.at(coefficient_keys), size, parameters, model),
        .mount = read_body_mount(sensor)};
}

/// Returns the members cam0, cam1, ... of `document` with their numbers, in numeric order.
std::vector<std::pair<double, const document_node*>> find_camera_chain(
    const document_node& document) {
    std::vector<std::pair<double, const document_node*>> chain;
    for (const document_node& member : document.children) {
        const std::string_view key = member.normalized_key;
        if (key.starts_with("cam") && key.size() > 3 &&
            key.find_first_not_of(digits, 3) == std::string_view::npos) {
            chain.emplace_back(parse_numbers(split_tokens(key.substr(3))).front(),
                               &document.at({member.key}));
        }
    }
    std::ranges::sort(chain);
    return chain;
}

}  // namespace

parsed_file read_kalibr(const document_node& document) {
    reference_frame frame = reference_frame::body;
    camera_list cameras;
    double previous_number = 0;
    for (const auto& entry : find_camera_chain(document)) {
        const document_node& sensor = *entry.second;
        const bool is_consecutive = !cameras.empty() && entry.first == previous_number + 1;
        with_error_context(sensor.key, [&] {
            rig_camera current = read_sensor(sensor, sensor.normalized_key);
            const document_node* const from_previous = sensor.find({"T_cn_cnm1"});
            if (!current.mount && from_previous && is_consecutive) {
                std::optional<pose>& previous_mount = cameras.back().mount;
                if (!previous_mount && cameras.size() == 1) {
                    previous_mount
                        .emplace();  // Without a body frame, the first camera is the origin.
                    frame = reference_frame::file;
                }
                if (previous_mount) {
                    current.mount = *previous_mount * read_transform(*from_previous).inverse();
                }
            }
            cameras.push_back(std::move(current));
        });
        previous_number = entry.first;
    }
    return {std::move(cameras), frame};
}

parsed_file read_euroc(const document_node& document) {
    const document_node* const list = document.find({"intrinsics"});
    const bool has_intrinsics_list =
        list != nullptr && list->is_list && document.has({"camera_model"});
    if (!has_intrinsics_list && !document.has({"T_BS"})) {
        return {};
    }
    return {{read_sensor(document, {})}, reference_frame::body};
}

}  // namespace ferry::detail
