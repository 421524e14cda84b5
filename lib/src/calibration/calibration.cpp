#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <unordered_set>

#include <ferry/calibration.hpp>

#include "calibration/format_readers.hpp"
#include "calibration/mounts.hpp"
#include "calibration/parsers.hpp"
#include "calibration/text.hpp"

namespace ferry {
namespace {

using namespace detail;

/// The content of one file: either cameras, or only the extrinsics of a stereo pair whose
/// intrinsics are in other files.
struct calibration_file {
    parsed_file content{};
    std::optional<document_node> extrinsics{};
};

using document_reader = std::function<parsed_file(const document_node&)>;

/// Returns the readers to try, in order. OpenCV's format has the most key aliases, so the more
/// specific formats precede it.
std::vector<document_reader> get_readers(std::string_view text, optional_model model) {
    if (is_ini(text)) {
        return {read_zed, [=](const document_node& sections) { return read_ost(sections, model); }};
    }
    return {read_kalibr,
            read_basalt,
            read_euroc,
            read_nerfstudio,
            read_open3d,
            read_orb_slam,
            [=](const document_node& document) { return read_opencv_or_ros(document, model); },
            read_kitti,
            read_kitti_odometry};
}

calibration_file read_calibration_file(const std::filesystem::path& file, optional_model model) {
    std::string bytes = read_bytes(file);
    if (is_colmap_binary(bytes)) {
        return {read_colmap_binary(bytes)};
    }
    const std::string text = decode_text(std::move(bytes));
    const std::string_view first_line = get_first_data_line(text);
    if (first_line.empty()) {
        fail("the file is empty");
    }
    // A line of COLMAP's cameras.txt starts with a camera id.
    if (first_line.find_first_of(digits) == 0 && !first_line.contains(':')) {
        return {read_colmap_text(text)};
    }
    document_node document = parse_document(text);
    for (const document_reader& read : get_readers(text, model)) {
        if (parsed_file content = read(document); !content.is_empty()) {
            return {std::move(content)};
        }
    }
    if (!has_stereo_extrinsics(document)) {
        fail(
            "unknown calibration format: expected one of the keys camera_matrix, K, M1, K_00, P0, "
            "cam0, "
            "intrinsics, intrinsic_matrix, Camera.fx, fl_x or [LEFT_CAM_HD]");
    }
    return {.extrinsics = std::move(document)};
}

/// Throws unless every one of `cameras` has the model `requested`.
void require_model(const camera_list& cameras, lens_model requested) {
    for (const rig_camera& entry : cameras) {
        const lens_model actual = entry.camera.model();
        // A radial-tangential camera with an empty coefficient list is read as a pinhole.
        if (actual != requested &&
            (actual != lens_model::pinhole || requested != lens_model::radial_tangential)) {
            fail("the file's lens model is {}, but the model option is {}", to_string(actual),
                 to_string(requested));
        }
    }
}

/// If any name is empty or duplicated, renames all cameras to their indices.
void make_names_unique(camera_list& cameras) {
    std::unordered_set<std::string> names;
    const bool are_unique = std::ranges::all_of(cameras, [&](const rig_camera& entry) {
        return !entry.name.empty() && names.insert(normalize_key(entry.name)).second;
    });
    for (std::size_t index = 0; !are_unique && index < cameras.size(); ++index) {
        cameras[index].name = std::to_string(index);
    }
}

/// Prefixes each stored rectification error with the name of `file`.
void prefix_rectification_errors(camera_list& cameras, const std::filesystem::path& file) {
    for (rig_camera& entry : cameras) {
        if (!entry.rectification_error.empty()) {
            entry.rectification_error.insert(0, file.string() + ": ");
        }
    }
}

/// Accumulates the cameras of a rig's files.
class rig_builder {
public:
    void add_file(const std::filesystem::path& file, calibration_file parsed) {
        if (parsed.extrinsics) {
            if (extrinsics_) {
                fail("duplicate stereo extrinsics: {} has them too", extrinsics_file_.string());
            }
            extrinsics_ = std::move(parsed.extrinsics);
            extrinsics_file_ = file;
            return;
        }
        parsed_file& content = parsed.content;
        if (content.cameras.empty()) {
            const unsupported_camera& first = content.unsupported_cameras.front();
            fail("camera {}: {}", first.name, first.error_message);
        }
        prefix_rectification_errors(content.cameras, file);
        sources_.insert(sources_.end(), content.cameras.size(),
                        std::make_shared<mount_source>(file, content.frame, content.unit));
        std::ranges::move(content.cameras, std::back_inserter(rig_.cameras));
        std::ranges::move(content.unsupported_cameras,
                          std::back_inserter(rig_.unsupported_cameras));
    }

    rig build_rig(std::optional<double> units_per_metre) {
        if (extrinsics_) {
            with_error_context(extrinsics_file_.string(),
                               [&, &document = *extrinsics_] { apply_extrinsics(document); });
        }
        resolve_mounts(rig_.cameras, sources_, units_per_metre);
        make_names_unique(rig_.cameras);
        return std::move(rig_);
    }

private:
    void apply_extrinsics(const document_node& document) {
        if (rig_.cameras.size() != 2) {
            fail(
                "the file has only stereo extrinsics; read it together with the intrinsics of 2 "
                "cameras, got {} cameras",
                rig_.cameras.size());
        }
        add_stereo_extrinsics(document, rig_.cameras[0], rig_.cameras[1]);
        prefix_rectification_errors(rig_.cameras, extrinsics_file_);
        sources_.assign(2, std::make_shared<mount_source>(extrinsics_file_, reference_frame::file,
                                                          length_unit::unspecified));
    }

    rig rig_;
    mount_sources sources_;
    std::optional<document_node> extrinsics_;
    std::filesystem::path extrinsics_file_;
};

}  // namespace

rig read_rig(const std::vector<std::filesystem::path>& files, const calibration_options& options) {
    if (files.empty()) {
        fail("files is empty; expected at least one calibration file");
    }
    if (const double units = options.length_units_per_metre.value_or(1);
        !std::isfinite(units) || units <= 0) {
        fail("length_units_per_metre must be positive and finite, got {}", units);
    }
    rig_builder builder;
    for (const std::filesystem::path& file : files) {
        with_error_context(file.string(), [&] {
            calibration_file parsed = read_calibration_file(file, options.model);
            if (options.model && files.size() == 1) {
                require_model(parsed.content.cameras, *options.model);
            }
            builder.add_file(file, std::move(parsed));
        });
    }
    return builder.build_rig(options.length_units_per_metre);
}

rig read_rig(const std::filesystem::path& file, const calibration_options& options) {
    return read_rig(std::vector{file}, options);
}

camera read_camera(const std::filesystem::path& file, const calibration_options& options) {
    const rig result = read_rig(file, options);
    return with_error_context(file.string(), [&] { return result.at(options.camera).camera; });
}

}  // namespace ferry
