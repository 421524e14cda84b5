// The point steps on a sensor's codes: black level, lens shading and white balance.

#include <algorithm>
#include <cmath>

#include <opencv2/core.hpp>

#include <ferry/raw.hpp>

#include "graph/raw_decoding.hpp"
#include "operations/channel_layout.hpp"
#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {
namespace {

using detail::fail;
using detail::get_white_level;

constexpr std::string_view site_library = R"(
// `values` holds one value for each pixel of a 2x2 block, in row-major order.
INLINE real select_by_site(const float* values, real x, real y) {
    const mask is_odd_row = is_odd(y, 0.0f);
    const real even = is_odd_row ? (real)(values[2]) : values[0];
    const real odd = is_odd_row ? (real)(values[3]) : values[1];
    return is_odd(x, 0.0f) ? odd : even;
}
)";

// `sites` gives each pixel's channel in `table`, whose nodes have 4 channels.
constexpr std::string_view shading_code = R"(
    const real u = x * grid[0] + grid[1], v = y * grid[2] + grid[3];
    const real left = vclamp(vfloor(u), 0.0f, grid[4] - 2), top = vclamp(vfloor(v), 0.0f, grid[5] - 2);
    const whole cell = CONVERT(int, 4.0f * (top * grid[4] + left));
    const bool is_one_cell = LANES >= 8 && !any_lane(cell != LANE(int, cell, 0));
    const whole site = CONVERT(int, select_by_site(sites, x, y));
    real corners[4];
    UNROLLED for (int i = 0; i < 4; ++i) {
        const int offset = 4 * (i / 2 * (int)grid[4] + i % 2);
        if (is_one_cell) {  // The lanes are in one row, so they alternate between two sites.
            global const float* node = table + LANE(int, cell, 0) + offset;
            corners[i] = site == LANE(int, site, 0) ? (real)(node[LANE(int, site, 0)])
                                                    : node[LANE(int, site, 1 % LANES)];
        } else {
            corners[i] = gather(table, cell + site + offset);
        }
    }
    const real gain = lerp(lerp(corners[0], corners[1], u - left),
                           lerp(corners[2], corners[3], u - left), v - top);
    c[0] = vmin(c[0] * gain, (real)(white));)";

step make_raw_step(std::string name, const auto& make_stage) {
    step result = detail::make_single_stage_step(std::move(name), make_stage);
    result.takes_raw_input = true;
    return result;
}

/// Returns `values` for the pixels of the first 2x2 block of `input`, in row-major order.
std::vector<float> order_by_position(const image_spec& input, std::string_view name,
                                     const bayer_values& values) {
    if (!input.format.is_bayer() && input.format.order != layout::mono) {
        fail(
            "the input must be a Bayer mosaic or mono; only black_level, lens_shading and "
            "white_balance may precede this step");
    }
    std::vector<float> sites = detail::to_finite_floats(name, values.sites);
    if (!input.format.is_bayer()) {
        if (std::ranges::count(sites, sites.front()) != 4) {
            fail("{} must have one value for a mono image, and not one for each color", name);
        }
        return sites;
    }
    const cv::Point red = detail::get_red_position(input.format.order);
    const int first = 2 * red.y + red.x;
    return {sites[first], sites[first ^ 1], sites[first ^ 2], sites[first ^ 3]};
}

/// Returns a point stage whose `code` may call select_by_site(), and read the limit `white`.
stage make_site_stage(const image_spec& input, std::string_view code, double white,
                      std::vector<parameter> parameters) {
    stage result{.output = input,
                 .code = std::string{code},
                 .library = std::string{site_library},
                 .parameters = std::move(parameters),
                 .keeps_range = true,
                 .reads_position = true};
    result.parameters.push_back({"white", {static_cast<float>(white)}});
    result.output.rounding_error += 4 * detail::float_unit_roundoff;
    return result;
}

