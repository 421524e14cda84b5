#include <algorithm>
#include <array>

#include <opencv2/core/affine.hpp>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

// Reads the SN*.conf files of Stereolabs' ZED cameras. They have a section for each side and
// resolution, such as [LEFT_CAM_HD].

namespace ferry::detail {
namespace {

struct zed_resolution {
    std::string_view name;
    int width;
    int height;
};

constexpr std::array<zed_resolution, 8> zed_resolutions{{{"4k", 3840, 2160},
                                                         {"qhdplus", 3200, 1800},
                                                         {"2k", 2208, 1242},
                                                         {"fhd1200", 1920, 1200},
                                                         {"fhd", 1920, 1080},
                                                         {"hd", 1280, 720},
                                                         {"svga", 960, 600},
                                                         {"vga", 672, 376}}};

/// Returns the image size of the named `resolution`, or 0x0 if the name is unknown.
cv::Size get_zed_size(std::string_view resolution) {
    const auto* const entry = std::ranges::find(zed_resolutions, resolution, &zed_resolution::name);
    return entry != zed_resolutions.end() ? cv::Size{entry->width, entry->height} : cv::Size{};
}

constexpr std::string_view rational_keys = "k1 k2 p1 p2 k3 k4 k5 k6";

/// Returns the side's [*_DISTO] section, or null unless it has a non-zero coefficient. The SDK
/// prefers it to the coefficients in a resolution's section.
const document_node* find_distortion_section(const document_node& root, const std::string& side) {
    const document_node* const section = root.find({side + "DISTO"});
    const bool is_set =
        section != nullptr && with_error_context(section->key, [&] {
            return read_numbers_or_zeros(*section, rational_keys) != std::vector<double>(8);
        });
    return is_set ? section : nullptr;
}

rig_camera read_zed_camera(const document_node& root, const std::string& side,
                           const std::string& resolution) {
    const document_node& section = root.at({side + "CAM_" + resolution});
    const document_node* const distortion_section = find_distortion_section(root, side);
    const document_node& coefficients =
        distortion_section != nullptr ? *distortion_section : section;
    return with_error_context(section.key, [&]() -> rig_camera {
        const intrinsics parameters = read_intrinsics(section);
        const cv::Size size = get_zed_size(resolution);
        std::vector<double> values = read_numbers_or_zeros(coefficients, rational_keys);
        const bool has_k4_without_k5 = coefficients.has({"k4"}) && !coefficients.has({"k5"});
        const bool is_radial = values[2] == 0 && values[3] == 0;
        if (has_k4_without_k5 && is_radial && (values[5] != 0 || !coefficients.has({"p1"}))) {
            return {section.key,
                    {size,
                     parameters,
                     lens_model::fisheye,
                     {values[0], values[1], values[4], values[5]}}};
        }
        values.resize(coefficients.has({"k4"}) ? 8 : 5);
        return {section.key, {size, parameters, lens_model::radial_tangential, values}};
    });
}

/// Reads the right camera's mount. In OpenCV's terms, T is (-Baseline, TY, TZ) and the rotation
/// vector of R is (RX, CV, RZ).
pose read_right_mount(const document_node& stereo, const std::string& resolution) {
    const auto read_value = [&](const std::string& key) {
        const document_node* value = stereo.find({key + resolution});
        value = value != nullptr ? value : stereo.find({key});
        return value != nullptr ? value->get_number() : 0;
    };
    const cv::Affine3d rotation{cv::Vec3d{read_value("RX"), read_value("CV"), read_value("RZ")}};
    return pose::from_extrinsics(rotation.rotation(), {-stereo.at({"Baseline"}).get_number(),
                                                       read_value("TY"), read_value("TZ")});
}

/// Appends the cameras of one `resolution`. Their rectification is computed and stored here,
/// because the rig has a separate pair for each resolution.
void add_zed_pair(const document_node& root, const std::string& resolution, camera_list& cameras) {
    rig_camera left = read_zed_camera(root, "LEFT_", resolution);
    if (!root.has({"RIGHT_CAM_" + resolution})) {
        cameras.push_back(std::move(left));
        return;
    }
    rig_camera right = read_zed_camera(root, "RIGHT_", resolution);
    if (const document_node* const stereo = root.find({"STEREO"})) {
        left.mount.emplace();
        right.mount =
            with_error_context(stereo->key, [&] { return read_right_mount(*stereo, resolution); });
    }
    store_rectification(left, [&] { return rectify_stereo(left, right).first; });
    store_rectification(right, [&] { return rectify_stereo(left, right).second; });
    cameras.insert(cameras.end(), {left, right});
}

}  // namespace

parsed_file read_zed(const document_node& sections) {
    document_node root{.children = sections.children};
    root.index_members();
    parsed_file result{.unit = length_unit::millimetre};
    for (const document_node& section : sections.children) {
        const std::string name = normalize_key(section.key);
        if (constexpr std::string_view left_prefix = "leftcam"; name.starts_with(left_prefix)) {
            add_zed_pair(root, name.substr(left_prefix.size()), result.cameras);
        } else if (constexpr std::string_view right_prefix = "rightcam";
                   name.starts_with(right_prefix) &&
                   !root.has({"LEFT_CAM_" + name.substr(right_prefix.size())})) {
            result.cameras.push_back(
                read_zed_camera(root, "RIGHT_", name.substr(right_prefix.size())));
        }
    }
    return result;
}

}  // namespace ferry::detail
