// The warps, and the preprocessing of models.

#include <nanobind/stl/filesystem.h>

#include <ferry/preprocessor.hpp>

#include "step_bindings.hpp"

namespace ferry::python {
namespace {

void bind_lens_warps(nb::module_& module) {
    nb::class_<ground_grid>(module, "GroundGrid",
                            "A grid on a plane. Pixel (x, y) shows origin + x * across + y * down.")
        .def(nb::init<cv::Size, cv::Vec3d, cv::Vec3d, cv::Vec3d>(), "size"_a, "origin"_a,
             "across"_a, "down"_a);
    define_sampled(
        module, "undistort", "Warps to the camera target, by default source.undistorted().",
        +[](const sampling& options, const camera& source, const optional<camera>& target) {
            return target ? undistort(source, *target, options) : undistort(source, options);
        },
        "source"_a, "target"_a = nb::none());
    define_sampled(
        module, "reproject", "Warps to a camera whose axes differ by rotation.",
        +[](const sampling& options, const camera& source, const camera& target,
            const cv::Matx33d& rotation) { return reproject(source, target, rotation, options); },
        "source"_a, "target"_a, "rotation"_a);
    define_sampled(
        module, "rectify", "Warps to a rectified view of a stereo pair.",
        +[](const sampling& options, const camera& source, const rectification& view) {
            return rectify(source, view, options);
        },
        "source"_a, "view"_a);
    define_sampled(
        module, "ground_view", "Warps onto a plane, as for a bird's-eye view.",
        +[](const sampling& options, const camera& source, const pose& camera_pose,
            const ground_grid& ground) {
            return ground_view(source, camera_pose, ground, options);
        },
        "source"_a, "pose"_a, "ground"_a);
}

void bind_warps(nb::module_& module) {
    define_sampled(
        module, "resize", "Resizes to (width, height), as cv2.resize does.",
        +[](const sampling& options, cv::Size size) { return resize(size, options); }, "size"_a);
    module.def(
        "letterbox",
        [](cv::Size size, const values& fill, const optional<interpolation>& method,
           bool antialias) { return letterbox(size, to_channel_values(fill), method, antialias); },
        "size"_a, "fill"_a = 0.0, nb::kw_only(), "interpolation"_a = nb::none(),
        "antialias"_a = false,
        "Resizes to fit (width, height) with the same aspect ratio, and pads with fill.");
    module.def("crop", &crop, "region"_a, "Extracts the region (x, y, width, height).");
    module.def("flip", &flip, "axis"_a, "Mirrors the image.");
    define_sampled(
        module, "rotate", "Rotates clockwise, into the smallest image that holds the result.",
        +[](const sampling& options, double degrees) { return rotate(degrees, options); },
        "degrees"_a);
    define_sampled(
        module, "affine", "Applies a 2x3 matrix, as cv2.warpAffine does.",
        +[](const sampling& options, const cv::Matx23d& matrix, optional<cv::Size> size) {
            return affine(matrix, size, options);
        },
        "matrix"_a, "size"_a = nb::none());
    define_sampled(
        module, "perspective", "Applies a 3x3 matrix, as cv2.warpPerspective does.",
        +[](const sampling& options, const cv::Matx33d& matrix, optional<cv::Size> size) {
            return perspective(matrix, size, options);
        },
        "matrix"_a, "size"_a = nb::none());
    define_sampled(
        module, "remap", "Samples at the positions (x, y) of an array of shape (height, width, 2).",
        +[](const sampling& options, nb::handle map) {
            return remap(copy_to_mat(map, "float32"), options);
        },
        "map"_a);
}

void bind_model_input(nb::module_& module) {
    define_sampled(
        module, "resize_shorter_side", "Resizes the shorter side to length, as torchvision does.",
        +[](const sampling& options, int length) { return resize_shorter_side(length, options); },
        "length"_a);
    module.def(
        "crop_center",
        [](cv::Size size, const values& fill) {
            return crop_center(size, to_channel_values(fill));
        },
        "size"_a, "fill"_a = 0.0, "Extracts the central (width, height), as torchvision does.");
    module.def(
        "pad_to_multiple",
        [](int multiple, const values& fill) {
            return pad_to_multiple(multiple, to_channel_values(fill));
        },
        "multiple"_a, "fill"_a = 0.0, "Pads the right and the bottom to a multiple of pixels.");
    module.def(
        "read_preprocessor", &read_preprocessor, "file"_a, without_gil{},
        "Returns the steps that a preprocessor_config.json or timm's config.json describes.");
}

}  // namespace

void bind_warp_steps(nb::module_& module) {
    bind_lens_warps(module);
    bind_warps(module);
    bind_model_input(module);
}

}  // namespace ferry::python
