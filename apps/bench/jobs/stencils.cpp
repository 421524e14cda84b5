#include <format>

#include <ferry/stencils.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/library_calls.hpp"

namespace ferry::apps::bench {
namespace {

workload prepare_gaussian(double sigma, const image_spec& input) {
    const library_call blur = make_gaussian_call(sigma);
    std::vector<baseline> baselines{blur, make_separable_gaussian_call(sigma, input.format)};
    if (blur.tables[0].cols == 5) {
        // OpenCV and NPP have a fixed 5x5 binomial kernel, whose sigma is slightly larger.
        const auto run = [](auto& io) {
            cv::GaussianBlur(io.inputs[0], io.output, {5, 5}, 0, 0,
                             cv::BORDER_REFLECT_101 | cv::BORDER_ISOLATED);
        };
        baselines.emplace_back(make_call(run, {"gaussian-5"}), loose_tolerance);
    }
    return {{gaussian(sigma)}, baselines, {"--blur", std::format("{}", sigma)}};
}

workload prepare_box(int width) {
    const auto run = [=](auto& io) { cv::blur(io.inputs[0], io.output, {width, width}); };
    return {
        {box(width)}, {make_call(run, {"box", {1.0 * width}})}, {"--box", std::to_string(width)}};
}

workload prepare_sobel_x() {
    const auto run = [](auto& io) { cv::Sobel(io.inputs[0], io.output, CV_32F, 1, 0); };
    return {{sobel(gradient::x)}, {make_call(run, {"sobel-x"})}};
}

workload prepare_convolve(const image_spec& /*input*/) {
    // The kernel is not separable. It is point-symmetric because NPP flips kernels.
    cv::Mat weights(5, 5, CV_32F);
    cv::RNG{}.fill(weights, cv::RNG::UNIFORM, 0.1, 1);
    cv::Mat flipped;
    cv::flip(weights, flipped, -1);
    cv::normalize(weights + flipped, weights, 1, 0, cv::NORM_L1);
    const auto run = [=](auto& io) { cv::filter2D(io.inputs[0], io.output, -1, weights); };
    return {{convolve(weights)}, {make_call(run, {"convolve", {5}}, {weights.reshape(1, 1)})}};
}

workload prepare_morphology(cv::MorphTypes type, int width) {
    const std::string name = type == cv::MORPH_ERODE ? "erode" : "dilate";
    const cv::Mat element = cv::Mat::ones(width, width, CV_8U);
    const auto run = [=](auto& io) { cv::morphologyEx(io.inputs[0], io.output, type, element); };
    return {{type == cv::MORPH_ERODE ? erode(width) : dilate(width)},
            {make_call(run, {name, {1.0 * width}}, {element.reshape(1, 1)}),
             library_call{.npp = {name + "-by-rank", {1.0 * width}}}},
            {"--" + name, std::to_string(width)}};
}

workload prepare_median(int width) {
    const auto run = [=](auto& io) { cv::medianBlur(io.inputs[0], io.output, width); };
    return {{median(width)},
            {make_call(run, {"median", {1.0 * width}})},
            {"--median", std::to_string(width)}};
}

}  // namespace

std::vector<job> make_stencil_jobs() {
    return {
        {.name = "gaussian-5",
         .prepare = std::bind_front(prepare_gaussian, 0.66),
         .has_variants = true},
        {"gaussian-25", std::bind_front(prepare_gaussian, 4.0)},
        {"box-5", prepare_box(5)},
        {"box-15", prepare_box(15)},
        {"sobel", workload{{sobel()}, {make_sobel_magnitude_call()}, {"--sobel"}}, format::mono8},
        {"sobel-x", prepare_sobel_x(), format::mono32f},
        {"convolve-5", prepare_convolve},
        {"erode-3", prepare_morphology(cv::MORPH_ERODE, 3), format::mono8},
        {"dilate-7", prepare_morphology(cv::MORPH_DILATE, 7)},
        {"median-3", prepare_median(3)},
        {"median-5", prepare_median(5)},
    };
}

}  // namespace ferry::apps::bench
