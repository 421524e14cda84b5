// Jobs that run user code on frames: custom steps, a custom kernel and Boost.Compute algorithms.

#include <boost/compute/lambda.hpp>

#include <ferry/iterators.hpp>
#include <ferry/kernel.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

workload prepare_tint(const image_spec& /*input*/) {
    return {{point_step("tint", "pixel.xyz = pixel.xyz * gain + vload3(0, color);",
                        {{"color", {60, 30, 0}}, {"gain", {0.75F}}})},
            {make_transform_call({0.75, 0, 0, 60, 0, 0.75, 0, 30, 0, 0, 0.75, 0}),
             make_lookup_call(make_linear_table(cv::Vec3d::all(0.75), {60, 30, 0}))}};
}

workload prepare_ripple(const image_spec& input) {
    cv::Mat_<cv::Point2f> map(input.size);
    map.forEach([](cv::Point2f& position, const int* index) {
        position = cv::Point2d(index[1] + 4 * std::sin(index[0] / 10.0), index[0]);
    });
    return {
        {warp_step("ripple", "position.x += height * sin(position.y / 10);", {{"height", {4}}})},
        make_remap_baselines(map)};
}

operation<frame> make_kernel_multiply(const ferry::device& device) {
    constexpr auto source = R"(
        kernel void multiply(global const uchar* in, ulong in_offset, ulong in_pitch,
                             global uchar* out, ulong out_offset, ulong out_pitch, float gain) {
            const size_t x = get_global_id(0), y = get_global_id(1);
            ((global float*)(out + out_offset + y * out_pitch))[x] =
                gain * ((global const float*)(in + in_offset + y * in_pitch))[x];
        })";
    return [multiply = kernel{device, source, "multiply"}](operands<frame>& io) {
        multiply({io.output.size()}, reads(io.inputs[0]), writes(io.output), 2.0F);
    };
}

operation<frame> make_transform_multiply(const ferry::device& device) {
    return [device](operands<frame>& io) {
        const auto [first, last] = pixels<float>(io.inputs[0]);
        const auto [out_first, out_last] = pixels<float>(io.output);
        compute::transform(first, last, out_first, compute::_1 * 2.0F, device.queue());
    };
}

/// Multiplies `mono32f` values by 2.
template <operation<frame> (*MakeMultiply)(const device&)>
workload prepare_multiply(const image_spec& input) {
    const auto run = [](auto& io) { io.inputs[0].convertTo(io.output, -1, 2); };
    return {.baselines = {make_call(run, {"multiply", {2}})},
            .make_operation = [=](const ferry::device& device) -> device_operation {
                return {input, MakeMultiply(device)};
            }};
}

/// Reduces a `mono8` image to one scalar.
workload prepare_scalar_reduction(const auto& reduce_image, const auto& reduce_range) {
    const auto make_operation = [=](const ferry::device& device) -> device_operation {
        const auto run = [=](operands<frame>& io) {
            const auto [first, last] = pixels<compute::uchar_>(io.inputs[0]);
            io.scalars = {static_cast<double>(reduce_range(first, last, device.queue()))};
        };
        return {{format::mono8, {1, 1}}, run, true};
    };
    return {.baselines = {make_call(
                [=](auto& io) { io.scalars = {1.0 * reduce_image(io.inputs[0])}; })},
            .make_operation = make_operation,
            .level = 0.1};
}

workload prepare_compute_reduce(const image_spec& /*input*/) {
    return prepare_scalar_reduction(
        [](const auto& image) { return cv::sum(image)[0]; },
        [](const auto& first, const auto& last, compute::command_queue& queue) {
            compute::ulong_ sum = 0;
            compute::reduce(first, last, &sum, queue);
            return sum;
        });
}

workload prepare_compute_count(const image_spec& /*input*/) {
    return prepare_scalar_reduction(
        [](const auto& image) { return cv::countNonZero(image); },
        [](const auto& first, const auto& last, compute::command_queue& queue) {
            return compute::count_if(first, last, compute::_1 != 0, queue);
        });
}

}  // namespace

std::vector<job> make_custom_code_jobs() {
    return {
        {"own-point", prepare_tint},
        {"own-warp", prepare_ripple},
        {"own-kernel", prepare_multiply<make_kernel_multiply>, format::mono32f},
        {"compute-transform", prepare_multiply<make_transform_multiply>, format::mono32f},
        {"compute-reduce", prepare_compute_reduce, format::mono8},
        {"compute-count", prepare_compute_count, format::mono8},
    };
}

}  // namespace ferry::apps::bench
