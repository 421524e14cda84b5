// Cameras, poses, rigs and calibration files.

#include <nanobind/operators.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include <ferry/view.hpp>

#include "bindings.hpp"

namespace ferry::python {
namespace {

void bind_camera(nb::module_& module) {
    nb::class_<camera>(module, "Camera", "An image size, a camera matrix and a lens model.")
        .def(
            "__init__",
            [](camera* self, cv::Size size, const cv::Matx33d& matrix, std::string_view model,
               std::vector<double> distortion, double xi, double alpha, double beta) {
                intrinsics parameters = intrinsics::from_matrix(matrix);
                parameters.xi = xi;
                parameters.alpha = alpha;
                parameters.beta = beta;
                new (self) camera{size, parameters, parse_lens_model(model), std::move(distortion)};
            },
            "size"_a, "matrix"_a, "model"_a = "pinhole", "distortion"_a = nb::tuple{},
            nb::kw_only(), "xi"_a = 0.0, "alpha"_a = 0.0, "beta"_a = 0.0,
            "Creates a camera. model is a name such as 'radial-tangential' or 'fisheye'.")
        .def_prop_ro("size", &camera::size, "The width and height, or (0, 0) if they are unknown.")
        .def_prop_ro(
            "matrix", [](const camera& self) { return self.intrinsics().matrix(); },
            "The 3x3 camera matrix.")
        .def_prop_ro(
            "model", [](const camera& self) { return to_string(self.model()); },
            "The name of the lens model.")
        .def_prop_ro("distortion", &camera::distortion, "The distortion coefficients.")
        .def("project", &camera::project, "point"_a,
             "Returns the pixel of a point, or None outside the lens's domain.")
        .def("unproject", &camera::unproject, "pixel"_a,
             "Returns the unit ray of a pixel, or None outside the lens's domain.")
        .def("scaled", &camera::scaled, "size"_a, "Returns the camera of the resized image.")
        .def("cropped", &camera::cropped, "area"_a, "Returns the camera of the cropped image.")
        .def("for_size", &camera::for_size, "size"_a, "Returns a copy whose size is known.")
        .def("undistorted", &camera::undistorted, "Returns the pinhole camera of undistort().")
        .def(nb::self == nb::self,  // NOLINT(misc-redundant-expression)
             nb::sig("def __eq__(self, other: object, /) -> bool"));
}

void bind_pose(nb::module_& module) {
    nb::class_<pose>(module, "Pose", "The position and orientation of a camera in the world.")
        .def(nb::init<>(), "Creates the identity.")
        .def_static("from_camera_to_world", &pose::from_camera_to_world, "matrix"_a, "axes"_a,
                    "Returns the pose of a 4x4 camera-to-world matrix.")
        .def_static("from_world_to_camera", &pose::from_world_to_camera, "matrix"_a, "axes"_a,
                    "Returns the pose of a 4x4 world-to-camera matrix.")
        .def_static("from_extrinsics", &pose::from_extrinsics, "rotation"_a, "translation"_a,
                    "Returns the pose of OpenCV's extrinsics.")
        .def_static("look_at", &pose::look_at, "position"_a, "target"_a, "up"_a,
                    "Returns the pose at position that looks at target.")
        .def("camera_to_world", &pose::camera_to_world, "axes"_a, "Returns the 4x4 matrix.")
        .def("world_to_camera", &pose::world_to_camera, "axes"_a, "Returns the 4x4 matrix.")
        .def_prop_ro("position", &pose::position, "The camera center in the world.")
        .def_prop_ro("rotation", &pose::rotation, "The rotation from OpenCV's axes to the world.")
        .def("inverse", &pose::inverse, "Returns the inverse transform.")
        .def(nb::self * nb::self);
}

void bind_rig(nb::module_& module) {
    nb::class_<rectification>(module, "Rectification", "A rectified view of one camera.")
        .def(nb::init<camera, cv::Matx33d>(), "camera"_a, "rotation"_a)
        .def_ro("camera", &rectification::camera, "The pinhole camera of the rectified image.")
        .def_ro("rotation", &rectification::rotation, "The rotation to the rectified camera.");
    nb::class_<stereo_rectification>(module, "StereoRectification", "The views of a stereo pair.")
        .def_ro("first", &stereo_rectification::first, "The view of the first camera.")
        .def_ro("second", &stereo_rectification::second, "The view of the second camera.")
        .def_ro("baseline", &stereo_rectification::baseline, "The second view's position.");
    nb::class_<rig_camera>(module, "RigCamera", "One camera of a rig.")
        .def(nb::init<std::string, camera, std::optional<pose>>(), "name"_a, "camera"_a,
             "mount"_a = nb::none())
        .def_ro("name", &rig_camera::name, "The name in the calibration.")
        .def_ro("camera", &rig_camera::camera, "The intrinsics and lens model.")
        .def_ro("mount", &rig_camera::mount, "The pose in the rig, if it is known.")
        .def_prop_ro("rectified", &rig_camera::get_stored_rectification,
                     "The rectification that the calibration stores, if any.")
        .def_ro("depth_units_per_metre", &rig_camera::depth_units_per_metre,
                "The unit of the camera's depth images, if it is known.");
    nb::class_<rig>(module, "Rig", "The cameras of a calibration.")
        .def_ro("cameras", &rig::cameras, "The cameras, in the file's order.")
        .def("__getitem__", &rig::at, "name"_a, nb::rv_policy::copy);
    module.def("rectify_stereo", &rectify_stereo, "first"_a, "second"_a,
               "rectified_camera"_a = nb::none(), "Computes the rectified views of a pair.");
}

void bind_views(nb::module_& module) {
    using number = std::optional<double>;
    module.def(
        "fit_view",
        [](const camera& source, number balance, number degrees, std::string_view model,
           std::optional<cv::Size> size) {
            return fit_view(source, {balance, degrees, parse_lens_model(model), size});
        },
        "source"_a, nb::kw_only(), "balance"_a = nb::none(),
        "horizontal_fov_degrees"_a = nb::none(), "model"_a = "pinhole", "size"_a = nb::none(),
        "Returns a target for undistort(). A balance of 0 has no invalid pixel, and 1 every source "
        "pixel.");
    module.def(
        "fit_stereo_view",
        [](const rig_camera& first, const rig_camera& second, number balance, number degrees,
           std::optional<cv::Size> size) {
            return fit_stereo_view(first, second, {balance, degrees, lens_model::pinhole, size});
        },
        "first"_a, "second"_a, nb::kw_only(), "balance"_a = nb::none(),
        "horizontal_fov_degrees"_a = nb::none(), "size"_a = nb::none(),
        "Returns the rectified_camera for rectify_stereo(), like fit_view().");
}

calibration_options make_options(std::string camera_name, std::optional<std::string_view> model,
                                 std::optional<double> length_units_per_metre) {
    return {std::move(camera_name), model.transform(parse_lens_model), length_units_per_metre};
}

void bind_files(nb::module_& module) {
    using path = std::filesystem::path;
    module.def(
        "read_camera",
        [](const path& file, std::string name, std::optional<std::string_view> model) {
            return read_camera(file, make_options(std::move(name), model, {}));
        },
        "file"_a, nb::kw_only(), "camera"_a = "", "model"_a = nb::none(), without_gil{},
        "Reads one camera of a calibration file, whose format is detected from its content.");
    module.def("write_camera", &write_camera, "file"_a, "camera"_a,
               "format"_a = calibration_format::ros, "name"_a = "camera", without_gil{},
               "Writes a camera as the YAML of ROS or OpenCV.");
    module.def(
        "read_rig",
        [](const std::variant<path, std::vector<path>>& files,
           std::optional<std::string_view> model, std::optional<double> units) {
            return std::visit(
                [&](const auto& names) { return read_rig(names, make_options({}, model, units)); },
                files);
        },
        "files"_a, nb::kw_only(), "model"_a = nb::none(), "length_units_per_metre"_a = nb::none(),
        without_gil{}, "Reads all cameras of one or several calibration files.");
    module.def(
        "read_trajectory",
        [](const path& file) {
            std::vector<std::pair<double, pose>> samples;
            for (const auto& [seconds, camera_pose] : read_trajectory(file)) {
                samples.emplace_back(seconds, camera_pose);
            }
            return samples;
        },
        "file"_a, without_gil{}, "Reads a trajectory, as pairs of seconds and a pose.");
}

}  // namespace

void bind_cameras(nb::module_& module) {
    bind_camera(module);
    bind_pose(module);
    bind_rig(module);
    bind_views(module);
    bind_files(module);
}

}  // namespace ferry::python
