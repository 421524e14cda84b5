#include <cmath>

#include <ferry/depth.hpp>

#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {

step depth_range(double min_metres, double max_metres, double units_per_metre) {
    if (std::isnan(max_metres) || !std::isfinite(min_metres) || min_metres < 0 ||
        min_metres > max_metres) {
        detail::fail("expected 0 <= min_metres <= max_metres, got {} and {}", min_metres,
                     max_metres);
    }
    static_cast<void>(detail::to_positive_float("units_per_metre", units_per_metre));
    return detail::make_single_stage_step("depth_range", [=](const image_spec& input) {
        if (input.format.order != layout::depth) {
            detail::fail("the input must be depth16 or depth32f");
        }
        const double unit =
            input.format.depth == CV_16U ? input.units_per_metre.value_or(units_per_metre) : 1;
        // A reading that is outside the range only by rounding error lies on its limit.
        const cv::Vec2f limits = cv::Vec2d{min_metres * (1 - input.rounding_error),
                                           max_metres * (1 + input.rounding_error)} *
                                 unit;
        return stage{.output = input,
                     .code = "    c[0] = c[0] >= limits[0] && c[0] <= limits[1] ? c[0] : 0.0f;",
                     .parameters = {{"limits", {limits[0], limits[1]}}},
                     .keeps_range = true};
    });
}

}  // namespace ferry
