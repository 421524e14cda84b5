// Jobs that prepare a model's input. OpenCV and NPP antialias only with a box filter, so their
// results differ from ferry's.

#include <ferry/point_steps.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/lenses.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

workload compare_with_box_filter(pipeline steps, std::vector<library_call> calls) {
    return {.steps = std::move(steps),
            .baselines = {std::move(calls)},
            .max_rms_error = loose_tolerance,
            .max_error = 128};
}

workload prepare_antialiased_resize(interpolation method, const image_spec& input) {
    const cv::Size size{std::min(input.size.width, 224), std::min(input.size.height, 224)};
    return compare_with_box_filter({resize(size, {.interpolation = method, .antialias = true})},
                                   {make_resize_call(size, interpolation::area)});
}

workload prepare_antialiased_undistortion(const image_spec& input) {
    const camera lens = make_strong_lens(input.size);
    return compare_with_box_filter(
        {undistort(lens, lens.undistorted().scaled(input.size / 3), {.antialias = true})},
        {make_remap_call(make_undistortion_map(lens, input.size), CV_32FC1),
         make_resize_call(input.size / 3, interpolation::area)});
}

/// The peers resize only the pixels that the crop keeps.
workload prepare_classifier(const image_spec& input) {
    const int side = std::min({input.size.width, input.size.height, 256}) / 8 * 7;
    const pipeline steps{resize_shorter_side(side / 7 * 8, {.antialias = true}),
                         crop_center({side, side}), convert(format::rgb32f), normalize_imagenet()};
    const cv::Size resized = steps.front().fit(input).back().output.size;
    const cv::Vec2d gain{1.0 * input.size.width / resized.width,
                         1.0 * input.size.height / resized.height};
    const cv::Rect area{cvRound(cvRound((resized.width - side) / 2.0) * gain[0]),
                        cvRound(cvRound((resized.height - side) / 2.0) * gain[1]),
                        cvRound(side * gain[0]), cvRound(side * gain[1])};
    const library_call shrink = make_call(
        [=](auto& io) {
            cv::resize(io.inputs[0](area), io.output, {side, side}, 0, 0, cv::INTER_AREA);
        },
        {"shrink-region", {1.0 * area.x, 1.0 * area.y, 1.0 * area.width, 1.0 * area.height}});
    workload result = compare_with_box_filter(
        steps, {shrink, make_color_call(cv::COLOR_BGR2RGB), make_to_float_call(),
                make_transform_call(make_imagenet_matrix())});
    result.read_fraction = 1.0 * area.area() / input.size.area();
    result.level = imagenet_level;
    return result;
}

workload prepare_padding(const image_spec& input) {
    constexpr int multiple = 32;
    const cv::Size padding = cv::Size{cv::roundUp(input.size.width, multiple),
                                      cv::roundUp(input.size.height, multiple)} -
                             input.size;
    const auto run = [=](auto& io) {
        cv::copyMakeBorder(io.inputs[0], io.output, 0, padding.height, 0, padding.width,
                           cv::BORDER_CONSTANT);
    };
    return {{pad_to_multiple(multiple)}, {make_call(run)}};
}

workload prepare_clamp(const image_spec& /*input*/) {
    return {{clamp(16, 235)},
            {make_lookup_call(cv::min(cv::max(make_gamma_table(1), 16), 235))},
            {"--clamp", "16:235"}};
}

workload prepare_quantize(const image_spec& /*input*/) {
    const auto run = [](auto& io) { io.inputs[0].convertTo(io.output, CV_8S, 255, -128); };
    return {{quantize(1.0 / 255, -128)}, {make_call(run)}};
}

}  // namespace

std::vector<job> make_model_input_jobs() {
    return {
        {"antialias-linear", std::bind_front(prepare_antialiased_resize, interpolation::linear)},
        {"antialias-cubic", std::bind_front(prepare_antialiased_resize, interpolation::cubic)},
        {"antialias-lanczos", std::bind_front(prepare_antialiased_resize, interpolation::lanczos)},
        {"antialias-undistort", prepare_antialiased_undistortion},
        {"classifier", prepare_classifier},
        {"pad", prepare_padding},
        {"clamp", prepare_clamp},
        {"quantize", prepare_quantize, format::rgb32f},
    };
}

}  // namespace ferry::apps::bench
