#include <ferry/copy.hpp>
#include <ferry/point_steps.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

workload prepare_copy(const image_spec& input) {
    return {.baselines = {make_call([](auto& io) { io.inputs[0].copyTo(io.output); },
                                    {"crop", {0, 0}})},
            .make_operation = [=](const device&) -> device_operation {
                return {input, [](operands<frame>& io) { copy(io.inputs[0], io.output); }};
            }};
}

workload prepare_conversion(const format& output, cv::ColorConversionCodes code) {
    return {.steps = {convert(output)},
            .baselines = {make_color_call(code)},
            .options = {"--to", output.name()},
            .margin = code == cv::COLOR_BayerBG2RGB ? 1 : 0};
}

workload prepare_to_planar(const image_spec& input) {
    const auto run = [height = input.size.height](auto& io) {
        io.output.create(3 * height, io.inputs[0].cols, CV_8U);
        std::vector planes{io.output.rowRange(0, height), io.output.rowRange(height, 2 * height),
                           io.output.rowRange(2 * height, 3 * height)};
        cv::split(io.inputs[0], planes);
    };
    return {{planar()}, {make_call(run, {"to-planar"})}};
}

workload prepare_to_nv12(const image_spec& input) {
    const int height = input.size.height;
    const cv::Range chroma_rows{height, height * 3 / 2};
    const cv::Matx34d bt601{0.0979,  0.5041,  0.2568,  16,   //
                            0.4392,  -0.2910, -0.1482, 128,  //
                            -0.0714, -0.3678, 0.4392,  128};
    const auto apply_matrix = [=](auto& io) {
        io.output.create(chroma_rows.end, io.inputs[0].cols, CV_8U);
        cv::transform(io.inputs[0], io.output.rowRange(0, height), bt601.row(0));
        cv::resize(io.inputs[0], io.scratch[0], {}, 0.5, 0.5, cv::INTER_AREA);
        cv::transform(io.scratch[0], io.output.rowRange(chroma_rows).reshape(2),
                      bt601.get_minor<2, 4>(1, 0));
    };
    // `cv::cvtColor` takes the chroma of each 2x2 block from one pixel.
    const auto convert_via_i420 = [=](auto& io) {
        cv::cvtColor(io.inputs[0], io.output, cv::COLOR_BGR2YUV_I420);
        io.output.rowRange(chroma_rows).copyTo(io.scratch[0]);
        const auto planes = io.scratch[0].reshape(1, height);
        cv::merge(std::vector{planes.rowRange(0, height / 2), planes.rowRange(height / 2, height)},
                  io.output.rowRange(chroma_rows).reshape(2));
    };
    return {{convert(format::nv12)},
            {make_call(apply_matrix, {"to-nv12", flatten_matrix(bt601)}),
             {make_call(convert_via_i420), loose_tolerance}}};
}

workload prepare_scale(const image_spec& /*input*/) {
    constexpr double gain = 1.2;
    constexpr double offset = -10;
    const auto run = [=](auto& io) { io.inputs[0].convertTo(io.output, -1, gain, offset); };
    cv::Mat table;
    make_gamma_table(1).convertTo(table, -1, gain, offset);
    const cv::Matx34d matrix{gain, 0, 0, offset, 0, gain, 0, offset, 0, 0, gain, offset};
    return {{scale(gain, offset)},
            {make_call(run, make_transform_call(matrix).npp), make_lookup_call(table)},
            {"--scale", "1.2:-10"}};
}

workload prepare_normalize(const image_spec& /*input*/) {
    const cv::Matx34d matrix = make_imagenet_matrix();
    const auto multiply_and_add = [=](auto& io) {
        cv::multiply(io.inputs[0], cv::Scalar{matrix(0, 0), matrix(1, 1), matrix(2, 2)}, io.output);
        cv::add(io.output, cv::Scalar{matrix(0, 3), matrix(1, 3), matrix(2, 3)}, io.output);
    };
    return {.steps = {normalize_imagenet()},
            .baselines = {make_transform_call(matrix), make_call(multiply_and_add)},
            .level = imagenet_level};
}

workload prepare_color_matrix(const image_spec& /*input*/) {
    const cv::Matx34d matrix{1.3, -0.2, -0.1, 2, -0.15, 1.25, -0.1, 0, 0.05, -0.3, 1.25, -3};
    return {
        {colour_matrix(matrix.get_minor<3, 3>(0, 0), {matrix(0, 3), matrix(1, 3), matrix(2, 3)})},
        {make_transform_call(matrix)}};
}

workload prepare_gamma(const image_spec& /*input*/) {
    return {{gamma_curve(0.45)}, {make_lookup_call(make_gamma_table(0.45))}, {"--gamma", "0.45"}};
}

workload prepare_threshold(const image_spec& /*input*/) {
    const auto run = [](auto& io) {
        cv::threshold(io.inputs[0], io.output, 120, 255, cv::THRESH_BINARY);
    };
    return {{threshold(120)}, {make_call(run, {"threshold", {120}})}, {"--threshold", "120"}};
}

workload prepare_lookup(const image_spec& /*input*/) {
    const cv::Mat table = 255 - make_gamma_table(2);
    return {{lookup(table)}, {make_lookup_call(table)}};
}

workload prepare_color_map(const image_spec& /*input*/) {
    cv::Mat table;
    cv::applyColorMap(make_gamma_table(1), table, cv::COLORMAP_TURBO);
    return {{lookup(table)},
            {baseline{{make_color_call(cv::COLOR_GRAY2BGR), make_lookup_call(table)}}}};
}

}  // namespace

std::vector<job> make_point_jobs() {
    return {
        {"copy", prepare_copy},
        {"to-grey", prepare_conversion(format::mono8, cv::COLOR_BGR2GRAY)},
        {"to-rgb", prepare_conversion(format::rgb8, cv::COLOR_BGR2RGB)},
        {"to-bgra", prepare_conversion(format::bgra8, cv::COLOR_BGR2BGRA)},
        {"to-float",
         workload{{convert(format::bgr32f)}, {make_to_float_call()}, {"--to", "bgr32f"}}},
        {"to-planar", prepare_to_planar},
        {.name = "to-nv12", .prepare = prepare_to_nv12, .needs_even_size = true},
        {"from-nv12", prepare_conversion(format::bgr8, cv::COLOR_YUV2BGR_NV12), format::nv12},
        {"from-yuyv", prepare_conversion(format::bgr8, cv::COLOR_YUV2BGR_YUYV), format::yuyv},
        {"from-bayer", prepare_conversion(format::rgb8, cv::COLOR_BayerBG2RGB),
         format::bayer_rggb8},
        {"scale", prepare_scale},
        {"normalize", prepare_normalize, format::rgb32f},
        {"colour-matrix", prepare_color_matrix},
        {"gamma", prepare_gamma},
        {"threshold", prepare_threshold, format::mono8},
        {"lookup", prepare_lookup},
        {"lookup-colours", prepare_color_map, format::mono8},
    };
}

}  // namespace ferry::apps::bench
