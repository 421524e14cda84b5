// The point steps, and the steps on a raw image.

#include <ferry/point_steps.hpp>

#include "step_bindings.hpp"

namespace ferry::python {
namespace {

bayer_values to_bayer_values(const values& source) {
    if (const auto* colors = std::get_if<1>(&source)) {
        return std::make_from_tuple<bayer_values>(*colors);
    }
    if (const auto* sites = std::get_if<2>(&source)) {
        return std::make_from_tuple<bayer_values>(*sites);
    }
    return std::get<0>(source);
}

void bind_point_steps(nb::module_& module) {
    module.def(
        "convert",
        [](std::string_view name, optional<double> units_per_metre) {
            return convert(format::named(name), units_per_metre);
        },
        "format"_a, "units_per_metre"_a = nb::none(),
        "Converts to a format such as 'rgb32f', in which white is 1.");
    module.def("planar", &planar, "Stores the image as (channels, height, width).");
    module.def(
        "scale",
        [](const values& gain, const values& offset) {
            return scale(to_channel_values(gain), to_channel_values(offset));
        },
        "gain"_a, "offset"_a = 0.0, "Computes value * gain + offset.");
    module.def(
        "normalize",
        [](const values& mean, const values& deviation) {
            return normalize(to_channel_values(mean), to_channel_values(deviation));
        },
        "mean"_a, "deviation"_a, "Computes (value - mean) / deviation on floats.");
    module.def(
        "clamp",
        [](const values& low, const values& high) {
            return clamp(to_channel_values(low), to_channel_values(high));
        },
        "low"_a, "high"_a, "Limits each value to a range.");
    module.def("quantize", &quantize, "scale"_a, "zero_point"_a = 0,
               "Converts floats to int8, as round(value / scale) + zero_point.");
    module.def("linear_to_srgb", &linear_to_srgb, "Applies the transfer curve of sRGB.");
    module.def("srgb_to_linear", &srgb_to_linear, "Inverts the transfer curve of sRGB.");
    module.def("normalize_imagenet", &normalize_imagenet,
               "Normalizes floats with the mean and deviation of ImageNet.");
    module.def("colour_matrix", &colour_matrix, "matrix"_a, "offset"_a = cv::Vec3d{},
               "Computes matrix @ color + offset.");
    module.def("gamma_curve", &gamma_curve, "exponent"_a,
               "Computes white * (value / white) ** exponent.");
    module.def(
        "threshold", [](const values& level) { return threshold(to_channel_values(level)); },
        "level"_a, "Gives white where the value exceeds level, and otherwise 0.");
    module.def(
        "lookup", [](nb::handle table) { return lookup(copy_to_mat(table)); }, "table"_a,
        "Maps each value through an array of shape (entries,) or (entries, 1, channels), whose "
        "type becomes that of the output.");
}

void bind_raw_steps(nb::module_& module) {
    module.def(
        "black_level",
        [](const values& level, optional<double> saturation) {
            return black_level(to_bayer_values(level), saturation);
        },
        "level"_a, "saturation"_a = nb::none(),
        "Stretches a sensor's codes from level to saturation. level is one number, (R, G, B) or "
        "(R, Gr, Gb, B).");
    module.def(
        "lens_shading",
        [](nb::handle gains) { return lens_shading(copy_to_mat(gains, "float32")); }, "gains"_a,
        "Multiplies by a grid of gains, of shape (rows, columns) or (rows, columns, 3 or 4).");
    module.def(
        "white_balance", [](const values& gains) { return white_balance(to_bayer_values(gains)); },
        "gains"_a, "Multiplies by gains (R, G, B), and keeps saturated highlights neutral.");
    module.def("demosaic", &demosaic, "method"_a = demosaic_method::malvar,
               "Converts a Bayer mosaic to BGR.");
}

}  // namespace

void bind_color_steps(nb::module_& module) {
    bind_point_steps(module);
    bind_raw_steps(module);
}

}  // namespace ferry::python
