// Reads OpenCV's calibration files and ROS's camera_info. OpenCV defines no schema, so most values
// have several key aliases. A `side` is the prefix or suffix that assigns a key to one camera of a
// stereo pair, and is empty for a single camera.

#include <algorithm>
#include <array>
#include <exception>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"
#include "camera/coefficient_count.hpp"

namespace ferry::detail {
namespace {

using side_names = std::array<std::string_view, 2>;

/// The conventions for naming the two sides of a stereo pair.
constexpr std::array<side_names, 4> stereo_side_names{
    {{"1", "2"}, {"0", "1"}, {"left", "right"}, {"L", "R"}}};

key_aliases get_matrix_keys(std::string_view side) {
    return make_side_keys(side, {"camera_matrix", "cam_matrix", "camera_mat", "intrinsic_matrix",
                                 "intrinsic", "intrinsics", "mtx", "K", "M", "CM"});
}

key_aliases get_distortion_keys(std::string_view side) {
    return make_side_keys(
        side, {"distortion_coefficients", "distortion_coeffs", "distortion", "dist_coefficients",
               "dist_coeffs", "dist_coeff", "dist_coefs", "dist", "D"});
}

key_aliases get_rotation_keys(std::string_view side) {
    return make_side_keys(side, {"R", "rectification_matrix"});
}

key_aliases get_projection_keys(std::string_view side) {
    return make_side_keys(side, {"P", "projection_matrix"});
}

/// Returns the member with one of `keys`, or null if it is missing or is a single number.
const document_node* find_matrix(const document_node& document, const key_aliases& keys) {
    // The keys K1 and P1 also match the distortion coefficients k1 and p1, which are single
    // numbers.
    const document_node* const member = document.find(keys);
    return member && (!member->children.empty() || split_tokens(member->text).size() > 1) ? member
                                                                                          : nullptr;
}

/// Returns the side names for which `document` has the most matrices under `get_keys(side)`, or
/// null if it has none.
const side_names* find_side_names(const document_node& document,
                                  key_aliases (&get_keys)(std::string_view)) {
    const auto count_matrices = [&](const side_names& sides) {
        return std::ranges::count_if(sides, [&](std::string_view side) {
            return find_matrix(document, get_keys(side)) != nullptr;
        });
    };
    if (std::ranges::count(stereo_side_names, 2, count_matrices) > 1) {
        fail("the file has matrices of more than 2 cameras, so the stereo pair is ambiguous");
    }
    const side_names& best = *std::ranges::max_element(stereo_side_names, {}, count_matrices);
    return count_matrices(best) > 0 ? &best : nullptr;
}

/// Returns the member `stem` of `side`, or else the one without a side. Returns null if there is
/// none or its value is empty.
const document_node* find_setting(const document_node& document, std::string_view side,
                                  std::string_view stem) {
    const document_node* member = document.find(make_side_keys(side, {stem}));
    if (member == nullptr) {
        member = document.find(make_side_keys({}, {stem}));
    }
    return member != nullptr && !(member->text.empty() && member->children.empty()) ? member
                                                                                    : nullptr;
}

/// Returns the model that the boolean `flag` (fisheye_model) selects. Throws if it contradicts
/// `named_model`.
lens_model read_fisheye_flag(const document_node& flag, optional_model named_model) {
    const bool is_fisheye = normalize_key(flag.text) == "true" ||
                            (normalize_key(flag.text) != "false" && flag.get_number() != 0);
    if (named_model && is_fisheye != (named_model == lens_model::fisheye)) {
        fail("{}: {} contradicts the {} model", flag.key, flag.text, to_string(*named_model));
    }
    return named_model.value_or(is_fisheye ? lens_model::fisheye : lens_model::radial_tangential);
}

/// Returns the lens model that the keys of `side` specify, or else `default_model`. Throws if the
/// keys contradict each other.
optional_model read_side_model(const document_node& document, std::string_view side,
                               optional_model default_model) {
    lens_model projection = lens_model::pinhole;
    std::exception_ptr unknown_name_error;
    for (const std::string_view stem : {"camera_model", "lens_model"}) {
        if (const document_node* const name = find_setting(document, side, stem)) {
            try {
                static_cast<void>(read_lens_model(*name));
            } catch (const error&) {
                unknown_name_error = std::current_exception();
                continue;
            }
            projection = combine_models(projection, *name);
        }
    }
    optional_model named_model;
    if (const document_node* const name = find_setting(document, side, "distortion_model")) {
        named_model = combine_models(projection, *name);
    } else if (projection != lens_model::pinhole) {
        // "pinhole" alone does not determine the model, since it allows any distortion.
        named_model = projection;
    }
    if (const document_node* const flag = find_setting(document, side, "fisheye_model")) {
        named_model = read_fisheye_flag(*flag, named_model);
    }
    if (!named_model && find_setting(document, side, "xi") != nullptr) {
        named_model = lens_model::unified;
    }
    // An unknown name is ignored as a product name only if the model is known from another source.
    // A distortion_model of "none" does not count, since it also occurs with projections that ferry
    // does not implement.
    if (unknown_name_error && !default_model &&
        (!named_model || named_model == lens_model::pinhole)) {
        std::rethrow_exception(unknown_name_error);
    }
    return named_model ? named_model : default_model;
}

/// Returns the model of a file that names none. Throws if the count of `coefficients` is ambiguous.
lens_model infer_model(const document_node& coefficients) {
    if (coefficients.get_numbers().size() == 4) {
        fail(
            "{}: four coefficients may be fisheye or radial-tangential, and the file names no "
            "model; set calibration_options::model, or --model in the programs",
            coefficients.key);
    }
    return lens_model::radial_tangential;
}

camera read_side_camera(const document_node& document, std::string_view side,
                        optional_model default_model) {
    const document_node& matrix = document.at(get_matrix_keys(side));
    intrinsics parameters = make_validated_intrinsics(matrix, matrix.get_matrix<3, 3>());
    const cv::Size size = read_image_size(document, side);
    const optional_model known_model = read_side_model(document, side, default_model);

    const auto read_required_number = [&](std::string_view stem) {
        const document_node* const member = find_setting(document, side, stem);
        return (member != nullptr ? *member : document.at(make_side_keys(side, {stem})))
            .get_number();
    };
    const bool has_xi =
        known_model == lens_model::unified || known_model == lens_model::double_sphere;
    if (has_xi) {
        parameters.xi = read_required_number("xi");
    } else if (const document_node* const xi = find_setting(document, side, "xi");
               xi != nullptr && xi->get_number() != 0) {
        fail("{}: must be 0 unless the lens model is unified or double-sphere, got {}", xi->key,
             xi->get_number());
    }
    const bool has_beta = known_model == lens_model::extended_unified;
    if (known_model == lens_model::double_sphere || has_beta) {
        parameters.alpha = read_required_number("alpha");
    }
    if (has_beta) {
        parameters.beta = read_required_number("beta");
    }
    if (known_model && (has_xi || get_max_coefficient_count(*known_model) == 0) &&
        !document.has(get_distortion_keys(side))) {
        return {size, parameters, *known_model};
    }
    const document_node& coefficients = document.at(get_distortion_keys(side));
    const lens_model model = known_model ? *known_model : infer_model(coefficients);
    // Drivers of rectified and simulated cameras publish "plumb_bob" with an empty list.
    const bool is_pinhole =
        model == lens_model::radial_tangential && coefficients.get_numbers().empty();
    return read_distorted_camera(coefficients, size, parameters,
                                 is_pinhole ? lens_model::pinhole : model);
}

/// Returns true if `matrix` is all zeros, which ROS writes for an unknown matrix. Three zeros are a
/// valid rotation vector.
bool is_unset(const document_node& matrix) {
    const std::vector<double> values = matrix.get_numbers();
    return values.size() != 3 &&
           std::ranges::all_of(values, [](double value) { return value == 0; });
}

std::optional<rectification> read_stored_rectification(const document_node& document,
                                                       std::string_view side, cv::Size size) {
    const document_node& projection = document.at(get_projection_keys(side));
    if (is_unset(projection)) {
        return {};
    }
    const document_node& rotation = document.at(get_rotation_keys(side));
    return is_unset(rotation) ? std::nullopt
                              : std::optional{read_rectification(rotation, projection, size)};
}

void add_ros_rectification(const document_node& document, rig_camera& target) {
    store_rectification(target, [&] {
        const bool is_stored =
            document.has(get_projection_keys({})) && document.has(get_rotation_keys({}));
        return is_stored ? read_stored_rectification(document, {}, target.camera.size())
                         : std::nullopt;
    });
    if (!target.rectified) {
        return;
    }
    if (const cv::Vec3d offset =
            read_projection_offset(document.at(get_projection_keys({})), *target.rectified);
        offset != cv::Vec3d{}) {
        target.mount = make_rectified_mount(*target.rectified, offset);
    }
}

/// Returns the region of the calibrated image that the images of a ROS message cover.
cv::Rect read_ros_roi(const document_node& document, cv::Size full_size) {
    const document_node* const roi = document.find({"roi"});
    if (roi == nullptr) {
        return {{}, full_size};
    }
    const cv::Size size = read_size_value(*roi);
    return with_error_context(roi->key, [&] {
        const cv::Point origin{to_pixel_count(roi->at({"x_offset"}).get_number()),
                               to_pixel_count(roi->at({"y_offset"}).get_number())};
        return cv::Rect{origin, size.empty() ? full_size : size};
    });
}

/// Crops and scales the cameras of `target` by a ROS message's roi and binning. The message's
/// matrices describe the full sensor.
void apply_ros_roi_and_binning(const document_node& document, rig_camera& target) {
    // In other files, "roi" is the valid region of the undistorted image.
    if (!document.has({"binning_x"})) {
        return;
    }
    const auto read_binning = [&](const std::string& key) {
        const double factor = document.at({key}).get_number();
        return std::max(1, with_error_context(key, [&] { return to_pixel_count(factor); }));
    };
    const cv::Size bin_size{read_binning("binning_x"), read_binning("binning_y")};
    const cv::Rect roi = read_ros_roi(document, target.camera.size());
    if (bin_size == cv::Size{1, 1} && roi == cv::Rect{{}, target.camera.size()}) {
        return;
    }
    const cv::Size size{roi.width / bin_size.width, roi.height / bin_size.height};
    const cv::Rect binned_area{roi.x, roi.y, size.width * bin_size.width,
                               size.height * bin_size.height};
    with_error_context("roi, binning_x, binning_y", [&] {
        target.camera = target.camera.cropped(binned_area).scaled(size);
        if (target.rectified) {
            target.rectified->camera = target.rectified->camera.cropped(binned_area).scaled(size);
        }
    });
}

std::string read_ros_name(const document_node& document) {
    const document_node* name = document.find({"camera_name"});
    if (const document_node* const header = document.find({"header"}); header && !name) {
        name = header->find({"frame_id"});
    }
    return name ? name->text : std::string{};
}

key_aliases get_stereo_rotation_keys() {
    return {"R", "rotation", "rotation_matrix"};
}

key_aliases get_stereo_translation_keys() {
    return {"T", "translation", "translation_vector"};
}

camera_list read_stereo_pair(const document_node& document, const side_names& sides,
                             optional_model default_model) {
    camera_list pair;
    for (const std::string_view side : sides) {
        pair.push_back({document.at(get_matrix_keys(side)).key,
                        read_side_camera(document, side, default_model)});
    }
    add_stereo_extrinsics(document, pair[0], pair[1]);
    return pair;
}

}  // namespace

parsed_file read_opencv_or_ros(const document_node& document, optional_model default_model) {
    if (const side_names* const sides = find_side_names(document, get_matrix_keys)) {
        return {.cameras = read_stereo_pair(document, *sides, default_model),
                .unit = length_unit::unspecified};
    }
    if (!document.has(get_matrix_keys({})) && !document.has(get_distortion_keys({}))) {
        return {};
    }
    rig_camera result{read_ros_name(document), read_side_camera(document, {}, default_model)};
    add_ros_rectification(document, result);
    apply_ros_roi_and_binning(document, result);
    return {{result}, reference_frame::ros_pair};
}

bool has_stereo_extrinsics(const document_node& document) {
    return document.has(get_stereo_rotation_keys()) || document.has(get_stereo_translation_keys());
}

void add_stereo_extrinsics(const document_node& document, rig_camera& first, rig_camera& second) {
    if (has_stereo_extrinsics(document)) {
        first.mount.emplace();
        second.mount = read_mount(document.at(get_stereo_rotation_keys()),
                                  document.at(get_stereo_translation_keys()));
    }
    if (const side_names* const sides = find_side_names(document, get_projection_keys)) {
        store_rectification(first, [&] {
            return read_stored_rectification(document, sides->front(), first.camera.size());
        });
        store_rectification(second, [&] {
            return read_stored_rectification(document, sides->back(), second.camera.size());
        });
        if (!second.mount) {
            set_mounts_from_projections(first, second, document,
                                        get_projection_keys(sides->front()),
                                        get_projection_keys(sides->back()));
        }
    }
}

}  // namespace ferry::detail
