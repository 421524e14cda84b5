#include <cmath>

#include <opencv2/core.hpp>

#include <ferry/stereo.hpp>

#include "camera/length_unit_check.hpp"
#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

/// `disparity_at_infinity` is the disparity of a point that is infinitely far, in pixels.
stage make_disparity_stage(const image_spec& input, double focal_length, double baseline,
                           double disparity_at_infinity, const disparity_options& options) {
    if (input.format.order != layout::mono) {
        detail::fail("the input must be a mono image of disparities");
    }
    if (options.target != format::depth16 && options.target != format::depth32f) {
        detail::fail("disparity_options::target must be depth16 or depth32f, got {}",
                     options.target.name());
    }
    const auto require_positive = [](std::string_view name, double value) {
        static_cast<void>(detail::to_positive_float(name, value));
        return value;
    };
    const bool is_depth16 = options.target == format::depth16;
    if (!options.units_per_pixel && !input.units_per_pixel) {
        detail::fail(
            "an earlier step has rescaled fixed-point disparities, so their unit is unknown; set "
            "disparity_options::units_per_pixel");
    }
    const double units_per_pixel =
        require_positive("units_per_pixel", options.units_per_pixel ? *options.units_per_pixel
                                                                    : *input.units_per_pixel);
    const double units_per_metre =
        is_depth16 ? require_positive("units_per_metre", options.units_per_metre) : 1;
    const double numerator = require_positive("focal_length", focal_length) * units_per_pixel *
                             require_positive("baseline", baseline) * units_per_metre;
    const auto to_input_units = [&](std::string_view name, double pixels) {
        return detail::to_finite_floats(name, std::array{pixels * units_per_pixel});
    };
    return {.output = {.format = options.target,
                       .size = input.size,
                       .camera = input.camera,
                       .units_per_metre = units_per_metre},
            .code = R"(
    const real z = numerator / (c[0] - disparity_at_infinity);
    c[0] = (c[0] >= min_disparity) & (c[0] != 0.0f) & (z > 0.0f) & (z < depth_limit) ? z : 0.0f;)",
            .parameters = {
                {"numerator", {detail::to_positive_float("focal_length * baseline", numerator)}},
                {"disparity_at_infinity",
                 to_input_units("the offset between the principal points", disparity_at_infinity)},
                {"min_disparity", to_input_units("min_disparity", options.min_disparity)},
                {"depth_limit", {is_depth16 ? 65535.5F : 1e30F}}}};
}

}  // namespace

step disparity_to_depth(double focal_length, double baseline, const disparity_options& options) {
    return detail::make_single_stage_step("disparity_to_depth", [=](const image_spec& input) {
        return make_disparity_stage(input, focal_length, baseline, 0, options);
    });
}

step disparity_to_depth(const stereo_rectification& views, const disparity_options& options) {
    return detail::make_single_stage_step("disparity_to_depth", [=](image_spec input) {
        detail::require_known_length_unit(views.has_known_length_unit);
        input.camera = views.first.camera.for_size(input.size);
        const intrinsics& first = views.first.camera.intrinsics();
        const intrinsics& second = views.second.camera.intrinsics();
        const bool is_horizontal = std::abs(views.baseline[0]) >= std::abs(views.baseline[1]);
        const double baseline = views.baseline[is_horizontal ? 0 : 1];
        const double principal_point_offset =
            is_horizontal ? first.cx - second.cx : first.cy - second.cy;
        return make_disparity_stage(input, is_horizontal ? first.fx : first.fy, std::abs(baseline),
                                    baseline < 0 ? -principal_point_offset : principal_point_offset,
                                    options);
    });
}

}  // namespace ferry
