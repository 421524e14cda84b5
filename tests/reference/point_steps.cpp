// Reference formulas of the point steps.

#include <ferry/point_steps.hpp>

#include "reference/reference_pipeline.hpp"

namespace ferry::test {
namespace {

constexpr int alpha_channel = 3;

bool is_red_first(const format& pixel_format) {
    return pixel_format.order == layout::rgb || pixel_format.order == layout::rgba;
}

/// Converts `value` from the format `source` to BGRA in the range [0, 1].
interval_pixel convert_to_bgra(const format& source, interval_pixel value) {
    if (source.channels() == 1) {
        value.fill(interval{value[0]});
    } else if (is_red_first(source)) {
        std::swap(value[0], value[2]);
    }
    if (source.channels() < 4) {
        value[alpha_channel] = make_exact(get_max_value(source.depth));
    }
    interval_pixel bgra{};
    add_weighted_pixel(bgra, value, 1 / get_max_value(source.depth));
    return bgra;
}

/// Converts `bgra` from the range [0, 1] to the format `target`.
interval_pixel convert_from_bgra(const format& target, interval_pixel bgra) {
    if (target.channels() == 1) {
        bgra[0] = bgra[0] * 0.114 + bgra[1] * 0.587 + bgra[2] * 0.299;
    } else if (is_red_first(target)) {
        std::swap(bgra[0], bgra[2]);
    }
    interval_pixel value{};
    add_weighted_pixel(value, bgra, get_max_value(target.depth));
    return value;
}

/// Returns the range of `column`, interpolated linearly, over the fractional row indices `rows`.
interval interpolate_table(const cv::Mat1d& column, interval rows) {
    const auto interpolate_row = [&](double row) {
        const int lower_row = std::min(cvFloor(row), column.rows - 2);
        return make_exact(column(lower_row)) * (lower_row + 1 - row) +
               make_exact(column(lower_row + 1)) * (row - lower_row);
    };
    interval result = get_hull(interpolate_row(rows.low), interpolate_row(rows.high));
    for (int row = cvCeil(rows.low); row < rows.high; ++row) {
        result = get_hull(result, interpolate_row(row));
    }
    return result;
}

}  // namespace

reference_pipeline& reference_pipeline::append_point_step(
    const step& library_step, const std::function<interval_pixel(interval_pixel)>& transform) {
    image_.transform_pixels(transform);
    return append_step(library_step);
}

reference_pipeline& reference_pipeline::append_per_channel(
    const step& library_step, const std::function<interval(interval, int)>& transform) {
    return append_point_step(library_step,
                             [transform, channels = format_.channels()](interval_pixel value) {
                                 for (int channel = 0; channel < channels; ++channel) {
                                     value[channel] = transform(value[channel], channel);
                                 }
                                 return value;
                             });
}

reference_pipeline& reference_pipeline::convert(const ferry::format& target,
                                                double units_per_metre) {
    const ferry::format source = std::exchange(format_, target);
    const step library_step = ferry::convert(target, units_per_metre);
    if (source.order == layout::depth) {
        const auto get_units_per_metre = [=](int depth) {
            return depth == CV_16U ? units_per_metre : 1;
        };
        return append_per_channel(
            library_step,
            [factor = get_units_per_metre(target.depth) / get_units_per_metre(source.depth)](
                interval value, int /*channel*/) { return value * factor; });
    }
    return append_point_step(library_step, [=](interval_pixel value) {
        return convert_from_bgra(target, convert_to_bgra(source, value));
    });
}

reference_pipeline& reference_pipeline::planar() {
    format_.planar = true;
    return append_step(ferry::planar());
}

reference_pipeline& reference_pipeline::scale(const channel_values& gain,
                                              const channel_values& offset) {
    return append_per_channel(
        ferry::scale(gain, offset),
        [gains = gain.with_alpha(1), offsets = offset.with_alpha(0)](interval value, int channel) {
            return value * gains[channel] + make_exact(1) * offsets[channel];
        });
}

reference_pipeline& reference_pipeline::append_normalization(const step& library_step,
                                                             const channel_values& mean,
                                                             const channel_values& deviation) {
    return append_per_channel(library_step,
                              [means = mean.with_alpha(0), deviations = deviation.with_alpha(1)](
                                  interval value, int channel) {
                                  const double gain = 1.0 / deviations[channel];
                                  return value * gain + make_exact(-means[channel]) * gain;
                              });
}

reference_pipeline& reference_pipeline::normalize(const channel_values& mean,
                                                  const channel_values& deviation) {
    return append_normalization(ferry::normalize(mean, deviation), mean, deviation);
}

reference_pipeline& reference_pipeline::normalize_imagenet() {
    const step library_step = ferry::normalize_imagenet();
    return is_red_first(format_)
               ? append_normalization(library_step, {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225})
               : append_normalization(library_step, {0.406, 0.456, 0.485}, {0.225, 0.224, 0.229});
}

reference_pipeline& reference_pipeline::colour_matrix(const cv::Matx33d& matrix,
                                                      const cv::Vec3d& offset) {
    return append_point_step(
        ferry::colour_matrix(matrix, offset), [=](const interval_pixel& value) {
            interval_pixel result = value;
            for (int row = 0; row < 3; ++row) {
                result[row] = value[0] * matrix(row, 0) + value[1] * matrix(row, 1) +
                              value[2] * matrix(row, 2) + make_exact(1) * offset[row];
            }
            return result;
        });
}

reference_pipeline& reference_pipeline::gamma(double exponent) {
    const double max_value = get_max_value(format_.depth);
    const auto apply_curve = [=](double value) { return std::pow(std::max(value, 0.0), exponent); };
    return append_per_channel(ferry::gamma_curve(exponent), [=](interval value, int channel) {
        const interval normalized = value * (1 / max_value);
        return channel == alpha_channel
                   ? value
                   : interval{apply_curve(normalized.low), apply_curve(normalized.high)} *
                         max_value;
    });
}

reference_pipeline& reference_pipeline::threshold(const channel_values& level) {
    const std::vector<float> levels = level.with_alpha(0);
    const bool has_alpha_level = levels == level.with_alpha(1);
    const double max_value = get_max_value(format_.depth);
    return append_per_channel(ferry::threshold(level), [=](interval value, int channel) {
        const auto apply_threshold = [&](double bound) {
            return bound > levels[channel] ? max_value : 0;
        };
        return channel == alpha_channel && !has_alpha_level
                   ? value
                   : interval{apply_threshold(value.low), apply_threshold(value.high)};
    });
}

reference_pipeline& reference_pipeline::lookup(const cv::Mat& table) {
    cv::Mat1d entries;
    table.reshape(1, static_cast<int>(table.total())).convertTo(entries, CV_64F);
    const ferry::format source = format_;
    const bool expands_mono = source.channels() == 1 && entries.cols == 3;
    format_.order = expands_mono ? layout::bgr : source.order;
    format_.depth = table.depth();
    if (expands_mono) {
        image_.transform_pixels(
            [](interval_pixel gray) { return interval_pixel{gray[0], gray[0], gray[0]}; });
    }
    const double max_value = get_max_value(source.depth);
    return append_per_channel(ferry::lookup(table), [=, depth = table.depth()](interval value,
                                                                               int channel) {
        if (channel == alpha_channel && entries.cols == 1) {
            return value * (get_max_value(depth) / max_value);
        }
        const int last_index = entries.rows - 1;
        return interpolate_table(entries.col(channel % entries.cols),
                                 clamp_interval(value * (last_index / max_value), 0, last_index));
    });
}

}  // namespace ferry::test
