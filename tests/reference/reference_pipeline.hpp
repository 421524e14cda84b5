#pragma once

#include <string>

#include <ferry/stencils.hpp>
#include <ferry/warps.hpp>

#include "reference/formats.hpp"

namespace ferry::test {

/// A pipeline together with its expected output for one input image. Each member function that is
/// named after a step appends that step to the pipeline and applies its formula to the output.
class reference_pipeline {
public:
    reference_pipeline(const ferry::format& input, plane_list planes);

    [[nodiscard]] const ferry::format& get_input_format() const { return input_format_; }
    [[nodiscard]] const plane_list& get_input_planes() const { return input_planes_; }
    [[nodiscard]] const pipeline& get_steps() const { return steps_; }

    [[nodiscard]] const ferry::format& get_output_format() const { return format_; }
    [[nodiscard]] cv::Size get_output_size() const { return image_.size(); }
    [[nodiscard]] pixel_function evaluate_output() const { return image_.evaluate_pixels(); }
    /// Lists the input and each step with its output size and format, for failure messages.
    [[nodiscard]] const std::string& get_description() const { return description_; }

    /// Checks that `actual` matches the expected output.
    [[nodiscard]] assertion_result check_output(const plane_list& actual) const {
        return check_encoded_image(format_, actual, image_);
    }

    reference_pipeline& undistort(const camera& source, const sampling& options = {});
    reference_pipeline& undistort(const camera& source, const camera& target,
                                  const sampling& options = {});
    reference_pipeline& reproject(const camera& source, const camera& target,
                                  const cv::Matx33d& rotation, const sampling& options = {});
    reference_pipeline& rectify(const camera& source, const rectification& view,
                                const sampling& options = {});
    reference_pipeline& ground_view(const camera& source, const pose& camera_pose,
                                    const ground_grid& ground, const sampling& options = {});
    reference_pipeline& resize(cv::Size output_size, const sampling& options = {});
    reference_pipeline& letterbox(cv::Size output_size, const channel_values& fill,
                                  std::optional<interpolation> method = {}, bool antialias = false);
    reference_pipeline& crop(cv::Rect area);
    reference_pipeline& flip(flip_axis axis);
    reference_pipeline& rotate(double degrees, const sampling& options = {});
    reference_pipeline& affine(const cv::Matx23d& matrix, cv::Size output_size,
                               const sampling& options = {});
    reference_pipeline& perspective(const cv::Matx33d& matrix, cv::Size output_size,
                                    const sampling& options = {});
    reference_pipeline& remap(const cv::Mat2f& map, const sampling& options = {});
    /// Appends the warp `library_step`, whose expected mapping is `to_input`.
    reference_pipeline& append_warp(const step& library_step, cv::Size output_size,
                                    const position_map& to_input, const sampling& options = {},
                                    border default_border = border::constant);

    reference_pipeline& convert(const ferry::format& target, double units_per_metre = 1000);
    reference_pipeline& planar();
    reference_pipeline& scale(const channel_values& gain, const channel_values& offset = 0.0);
    reference_pipeline& normalize(const channel_values& mean, const channel_values& deviation);
    reference_pipeline& normalize_imagenet();
    reference_pipeline& colour_matrix(const cv::Matx33d& matrix, const cv::Vec3d& offset);
    reference_pipeline& gamma(double exponent);
    reference_pipeline& threshold(const channel_values& level);
    reference_pipeline& lookup(const cv::Mat& table);
    /// Appends the point step `library_step`, whose expected formula is `transform`.
    reference_pipeline& append_point_step(
        const step& library_step, const std::function<interval_pixel(interval_pixel)>& transform);

    reference_pipeline& gaussian(double sigma, const sampling& options = {});
    reference_pipeline& box(int width, const sampling& options = {});
    reference_pipeline& sobel(gradient component, const sampling& options = {});
    reference_pipeline& convolve(const cv::Mat1d& weights, const sampling& options = {});
    reference_pipeline& erode(int width, const sampling& options = {});
    reference_pipeline& dilate(int width, const sampling& options = {});
    reference_pipeline& median(int width, const sampling& options = {});

private:
    /// Computes one channel of an output pixel from that channel's taps, in row-major order.
    using stencil_function = std::function<interval(const std::vector<interval>&, int channel)>;

    reference_pipeline& append_step(const step& library_step);
    [[nodiscard]] border_model make_border_model(const sampling& options,
                                                 border default_border) const;
    /// Applies a warp to the expected output, without appending a step.
    void apply_warp(cv::Size output_size, const position_map& to_input, const sampling& options,
                    border default_border, stage::shape shape = stage::shape::any);
    reference_pipeline& append_per_channel(const step& library_step,
                                           const std::function<interval(interval, int)>& transform);
    reference_pipeline& append_normalization(const step& library_step, const channel_values& mean,
                                             const channel_values& deviation);
    reference_pipeline& append_stencil(const step& library_step, cv::Size window,
                                       const border_model& outer_border,
                                       const stencil_function& combine);
    reference_pipeline& append_convolution(const step& library_step, const cv::Mat1d& weights,
                                           const sampling& options);
    /// Appends a filter that selects the tap at index `rank` in ascending order.
    reference_pipeline& append_rank_filter(const step& library_step, int width, int rank,
                                           const sampling& options);

    ferry::format input_format_;
    plane_list input_planes_;
    pipeline steps_;
    ferry::format format_;
    reference_image image_;
    std::string description_;
};

}  // namespace ferry::test
