// Step, and the stencils, merges, reductions, depth steps and custom steps.

#include <format>

#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <ferry/device_camera.hpp>
#include <ferry/merges.hpp>
#include <ferry/statistics.hpp>
#include <ferry/stereo.hpp>

#include "step_bindings.hpp"

namespace ferry::python {
namespace {

using parameter_map = std::map<std::string, std::variant<float, std::vector<float>>>;
using position_map = std::function<cv::Point2d(cv::Point2d)>;

std::vector<parameter> to_parameters(const optional<parameter_map>& source) {
    std::vector<parameter> parameters;
    for (const auto& [name, value] : source.value_or(parameter_map{})) {
        const auto* list = std::get_if<1>(&value);
        parameters.push_back({name, list != nullptr ? *list : std::vector{std::get<0>(value)}});
    }
    return parameters;
}

void bind_stencils(nb::module_& module) {
    const auto define_square = [&]<auto MakeStep>(const char* name, const char* description) {
        define_sampled(
            module, name, description,
            +[](const sampling& options, int width) { return MakeStep(width, options); },
            "width"_a);
    };
    define_square.operator()<box>("box", "Computes the mean over a square.");
    define_square.operator()<erode>("erode", "Computes the minimum over a square.");
    define_square.operator()<dilate>("dilate", "Computes the maximum over a square.");
    define_square.operator()<median>("median", "Computes the median over a square of 3 or 5.");
    define_sampled(
        module, "gaussian", "Applies a Gaussian blur with a radius of ceil(3 * sigma).",
        +[](const sampling& options, double sigma) { return gaussian(sigma, options); }, "sigma"_a);
    define_sampled(
        module, "sobel", "Applies the unscaled 3x3 Sobel operator.",
        +[](const sampling& options, gradient component) { return sobel(component, options); },
        "component"_a = gradient::magnitude);
    define_sampled(
        module, "convolve", "Computes a weighted sum, as cv2.filter2D does. One axis is a column.",
        +[](const sampling& options, nb::handle weights) {
            return convolve(copy_to_mat(weights, "float64"), options);
        },
        "weights"_a);
}

void bind_merges(nb::module_& module) {
    module.def(
        "blend",
        [](const std::vector<double>& weights, const values& offset) {
            return blend(weights, to_channel_values(offset));
        },
        "weights"_a, "offset"_a = 0.0, "Computes a weighted sum of the inputs.");
    module.def("absolute_difference", &absolute_difference,
               "Computes the absolute difference of two inputs.");
    module.def("per_frame", &per_frame, "alternatives"_a,
               "Applies alternatives[i] to input i of a later merge.");
    module.def(
        "surround_view",
        [](const std::vector<std::pair<camera, pose>>& cameras, const ground_grid& ground,
           const values& fill) {
            std::vector<placed_camera> placed;
            placed.reserve(cameras.size());
            for (const auto& [lens, camera_pose] : cameras) {
                placed.push_back({lens, camera_pose});
            }
            return surround_view(placed, ground, to_channel_values(fill));
        },
        "cameras"_a, "ground"_a, "fill"_a = 0.0,
        "Blends the ground views of the inputs, given a camera and a pose for each.");
}

void bind_ray_steps(nb::module_& module) {
    const auto define_step = [&](const char* name, step (*make_step)(const camera&, const pose&),
                                 const char* description) {
        module.def(
            name,
            [make_step](const camera& calibration, const optional<pose>& camera_pose) {
                return make_step(calibration, camera_pose.value_or(pose{}));
            },
            "camera"_a, "pose"_a = nb::none(), description);
    };
    define_step("pixel_rays", pixel_rays, "Replaces each pixel by its xyz32f unit ray.");
    define_step("project_points", project_points, "Projects xyz32f points to pair32f pixels.");
    define_step("unproject_pixels", unproject_pixels, "Maps pair32f pixels to xyz32f unit rays.");
}

void bind_depth_steps(nb::module_& module) {
    module.def("depth_range", &depth_range, "min_metres"_a, "max_metres"_a,
               "units_per_metre"_a = 1000.0, "Marks the readings outside a range as missing.");
    module.def(
        "depth_to_cloud",
        [](const camera& calibration, const optional<pose>& camera_pose, double units_per_metre,
           depth_measure measure, optional<std::string_view> color_format) {
            return depth_to_cloud(calibration, camera_pose.value_or(pose{}),
                                  {units_per_metre, measure},
                                  color_format.transform(format::named));
        },
        "camera"_a, "pose"_a = nb::none(), nb::kw_only(), "units_per_metre"_a = 1000.0,
        "measure"_a = depth_measure::z, "color_format"_a = nb::none(),
        "Converts depths to points. With color_format, the first side image colors them.");
    const auto define_disparity = [&]<class... Geometry>(const auto&... names) {
        module.def(
            "disparity_to_depth",
            [](Geometry... geometry, std::string_view target, double units_per_metre,
               optional<double> units_per_pixel, double min_disparity) {
                return disparity_to_depth(geometry..., {format::named(target), units_per_metre,
                                                        units_per_pixel, min_disparity});
            },
            names..., nb::kw_only(), "target"_a = "depth32f", "units_per_metre"_a = 1000.0,
            "units_per_pixel"_a = nb::none(), "min_disparity"_a = 0.0,
            "Converts the disparities of a rectified pair to depths.");
    };
    define_disparity.operator()<double, double>("focal_length"_a, "baseline"_a);
    define_disparity.operator()<const stereo_rectification&>("views"_a);
}

void bind_reductions(nb::module_& module) {
    const auto to_mask = [](const optional<frame>& mask) { return mask.value_or(frame{}); };
    module.def(
        "statistics",
        [=](bool deviation, bool extremes, const optional<frame>& mask) {
            return statistics({deviation, extremes, to_mask(mask)});
        },
        nb::kw_only(), "deviation"_a = true, "extremes"_a = true, "mask"_a = nb::none(),
        "Measures each channel. Decode the output with read_statistics().");
    module.def(
        "histogram",
        [=](int bins, optional<std::pair<double, double>> range, const optional<frame>& mask) {
            const auto to_range = [](auto limits) {
                return std::make_from_tuple<value_range>(limits);
            };
            return histogram({bins, range.transform(to_range), to_mask(mask)});
        },
        "bins"_a = 256, nb::kw_only(), "range"_a = nb::none(), "mask"_a = nb::none(),
        "Counts the values of each channel. Decode the output with read_histogram().");
    module.def(
        "equalize", [=](const optional<frame>& mask) { return equalize(to_mask(mask)); },
        "mask"_a = nb::none(), "Equalizes the histogram, as cv2.equalizeHist does.");
    module.def(
        "grey_world", [=](const optional<frame>& mask) { return grey_world(to_mask(mask)); },
        "mask"_a = nb::none(), "Applies gray-world white balance.");

    nb::class_<extreme>(module, "Extreme", "The minimum or maximum of a channel.")
        .def_ro("value", &extreme::value, "The value.")
        .def_ro("at", &extreme::at, "The (x, y) of its first occurrence.");
    nb::class_<channel_statistics>(module, "ChannelStatistics", "The statistics of one channel.")
        .def_ro("count", &channel_statistics::count, "The number of measured values.")
        .def_ro("sum", &channel_statistics::sum, "Their sum.")
        .def_ro("mean", &channel_statistics::mean, "Their mean.")
        .def_ro("deviation", &channel_statistics::deviation, "Their standard deviation.")
        .def_ro("minimum", &channel_statistics::minimum, "The smallest.")
        .def_ro("maximum", &channel_statistics::maximum, "The largest.");
    module.def(
        "read_statistics", [](nb::handle output) { return read_statistics(copy_to_mat(output)); },
        "output"_a, "Decodes the output of statistics(), which must be in the host's memory.");
    module.def(
        "read_histogram", [](nb::handle output) { return read_histogram(copy_to_mat(output)); },
        "output"_a, "Decodes the output of histogram(), which must be in the host's memory.");
}

void bind_stage(nb::module_& module) {
    nb::class_<stage>(module, "Stage", "Vectorized OpenCL C, which the fit of a Step returns.")
        .def(
            "__init__",
            [](stage* self, stage::kind kind, const image_spec& output, std::string code,
               const optional<parameter_map>& parameters, nb::handle table) {
                new (self)
                    stage{.type = kind,
                          .output = output,
                          .code = std::move(code),
                          .parameters = to_parameters(parameters),
                          .table = table.is_none() ? cv::Mat{} : copy_to_mat(table, "float32")};
            },
            "kind"_a, "output"_a, "code"_a, "parameters"_a = nb::none(), "table"_a = nb::none())
        .def_rw("library", &stage::library, "OpenCL C definitions that the code uses.")
        .def_rw("border", &stage::border, "The extrapolation of a warp or stencil.")
        .def_rw("fill", &stage::fill, "The four channels of a constant border.")
        .def_rw("reach", &stage::reach, "The radii of a stencil, which make it faster.")
        .def_rw("reads_position", &stage::reads_position, "True if the code reads x and y.")
        .def_rw("input_count", &stage::input_count, "The number of inputs of a merge.")
        .def_rw("finish", &stage::finish, "The code of a merge that sets c from merged.");
}

void bind_custom_steps(nb::module_& module) {
    module.def(
        "point_step",
        [](std::string name, std::string code, const optional<parameter_map>& parameters) {
            return point_step(std::move(name), std::move(code), to_parameters(parameters));
        },
        "name"_a, "code"_a, "parameters"_a = nb::none(),
        "Runs OpenCL C that modifies `float4 pixel`, and reads the parameters by name.");
    define_sampled(
        module, "warp_step",
        "Runs OpenCL C that changes `float2 position` from an output pixel to its position in the "
        "input. to_input is the same map in Python, for Plan.to_source().",
        +[](const sampling& options, std::string name, std::string code,
            const optional<parameter_map>& parameters, optional<cv::Size> size,
            const optional<position_map>& to_input) {
            return warp_step(std::move(name), std::move(code), to_parameters(parameters),
                             {size, options, to_input.value_or(nullptr)});
        },
        "name"_a, "code"_a, "parameters"_a = nb::none(), "size"_a = nb::none(),
        "to_input"_a = nb::none());
}

}  // namespace

void bind_steps(nb::module_& module) {
    bind_stage(module);
    nb::class_<step>(module, "Step", "One operation of a pipeline or graph.")
        .def(
            "__init__",
            [](step* self, std::string name, const decltype(step::fit)& fit) {
                new (self) step{std::move(name), [fit](const image_spec& input) {
                                    try {
                                        return fit(input);
                                    } catch (const nb::cast_error&) {
                                        throw error{"its fit function must return a list of Stage"};
                                    }
                                }};
            },
            "name"_a, "fit"_a,
            "Creates a custom step. fit returns the stages for the ImageSpec of its input.")
        .def_ro("name", &step::name, "The name in error messages.")
        .def("__repr__",
             [](const step& self) { return std::format("<ferry.Step {}>", self.name); });
    bind_warp_steps(module);
    bind_color_steps(module);
    bind_stencils(module);
    bind_merges(module);
    bind_ray_steps(module);
    bind_depth_steps(module);
    bind_reductions(module);
    bind_custom_steps(module);
}

}  // namespace ferry::python
