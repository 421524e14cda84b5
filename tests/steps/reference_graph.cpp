#include "steps/reference_graph.hpp"

#include <format>
#include <numeric>

#include <ferry/merges.hpp>
#include <ferry/statistics.hpp>
#include <ferry/transfer.hpp>

namespace ferry::test {
namespace {

using node = reference_graph::node;

/// Applies `append_steps` to `reference`, and returns the steps that it has appended.
pipeline apply_appender(reference_pipeline& reference, const step_appender& append_steps) {
    const auto previous_count = std::ssize(reference.get_steps());
    append_steps(reference);
    return {reference.get_steps().begin() + previous_count, reference.get_steps().end()};
}

/// Returns a pipeline whose input has the row-major index of each pixel in every channel, from
/// which a point formula can compute the pixel's position.
reference_pipeline make_index_reference(const format& pixel_format, cv::Size size) {
    cv::Mat1i indices(size);
    std::iota(indices.begin(), indices.end(), 0);
    cv::Mat plane;
    cv::merge(std::vector<cv::Mat>(CV_MAT_CN(pixel_format.plane_type(0)), indices), plane);
    return {pixel_format, plane_list(pixel_format.get_plane_count(), plane)};
}

/// Returns a pipeline of `library_step` alone, whose expected output is `formula` of `sources`.
reference_pipeline apply_formula(const std::vector<node>& sources, const step& library_step,
                                 const reference_graph::pixel_formula& formula) {
    std::vector<pixel_function> images;
    std::ranges::transform(sources, std::back_inserter(images),
                           [](const node& source) { return source.reference.evaluate_output(); });
    const cv::Size size = sources.front().reference.get_output_size();
    return make_index_reference(sources.front().reference.get_output_format(), size)
        .append_point_step(library_step, [=](const interval_pixel& indices) {
            const int index = cvRound(indices[0].low);
            const cv::Point position{index % size.width, index / size.width};
            std::vector<interval_pixel> pixels;
            std::ranges::transform(images, std::back_inserter(pixels),
                                   [&](const pixel_function& image) { return image(position); });
            return formula(position, pixels);
        });
}

interval get_absolute_value(interval value) {
    return {std::abs(std::clamp(0.0, value.low, value.high)), std::max(-value.low, value.high)};
}

/// Returns the range that a reduction may measure for `value` in an image of `depth`.
interval get_measured_range(interval value, int depth) {
    if (depth != CV_8U && depth != CV_16U) {
        // A sum of floats has an error of up to 1e-6 of the absolute values.
        return value * 1.0;
    }
    const double tolerance = depth == CV_8U ? 1 : 0;
    return clamp_interval(
        {std::nearbyint(value.low) - tolerance, std::nearbyint(value.high) + tolerance}, 0,
        get_max_value(depth));
}

/// Checks the count, the mean and the extremes of `channel` of `measured`.
assertion_result check_channel_statistics(const channel_statistics& actual,
                                          const reference_pipeline& measured, int channel) {
    const cv::Size size = measured.get_output_size();
    const pixel_function pixels = measured.evaluate_output();
    const auto get_range = [&](cv::Point position) {
        return get_measured_range(pixels(position)[channel], measured.get_output_format().depth);
    };
    const auto is_in_range = [](long double value, interval range) {
        return value >= range.low && value <= range.high;
    };
    const extreme minimum = actual.minimum.value();
    const extreme maximum = actual.maximum.value();
    bool has_extremes = is_in_range(minimum.value, get_range(minimum.at)) &&
                        is_in_range(maximum.value, get_range(maximum.at));
    interval sum;
    for (int index = 0; index < size.area(); ++index) {
        const interval range = get_range({index % size.width, index / size.width});
        sum = sum + range;
        has_extremes &= minimum.value <= range.high && maximum.value >= range.low;
    }
    assertion_result result{std::cmp_equal(actual.count, size.area()) &&
                            is_in_range(actual.sum, sum) && has_extremes};
    result.message() << std::format(
        "channel {} has count {} and sum {}, expected {} and {} to {}; its extremes {} and {} are "
        "{}",
        channel, actual.count, actual.sum, size.area(), sum.low, sum.high, minimum.value,
        maximum.value, has_extremes ? "correct" : "incorrect");
    return result;
}

assertion_result check_output(const reference_graph::output& expected, const frame& result) {
    if (!expected.is_statistics) {
        return expected.reference.check_output(download_planes(result));
    }
    const std::vector<channel_statistics> channels = read_statistics(result);
    for (int channel = 0; channel < expected.reference.get_output_format().channels(); ++channel) {
        if (assertion_result check =
                check_channel_statistics(channels.at(channel), expected.reference, channel);
            !check) {
            return check;
        }
    }
    return true;
}

}  // namespace

node reference_graph::add_input(const reference_pipeline& input) {
    inputs_.push_back(input);
    return {graph_.add_input(input.get_input_format(), input.get_output_size()), input};
}

node reference_graph::add_steps(const node& source, const step_appender& append_steps) {
    reference_pipeline reference = source.reference;
    const graph::image image =
        graph_.add_steps(source.image, apply_appender(reference, append_steps));
    return {image, reference};
}

node reference_graph::add_point_step(const node& source, const step& library_step,
                                     const pixel_formula& formula) {
    return {graph_.add_steps(source.image, {library_step}),
            apply_formula({source}, library_step, formula)};
}

node reference_graph::add_blend(const std::vector<node>& sources,
                                const std::vector<double>& weights,
                                const step_appender& append_prefix) {
    return add_merge(sources, append_prefix, blend(weights),
                     [weights](cv::Point /*position*/, std::span<const interval_pixel> pixels) {
                         interval_pixel sum{};
                         for (std::size_t index = 0; index < pixels.size(); ++index) {
                             add_weighted_pixel(sum, pixels[index], weights.at(index));
                         }
                         return sum;
                     });
}

node reference_graph::add_absolute_difference(const node& first, const node& second) {
    return add_merge({first, second}, {}, absolute_difference(),
                     [](cv::Point /*position*/, std::span<const interval_pixel> pixels) {
                         interval_pixel difference = pixels[0];
                         add_weighted_pixel(difference, pixels[1], -1);
                         std::ranges::transform(difference, difference.begin(), get_absolute_value);
                         return difference;
                     });
}

node reference_graph::add_merge(std::vector<node> sources, const step_appender& append_prefix,
                                const step& merge_step, const pixel_formula& formula) {
    std::vector<graph::image> images;
    pipeline steps;
    for (node& source : sources) {
        images.push_back(source.image);
        if (append_prefix) {
            steps = apply_appender(source.reference, append_prefix);
        }
    }
    steps.push_back(merge_step);
    return {graph_.add_merge(images, steps), apply_formula(sources, merge_step, formula)};
}

void reference_graph::add_output(const node& result) {
    graph_.add_output(result.image);
    outputs_.push_back({result.reference});
}

void reference_graph::add_statistics_output(const node& measured) {
    graph_.add_output(graph_.add_steps(measured.image, {statistics()}));
    outputs_.push_back({measured.reference, true});
}

std::vector<frame> reference_graph::upload_inputs(const ferry::device& device) const {
    std::vector<frame> sources;
    for (const reference_pipeline& input : inputs_) {
        const cv::Size margin = input.get_input_format().get_size_alignment();
        const cv::Size size = input.get_output_size();
        sources.push_back(frame{device, input.get_input_format(), size + margin * 2}.region(
            {cv::Point{margin}, size}));
        for (int index = 0; const cv::Mat& plane : input.get_input_planes()) {
            upload(plane, sources.back().plane(index++));
        }
    }
    return sources;
}

assertion_result reference_graph::check_outputs(std::span<const frame> results) const {
    assertion_result result{results.size() == outputs_.size()};
    result.message() << results.size() << " results for " << outputs_.size() << " outputs";
    for (std::size_t index = 0; index < std::min(results.size(), outputs_.size()); ++index) {
        if (const assertion_result check = check_output(outputs_[index], results[index]); !check) {
            result = false;
            result.message() << "\noutput " << index << " ("
                             << outputs_[index].reference.get_description()
                             << "): " << check.message();
        }
    }
    return result;
}

}  // namespace ferry::test