/// Returns `gains` as floats with a channel for each site.
cv::Mat make_shading_table(const cv::Mat& gains) {
    constexpr int max_node_count = 1024;
    if (gains.dims != 2 || std::min(gains.rows, gains.cols) < 2 ||
        std::max(gains.rows, gains.cols) > max_node_count || gains.channels() == 2 ||
        gains.channels() > 4) {
        fail("gains must have 2 to {} rows and columns and 1, 3 or 4 channels, got {}x{} {}",
             max_node_count, gains.cols, gains.rows, cv::typeToString(gains.type()));
    }
    cv::Mat floats;
    gains.convertTo(floats, CV_32F);
    for (int index = 0; const float gain : cv::Mat1f(floats.reshape(1))) {
        if (!std::isfinite(gain) || gain < 1) {
            fail(
                "gains must be finite and at least 1, got {} at row {}, column {}; divide them by "
                "the smallest",
                gain, index / gains.channels() / gains.cols, index / gains.channels() % gains.cols);
        }
        ++index;
    }
    const int last = gains.channels() - 1;
    const std::array channel_pairs{0, 0, std::min(last, 1), 1, last * 2 / 3, 2, last, 3};
    cv::Mat table{gains.size(), CV_32FC4};
    cv::mixChannels(&floats, 1, &table, 1, channel_pairs.data(), 4);
    return table;
}

}  // namespace

step black_level(const bayer_values& level, std::optional<double> saturation) {
    return make_raw_step("black_level", [=](const image_spec& input) {
        const double white = get_white_level(input.format);
        // Only an earlier step gives raw codes a rounding error.
        if (input.format.is_raw() && input.rounding_error > 0) {
            fail("it must be the first step, because gains before it would tint the image");
        }
        const double max_level = saturation.value_or(white);
        if (std::isnan(max_level) || max_level <= 0 || max_level > white) {
            fail("saturation must be positive and at most {}, got {}", white, max_level);
        }
        const std::vector<float> levels = order_by_position(input, "level", level);
        std::vector<float> gains;
        for (const float value : levels) {
            if (value < 0 || value >= max_level) {
                fail("level must be from 0 to below {}, got {}", max_level, value);
            }
            gains.push_back(static_cast<float>(white / (max_level - value)));
        }
        return make_site_stage(input, R"(
    c[0] = vclamp((c[0] - select_by_site(levels, x, y)) * select_by_site(gains, x, y), 0.0f, white);)",
                               white, {{"levels", levels}, {"gains", gains}});
    });
}

step lens_shading(const cv::Mat& gains) {
    return make_raw_step("lens_shading", [table = make_shading_table(gains),
                                          is_mono =
                                              gains.channels() == 1](const image_spec& input) {
        const cv::Rect area =
            input.uncropped_area.empty() ? cv::Rect{{}, input.size} : input.uncropped_area;
        const double x_gain = (table.cols - 1.0) / std::max(area.width - 1, 1);
        const double y_gain = (table.rows - 1.0) / std::max(area.height - 1, 1);
        const std::array grid{x_gain,           -area.x * x_gain, y_gain,
                              -area.y * y_gain, 1.0 * table.cols, 1.0 * table.rows};
        stage result = make_site_stage(
            input, shading_code, get_white_level(input.format),
            {{"sites", order_by_position(input, "gains", is_mono ? 0 : bayer_values{0, 1, 2, 3})},
             {"grid", detail::to_finite_floats("grid", grid)}});
        result.table = table;
        return result;
    });
}

step white_balance(const bayer_values& gains) {
    for (const double gain : gains.sites) {
        static_cast<void>(detail::to_positive_float("each of gains", gain));
    }
    return make_raw_step("white_balance", [=](const image_spec& input) {
        const double white =
            get_white_level(input.format) * std::min(std::ranges::min(gains.sites), 1.0);
        if (input.format.is_bayer()) {
            return make_site_stage(
                input, "    c[0] = vmin(c[0] * select_by_site(gains, x, y), (real)(white));", white,
                {{"gains", order_by_position(input, "gains", gains)}});
        }
        const std::string_view letters = detail::get_channel_letters(input.format.order);
        if (letters.size() < 3) {
            fail("the input must be a Bayer mosaic or RGB");
        }
        const auto [red, first_green, second_green, blue] = gains.sites;
        const double green = (first_green + second_green) / 2;
        const std::array colors{letters[0] == 'r' ? red : blue, green,
                                letters[0] == 'r' ? blue : red};
        stage result = make_site_stage(
            input, "    EACH_CHANNEL(i, 3) c[i] = vmin(c[i] * gains[i], (real)(white));", white,
            {{"gains", detail::to_finite_floats("gains", colors)}});
        result.library.clear();
        result.reads_position = false;
        return result;
    });
}

}  // namespace ferry
