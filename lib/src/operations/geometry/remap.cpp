// remap(): a warp whose input positions come from a table.

#include <cmath>

#include <ferry/warps.hpp>

#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

// Reads the map at (x, y): with one vector load if the lanes are adjacent, and otherwise with
// gathers. Fractional positions are interpolated bilinearly. A neighbor whose weight is zero is not
// read, since it may be NaN.
constexpr std::string_view remap_code = R"(
    const real column = vclamp(x, 0.0f, size[0] - 1), row = vclamp(y, 0.0f, size[1] - 1);
    const whole left = CONVERT(int, column), top = CONVERT(int, row);
    const real fraction_x = column - CONVERT(float, left), fraction_y = row - CONVERT(float, top);
    const int pitch = 2 * (int)size[0];
    const whole offset = top * pitch + 2 * left;
    if (any_lane(offset != LANE(int, offset, 0) + 2 * CONVERT(int, get_lane_indices()))) {
        x = gather(table, offset);
        y = gather(table, offset + 1);
    } else {
        vuint coordinates[2];
        load_channels((global const uchar*)(table + LANE(int, offset, 0)), 4, 2, 4, LANES, coordinates);
        x = REINTERPRET(float, coordinates[0]);
        y = REINTERPRET(float, coordinates[1]);
    }
    if (any_lane(fraction_x + fraction_y > 0.0f)) {
        const whole right = fraction_x > 0.0f ? (whole)(2) : 0;
        const whole below = fraction_y > 0.0f ? (whole)(pitch) : 0;
        for (int axis = 0; axis < 2; ++axis) {
            const whole index = offset + axis;
            const real upper = lerp(gather(table, index), gather(table, index + right), fraction_x);
            const real lower =
                lerp(gather(table, index + below), gather(table, index + below + right), fraction_x);
            x = axis == 0 ? lerp(upper, lower, fraction_y) : x;
            y = axis == 1 ? lerp(upper, lower, fraction_y) : y;
        }
    })";

/// The host's equivalent of `remap_code`.
cv::Point2d sample_map(const cv::Mat_<cv::Point2f>& map, cv::Point2d position) {
    if (!std::isfinite(position.x + position.y)) {
        return position;
    }
    const cv::Point2d clamped{std::clamp(position.x, 0.0, map.cols - 1.0),
                              std::clamp(position.y, 0.0, map.rows - 1.0)};
    cv::Point2d sum;
    for (int row = cvFloor(clamped.y); row <= cvCeil(clamped.y); ++row) {
        for (int column = cvFloor(clamped.x); column <= cvCeil(clamped.x); ++column) {
            sum += cv::Point2d{map(row, column)} * (1 - std::abs(column - clamped.x)) *
                   (1 - std::abs(row - clamped.y));
        }
    }
    return sum;
}

}  // namespace

step remap(const cv::Mat& map, const sampling& options) {
    // The kernel indexes the two floats of each position with an `int`.
    constexpr std::size_t position_count_limit = std::size_t{1} << 30;
    if (map.empty() || map.dims != 2 || map.type() != CV_32FC2 ||
        map.total() >= position_count_limit) {
        detail::fail(
            "map must be a non-empty 2D CV_32FC2 image of fewer than {} pixels, got {}x{} {}",
            position_count_limit, map.cols, map.rows, cv::typeToString(map.type()));
    }
    return detail::make_single_stage_step(
        "remap", [table = map.clone(), options](const image_spec& input) {
            stage warp = detail::make_sampling_stage(stage::kind::warp, input, table.size(),
                                                     options, border::constant);
            const cv::Size2f size = table.size();
            warp.code = remap_code;
            warp.parameters = {{"size", {size.width, size.height}}};
            warp.table = table;
            warp.to_input = [table](cv::Point2d position) { return sample_map(table, position); };
            return warp;
        });
}

}  // namespace ferry
