#pragma once

/// @file
/// The choice of the target camera for undistort() and rectify().

#include <ferry/rig.hpp>

namespace ferry {

/// Selects the projection and the extent of a view. At most one of `balance` and
/// `horizontal_fov_degrees` may be set; the default is a `balance` of 0.
struct view_options {
    /// From 0, for the widest view without an invalid pixel, to 1, for the narrowest view with
    /// every source pixel. It is OpenCV's `alpha`, except that pixels stay square. A pinhole view
    /// disregards pixels that are over 80 degrees from its axis, horizontally or vertically, and a
    /// cylindrical one those that are so vertically.
    std::optional<double> balance{};
    /// The angle between the left and right edges, around the optical axis. It must be below 180
    /// for a pinhole, and otherwise at most 360.
    std::optional<double> horizontal_fov_degrees{};
    /// The projection: pinhole, cylindrical, equirectangular, or fisheye for an ideal equidistant
    /// one.
    lens_model model = lens_model::pinhole;
    /// The size of the view. The default is that of the source.
    std::optional<cv::Size> size{};
};

/// Returns the target for `undistort(source, target)` that `options` describes. `source` may have
/// any lens model, and must have a size.
[[nodiscard]] camera fit_view(const camera& source, const view_options& options = {});

/// Returns the pinhole camera for rectify_stereo() or stereo_options::common, whose `balance` holds
/// for both images. Throws like fit_view() and rectify_stereo().
[[nodiscard]] camera fit_stereo_view(const rig_camera& first, const rig_camera& second,
                                     const view_options& options = {});

}  // namespace ferry
