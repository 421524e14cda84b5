#include "run/io_adapter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ferry/point_steps.hpp>
#include <ferry/warps.hpp>

namespace ferry::apps {
namespace {

double to_double(video::rational value) {
    return static_cast<double>(value.numerator) / value.denominator;
}

/// The format that a step sees when the image before it has `stored`.
format get_decoded_format(const format& stored) {
    if (stored.is_raw()) {
        return {stored.is_bayer() ? layout::bgr : layout::mono,
                stored.bits != 0 ? CV_16U : stored.depth};
    }
    return stored.is_yuv() ? format{layout::bgr, stored.depth} : stored;
}

/// Square pixels stay square, so the image is stretched. Others keep the image's shape.
video::rational resize_pixel_aspect(video::rational aspect, cv::Size from, cv::Size to) {
    if (aspect.numerator == aspect.denominator) {
        return aspect;
    }
    const double display_aspect = to_double(aspect) * from.aspectRatio();
    for (const video::rational candidate : {aspect, video::rational{}}) {
        // The sides were rounded to whole pixels.
        if (std::abs(to_double(candidate) * to.aspectRatio() / display_aspect - 1) <
            1.0 / std::min(to.width, to.height)) {
            return candidate;
        }
    }
    const double numerator = display_aspect / to.aspectRatio();
    // The smallest denominator that is exact. H.264 has 16 bits for each term.
    int denominator = 1;
    while (std::abs(std::remainder(numerator * denominator, 1.0)) > 1e-9 &&
           std::max(numerator, 1.0) * (denominator + 1) < UINT16_MAX) {
        ++denominator;
    }
    return {std::max(cvRound(numerator * denominator), 1), denominator};
}

/// True if the stage turns the image by an odd number of quarter turns.
bool swaps_axes(const stage& warp) {
    return warp.map == stage::shape::integer_aligned && warp.to_input &&
           warp.to_input({1, 0}).x == warp.to_input({0, 0}).x;
}

/// Returns the user's steps, preceded by those that make a video frame upright.
pipeline make_oriented_steps(const pipeline_factory& make_steps,
                             const video::orientation& orientation) {
    const pipeline user_steps = make_steps(orientation);
    pipeline steps = orientation.is_from_exif ? pipeline{} : make_orientation_steps(orientation);
    steps.insert(steps.end(), user_steps.begin(), user_steps.end());
    return steps;
}

void append_adapter_steps(pipeline& steps, const io_adapter& adapter) {
    if (!adapter.content_size.empty()) {
        steps.push_back(resize(adapter.content_size));
    }
    if (adapter.content_size != adapter.output_size) {
        steps.push_back(letterbox(adapter.output_size));
    }
    if (adapter.output_format) {
        steps.push_back(convert(*adapter.output_format));
    }
}

}  // namespace

graph make_graph(const image_spec& input, const pipeline_factory& make_steps,
                 const io_adapter& adapter, const output_selection& outputs) {
    pipeline shared_steps = make_oriented_steps(make_steps, adapter.orientation);
    pipeline image_steps;
    if (outputs.ends_with_yuv_conversion) {
        if (!adapter.output_format) {  // Otherwise the adapter's conversion replaces the user's.
            image_steps.push_back(shared_steps.back());
        }
        shared_steps.pop_back();
    }
    append_adapter_steps(image_steps, adapter);

    graph result;
    const graph::image shared_image =
        result.add_steps(result.add_input(input), std::move(shared_steps));
    if (outputs.has_image) {
        result.add_output(result.add_steps(shared_image, std::move(image_steps)));
    }
    for (const step& reduction : outputs.reductions) {
        result.add_output(result.add_steps(shared_image, {reduction}));
    }
    return result;
}

video::result_description describe_result(const pipeline_factory& make_steps,
                                          const video::frame_description& input) {
    video::result_description result{.format = {}, .size = {}, .pixel_aspect = input.pixel_aspect};
    image_spec spec{get_decoded_format(input.format), input.size};
    for (const step& next : make_oriented_steps(make_steps, input.orientation)) {
        if (next.takes_raw_input) {
            continue;  // No raw step of ferry-run changes the size or the decoded format.
        }
        spec.format = get_decoded_format(spec.format);
        result.is_converted |= next.name == "convert";
        for (const stage& fitted : next.fit(spec)) {
            if (fitted.type == stage::kind::reduction) {
                continue;
            }
            result.is_warped |= fitted.type == stage::kind::warp;
            if (next.name.starts_with("resize")) {
                result.pixel_aspect =
                    resize_pixel_aspect(result.pixel_aspect, spec.size, fitted.output.size);
            } else if (swaps_axes(fitted)) {
                std::swap(result.pixel_aspect.numerator, result.pixel_aspect.denominator);
            }
            spec = fitted.output;
        }
    }
    result.format = spec.format;
    result.size = spec.size;
    return result;
}

io_adapter make_adapter(const video::orientation& orientation,
                        const video::result_description& result,
                        const video::result_description& output) {
    io_adapter adapter{orientation};
    // The ratio of the two shapes on screen. A small difference is stretched away.
    double ratio = to_double(result.pixel_aspect) * result.size.aspectRatio() /
                   (to_double(output.pixel_aspect) * output.size.aspectRatio());
    constexpr double max_stretch = 0.03;
    ratio = std::abs(ratio - 1) < max_stretch ? 1 : ratio;
    const bool is_resized = result.size != output.size || ratio != 1;
    if (is_resized) {
        adapter.output_size = output.size;
        adapter.content_size = {std::max(cvRound(output.size.width * std::min(ratio, 1.0)), 1),
                                std::max(cvRound(output.size.height / std::max(ratio, 1.0)), 1)};
    }
    if (result.format != output.format || (is_resized && result.format.is_yuv())) {
        adapter.output_format = output.format;
    }
    return adapter;
}

}  // namespace ferry::apps
