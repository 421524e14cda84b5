// The intensity transforms: linear maps, limits, curves and lookup tables.

#include <cmath>
#include <utility>

#include <opencv2/core.hpp>

#include <ferry/point_steps.hpp>

#include "operations/channel_layout.hpp"
#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;
using detail::get_white_level;
using detail::make_single_stage_step;

namespace {

stage make_linear_stage(const image_spec& input, std::vector<float> gain,
                        std::vector<float> offset) {
    return {.output = input,
            .code = "    EACH_CHANNEL(i, channels) c[i] = c[i] * gain[i] + offset[i];",
            .parameters = {{"gain", std::move(gain)}, {"offset", std::move(offset)}}};
}

stage make_normalization_stage(const image_spec& input, const channel_values& mean,
                               const channel_values& deviation) {
    if (get_white_level(input.format.depth) != 1) {
        fail("the input must have a float format; convert to one such as rgb32f first");
    }
    std::vector<float> gain = deviation.with_alpha(1);
    std::vector<float> offset = mean.with_alpha(0);
    for (int channel = 0; channel < input.format.channels(); ++channel) {
        if (gain[channel] == 0) {
            fail("deviation of channel {} must be nonzero, got 0", channel);
        }
        offset[channel] /= -gain[channel];
        gain[channel] = 1 / gain[channel];
    }
    stage result = make_linear_stage(input, std::move(gain), std::move(offset));
    if (input.format.order == layout::depth) {  // Normalized values are not distances.
        result.output.format.order = layout::mono;
        result.code = "    c[0] = c[0] > 0.0f ? c[0] * gain[0] + offset[0] : NAN;";
    }
    return result;
}

parameter make_white_parameter(const image_spec& input) {
    return {"white", {static_cast<float>(get_white_level(input.format.depth))}};
}

/// Returns OpenCL C that runs `statement` for each channel index `i` except that of alpha.
std::string make_color_channel_loop(const image_spec& input, std::string_view statement) {
    return std::format("    EACH_CHANNEL(i, {}) {{{}}}",
                       detail::get_color_channel_count(input.format), statement);
}

/// Returns a step that maps each color channel by `curve`, an expression of `value` from 0 to 1.
step make_transfer_curve_step(std::string name, std::string_view curve) {
    return make_single_stage_step(std::move(name), [=](const image_spec& input) {
        if (detail::get_channel_letters(input.format.order).empty()) {
            fail("the input must be gray or RGB");
        }
        return stage{
            .output = input,
            .code = std::format("    const float white = {:.1f}f;\n{}",
                                get_white_level(input.format.depth),
                                make_color_channel_loop(input, std::format("c[i] = {};", curve))),
            .keeps_range = true,
            .saturates = input.format.channels() < 4,
            .ignores_channels = input.format.channels() < 4};
    });
}

/// Returns `table` as a CV_32F matrix with one row for each channel. If `is_byte_table`, the
/// entries stay bytes, and four are packed into each element.
cv::Mat make_planar_table(const cv::Mat& table, bool is_byte_table) {
    cv::Mat rows = table.clone().reshape(1, static_cast<int>(table.total())).t();
    if (is_byte_table) {
        return cv::Mat{rows.rows, rows.cols / 4, CV_32F, rows.data}.clone();
    }
    rows.convertTo(rows, CV_32F);
    return rows;
}

}  // namespace

step scale(const channel_values& gain, const channel_values& offset) {
    return make_single_stage_step("scale", [=](const image_spec& input) {
        stage result = make_linear_stage(input, gain.with_alpha(1), offset.with_alpha(0));
        // Dividing fixed-point disparities by their unit converts them to pixels.
        if (const double unit = input.units_per_pixel.value_or(1);
            unit != 1 && unit * gain.with_alpha(1)[0] == 1 && offset.with_alpha(0)[0] == 0) {
            result.output.units_per_pixel = 1;
            result.is_conversion = true;
        }
        return result;
    });
}

