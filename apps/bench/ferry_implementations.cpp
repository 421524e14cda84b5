#include <deque>

#include <ferry/stream.hpp>

#include "bench/implementation_set.hpp"

namespace ferry::apps::bench {
namespace {

/// For a reduction, extracts `io.scalars` from the plan's output in `io.output`.
void extract_scalars(const benchmark_inputs& inputs, operands<cv::Mat>& io) {
    if (inputs.workload.read_scalars) {
        io.scalars = inputs.workload.read_scalars(io.output);
    }
}

image_implementation<cv::Mat> make_host_implementation(const benchmark_inputs& inputs) {
    return {[&inputs](operands<cv::Mat>& io) {
        inputs.compiled_plan->run(io.inputs[0], io.output);
        extract_scalars(inputs, io);
    }};
}

image_implementation<cv::Mat> make_stream_implementation(const implementation_set& set) {
    const benchmark_inputs& inputs = set.inputs;
    const auto frames = std::make_shared<stream>(*inputs.compiled_plan,
                                                 stream_options{.depth = inputs.interface.depth});
    // Each result is kept for one pass of the ring, so that its memory also leaves the caches.
    const auto results = std::make_shared<std::deque<cv::Mat>>(inputs.ring_length);
    const auto pop_result = [&inputs, frames, results](operands<cv::Mat>& io) {
        results->pop_front();
        io.output = results->emplace_back(frames->pop().value().image);
        extract_scalars(inputs, io);
    };
    const auto run = [=, is_pinned = inputs.interface.is_pinned](operands<cv::Mat>& io) {
        is_pinned ? frames->push_lent(io.inputs[0]) : frames->push(io.inputs[0]);
        if (frames->full()) {
            pop_result(io);
        }
    };
    const auto finish = [=](operands<cv::Mat>& io) {
        while (frames->get_in_flight_count() > 0) {
            pop_result(io);
        }
    };
    return {.run = run, .finish = finish, .calls_per_finish = set.get_stream_burst_length()};
}

}  // namespace

void add_ferry_implementation(implementation_set& set) {
    const benchmark_inputs& inputs = set.inputs;
    benchmark_context& context = set.context;
    auto& host_images = inputs.interface.is_pinned ? context.pinned_mats : context.mats;
    const double tolerance = inputs.workload.max_rms_error;
    switch (inputs.interface.kind) {
    case interface_kind::frame:
        set.add(ferry_name, tolerance, context.frames, {inputs.ferry_operation.run});
        break;
    case interface_kind::host:
        set.add(ferry_name, tolerance, host_images, make_host_implementation(inputs));
        break;
    case interface_kind::stream:
        set.add(ferry_name, tolerance, host_images, make_stream_implementation(set));
        break;
    default:
        set.add(ferry_name, 0, host_images, make_transfer(inputs, context.frames.get_memory()));
    }
}

}  // namespace ferry::apps::bench
