// Jobs of several steps, which ferry fuses, and batches.

#include <ferry/point_steps.hpp>
#include <ferry/stencils.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/lenses.hpp"
#include "bench/jobs/library_calls.hpp"
#include "common/size.hpp"

namespace ferry::apps::bench {
namespace {

constexpr int tensor_side = 640;
constexpr int padding_value = 114;

cv::Range get_plane_rows(int plane) {
    return {plane * tensor_side, (plane + 1) * tensor_side};
}

cv::Mat make_padded_tensor() {
    constexpr double gray = padding_value / 255.0;
    const cv::Vec3d values = make_imagenet_matrix() * cv::Vec4d{gray, gray, gray, 1};
    cv::Mat tensor(3 * tensor_side, tensor_side, CV_32F);
    for (int plane = 0; plane < 3; ++plane) {
        tensor.rowRange(get_plane_rows(plane)).setTo(values[plane]);
    }
    return tensor;
}

/// Writes a BGR image into `area` of the tensor's normalized RGB planes.
library_call make_tensor_call(cv::Rect area) {
    const cv::Matx34d matrix =
        make_imagenet_matrix() *
        cv::Matx44d{0, 0, 1 / 255.0, 0, 0, 1 / 255.0, 0, 0, 1 / 255.0, 0, 0, 0, 0, 0, 0, 1};
    npp_call npp{"to-tensor", flatten_matrix(matrix)};
    npp.arguments.insert(npp.arguments.end(), {1.0 * area.x, 1.0 * area.y});
    const auto run = [=](auto& io) {
        cv::split(io.inputs[0], io.scratch);
        for (int plane = 0; plane < 3; ++plane) {
            io.scratch[2 - plane].convertTo(io.output.rowRange(get_plane_rows(plane))(area), CV_32F,
                                            matrix(plane, 2 - plane), matrix(plane, 3));
        }
    };
    return make_call(run, npp);
}

template <class Image>
Image get_luma_plane(const Image& nv12) {
    return nv12.rowRange(0, nv12.rows / 3 * 2);
}

cv::Mat get_chroma_plane(const cv::Mat& nv12) {
    return nv12.rowRange(nv12.rows / 3 * 2, nv12.rows).reshape(2);
}

/// Converts `luma` and `chroma`, which have the same size, to `bgr`.
void convert_yuv_planes(const cv::Mat& luma, const cv::Mat& chroma, cv::Mat& scratch,
                        cv::Mat& bgr) {
    // Limited-range BT.601. The last column subtracts the offsets 16, 128 and 128.
    static const cv::Matx34f yuv_to_bgr{1.164F, 2.017F,  0,       -276.8F,  //
                                        1.164F, -0.392F, -0.813F, 135.6F,   //
                                        1.164F, 0,       1.596F,  -222.9F};
    const std::array planes{luma, chroma};
    cv::merge(planes.data(), planes.size(), scratch);
    cv::transform(scratch, bgr, yuv_to_bgr);
}

/// Remaps the two planes of an NV12 image, and converts only the smaller result to BGR.
library_call make_nv12_remap_call(const cv::Mat& map, int map_type) {
    const auto run = [](operands<cv::Mat>& io) {
        cv::remap(get_luma_plane(io.inputs[0]), io.scratch[0], io.tables[0], io.tables[1],
                  cv::INTER_LINEAR);
        cv::remap(get_chroma_plane(io.inputs[0]), io.scratch[1], io.tables[2], io.tables[3],
                  cv::INTER_LINEAR);
        convert_yuv_planes(io.scratch[0], io.scratch[1], io.scratch[2], io.output);
    };
    const cv::Mat chroma_map = map / 2 - cv::Scalar::all(0.25);
    return {.on_mat = run, .tables = convert_maps({map, chroma_map}, map_type)};
}

pipeline make_tensor_steps() {
    return {letterbox({tensor_side, tensor_side}, padding_value), convert(format::rgb32f),
            normalize_imagenet(), planar()};
}

/// The baselines labeled "folded" have the resize folded into the undistortion map.
workload prepare_detector(const image_spec& input) {
    const camera lens = make_strong_lens(input.size);
    const cv::Rect area = get_letterbox_area(input.size, {tensor_side, tensor_side});
    const cv::Mat map = make_undistortion_map(lens, input.size);
    cv::Mat folded_map = make_undistortion_map(lens, area.size());
    if (area.width > input.size.width) {
        // Enlarging replicates the border of the undistorted image, and samples nothing outside it.
        cv::resize(map, folded_map, area.size());
    }
    const auto add_conversions = [&](std::vector<library_call> calls) {
        if (input.format == format::nv12) {
            calls.insert(calls.begin(), make_color_call(cv::COLOR_YUV2BGR_NV12));
        }
        calls.push_back(make_tensor_call(area));
        return calls;
    };
    std::vector<baseline> baselines;
    for (const int map_type : map_types) {
        baselines.emplace_back(add_conversions({make_remap_call(folded_map, map_type)}),
                               strict_tolerance, "folded");
        baselines.emplace_back(
            add_conversions({make_remap_call(map, map_type), make_resize_call(area.size())}),
            loose_tolerance);
        if (input.format == format::nv12) {
            baselines.emplace_back(
                std::vector{make_nv12_remap_call(folded_map, map_type), make_tensor_call(area)},
                loose_tolerance, "folded");
        }
    }
    pipeline steps = make_tensor_steps();
    steps.insert(steps.begin(), undistort(lens));
    return {.steps = steps,
            .baselines = baselines,
            .padding = make_padded_tensor(),
            .read_fraction = get_sampled_fraction(input.size, area.size()),
            .level = imagenet_level};
}

// The indices of the job "three-outputs" in `operands::extra_outputs`.
constexpr std::size_t preview_index = 0;
constexpr std::size_t gray_index = 1;

/// Returns a call that runs `write_extra(input, extra_outputs)`, and passes its input on.
library_call make_extra_output_call(const auto& write_extra) {
    return make_call([=](auto& io) {
        write_extra(io.inputs[0], io.extra_outputs);
        io.output = io.inputs[0];
    });
}

/// Resizes the two planes of an NV12 image to the preview and to `size`, and converts only those
/// smaller images to BGR. The chroma plane already has the size of the preview.
library_call make_nv12_resize_call(cv::Size size) {
    return {.on_mat = [=](operands<cv::Mat>& io) {
        const cv::Mat luma = get_luma_plane(io.inputs[0]);
        const cv::Mat chroma = get_chroma_plane(io.inputs[0]);
        io.scratch.resize(5);
        cv::resize(luma, io.scratch[0], chroma.size());
        convert_yuv_planes(io.scratch[0], chroma, io.scratch[1], io.extra_outputs[preview_index]);
        cv::resize(luma, io.scratch[2], size);
        cv::resize(chroma, io.scratch[3], size);
        convert_yuv_planes(io.scratch[2], io.scratch[3], io.scratch[4], io.output);
    }};
}

device_operation make_three_output_operation(const image_spec& input, const device& gpu) {
    graph steps;
    const graph::image source = steps.add_input(input);
    steps.add_output(steps.add_steps(source, make_tensor_steps()));
    steps.add_output(steps.add_steps(source, {resize(input.size / 2), convert(format::bgr8)}));
    steps.add_output(steps.add_steps(source, {convert(format::mono8)}));
    const plan compiled_plan{gpu, steps};
    const auto run = [compiled_plan](operands<frame>& io) {
        compiled_plan.run_graph(io.inputs, std::array{io.output, io.extra_outputs[preview_index],
                                                      io.extra_outputs[gray_index]});
    };
    return {.output = compiled_plan.output(0),
            .run = run,
            .extra_outputs = {compiled_plan.output(1), compiled_plan.output(2)}};
}

/// Computes a detector's tensor, a half-size preview and a gray image from one NV12 image. The
/// baseline labeled "planes" never converts the full-size image to BGR.
workload prepare_three_outputs(const image_spec& input) {
    const cv::Rect area = get_letterbox_area(input.size, {tensor_side, tensor_side});
    const library_call to_bgr = make_color_call(cv::COLOR_YUV2BGR_NV12);
    const library_call preview = make_extra_output_call([](const auto& bgr, auto& outputs) {
        cv::resize(bgr, outputs[preview_index], outputs[preview_index].size());
    });
    const library_call gray_from_bgr = make_extra_output_call([](const auto& bgr, auto& outputs) {
        cv::cvtColor(bgr, outputs[gray_index], cv::COLOR_BGR2GRAY);
    });
    const library_call gray_from_luma = make_extra_output_call([](const auto& nv12, auto& outputs) {
        constexpr double gain = 255.0 / 219;  // From the limited range to the full range.
        get_luma_plane(nv12).convertTo(outputs[gray_index], CV_8U, gain, -16 * gain);
    });
    const library_call shrink = make_resize_call(area.size());
    const library_call to_tensor = make_tensor_call(area);
    return {.baselines = {baseline{{to_bgr, gray_from_bgr, preview, shrink, to_tensor}},
                          baseline{{gray_from_luma, to_bgr, preview, shrink, to_tensor}},
                          baseline{{gray_from_luma, make_nv12_resize_call(area.size()), to_tensor},
                                   loose_tolerance,
                                   "planes"}},
            .make_operation = std::bind_front(make_three_output_operation, input),
            .padding = make_padded_tensor(),
            .level = imagenet_level};
}

workload prepare_odometry(const image_spec& input) {
    const camera lens = make_strong_lens(input.size);
    const cv::Size size = input.size / 2;
    const cv::Mat folded_map = make_undistortion_map(lens, size);
    const library_call to_gray = make_color_call(cv::COLOR_BGR2GRAY);
    std::vector<baseline> baselines;
    for (const int map_type : map_types) {
        const library_call warp = make_remap_call(folded_map, map_type);
        baselines.emplace_back(std::vector{warp, to_gray}, strict_tolerance, "folded");
        baselines.emplace_back(std::vector{to_gray, warp}, strict_tolerance, "folded");
    }
    return {.steps = {undistort(lens), resize(size), convert(format::mono8)},
            .baselines = baselines,
            .options = {"--undistort", "lens.yml", "--resize", format_size(size), "--to", "mono8"},
            .files = {{"lens.yml", format_calibration(lens)}}};
}

workload prepare_preview(const image_spec& input) {
    const cv::Size size = input.size * 2 / 3;
    return {{resize(size), convert(format::bgra8)},
            {baseline{{make_color_call(cv::COLOR_YUV2BGR_NV12), make_resize_call(size),
                       make_color_call(cv::COLOR_BGR2BGRA)}}}};
}

workload prepare_edges(const image_spec& /*input*/) {
    const library_call to_gray = make_color_call(cv::COLOR_BGR2GRAY);
    const library_call magnitude = make_sobel_magnitude_call();
    return {{convert(format::mono8), gaussian(1), sobel()},
            {baseline{{to_gray, make_gaussian_call(1), magnitude}},
             baseline{{to_gray, make_separable_gaussian_call(1, format::mono8), magnitude}}},
            {"--to", "mono8", "--blur", "1", "--sobel"}};
}

workload prepare_raw_development(const image_spec& /*input*/) {
    const cv::Matx34d matrix{1.2, -0.1, -0.1, 0, -0.1, 1.2, -0.1, 0, -0.1, -0.1, 1.2, 0};
    const std::vector calls{make_color_call(cv::COLOR_BayerBG2RGB), make_transform_call(matrix),
                            make_lookup_call(make_gamma_table(0.8))};
    return {.steps = {convert(format::rgb8), colour_matrix(matrix.get_minor<3, 3>(0, 0)),
                      gamma_curve(0.8)},
            .baselines = {calls},
            .margin = 1};
}

/// Resizes `count` images to `size`, into one NHWC tensor of RGB floats. The peers get each image
/// from `select_image(sources, index)`, and ferry runs `run_plan(plan, operands)`.
workload prepare_batch(const image_spec& input, cv::Size size, int count, const npp_call& npp,
                       const auto& select_image, const auto& run_plan) {
    const cv::Size tensor_size{size.width, count * size.height};
    const auto get_area = [=](int index) { return cv::Rect{{0, index * size.height}, size}; };
    const auto resize_images = [=](auto& io) {
        io.output.create(tensor_size, CV_8UC3);
        for (int index = 0; index < count; ++index) {
            cv::resize(select_image(io.inputs, index), io.output(get_area(index)), size);
        }
    };
    // OpenCV uses one thread for a resize of this size, and for every `convertTo()`.
    const auto convert_in_parallel = [=](operands<cv::Mat>& io) {
        io.output.create(tensor_size, CV_32FC3);
        cv::parallel_for_({0, count}, [&](const cv::Range& indices) {
            thread_local cv::Mat resized;
            thread_local cv::Mat rgb;
            for (int index = indices.start; index < indices.end; ++index) {
                cv::resize(select_image(io.inputs, index), resized, size);
                cv::cvtColor(resized, rgb, cv::COLOR_BGR2RGB);
                rgb.convertTo(io.output(get_area(index)), CV_32F, 1 / 255.0);
            }
        });
    };
    const std::vector calls{make_call(resize_images, npp), make_color_call(cv::COLOR_BGR2RGB),
                            make_to_float_call()};
    return {.baselines = {calls, library_call{.on_mat = convert_in_parallel}},
            .make_operation = [=](const ferry::device& device) -> device_operation {
                const plan resizer{device, {resize(size), convert(format::rgb32f)}, input};
                return {{format::rgb32f, tensor_size}, std::bind_front(run_plan, resizer)};
            }};
}

/// Prepares the bounding boxes of a detector as the input of a classifier.
workload prepare_crop_batch(const image_spec& input) {
    constexpr int count = 32;
    const cv::Size size{224, 224};
    cv::RNG generator;
    std::vector<cv::Rect> boxes(count);
    npp_call npp{"resize-crops"};
    double read_fraction = 0;
    for (cv::Rect& box : boxes) {
        box.width = generator.uniform(input.size.width / 12, input.size.width / 4);
        box.height = generator.uniform(input.size.height / 8, input.size.height / 3);
        box.x = generator.uniform(0, input.size.width - box.width);
        box.y = generator.uniform(0, input.size.height - box.height);
        npp.arguments.insert(npp.arguments.end(),
                             {1.0 * box.x, 1.0 * box.y, 1.0 * box.width, 1.0 * box.height});
        read_fraction += get_sampled_fraction(box.size(), size) * box.area() / input.size.area();
    }
    workload result = prepare_batch(
        input, size, count, npp,
        [=](const auto& sources, int index) { return sources[0](boxes[index]); },
        [=](const plan& resizer, operands<frame>& io) {
            resizer.run(io.inputs[0], boxes, io.output);
        });
    result.read_fraction = std::min(read_fraction, 1.0);
    return result;
}

workload prepare_frame_batch(const image_spec& input) {
    const cv::Size size{640, 360};
    workload result = prepare_batch(
        input, size, 4, {"resize-frames"},
        [](const auto& sources, int index) { return sources[index]; },
        [](const plan& resizer, operands<frame>& io) { resizer.run(io.inputs, io.output); });
    result.read_fraction = get_sampled_fraction(input.size, size);
    return result;
}

}  // namespace

std::vector<job> make_chain_jobs() {
    return {
        {.name = "detector-bgr", .prepare = prepare_detector, .target = target_class::primary_warp},
        {.name = "detector-nv12",
         .prepare = prepare_detector,
         .input = format::nv12,
         .target = target_class::primary_warp,
         .uses_all_interfaces = true},
        {"three-outputs", prepare_three_outputs, format::nv12},
        {"odometry", prepare_odometry},
        {"preview", prepare_preview, format::nv12},
        {"edges", prepare_edges},
        {"develop", prepare_raw_development, format::bayer_rggb8},
        {"crops", prepare_crop_batch},
        {"batch", prepare_frame_batch, format::bgr8, std::vector(3, format::bgr8)},
    };
}

}  // namespace ferry::apps::bench