step clamp(const channel_values& low, const channel_values& high) {
    const std::vector<float> lows = low.with_alpha(std::numeric_limits<float>::lowest());
    const std::vector<float> highs = high.with_alpha(std::numeric_limits<float>::max());
    for (std::size_t channel = 0; channel < lows.size(); ++channel) {
        if (lows[channel] > highs[channel]) {
            fail("low must not exceed high, got {} and {} for channel {}", lows[channel],
                 highs[channel], channel);
        }
    }
    return make_single_stage_step("clamp", [=](const image_spec& input) {
        return stage{.output = input,
                     .code = "    EACH_CHANNEL(i, channels) c[i] = vclamp(c[i], low[i], high[i]);",
                     .parameters = {{"low", lows}, {"high", highs}}};
    });
}

step quantize(double scale, int zero_point) {
    const float float_scale = detail::to_positive_float("scale", scale);
    if (!std::in_range<std::int8_t>(zero_point)) {
        fail("zero_point must be from -128 to 127, got {}", zero_point);
    }
    return make_single_stage_step("quantize", [=](const image_spec& input) {
        const layout order = input.format.order;
        if (get_white_level(input.format.depth) != 1 ||
            detail::get_channel_letters(order).empty()) {
            fail("the input must be gray or RGB floats; convert to a format such as rgb32f first");
        }
        stage result{
            .output = input,
            .code = "    EACH_CHANNEL(i, channels) c[i] = vround(c[i] / scale) + zero_point;",
            .parameters = {{"scale", {float_scale}},
                           {"zero_point", {static_cast<float>(zero_point)}}},
            .ignores_channels = true};
        result.output.format.depth = CV_8S;
        return result;
    });
}

step normalize(const channel_values& mean, const channel_values& deviation) {
    return make_single_stage_step("normalize", [=](const image_spec& input) {
        return make_normalization_stage(input, mean, deviation);
    });
}

step normalize_imagenet() {
    return make_single_stage_step("normalize", [](const image_spec& input) {
        const layout order = input.format.order;
        if (order == layout::rgb || order == layout::rgba) {
            return make_normalization_stage(input, {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225});
        }
        if (order == layout::bgr || order == layout::bgra) {
            return make_normalization_stage(input, {0.406, 0.456, 0.485}, {0.225, 0.224, 0.229});
        }
        fail("the input must be RGB or BGR; convert to rgb32f first");
    });
}

step colour_matrix(const cv::Matx33d& matrix, const cv::Vec3d& offset) {
    return make_single_stage_step("colour_matrix", [=](const image_spec& input) {
        if (input.format.channels() < 3) {
            fail("the input must have at least 3 channels, got {}", input.format.channels());
        }
        return stage{.output = input,
                     .code = "    const pixel in = p;\n" + make_color_channel_loop(input, R"(
        c[i] = offset[i] + m[3 * i] * in.c[0] + m[3 * i + 1] * in.c[1] + m[3 * i + 2] * in.c[2];)"),
                     .parameters = {{"m", detail::to_finite_floats("matrix", matrix.val)},
                                    {"offset", detail::to_finite_floats("offset", offset.val)}}};
    });
}

step gamma_curve(double exponent) {
    return make_single_stage_step("gamma_curve", [=](const image_spec& input) {
        const float float_exponent = detail::to_positive_float("exponent", exponent);
        if (input.format.order == layout::depth) {
            fail("the input must hold intensities, not distances; map it with lookup() first");
        }
        return stage{.output = input,
                     .code = make_color_channel_loop(input, R"(
        const real base = c[i] * (1.0f / white);
        c[i] = white * (ferry_tolerates_error ? lane_power_approximately(base, exponent)
                                              : lane_power(base, exponent));)"),
                     .parameters = {make_white_parameter(input), {"exponent", {float_exponent}}},
                     .ignores_channels = input.format.channels() < 4};
    });
}

step linear_to_srgb() {
    return make_transfer_curve_step("linear_to_srgb",
                                    "encode_srgb(c[i], white, ferry_tolerates_error)");
}

