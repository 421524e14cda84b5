#pragma once

#include "bench/context.hpp"

namespace ferry::apps::bench {

inline constexpr auto ferry_name = "ferry";

/// An implementation as functions of its operands.
template <class Image>
struct image_implementation {
    operation<Image> run;
    operation<Image> finish{};  ///< Waits for `run`, if `memory_space::finish` does not.
    operation<Image> fetch{};   ///< Copies the result to `out`, for the verification only.
    int calls_per_finish = 0;   ///< See implementation::calls_per_finish.
};

/// Adds the implementations of one case to the benchmark harness. An implementation that throws or
/// exceeds its error limit is recorded as a failure, and is not timed.
struct implementation_set {
    /// Adds `functions`, which rotate through the images of `cache`. `tolerance` limits the RMS
    /// error. If several implementations have the same `name`, the fastest is reported.
    template <class Image>
    void add(const std::string& name, double tolerance, image_ring_cache<Image>& cache,
             const image_implementation<Image>& functions);

    /// `measure_error` runs `candidate` once. ferry must also meet `workload::max_error`.
    void add(implementation candidate, double tolerance,
             const std::function<error_metrics()>& measure_error);

    /// Returns `calls_per_finish` for a stream: enough frames to amortize filling and draining it,
    /// or 0 if only one frame is in flight.
    [[nodiscard]] int get_stream_burst_length() const;

    benchmark_context& context;
    const benchmark_inputs& inputs;
    bool is_timed;  ///< If false, the implementations are only verified.
    benchmark harness{};
};

/// Returns a blocking upload or download, whose device image is in `memory`.
template <class Image>
[[nodiscard]] image_implementation<cv::Mat> make_transfer(const benchmark_inputs& inputs,
                                                          const memory_space<Image>& memory) {
    const Image image = memory.make_image(inputs.sources[0]);
    const auto read = [&memory, image](operands<cv::Mat>& io) { memory.read(image, io.output); };
    if (inputs.interface.kind == interface_kind::download) {
        return {read};
    }
    memory.write(make_filled_mat(inputs.get_input(), 0), image);
    return {.run = [&memory, image](operands<cv::Mat>& io) { memory.write(io.inputs[0], image); },
            .fetch = read};
}

void add_ferry_implementation(implementation_set& set);
void add_baseline_implementations(implementation_set& set);
/// Adds ferry-run as a child process, with its peers and its floor.
void add_process_implementations(implementation_set& set);

}  // namespace ferry::apps::bench
