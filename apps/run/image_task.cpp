#include "run/image_task.hpp"

#include <cmath>

#include "run/image_output.hpp"

namespace ferry::apps {
namespace {

/// Describes how `fused_plan` moves pixels, from the source positions of some output pixels.
std::optional<geometry_change> find_geometry_change(const plan& fused_plan) {
    const cv::Size size = fused_plan.output().size;
    const auto to_source = [&](double x, double y) {
        return fused_plan.to_source(cv::Point2d{x, y}).value_or(cv::Point2d{NAN, NAN});
    };
    const cv::Point2d origin = to_source(0, 0);
    const cv::Point2d x_step = to_source(1, 0) - origin;
    const cv::Point2d y_step = to_source(0, 1) - origin;
    const auto is_close = [](cv::Point2d first, cv::Point2d second) {
        return cv::norm(first - second) < 1e-3;
    };
    if (!is_close(to_source(size.width, size.height),
                  origin + x_step * size.width + y_step * size.height) ||
        !is_close(to_source(size.width, 0), origin + x_step * size.width)) {
        return geometry_change{};  // The map is not affine, so it has no single scale.
    }
    if (size == fused_plan.input().size && is_close(origin, {}) &&
        is_close(to_source(size.width, size.height), cv::Point{size}) &&
        is_close(to_source(size.width, 0), cv::Point{size.width, 0})) {
        return std::nullopt;
    }
    return geometry_change{cv::Point2d{1 / cv::norm(x_step), 1 / cv::norm(y_step)},
                           std::abs(x_step.y) > std::abs(x_step.x)};
}

image_metadata remove_dropped_parts(image_metadata metadata, const video::drop_options& drop) {
    if (drop.metadata) {
        metadata.exif.clear();
        metadata.xmp.clear();
        metadata.iptc.clear();
    }
    if (drop.color_tags) {
        metadata.icc_profile.clear();
        metadata.chromaticities.reset();
    }
    std::erase_if(metadata.png_chunks, [&](const png_chunk& chunk) {
        const bool is_text_or_time = chunk.type.ends_with("Xt") || chunk.type == "tIME";
        return is_text_or_time ? drop.metadata : drop.color_tags;
    });
    return metadata;
}

std::optional<measurement> run_image(const task& task_paths, plan_cache& plans,
                                     statistics_runner& statistics, const input_options& options,
                                     const video::encoding_options& encoding) {
    const input_image input = read_input(task_paths.input, options);
    const plan fused_plan = plans.get_plan(input.spec, {input.orientation});
    const bool has_output = !task_paths.output.empty();
    if (has_output) {
        require_writable_output(task_paths.output, fused_plan.output());
    } else if (!statistics.is_enabled()) {
        return std::nullopt;  // --explain needs only the plan.
    }
    std::vector<cv::Mat> outputs;
    fused_plan.run_graph(std::span{&input.pixels, 1}, outputs);
    std::optional<measurement> result;
    if (statistics.is_enabled()) {
        result = statistics.read_measurement(fused_plan, outputs, task_paths.input);
    }
    if (has_output) {
        write_output(task_paths.output, outputs.front(), fused_plan.output().format,
                     {remove_dropped_parts(input.metadata, encoding.drop),
                      find_geometry_change(fused_plan), encoding.quality});
    }
    return result;
}

}  // namespace

task_runner make_image_runner(plan_cache& plans, statistics_runner& statistics,
                              const input_options& input, const sequence_options& sequences) {
    return [&plans, &statistics, input,
            sequences](const task& task_paths) -> std::optional<measurement> {
        if (!is_sequence(task_paths)) {
            return run_image(task_paths, plans, statistics, input, sequences.encoding);
        }
        run_sequence(task_paths, plans, statistics, input, sequences);
        return std::nullopt;
    };
}

}  // namespace ferry::apps
