// Reads the JSON calibration files of Basalt.

#include <algorithm>
#include <array>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

struct basalt_model {
    std::string_view camera_type;
    lens_model model;
    std::string_view coefficient_keys;
};

constexpr std::array<basalt_model, 7> basalt_models{{
    {"pinhole", lens_model::pinhole, ""},
    {"pinhole-radtan8", lens_model::radial_tangential, "k1 k2 p1 p2 k3 k4 k5 k6"},
    {"kb4", lens_model::fisheye, "k1 k2 k3 k4"},
    {"ds", lens_model::double_sphere, ""},
    {"eucm", lens_model::extended_unified, ""},
    // Basalt's unified model has alpha instead of xi, which is the extended model with beta = 1.
    {"ucm", lens_model::extended_unified, ""},
    {"fov", lens_model::field_of_view, "w"},
}};

camera read_basalt_camera(const document_node& values, const basalt_model& model_info,
                          cv::Size size) {
    intrinsics parameters = read_intrinsics(values);
    if (model_info.model == lens_model::double_sphere) {
        parameters.xi = values.at({"xi"}).get_number();
        parameters.alpha = values.at({"alpha"}).get_number();
    } else if (model_info.model == lens_model::extended_unified) {
        parameters.alpha = values.at({"alpha"}).get_number();
        parameters.beta = model_info.camera_type == "ucm" ? 1 : values.at({"beta"}).get_number();
    }
    return {size, parameters, model_info.model, read_numbers(values, model_info.coefficient_keys)};
}

/// Returns the list `key` of `root`. Throws unless it has `camera_count` items.
const document_node& get_camera_list(const document_node& root, const char* key,
                                     std::size_t camera_count) {
    const document_node& list = root.at({key});
    if (list.children.size() != camera_count) {
        fail("{}: expected {} items, one for each camera, got {}", key, camera_count,
             list.children.size());
    }
    return list;
}

}  // namespace

parsed_file read_basalt(const document_node& document) {
    // The cereal library wraps the document in "value0".
    const document_node* const archive = document.find({"value0"});
    const document_node& root = archive != nullptr ? *archive : document;
    const document_node* const list = root.find({"intrinsics"});
    if (list == nullptr || list->children.empty() ||
        !has_any_key(list->children[0], "camera_type intrinsics")) {
        return {};
    }
    const document_node& transforms = get_camera_list(root, "T_imu_cam", list->children.size());
    const document_node& sizes = get_camera_list(root, "resolution", list->children.size());
    parsed_file result{.frame = reference_frame::body};
    for (std::size_t index = 0; index < list->children.size(); ++index) {
        const std::string name = std::format("cam{}", index);
        with_error_context(name, [&] {
            const document_node& entry = list->children[index];
            const std::string& type = entry.at({"camera_type"}).text;
            const auto* const model_info =
                std::ranges::find_if(basalt_models, [&](const basalt_model& candidate) {
                    return normalize_key(candidate.camera_type) == normalize_key(type);
                });
            if (model_info == basalt_models.end()) {
                result.unsupported_cameras.push_back(
                    {name, std::format("the camera_type \"{:.40}\" is not supported", type)});
                return;
            }
            const std::vector<double> transform =
                read_numbers(transforms.children[index], "px py pz qx qy qz qw");
            result.cameras.push_back({name,
                                      read_basalt_camera(entry.at({"intrinsics"}), *model_info,
                                                         read_size_value(sizes.children[index])),
                                      make_quaternion_pose(std::span{transform}.first<7>())});
        });
    }
    return result;
}

}  // namespace ferry::detail
