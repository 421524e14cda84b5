// Reference formulas of the stencil steps.

#include <ferry/stencils.hpp>

#include "reference/reference_pipeline.hpp"

namespace ferry::test {
namespace {

interval compute_weighted_sum(const std::vector<interval>& taps, const cv::Mat1d& weights) {
    interval sum;
    auto tap = taps.begin();
    for (const double weight : weights) {
        sum = sum + *tap++ * weight;
    }
    return sum;
}

/// Returns the range of the Euclidean length of (`x`, `y`).
interval compute_magnitude(interval x, interval y) {
    const auto get_min_abs = [](interval value) { return std::clamp(0.0, value.low, value.high); };
    const auto get_max_abs = [](interval value) { return std::max(-value.low, value.high); };
    return {std::hypot(get_min_abs(x), get_min_abs(y)), std::hypot(get_max_abs(x), get_max_abs(y))};
}

}  // namespace

reference_pipeline& reference_pipeline::append_stencil(const step& library_step, cv::Size window,
                                                       const border_model& outer_border,
                                                       const stencil_function& combine) {
    const pixel_function input = image_.evaluate_pixels();
    const cv::Point radius{window.width / 2, window.height / 2};
    const auto filter_pixel = [&](cv::Point center) {
        interval_pixel result{};
        std::vector<interval> taps(window.area());
        for (int channel = 0; channel < format_.channels(); ++channel) {
            for (int index = 0; index < window.area(); ++index) {
                const cv::Point offset{index % window.width, index / window.width};
                taps[index] = outer_border.read_pixel(input, get_output_size(),
                                                      center - radius + offset)[channel];
            }
            result[channel] = combine(taps, channel);
        }
        return result;
    };
    image_ = {get_output_size(), filter_pixel};
    return append_step(library_step);
}

reference_pipeline& reference_pipeline::append_convolution(const step& library_step,
                                                           const cv::Mat1d& weights,
                                                           const sampling& options) {
    return append_stencil(library_step, weights.size(),
                          make_border_model(options, border::reflect_101),
                          [&](const std::vector<interval>& taps, int /*channel*/) {
                              return compute_weighted_sum(taps, weights);
                          });
}

reference_pipeline& reference_pipeline::append_rank_filter(const step& library_step, int width,
                                                           int rank, const sampling& options) {
    return append_stencil(
        library_step, {width, width}, make_border_model(options, border::replicate),
        [rank](std::vector<interval> taps, int /*channel*/) {
            const auto select_ranked = [&](double interval::* endpoint) {
                std::ranges::nth_element(taps, taps.begin() + rank, {}, endpoint);
                return taps[rank].*endpoint;
            };
            return interval{select_ranked(&interval::low), select_ranked(&interval::high)};
        });
}

reference_pipeline& reference_pipeline::gaussian(double sigma, const sampling& options) {
    const int radius = cvCeil(3 * sigma);
    cv::Mat1d weights(2 * radius + 1, 2 * radius + 1);
    for (int y = -radius; y <= radius; ++y) {
        for (int x = -radius; x <= radius; ++x) {
            weights(y + radius, x + radius) = std::exp(-(x * x + y * y) / (2 * sigma * sigma));
        }
    }
    weights /= cv::sum(weights)[0];
    return append_convolution(ferry::gaussian(sigma, options), weights, options);
}

reference_pipeline& reference_pipeline::box(int width, const sampling& options) {
    return append_convolution(ferry::box(width, options),
                              cv::Mat1d(width, width, 1.0 / (width * width)), options);
}

reference_pipeline& reference_pipeline::convolve(const cv::Mat1d& weights,
                                                 const sampling& options) {
    return append_convolution(ferry::convolve(weights, options), weights, options);
}

reference_pipeline& reference_pipeline::sobel(gradient component, const sampling& options) {
    const cv::Matx33d x_kernel{-1, 0, 1, -2, 0, 2, -1, 0, 1};
    const cv::Mat1d x_weights(x_kernel);
    const cv::Mat1d y_weights(x_kernel.t());
    return append_stencil(ferry::sobel(component, options), {3, 3},
                          make_border_model(options, border::reflect_101),
                          [&](const std::vector<interval>& taps, int channel) {
                              if (channel == 3) {
                                  return taps[4];  // Alpha keeps the center tap's value.
                              }
                              const interval x = compute_weighted_sum(taps, x_weights);
                              const interval y = compute_weighted_sum(taps, y_weights);
                              if (component == gradient::magnitude) {
                                  return compute_magnitude(x, y);
                              }
                              return component == gradient::x ? x : y;
                          });
}

reference_pipeline& reference_pipeline::erode(int width, const sampling& options) {
    return append_rank_filter(ferry::erode(width, options), width, 0, options);
}

reference_pipeline& reference_pipeline::dilate(int width, const sampling& options) {
    return append_rank_filter(ferry::dilate(width, options), width, width * width - 1, options);
}

reference_pipeline& reference_pipeline::median(int width, const sampling& options) {
    return append_rank_filter(ferry::median(width, options), width, width * width / 2, options);
}

}  // namespace ferry::test
