// The stencil steps. A separable filter is lowered to a horizontal and a vertical stage.

#include <cmath>

#include <opencv2/core.hpp>

#include <ferry/stencils.hpp>

#include "operations/channel_layout.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;
using detail::make_single_stage_step;

namespace {

constexpr int max_unrolled_taps = 49;

void require_stencil_width(std::string_view name, int width) {
    if (width < 1 || width > max_stencil_width || width % 2 == 0) {
        fail("{} must be odd and from 1 to {}, got {}", name, max_stencil_width, width);
    }
}

/// Returns a stencil that runs `prologue`, then `loop_body` for each pixel of `window`, and then
/// `epilogue`. `loop_body` reads the pixel `tap`, its offset `dx`, `dy`, and its row-major index
/// `n`.
stage make_window_stage(const image_spec& input, cv::Size window, const sampling& options,
                        border default_border, std::string_view prologue,
                        std::string_view loop_body, std::string_view epilogue = "") {
    stage stencil = detail::make_sampling_stage(stage::kind::stencil, input, input.size, options,
                                                default_border);
    stencil.reach = window / 2;
    stencil.code = std::format(R"(    {2}
    {5} for (int dy = -{1}; dy <= {1}; ++dy) {{
        {5} for (int dx = -{0}; dx <= {0}; ++dx) {{
            const int n = (dy + {1}) * (2 * {0} + 1) + dx + {0};
            const pixel tap = TAP(dx, dy);
            {3}
        }}
    }}
    {4})",
                               window.width / 2, window.height / 2, prologue, loop_body, epilogue,
                               window.area() <= max_unrolled_taps ? "TAP_LOOP" : "");
    return stencil;
}

stage make_convolution_stage(const image_spec& input, const cv::Mat& weights,
                             const sampling& options) {
    // Weights in kernel arguments need no memory loads, but only a small number of them fit.
    const bool fits_arguments = weights.total() > 1 && weights.total() <= max_unrolled_taps;
    stage stencil = make_window_stage(
        input, weights.size(), options, border::reflect_101, "p = make_uniform_pixel(-0.0f);",
        std::format("EACH_CHANNEL(i, channels) c[i] += weigh(tap.c[i], {}[n]);",
                    fits_arguments ? "weights" : "table"));
    stencil.output.rounding_error =
        input.rounding_error +
        (0.5 * static_cast<double>(weights.total()) + 2.5) * detail::float_unit_roundoff;
    stencil.ignores_channels = true;
    if (fits_arguments) {
        stencil.parameters = {{"weights", {weights.begin<float>(), weights.end<float>()}}};
    } else {
        stencil.table = weights;
    }
    return stencil;
}

/// Returns a separable filter. `kernel_row` is one row of weights whose sum is 1, so that a
/// constant border has the same value in both stages.
step make_smoothing_step(std::string name, const cv::Mat& kernel_row, const sampling& options) {
    std::vector<cv::Mat> kernels{kernel_row, kernel_row.t()};
    for (cv::Mat& weights : kernels) {
        weights.convertTo(weights, CV_32F);
    }
    return {std::move(name), [=](const image_spec& input) {
                std::vector<stage> stages;
                stages.reserve(kernels.size());
                for (const cv::Mat& weights : kernels) {
                    stages.push_back(make_convolution_stage(
                        stages.empty() ? input : stages.back().output, weights, options));
                    stages.back().keeps_range = true;
                    stages.back().arithmetic = stage::arithmetic_class::weighted_mean;
                }
                return stages;
            }};
}

/// Declares that each channel of the result of `stencil` is that channel of one of its taps.
void declare_rank_filter(stage& stencil) {
    stencil.keeps_range = true;
    stencil.ignores_channels = true;
    stencil.arithmetic = stage::arithmetic_class::selection;
}

/// Returns a separable filter that folds the window with the OpenCL C function `combine`, starting
/// from `identity`.
step make_morphology_step(std::string name, int width, const sampling& options,
                          std::string_view identity, std::string_view combine) {
    require_stencil_width("width", width);
    return {
        std::move(name), [=](const image_spec& input) {
            const auto make_stage = [&](cv::Size window) {
                stage stencil = make_window_stage(
                    input, window, options, border::replicate,
                    std::format("p = make_uniform_pixel({});", identity),
                    std::format("EACH_CHANNEL(i, channels) c[i] = {}(tap.c[i], c[i]);", combine));
                declare_rank_filter(stencil);
                return stencil;
            };
            return std::vector{make_stage({width, 1}), make_stage({1, width})};
        }};
}

constexpr std::string_view median_library = R"(
INLINE void compare_and_swap(real* low, real* high) {
    const real minimum = vmin(*low, *high);
    *high = vmax(*high, *low);
    *low = minimum;
}

// Sorts `count` values, from 3 to 5, that lie `stride` elements apart. The compiler removes the
// comparisons whose results are unused.
INLINE void sort_strided(real* v, int count, int stride) {
    const int network[9][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3}, {0, 2}, {1, 4}, {1, 3}, {1, 2}};
    UNROLLED for (int n = 0; n < 9; ++n) {
        if (network[n][1] < count) {
            compare_and_swap(v + stride * network[n][0], v + stride * network[n][1]);
        }
    }
}

