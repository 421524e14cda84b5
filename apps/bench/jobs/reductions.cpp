#include <ferry/point_steps.hpp>
#include <ferry/statistics.hpp>
#include <ferry/stencils.hpp>
#include <ferry/transfer.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

std::vector<double> read_sums(const cv::Mat& output) {
    std::vector<double> scalars;
    for (const channel_statistics& channel : read_statistics(output)) {
        scalars.push_back(static_cast<double>(channel.sum));
    }
    return scalars;
}

std::vector<double> read_mean_deviation(const cv::Mat& output) {
    std::vector<double> scalars;
    for (const channel_statistics& channel : read_statistics(output)) {
        scalars.insert(scalars.end(), {channel.mean, *channel.deviation});
    }
    return scalars;
}

std::vector<double> read_min_max(const cv::Mat& output) {
    const channel_statistics channel = read_statistics(output).at(0);
    const auto& [minimum, argmin] = *channel.minimum;
    const auto& [maximum, argmax] = *channel.maximum;
    return {minimum, maximum, 1.0 * argmin.x, 1.0 * argmin.y, 1.0 * argmax.x, 1.0 * argmax.y};
}

std::vector<double> read_bin_counts(const cv::Mat& output) {
    std::vector<double> scalars;
    for (const bin_counts& counts : read_histogram(output)) {
        scalars.insert(scalars.end(), counts.begin(), counts.end());
    }
    return scalars;
}

workload prepare_sum(const image_spec& /*input*/) {
    const auto run = [](auto& io) {
        const cv::Scalar sums = cv::sum(io.inputs[0]);
        io.scalars.assign(sums.val, sums.val + 3);
    };
    return {.steps = {statistics({.deviation = false, .extremes = false})},
            .baselines = {make_call(run, {"sum"})},
            .read_scalars = read_sums};
}

/// An empty `mask` selects all pixels.
library_call make_mean_deviation_call(const cv::Mat& mask = {}) {
    const auto run = [](auto& io) {
        cv::Scalar mean;
        cv::Scalar deviation;
        // An empty `cv::UMat` as the mask would make OpenCV fall back to the host.
        cv::meanStdDev(io.inputs[0], mean, deviation,
                       io.tables[0].empty() ? cv::noArray() : cv::_InputOutputArray{io.tables[0]});
        io.scalars.clear();
        for (int channel = 0; channel < io.inputs[0].channels(); ++channel) {
            io.scalars.insert(io.scalars.end(), {mean[channel], deviation[channel]});
        }
    };
    return make_call(run, {"mean-deviation"}, {mask});
}

workload prepare_mean_deviation(const image_spec& input) {
    const double full_scale = input.format.depth == CV_32F ? 1 : 255;
    return {.steps = {statistics({.extremes = false})},
            .baselines = {make_mean_deviation_call()},
            .read_scalars = read_mean_deviation,
            .level = full_scale / 10000};
}

workload prepare_masked_mean_deviation(const image_spec& input) {
    cv::Mat mask = cv::Mat::zeros(input.size, CV_8U);
    cv::ellipse(mask, {cv::Point2f(input.size / 2), input.size, 0}, 255, cv::FILLED);
    workload result = prepare_mean_deviation(input);
    result.baselines = {make_mean_deviation_call(mask)};
    result.make_operation = [=](const ferry::device& device) {
        const step masked = statistics({.extremes = false, .mask = upload(device, mask)});
        return make_plan_operation({device, {masked}, input}, read_mean_deviation);
    };
    return result;
}

/// Among equal extremes, NPP reports any position, whereas ferry and OpenCV report the first.
cv::Mat make_extremes_unique(const cv::Mat& image) {
    cv::Mat result = cv::min(cv::max(image, 1), 254);
    result.at<uchar>(image.rows / 3, image.cols / 2) = 0;
    result.at<uchar>(image.rows / 2, image.cols / 3) = 255;
    return result;
}

