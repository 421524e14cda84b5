#pragma once

// OpenCV and NPP calls that several jobs share, each in its fastest known form.

#include <array>

#include <opencv2/imgproc.hpp>

#include "bench/job.hpp"

namespace ferry::apps::bench {

/// The map types that `cv::remap` accepts. NPP accepts only `CV_32FC1`.
inline constexpr std::array map_types{CV_32FC2, CV_32FC1, CV_16SC2};
/// One level of an image after ImageNet normalization.
inline constexpr double imagenet_level = 1 / (255 * 0.225);

/// Converts each `CV_32FC2` map to `cv::remap`'s two map arguments of `map_type`.
[[nodiscard]] std::vector<cv::Mat> convert_maps(const std::vector<cv::Mat>& maps, int map_type);
[[nodiscard]] library_call make_remap_call(const cv::Mat& map, int map_type);
/// Returns one baseline for each of `map_types`.
[[nodiscard]] std::vector<baseline> make_remap_baselines(const cv::Mat& map);

[[nodiscard]] library_call make_resize_call(cv::Size size,
                                            interpolation method = interpolation::linear);
/// Returns the fraction of the source rows that a bilinear warp to `output_size` reads.
[[nodiscard]] double get_sampled_fraction(cv::Size source_size, cv::Size output_size);
/// Returns the rectangle of the output that `letterbox()` fills with the image.
[[nodiscard]] cv::Rect get_letterbox_area(cv::Size source_size, cv::Size output_size);

[[nodiscard]] library_call make_color_call(cv::ColorConversionCodes code);
[[nodiscard]] library_call make_to_float_call();
/// Applies the affine color transform `matrix` to three channels.
[[nodiscard]] library_call make_transform_call(const cv::Matx34d& matrix);
[[nodiscard]] library_call make_lookup_call(const cv::Mat& table);
[[nodiscard]] cv::Mat make_gamma_table(double exponent);
/// Returns a three-channel lookup table of `gains * value + offsets`.
[[nodiscard]] cv::Mat make_linear_table(const cv::Vec3d& gains, const cv::Vec3d& offsets = {});
/// Returns the affine color transform that applies ImageNet normalization to RGB floats.
[[nodiscard]] cv::Matx34d make_imagenet_matrix();

[[nodiscard]] library_call make_gaussian_call(double sigma);
/// Filters the rows and then the columns. NPP has this form only for a `bgr8` input.
[[nodiscard]] library_call make_separable_gaussian_call(double sigma, const format& input);
[[nodiscard]] library_call make_sobel_magnitude_call();

/// Returns the elements of `matrix` in row-major order, as arguments of an `npp_call`.
template <int Rows, int Columns>
[[nodiscard]] std::vector<double> flatten_matrix(const cv::Matx<double, Rows, Columns>& matrix) {
    return {std::begin(matrix.val), std::end(matrix.val)};
}

}  // namespace ferry::apps::bench
