#include "bench/implementation_set.hpp"

namespace ferry::apps::bench {
namespace {

/// Returns the contents of a target before the verification. ferry must overwrite every pixel,
/// whereas a peer may rely on padding that is already there.
cv::Mat make_initial_target(const benchmark_inputs& inputs, bool is_ferry) {
    if (!is_ferry && !inputs.workload.padding.empty()) {
        return inputs.workload.padding;
    }
    return make_filled_mat(inputs.ferry_operation.output, is_ferry ? 77 : 0);
}

}  // namespace

template <class Image>
void implementation_set::add(const std::string& name, double tolerance,
                             image_ring_cache<Image>& cache,
                             const image_implementation<Image>& functions) {
    struct run_state {
        image_implementation<Image> functions;
        std::vector<typename image_ring_cache<Image>::image_set> ring;
        operands<Image> io{};
        std::size_t run_count = 0;
    };
    const auto state = std::make_shared<run_state>(
        run_state{functions, cache.get_ring(inputs, is_timed ? inputs.ring_length : 1)});
    const memory_space<Image>& memory = cache.get_memory();
    const auto run = [state] {
        const auto& images = state->ring[state->run_count++ % state->ring.size()];
        state->io.inputs = images.sources;
        state->io.output = images.target;
        state->io.extra_outputs = images.extra_targets;
        state->functions.run(state->io);
    };
    const auto finish = [state, &memory] {
        if (state->functions.finish) {
            state->functions.finish(state->io);
        }
        memory.finish();
    };
    const auto measure_error = [&] {
        memory.write(make_initial_target(inputs, name == ferry_name), state->ring[0].target);
        const std::vector<Image>& extra_targets = state->ring[0].extra_targets;
        for (std::size_t index = 0; index < extra_targets.size(); ++index) {
            memory.write(make_filled_mat(inputs.ferry_operation.extra_outputs[index], 0),
                         extra_targets[index]);
        }
        run();
        finish();
        if (functions.fetch) {
            functions.fetch(state->io);
        }
        cv::Mat actual(state->io.scalars);
        if (actual.empty()) {
            memory.read(state->io.output, actual);
        }
        error_metrics worst = inputs.compare(actual, inputs.expected);
        for (std::size_t index = 0; index < extra_targets.size(); ++index) {
            cv::Mat extra;
            memory.read(extra_targets[index], extra);
            const error_metrics errors = inputs.compare_extra(extra, index);
            worst = {std::max(worst.rms, errors.rms), std::max(worst.max, errors.max)};
        }
        return worst;
    };
    add({name, run, finish, {}, functions.calls_per_finish}, tolerance, measure_error);
}

template void implementation_set::add(const std::string&, double, image_ring_cache<frame>&,
                                      const image_implementation<frame>&);
template void implementation_set::add(const std::string&, double, image_ring_cache<cv::Mat>&,
                                      const image_implementation<cv::Mat>&);
template void implementation_set::add(const std::string&, double, image_ring_cache<cv::UMat>&,
                                      const image_implementation<cv::UMat>&);

void implementation_set::add(implementation candidate, double tolerance,
                             const std::function<error_metrics()>& measure_error) {
    candidate.verify = [&] {
        const error_metrics errors = measure_error();
        check_error("RMS", errors.rms, tolerance);
        if (candidate.name == ferry_name) {
            check_error("maximum", errors.max, inputs.workload.max_error);
        }
        return verification{.error = errors.rms};
    };
    harness.try_add(candidate.name, [&] { harness.add(candidate); });
}

int implementation_set::get_stream_burst_length() const {
    if (inputs.interface.depth == 1) {
        return 0;
    }
    return inputs.interface.length_factor * (context.device.info().unified_memory ? 16 : 128);
}

}  // namespace ferry::apps::bench
