#pragma once

/// @file
/// Warp steps: geometric transforms, which sample their input at computed positions.
///
/// The defaults are linear interpolation and a constant border of 0, unless a step states others.
/// Depth images and colored points are always sampled at the nearest pixel, and their constant
/// border is a missing value. An invalid position, such as one outside the domain of a lens, gives
/// ferry::sampling::fill under any border.
///
/// The warps of one pass are composed, so the source is sampled once. The border of each warp still
/// applies to its own input. A warp that enlarges what an earlier one has shrunk starts a new pass.
///
/// A `source` camera must be calibrated for the size of the step's input; ferry::camera::scaled()
/// gives the camera of a resized image.

#include <ferry/rig.hpp>
#include <ferry/step.hpp>

namespace ferry {

/// Warps an image of the camera `source` to the pinhole camera `source.undistorted()`.
[[nodiscard]] step undistort(const camera& source, const sampling& options = {});

/// Warps an image of the camera `source` to the camera `target`, which has the same pose and any
/// lens model. If `target` has no size, the output has the size of the input.
[[nodiscard]] step undistort(const camera& source, const camera& target,
                             const sampling& options = {});

/// Warps as undistort() does, with a `rotation` from the axes of `source` to those of `target`. A
/// depth image is rejected if `rotation` changes the optical axis.
[[nodiscard]] step reproject(const camera& source, const camera& target,
                             const cv::Matx33d& rotation, const sampling& options = {});

/// Warps an image of the camera `source` to `view`, which is its rectified view in a stereo pair.
[[nodiscard]] step rectify(const camera& source, const rectification& view,
                           const sampling& options = {});

/// A grid on a plane in the world. Output pixel (x, y) shows `origin + x * across + y * down`.
struct ground_grid {
    cv::Size size;     ///< The output size in pixels.
    cv::Vec3d origin;  ///< The world point at the center of pixel (0, 0).
    cv::Vec3d across;  ///< The world displacement from one column to the next.
    cv::Vec3d down;    ///< The world displacement from one row to the next.
};

/// Warps an image of the camera `source` at `camera_pose` onto the plane `ground`, for example to
/// get a bird's-eye view of a road.
[[nodiscard]] step ground_view(const camera& source, const pose& camera_pose,
                               const ground_grid& ground, const sampling& options = {});

/// Resizes to `size`, and aligns the outer edges of the images as cv::resize does. The default
/// border is `replicate`.
[[nodiscard]] step resize(cv::Size size, const sampling& options = {});

/// Resizes so that the shorter side has `length` pixels. The longer side keeps the aspect ratio and
/// is rounded down, as in torchvision's `Resize`.
[[nodiscard]] step resize_shorter_side(int length, const sampling& options = {});

/// Resizes to the largest image of the same aspect ratio that fits in `size`, centers it, and pads
/// it with `fill`. The shorter side is rounded as by cvRound. If the padding is odd, the extra
/// pixel is on the right or at the bottom.
[[nodiscard]] step letterbox(cv::Size size, const channel_values& fill = 0.0,
                             std::optional<interpolation> method = {}, bool antialias = false);

/// Extracts `region`, which must lie inside the input and not be empty.
[[nodiscard]] step crop(cv::Rect region);

/// Extracts the central region of `size`, as torchvision's `CenterCrop` does: its offset is half
/// the excess, with a tie rounded to even. A side that is too short is padded with `fill`.
[[nodiscard]] step crop_center(cv::Size size, const channel_values& fill = 0.0);

/// Pads the right and bottom with `fill`, until the width and height are multiples of `multiple`.
[[nodiscard]] step pad_to_multiple(int multiple, const channel_values& fill = 0.0);

/// The direction of flip().
enum class flip_axis : std::uint8_t {
    horizontal,  ///< Swaps left and right.
    vertical,    ///< Swaps top and bottom.
};

/// Mirrors the image.
[[nodiscard]] step flip(flip_axis axis);

/// Rotates clockwise about the center. The output is the smallest image that contains the result.
/// Multiples of 90 `degrees` are exact.
[[nodiscard]] step rotate(double degrees, const sampling& options = {});

/// Applies an affine transform. `matrix` maps the input to the output, as for cv::warpAffine, and
/// must be invertible. The default output `size` is that of the input.
[[nodiscard]] step affine(const cv::Matx23d& matrix, std::optional<cv::Size> size = {},
                          const sampling& options = {});

/// Applies a homography. `matrix` maps the input to the output, as for cv::warpPerspective, and
/// must be invertible. The default output `size` is that of the input.
[[nodiscard]] step perspective(const cv::Matx33d& matrix, std::optional<cv::Size> size = {},
                               const sampling& options = {});

/// Samples the input at the positions in `map`, a CV_32FC2 image of the output size, in which NaN
/// marks an invalid position. `map` is copied. If a later warp is fused with this one, `map` is
/// interpolated bilinearly.
[[nodiscard]] step remap(const cv::Mat& map, const sampling& options = {});

}  // namespace ferry
