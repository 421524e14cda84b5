#include "run/calibrated_steps.hpp"

#include <format>

#include <ferry/error.hpp>
#include <ferry/warps.hpp>

#include "run/option_values.hpp"

namespace ferry::apps {
namespace {

rig read_rig_files(const std::string& files, const calibration_options& options) {
    std::error_code ignored;
    if (std::filesystem::exists(files, ignored)) {  // A comma may be part of a name.
        return read_rig(std::filesystem::path{files}, options);
    }
    const std::vector<std::string> names = split_and_trim(',', files);
    return read_rig(std::vector<std::filesystem::path>(names.begin(), names.end()), options);
}

const rig_camera& select_camera(const rig& camera_rig, const calibration_options& options) {
    try {
        return camera_rig.at(options.camera);
    } catch (const error& failure) {
        throw error{std::format("{} (with --camera)", failure.what())};
    }
}

/// A camera in `pair` that has no image size gets the size of the step's input.
step make_stereo_rectify_step(const rig& pair, std::size_t camera_index,
                              const ferry::sampling& sampling,
                              const std::optional<view_options>& view) {
    return {"rectify", [=](const image_spec& input) {
                std::vector<rig_camera> cameras = pair.cameras;
                for (rig_camera& entry : cameras) {
                    if (entry.camera.size().empty()) {
                        entry.camera = entry.camera.for_size(input.size);
                    }
                }
                const stereo_rectification views = rectify_stereo(
                    cameras[0], cameras[1], view.transform([&](const view_options& options) {
                        return fit_stereo_view(cameras[0], cameras[1], options);
                    }));
                return rectify(cameras[camera_index].camera,
                               camera_index == 0 ? views.first : views.second, sampling)
                    .fit(input);
            }};
}

/// Returns true if `source` was calibrated on the stored pixels, before `orientation` is applied.
/// The size decides if the two orientations differ in size, and otherwise the file format does.
bool describes_stored_pixels(const rig_camera& source, const video::orientation& orientation,
                             cv::Size upright_size) {
    const cv::Size size = source.camera.size();
    if (orientation.clockwise_degrees % 180 != 0 && size.width != size.height) {
        return size == cv::Size{upright_size.height, upright_size.width};
    }
    return orientation.is_from_exif && source.ignores_exif_orientation;
}

step_factory make_oriented_step(const rig_camera& source, const step& lens_step) {
    return [=](const video::orientation& orientation) {
        return step{lens_step.name, [=](const image_spec& input) {
                        return describes_stored_pixels(source, orientation, input.size)
                                   ? apply_to_stored_pixels(lens_step, orientation).fit(input)
                                   : lens_step.fit(input);
                    }};
    };
}

}  // namespace

rig_camera read_rig_camera(const std::string& files, const calibration_options& options) {
    return select_camera(read_rig_files(files, options), options);
}

step_factory make_undistort_factory(const std::string& files, const calibration_options& options,
                                    const ferry::sampling& sampling,
                                    const std::optional<view_options>& view) {
    const rig_camera source = read_rig_camera(files, options);
    if (!view) {
        return make_oriented_step(source, undistort(source.camera, sampling));
    }
    return make_oriented_step(
        source, {"undistort", [=](const image_spec& input) {
                     const camera lens = source.camera.for_size(input.size);
                     return undistort(lens, fit_view(lens, *view), sampling).fit(input);
                 }});
}

step_factory make_rectify_factory(const std::string& files, const calibration_options& options,
                                  const ferry::sampling& sampling,
                                  const std::optional<view_options>& view) {
    const rig camera_rig = read_rig_files(files, options);
    const rig_camera& selected = select_camera(camera_rig, options);
    if (view && camera_rig.cameras.size() != 2) {
        throw error{std::format("--balance and --fov need both cameras of the pair, but {} has {}",
                                files, camera_rig.cameras.size())};
    }
    if (const auto stored = view ? std::nullopt : selected.get_stored_rectification()) {
        return make_oriented_step(selected, rectify(selected.camera, *stored, sampling));
    }
    if (camera_rig.cameras.size() != 2) {
        throw error{
            std::format("{} stores no rectification, and computing one takes a rig of two "
                        "cameras, not {}",
                        files, camera_rig.cameras.size())};
    }
    return make_oriented_step(
        selected, make_stereo_rectify_step(camera_rig, &selected - camera_rig.cameras.data(),
                                           sampling, view));
}

}  // namespace ferry::apps
