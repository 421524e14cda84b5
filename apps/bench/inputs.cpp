#include "bench/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include <opencv2/core.hpp>

#include <ferry/error.hpp>

namespace ferry::apps::bench {
namespace {

/// Replaces NaN with a value that no test image contains, so that `cv::norm` can compare it.
cv::Mat replace_nans(const cv::Mat& row) {
    if (row.depth() != CV_32F) {
        return row;
    }
    cv::Mat patched = row.clone();
    cv::patchNaNs(patched, -10);
    return patched;
}

error_metrics compute_errors(const cv::Mat& actual, const cv::Mat& reference, int margin,
                             double level) {
    if (actual.size() != reference.size() || actual.type() != reference.type()) {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        return {infinity, infinity};
    }
    const cv::Range rows{margin, reference.rows - margin};
    const cv::Range columns{margin, reference.cols - margin};
    std::vector<double> squared_errors(reference.rows);
    std::vector<double> max_errors(reference.rows);
    cv::parallel_for_(rows, [&](const cv::Range& band) {
        for (int y = band.start; y < band.end; ++y) {
            const cv::Mat actual_row = replace_nans(actual.row(y).colRange(columns));
            const cv::Mat reference_row = replace_nans(reference.row(y).colRange(columns));
            squared_errors[y] = cv::norm(actual_row, reference_row, cv::NORM_L2SQR);
            max_errors[y] = cv::norm(actual_row, reference_row, cv::NORM_INF);
        }
    });
    const double value_count = 1.0 * rows.size() * columns.size() * reference.channels();
    return {std::sqrt(cv::sum(squared_errors)[0] / value_count) / level,
            std::ranges::max(max_errors) / level};
}

}  // namespace

void check_error(std::string_view metric, double levels, double limit) {
    if (!(levels <= limit)) {
        throw error{
            std::format("{} error is {:.1f} levels, expected at most {}", metric, levels, limit)};
    }
}

benchmark_inputs::benchmark_inputs(const benchmark_case& selected_case, const ferry::device& device,
                                   test_images& images)
    : benchmark_case{selected_case}, workload{job->prepare(get_input())} {
    if (workload.make_operation) {
        ferry_operation = workload.make_operation(device);
    } else {
        compiled_plan.emplace(device, workload.steps, get_input());
        ferry_operation = make_plan_operation(*compiled_plan, workload.read_scalars);
    }
    for (std::size_t index = 0; index <= job->extra_inputs.size(); ++index) {
        const cv::Mat image = images.get_image(get_input(index), static_cast<int>(index));
        sources.push_back(workload.make_source ? workload.make_source(image) : image);
        source_bytes += sources.back().total() * sources.back().elemSize();
    }
    for (const image_spec& spec : ferry_operation.extra_outputs) {
        const cv::Mat& extra =
            expected_extras.emplace_back(spec.format.mat_size(spec.size), spec.format.mat_type());
        target_bytes += extra.total() * extra.elemSize();
    }
    operands<cv::Mat> io{
        .inputs = sources, .output = workload.padding.clone(), .extra_outputs = expected_extras};
    make_mat_operation(workload.baselines.front())(io);
    expected = io.scalars.empty() ? io.output : cv::Mat(io.scalars, true);
    target_bytes += expected.total() * expected.elemSize();
    ring_length = get_ring_length(source_bytes + target_bytes);
}

error_metrics benchmark_inputs::compare(const cv::Mat& actual, const cv::Mat& reference) const {
    return compute_errors(
        actual, reference, workload.margin,
        workload.level > 0 ? workload.level : get_8bit_step_size(reference.depth()));
}

error_metrics benchmark_inputs::compare_extra(const cv::Mat& actual, std::size_t index) const {
    const cv::Mat& reference = expected_extras.at(index);
    return compute_errors(actual, reference, workload.margin,
                          get_8bit_step_size(reference.depth()));
}

operation<cv::Mat> make_mat_operation(const baseline& method) {
    std::vector<bound_call<cv::Mat>> calls;
    for (const library_call& call : method.calls) {
        if (!call.on_mat) {
            return {};
        }
        calls.push_back({call.on_mat, {.tables = call.tables}});
    }
    return chain_calls(std::move(calls));
}

}  // namespace ferry::apps::bench
