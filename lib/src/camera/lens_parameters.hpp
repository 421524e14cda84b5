#pragma once

#include <cmath>

#include <ferry/camera.hpp>

namespace ferry {

/// Compiles lens.cl as C++, with one lane of doubles.
namespace detail::host {

using scalar = double;
using real = double;
using mask = bool;
using std::cos, std::sin;

inline double lane_reciprocal(double value) {
    return 1 / value;
}

inline double lane_sqrt(double value) {
    return std::sqrt(value);
}

inline double lane_sin(double angle) {
    return std::sin(angle);
}
inline double lane_cos(double angle) {
    return std::cos(angle);
}
inline double lane_atan2(double y, double x) {
    return std::atan2(y, x);
}

inline bool any_lane(bool condition) {
    return condition;
}

#define INLINE inline
#include "camera/lens.cl"
#undef INLINE

}  // namespace detail::host

namespace detail {

[[nodiscard]] inline bool is_panorama(lens_model model) {
    return model == lens_model::cylindrical || model == lens_model::equirectangular;
}

/// Projects `point` as the kernel of a warp does. Unlike camera::project(), it interpolates across
/// a pole of the rational distortion that its numerator cancels. The result is NaN if it is
/// invalid.
[[nodiscard]] cv::Point2d project_for_warp(const camera& source, const cv::Vec3d& point);

/// Returns the magnification of the field-of-view model on the optical axis.
[[nodiscard]] inline double get_fov_magnification(double omega) {
    return omega == 0 ? 1 : 2 * std::tan(omega / 2) / omega;
}

}  // namespace detail

/// A camera's parameters in the form that lens.cl takes, for the host and for a device.
struct camera::lens_parameters {
    /// The memory layout of `ferry_lens` on a device, where every member is a float.
    using packed_floats = cv::Vec<float, sizeof(detail::host::ferry_lens) / sizeof(double)>;

    /// Computes the parameters and the valid domain. The constructor of `camera` has validated the
    /// arguments.
    lens_parameters(cv::Size size, const ferry::intrinsics& parameters, lens_model model,
                    std::vector<double> distortion);

    detail::host::ferry_lens host_lens{};
    packed_floats device_lens;
};

}  // namespace ferry
