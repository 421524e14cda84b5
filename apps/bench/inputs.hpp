#pragma once

#include <optional>

#include "bench/cases.hpp"
#include "bench/test_images.hpp"

namespace ferry::apps::bench {

/// The difference between a result and the expected result, in levels.
struct error_metrics {
    double rms = 0;
    double max = 0;
};

/// Throws an error that names `metric` if `levels` exceeds `limit` or is NaN.
void check_error(std::string_view metric, double levels, double limit);

/// The source images and the expected result that all implementations of a case share.
struct benchmark_inputs : benchmark_case {
    /// Compiles ferry's operation, and computes `expected` with the first baseline.
    benchmark_inputs(const benchmark_case& selected_case, const ferry::device& device,
                     test_images& images);

    /// The errors are infinite if the sizes or types differ. NaN equals only NaN.
    [[nodiscard]] error_metrics compare(const cv::Mat& actual, const cv::Mat& reference) const;
    /// Like compare(), for the output that `expected_extras[index]` describes.
    [[nodiscard]] error_metrics compare_extra(const cv::Mat& actual, std::size_t index) const;

    bench::workload workload;
    std::optional<plan> compiled_plan;  ///< Empty if `workload.make_operation` is set.
    device_operation ferry_operation;
    std::vector<cv::Mat> sources;
    cv::Mat expected;                      ///< An image, or a column of scalars.
    std::vector<cv::Mat> expected_extras;  ///< One for each of `ferry_operation.extra_outputs`.
    std::size_t source_bytes = 0;
    std::size_t target_bytes = 0;
    std::size_t ring_length = 0;  ///< The number of buffer sets that a timed run rotates through.
};

/// One call of a baseline, with its tables and its intermediate images.
template <class Image>
struct bound_call {
    operation<Image> run;
    operands<Image> io;
};

/// Returns an operation that runs each of `calls` on the output of the previous one. Any of them
/// may write an extra output.
template <class Image>
[[nodiscard]] operation<Image> chain_calls(std::vector<bound_call<Image>> calls) {
    return [calls = std::move(calls)](operands<Image>& io) mutable {
        calls.front().io.inputs = io.inputs;
        calls.back().io.output = io.output;
        for (std::size_t index = 0; index < calls.size(); ++index) {
            if (index > 0) {
                calls[index].io.inputs.assign(1, calls[index - 1].io.output);
            }
            calls[index].io.extra_outputs = io.extra_outputs;
            calls[index].run(calls[index].io);
        }
        io.output = calls.back().io.output;
        io.scalars = calls.back().io.scalars;
    };
}

/// Returns an empty function if one of the calls of `method` has no `cv::Mat` form.
[[nodiscard]] operation<cv::Mat> make_mat_operation(const baseline& method);

}  // namespace ferry::apps::bench
