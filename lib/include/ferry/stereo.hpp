#pragma once

/// @file
/// Rectification of stereo pairs, and conversion of disparity to depth.

#include <array>
#include <optional>

#include <ferry/plan.hpp>
#include <ferry/rig.hpp>

namespace ferry {

/// The options of a stereo_rectifier.
struct stereo_options {
    /// The size of the input images. It is required only if the calibration has no size.
    std::optional<cv::Size> size{};
    /// The pinhole camera of both rectified views. By default, the rectification that the
    /// calibration stores for the pair is used, or else that of rectify_stereo().
    std::optional<ferry::camera> common{};
    /// The interpolation and border of the rectification.
    ferry::sampling sampling{};
    /// Further steps for each image, which fuse with its rectification.
    pipeline then{};
};

/// Rectifies both images of a stereo pair, with one plan for each camera. Copies share the plans.
class stereo_rectifier {
public:
    /// Compiles the plans for images of `input_format`. Throws as rectify_stereo() and the
    /// constructor of a plan do.
    stereo_rectifier(const device& device, const rig_camera& first, const rig_camera& second,
                     const format& input_format, const stereo_options& options = {});
    /// Compiles the plans for the cameras of `stereo_rig`. Throws unless it has exactly two.
    stereo_rectifier(const device& device, const rig& stereo_rig, const format& input_format,
                     const stereo_options& options = {});

    /// Returns the cameras and baseline of the outputs, adjusted for any resize(), letterbox() and
    /// crop() in stereo_options::then. Throws if another warp leaves the outputs without a camera.
    [[nodiscard]] stereo_rectification geometry() const;

    /// Returns the plans of the first and second camera, for streams and for plan::to_source().
    [[nodiscard]] const std::array<plan, 2>& plans() const noexcept { return plans_; }

    /// Enqueues both plans on the device's queue, without blocking. Each target may overlap either
    /// source. Throws if the targets overlap each other.
    void run(const frame& first, const frame& second, const frame& first_target,
             const frame& second_target) const;
    /// Enqueues both plans into new frames, and returns those without blocking.
    [[nodiscard]] std::array<frame, 2> run(const frame& first, const frame& second) const;
    /// Runs from host memory to host memory, and blocks. The targets are allocated as by
    /// download(). Each may overlap either source, but not the other target.
    void run(const cv::Mat& first, const cv::Mat& second, cv::OutputArray first_target,
             cv::OutputArray second_target) const;

private:
    stereo_rectification views_;
    std::array<plan, 2> plans_;
};

/// The options of disparity_to_depth().
struct disparity_options {
    /// The output format: depth32f, or depth16, in which a depth that overflows is missing.
    format target = format::depth32f;
    /// The unit of a depth16 target.
    double units_per_metre = 1000;
    /// The fixed-point scale of the disparities, such as 256 for KITTI's PNG files. The default is
    /// the input's image_spec::units_per_pixel: 16 for CV_16S, which cv::StereoSGBM and
    /// cv::StereoBM produce, and otherwise 1. It is required after any arithmetic on CV_16S values
    /// other than `scale(1.0 / 16)`.
    std::optional<double> units_per_pixel{};
    /// The minimum disparity of the matcher, in pixels. A lower disparity is missing, as are 0,
    /// infinity and NaN.
    double min_disparity = 0;
};

/// Returns a point step that converts a mono image of disparities to a depth image:
/// `focal_length * baseline / disparity`, or 0 where the disparity is missing. `focal_length` is in
/// pixels and `baseline` in metres; both must be positive. Earlier warps sample the disparities at
/// the nearest pixel, unless they set an interpolation. For the output of OpenCV's matchers, the
/// input format of the plan is `format::of(CV_16S)`.
[[nodiscard]] step disparity_to_depth(double focal_length, double baseline,
                                      const disparity_options& options = {});

/// Returns the same step for disparities in `views.first`. The input must have the size of that
/// camera, and the output gets that camera. A difference between the two principal points is
/// compensated. Disparity increases towards nearer points, on whichever side the second camera is.
[[nodiscard]] step disparity_to_depth(const stereo_rectification& views,
                                      const disparity_options& options = {});

}  // namespace ferry
