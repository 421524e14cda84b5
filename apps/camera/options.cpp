#include "camera/options.hpp"

#include <cmath>
#include <format>
#include <fstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/program_options/value_semantic.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/error.hpp>

#include "calibrations/wide.yaml.hpp"
#include "camera/trajectory.hpp"
#include "common/file_error.hpp"
#include "common/size.hpp"
#include "common/temporary_directory.hpp"
#include "io/image/write_image.hpp"

namespace ferry::apps {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

constexpr int default_frame_count = 4;
constexpr int max_frame_count = 1'000'000;

/// The library reads calibrations only from files, so the embedded text is written to one.
rig read_built_in_rig(const calibration_options& calibration) {
    const temporary_directory directory;
    const fs::path file = directory.path() / "wide.yaml";
    if (!(std::ofstream{file} << embedded::wide_yaml << std::flush)) {
        throw file_error{file, "cannot write the built-in calibration"};
    }
    try {
        return read_rig(file, calibration);
    } catch (const error& cause) {
        throw error{boost::replace_first_copy(std::string{cause.what()}, file.string(),
                                              "the built-in calibration")};
    }
}

/// Like rig::at(), but an error message starts with the names of `files`.
rig_camera select_camera(const rig& cameras, const std::string& name,
                         const std::vector<std::string>& files) {
    try {
        return cameras.at(name);
    } catch (const error& cause) {
        throw files.empty() ? cause
                            : error{std::format("{}: {}", detail::join(files, ", "), cause.what())};
    }
}

bool is_image_file_name(const fs::path& output_path) {
    return output_path.has_extension() && !fs::is_directory(output_path);
}

}  // namespace

void add_options(po::options_description_easy_init add, camera_options& options) {
    add("show", po::bool_switch(&options.show), "only print the calibration; needs no device");
    add("camera", po::value(&options.camera_name)->value_name("NAME"),
        "the camera to use, if the calibration has several");
    add("model", po::value(&options.model)->value_name("NAME"),
        "the lens model, if the file names none: pinhole, radial-tangential, fisheye, "
        "double-sphere, unified, extended-unified, field-of-view, division, thin-prism-fisheye or "
        "fisheye624");
    add("length-unit", po::value(&options.length_units_per_metre)->value_name("UNITS_PER_METRE"),
        "the unit of the calibration's translations; 1000 for millimetres");
    add("size", po::value(&options.size)->value_name("WxH"),
        "scale the camera to this size; for a calibration without a size, the size of its images");
    add("path", po::value(&options.trajectory_file)->value_name("FILE"),
        "a trajectory; default: an orbit");
    add("frames", po::value(&options.frame_count)->value_name("N"),
        "images to render along the path; default: 4, or 1 if --output is an image file");
    add("output,o", po::value(&options.output_path)->value_name("PATH"),
        "write the images into a directory, or to an image file, numbered if there are several");
    add("points",
        po::value(&options.point_count)->value_name("N")->default_value(options.point_count),
        "points to project");
    add("seconds", po::value(&options.budget_s)->value_name("S")->default_value(options.budget_s),
        "time to spend timing; more gives steadier figures");
    add("json", po::bool_switch(&options.json), "print JSON instead of text");
}

void validate_options(const camera_options& options) {
    if (!std::isfinite(options.budget_s) || options.budget_s < 0) {
        throw error{std::format("--seconds must be finite and >= 0, got {}", options.budget_s)};
    }
    if (const int count = options.frame_count.value_or(1); count < 1 || count > max_frame_count) {
        throw error{std::format("--frames must be from 1 to {}, got {}", max_frame_count, count)};
    }
    if (const double units = options.length_units_per_metre.value_or(1);
        !std::isfinite(units) || units <= 0) {
        throw error{std::format("--length-unit must be finite and > 0, got {}", units)};
    }
    if (options.fly && (options.show || options.json || !options.output_path.empty())) {
        throw error{"--fly cannot be combined with --show, --json or --output"};
    }
    if (options.point_count < 1) {
        throw error{std::format("--points must be >= 1, got {}", options.point_count)};
    }
}

rig load_cameras(const std::vector<std::string>& files, const camera_options& options) {
    calibration_options calibration;
    if (!options.model.empty()) {
        calibration.model = parse_lens_model(options.model);
    }
    if (options.length_units_per_metre) {
        calibration.length_units_per_metre = *options.length_units_per_metre;
    }
    const std::vector<fs::path> paths(files.begin(), files.end());
    rig cameras = paths.empty() ? read_built_in_rig(calibration) : read_rig(paths, calibration);
    if (!options.show || !options.camera_name.empty()) {
        cameras = rig{{select_camera(cameras, options.camera_name, files)}};
    }
    if (!options.size.empty()) {
        const cv::Size size = parse_size(options.size);
        for (rig_camera& entry : cameras.cameras) {
            entry.camera = entry.camera.size().empty() ? entry.camera.for_size(size)
                                                       : entry.camera.scaled(size);
        }
    }
    if (!options.show && cameras.at().camera.size().empty()) {
        throw error{"the calibration does not give the size of its images: add --size WxH"};
    }
    return cameras;
}

std::vector<pose> load_path(const camera_options& options) {
    const int count = options.frame_count.value_or(
        is_image_file_name(options.output_path) ? 1 : default_frame_count);
    return options.trajectory_file.empty()
               ? make_orbit(count)
               : fit_to_scene(read_trajectory(options.trajectory_file), count);
}

void prepare_output(const camera_options& options) {
    if (options.output_path.empty()) {
        return;
    }
    if (!is_image_file_name(options.output_path)) {
        fs::create_directories(options.output_path);
    }
    require_writable_image(get_output_file(options, 0), CV_8UC3);
}

fs::path get_output_file(const camera_options& options, std::size_t frame_index) {
    fs::path path = options.output_path;
    if (!is_image_file_name(path)) {
        return path / std::format("frame-{:04}.png", frame_index);
    }
    if (options.frame_count.value_or(1) > 1) {
        path.replace_filename(std::format("{}-{:04}{}", path.stem().string(), frame_index,
                                          path.extension().string()));
    }
    return path;
}

}  // namespace ferry::apps