workload prepare_min_max(const image_spec& /*input*/) {
    const auto run = [](auto& io) {
        double minimum = 0;
        double maximum = 0;
        cv::Point argmin;
        cv::Point argmax;
        cv::minMaxLoc(io.inputs[0], &minimum, &maximum, &argmin, &argmax);
        io.scalars = {minimum,        maximum,        1.0 * argmin.x,
                      1.0 * argmin.y, 1.0 * argmax.x, 1.0 * argmax.y};
    };
    return {.steps = {statistics({.deviation = false})},
            .baselines = {make_call(run, {"min-max"})},
            .read_scalars = read_min_max,
            .make_source = make_extremes_unique,
            .level = 0.01};
}

/// `extracts_channels` serves `cv::UMat`, which has a kernel only for single-channel images.
library_call make_histogram_call(bool extracts_channels) {
    const auto run = [=, counts = cv::Mat_<float>{}](auto& io) mutable {
        io.scalars.clear();
        for (int channel = 0; channel < io.inputs[0].channels(); ++channel) {
            if (extracts_channels) {
                cv::extractChannel(io.inputs[0], io.scratch[0], channel);
            }
            cv::calcHist(std::vector{extracts_channels ? io.scratch[0] : io.inputs[0]},
                         {extracts_channels ? 0 : channel}, cv::noArray(), io.scratch[1], {256},
                         {0, 256});
            io.scratch[1].copyTo(counts);
            io.scalars.insert(io.scalars.end(), counts.begin(), counts.end());
        }
    };
    return make_call(run, {extracts_channels ? "" : "histogram"});
}

workload prepare_histogram(const image_spec& input) {
    workload result{.steps = {histogram()},
                    .baselines = {make_histogram_call(false)},
                    .read_scalars = read_bin_counts,
                    .level = 0.1};
    if (input.format.channels() > 1) {
        result.baselines.emplace_back(make_histogram_call(true));
    }
    return result;
}

workload prepare_focus_score(const image_spec& /*input*/) {
    return {.steps = {convert(format::mono8), sobel(), statistics({.extremes = false})},
            .baselines = {baseline{{make_color_call(cv::COLOR_BGR2GRAY),
                                    make_sobel_magnitude_call(), make_mean_deviation_call()}}},
            .read_scalars = read_mean_deviation,
            .level = 0.5};  // The peers round the gray values, which increases the gradient.
}

workload prepare_equalize(const image_spec& /*input*/) {
    const auto run = [](auto& io) { cv::equalizeHist(io.inputs[0], io.output); };
    return {{equalize()}, {make_call(run, {"equalize"})}};
}

cv::Vec3d compute_gray_world_gains(cv::InputArray image) {
    const cv::Scalar sums = cv::sum(image);
    const double gray = (sums[0] + sums[1] + sums[2]) / 3;
    return {gray / sums[0], gray / sums[1], gray / sums[2]};
}

workload prepare_gray_world(const image_spec& /*input*/) {
    const auto apply_matrix = [](auto& io) {
        cv::transform(io.inputs[0], io.output,
                      cv::Matx33d::diag(compute_gray_world_gains(io.inputs[0])));
    };
    const auto apply_gains = [](auto& io) {
        cv::multiply(io.inputs[0], cv::Scalar{compute_gray_world_gains(io.inputs[0])}, io.output);
    };
    const auto apply_table = [](auto& io) {
        cv::LUT(io.inputs[0], make_linear_table(compute_gray_world_gains(io.inputs[0])), io.output);
    };
    return {
        {grey_world()},
        {make_call(apply_matrix, {"gray-world"}), make_call(apply_gains), make_call(apply_table)}};
}

}  // namespace

std::vector<job> make_reduction_jobs() {
    return {
        {"sum", prepare_sum},
        {"mean-deviation", prepare_mean_deviation, format::mono8},
        {"mean-deviation-bgr8", prepare_mean_deviation},
        {"mean-deviation-mono32f", prepare_mean_deviation, format::mono32f},
        {"mean-deviation-masked", prepare_masked_mean_deviation, format::mono8},
        {"min-max", prepare_min_max, format::mono8},
        {"histogram", prepare_histogram, format::mono8},
        {"histogram-bgr8", prepare_histogram},
        {"focus-score", prepare_focus_score},
        {"equalize", prepare_equalize, format::mono8},
        {"grey-world", prepare_gray_world},
    };
}

}  // namespace ferry::apps::bench