step srgb_to_linear() {
    return make_transfer_curve_step("srgb_to_linear", "white * decode_srgb(c[i] * (1 / white))");
}

step threshold(const channel_values& level) {
    return make_single_stage_step("threshold", [=](const image_spec& input) {
        std::vector<float> levels = level.with_alpha(0);
        // A value that exceeds its level only by rounding error must compare as equal.
        for (float& value : levels) {
            value = static_cast<float>(value + std::abs(value) * input.rounding_error);
        }
        image_spec output = input;
        if (input.format.order == layout::depth) {
            output.format = format::mono8;
            levels[0] = std::max(levels[0], 0.0F);  // A missing reading is 0 or NaN.
        }
        return stage{
            .output = output,
            .code = make_color_channel_loop(
                input, "c[i] = exceeds(c[i], level[i]) ? to_element(white) : to_element(0);"),
            .parameters = {make_white_parameter(output), {"level", std::move(levels)}},
            .keeps_range = true,
            .arithmetic = stage::arithmetic_class::integer_function};
    });
}

step lookup(const cv::Mat& table) {
    constexpr std::size_t max_entry_count = std::size_t{1} << 20;
    if (table.dims != 2 || std::min(table.rows, table.cols) != 1 || table.total() < 2 ||
        table.total() > max_entry_count) {
        fail("table must be one row or column of 2 to {} entries, got {}x{}", max_entry_count,
             table.cols, table.rows);
    }
    const bool is_byte_table = table.depth() == CV_8U && table.total() == 256;
    return make_single_stage_step("lookup", [planes = make_planar_table(table, is_byte_table),
                                             is_byte_table, entry_count = table.total(),
                                             depth = table.depth()](const image_spec& input) {
        const int table_channels = planes.rows;
        const layout order =
            input.format.order == layout::depth ? layout::mono : input.format.order;
        const bool is_colormap = order == layout::mono && table_channels == 3;
        if (table_channels != 1 && table_channels != input.format.channels() && !is_colormap) {
            fail("table has {} channels, expected 1 or {}", table_channels,
                 order == layout::mono ? 3 : input.format.channels());
        }
        image_spec output = input;
        output.format.depth = depth;
        output.format.order = is_colormap ? layout::bgr : order;
        stage result{.output = output,
                     .table = planes,
                     .ignores_channels = table_channels == 1 && input.format.channels() < 4};
        std::string entries = std::format(
            "({}*)table + i % {} * ", is_byte_table ? "global const uchar" : "global const float",
            table_channels);
        std::string mapped_value;
        if (is_byte_table && input.format.depth == CV_8U) {
            mapped_value = std::format("lookup_byte({}256, value, ferry_is_integral)", entries);
            result.keeps_range = true;
            result.arithmetic = stage::arithmetic_class::integer_function;
        } else {
            const double white = get_white_level(input.format.depth);
            const auto last_index = static_cast<double>(entry_count - 1);
            const std::array scaling{last_index / white, last_index,
                                     get_white_level(depth) / white};
            result.parameters = {
                {"scaling", detail::to_finite_floats("the table's scale", scaling)}};
            result.code =
                R"(    const float index_gain = scaling[0], last_index = scaling[1], alpha_gain = scaling[2];
    const real alpha = c[3] * alpha_gain;
)";
            mapped_value = std::format(
                "interpolate_table({}((int)last_index + 1), {}, value * index_gain, last_index)",
                entries, is_byte_table);
        }
        const bool scales_alpha = !result.code.empty();
        result.code += std::format(
            R"(    const pixel in = p;{}
    EACH_CHANNEL(i, {}) {{
        const real value = in.c[channels > 1 ? i : 0];
        c[i] = {};
    }})",
            scales_alpha ? "\n    c[3] = alpha;" : "",
            table_channels > 1 ? table_channels : detail::get_color_channel_count(input.format),
            mapped_value);
        return result;
    });
}

}  // namespace ferry