// After the columns and then the rows of a square are sorted, its median lies on the three middle
// anti-diagonals. Columns come first, because adjacent squares share them.
INLINE real find_median(real* v, int width) {
    UNROLLED for (int n = 0; n < 10; ++n) {
        if (n % 5 < width) {
            sort_strided(n < 5 ? v + n : v + (n - 5) * width, width, n < 5 ? width : 1);
        }
    }
    sort_strided(v + width - 1, width, width - 1);
    if (width == 3) {
        return v[4];
    }
    sort_strided(v + 3, 4, 4);
    sort_strided(v + 9, 4, 4);
    sort_strided(v + 9, 3, 3);
    return v[12];
}
)";

}  // namespace

step gaussian(double sigma, const sampling& options) {
    constexpr int radius_in_sigmas = 3;
    constexpr int max_sigma = max_stencil_width / 2 / radius_in_sigmas;
    if (std::isnan(sigma) || sigma <= 0 || sigma > max_sigma) {
        fail("sigma must be greater than 0 and at most {}, got {}", max_sigma, sigma);
    }
    const int radius = cvCeil(radius_in_sigmas * sigma);
    cv::Mat_<double> kernel_row(1, 2 * radius + 1);
    for (int offset = -radius; offset <= radius; ++offset) {
        kernel_row(radius + offset) = std::exp(-0.5 * std::pow(offset / sigma, 2));
    }
    return make_smoothing_step("gaussian", kernel_row / cv::sum(kernel_row)[0], options);
}

step box(int width, const sampling& options) {
    require_stencil_width("width", width);
    return make_smoothing_step("box", cv::Mat_<double>(1, width, 1.0 / width), options);
}

step sobel(gradient component, const sampling& options) {
    constexpr std::array component_expressions{"lane_sqrt(gx.c[i] * gx.c[i] + gy.c[i] * gy.c[i])",
                                               "gx.c[i]", "gy.c[i]"};
    return make_single_stage_step("sobel", [=](const image_spec& input) {
        stage stencil = make_window_stage(
            input, {3, 3}, options, border::reflect_101,
            "pixel gx = make_uniform_pixel(-0.0f), gy = gx;", R"(
            EACH_CHANNEL(i, channels) {
                gx.c[i] = dx == 0 ? gx.c[i] : gx.c[i] + (float)(dx * (2 - dy * dy)) * tap.c[i];
                gy.c[i] = dy == 0 ? gy.c[i] : gy.c[i] + (float)(dy * (2 - dx * dx)) * tap.c[i];
            }
            c[3] = n == 4 ? tap.c[3] : c[3];)",
            std::format("EACH_CHANNEL(i, {}) c[i] = {};",
                        detail::get_color_channel_count(input.format),
                        component_expressions[static_cast<std::size_t>(component)]));
        stencil.has_signed_output = component != gradient::magnitude;
        return stencil;
    });
}

step convolve(const cv::Mat& weights, const sampling& options) {
    if (weights.empty() || weights.dims != 2 || weights.channels() != 1) {
        fail("weights must be a non-empty 2D matrix of one channel, got {}x{} {}", weights.cols,
             weights.rows, cv::typeToString(weights.type()));
    }
    require_stencil_width("weights.cols", weights.cols);
    require_stencil_width("weights.rows", weights.rows);
    cv::Mat float_weights;
    weights.convertTo(float_weights, CV_32F);
    if (cv::Point position; !cv::checkRange(float_weights, true, &position)) {
        fail("weights must be finite and fit a float, got {} at row {}, column {}",
             float_weights.at<float>(position), position.y, position.x);
    }
    return make_single_stage_step("convolve", [=](const image_spec& input) {
        return make_convolution_stage(input, float_weights, options);
    });
}

step erode(int width, const sampling& options) {
    return make_morphology_step("erode", width, options, "INFINITY", "vmin");
}

step dilate(int width, const sampling& options) {
    return make_morphology_step("dilate", width, options, "-INFINITY", "vmax");
}

step median(int width, const sampling& options) {
    if (width != 3 && width != 5) {
        fail("width must be 3 or 5, got {}", width);
    }
    return make_single_stage_step("median", [=](const image_spec& input) {
        stage stencil = detail::make_sampling_stage(stage::kind::stencil, input, input.size,
                                                    options, border::replicate);
        stencil.reach = cv::Size{width / 2, width / 2};
        stencil.library = median_library;
        stencil.code = std::format(R"(
    EACH_CHANNEL(i, channels) {{
        real square[25];
        UNROLLED for (int n = 0; n < {0} * {0}; ++n) {{
            square[n] = TAP(n % {0} - {0} / 2, n / {0} - {0} / 2).c[i];
        }}
        c[i] = find_median(square, {0});
    }})",
                                   width);
        declare_rank_filter(stencil);
        return stencil;
    });
}

}  // namespace ferry
