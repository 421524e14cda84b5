#pragma once

/// @file
/// Camera intrinsics, lens models, and projection on the host.
///
/// OpenCV's conventions apply: pixel centers have integer coordinates, and the camera's x axis
/// points right, y down and z forward.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <opencv2/core/types.hpp>

namespace ferry {

/// A projection and distortion model. Each enumerator lists its distortion coefficients in order.
enum class lens_model : std::uint8_t {
    /// Perspective projection without distortion. It has no coefficients.
    pinhole,
    /// OpenCV's standard model: the first 4, 5, 8, 12 or 14 of k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4
    /// tx ty.
    radial_tangential,
    /// The equidistant model of `cv::fisheye`, up to 180 degrees from the optical axis: k1 k2 k3
    /// k4.
    fisheye,
    /// The double sphere model. It has no coefficients, and uses `xi` and `alpha`.
    double_sphere,
    /// Mei's omnidirectional model: no coefficients, or k1 k2 p1 p2. It uses `xi`.
    unified,
    /// Khomutenko's EUCM. It has no coefficients, and uses `alpha` and `beta`.
    extended_unified,
    /// Devernay and Faugeras's FOV model: omega, in radians and less than pi in magnitude.
    field_of_view,
    /// Fitzgibbon's one-parameter division model: k.
    division,
    /// COLMAP's THIN_PRISM_FISHEYE: k1 k2 p1 p2 k3 k4 sx1 sy1.
    thin_prism_fisheye,
    /// Project Aria's model: k0 k1 k2 k3 k4 k5 p0 p1 s0 s1 s2 s3.
    fisheye624,
    /// A panorama: x is the longitude in radians, and y the tangent of the latitude. It has no
    /// coefficients.
    cylindrical,
    /// A panorama: x is the longitude and y the latitude, in radians. It has no coefficients.
    equirectangular,
};

/// Returns the enumerator's name with hyphens for underscores, such as "radial-tangential".
[[nodiscard]] std::string_view to_string(lens_model model) noexcept;

/// Parses a name that `to_string()` returns. It ignores letter case and accepts underscores for
/// hyphens.
///
/// It also accepts the aliases radtan, plumb_bob, rational, rational_polynomial, opencv,
/// equidistant, equi, kannala_brandt, ds, omni, mei, eucm and fov. For any other `name` it throws
/// an error that lists the models.
[[nodiscard]] lens_model parse_lens_model(std::string_view name);

/// The elements of the camera matrix, and the projection parameters of the spherical lens models.
/// `xi`, `alpha` and `beta` must be 0 for a model that does not use them.
struct intrinsics {
    double fx = 0;     ///< The horizontal focal length in pixels. It must be positive.
    double fy = 0;     ///< The vertical focal length in pixels. It must be positive.
    double cx = 0;     ///< The x coordinate of the principal point.
    double cy = 0;     ///< The y coordinate of the principal point.
    double skew = 0;   ///< Element (0, 1) of the camera matrix.
    double xi = 0;     ///< For the double sphere and unified models. It must exceed -1.
    double alpha = 0;  ///< For the double sphere and extended unified models. It must be in [0, 1].
    double beta = 0;   ///< For the extended unified model, where it must be positive.

    /// Returns the intrinsics of a camera matrix. Throws unless `matrix` is finite and has the form
    /// `[fx skew cx; 0 fy cy; 0 0 1]`.
    [[nodiscard]] static intrinsics from_matrix(const cv::Matx33d& matrix);

    /// Returns the camera matrix `[fx skew cx; 0 fy cy; 0 0 1]`.
    [[nodiscard]] cv::Matx33d matrix() const noexcept { return {fx, skew, cx, 0, fy, cy, 0, 0, 1}; }

    /// Compares all members exactly.
    bool operator==(const intrinsics&) const = default;
};

/// A calibrated camera: an image size, intrinsics and a lens model. It is immutable, and several
/// threads may use one camera at once.
///
/// The valid domain of a lens is a disk around the optical axis. It ends where the model stops
/// being one-to-one, or comes too close to a pole of the rational model for single precision.
/// Outside it, `project()` and `unproject()` return `std::nullopt`, even if the formula would map
/// the point back into the image. They do the same in a thin ring around a pole that a zero nearly
/// cancels; the domain continues past up to two such poles.
///
/// The first use of a camera searches for the boundary of the domain. Copies share the result, so
/// keep or copy a camera instead of constructing it again.
class camera {
public:
    struct lens_parameters;

    /// Constructs a camera for images of `size`, which is 0x0 if unknown.
    ///
    /// Throws an error that names the parameter if a value is not finite or is outside its range
    /// (see ferry::intrinsics), or if `distortion` has the wrong length for `model`.
    camera(cv::Size size, const ferry::intrinsics& parameters,
           lens_model model = lens_model::pinhole, std::vector<double> distortion = {});

    /// Returns the calibrated image size, or 0x0 if it is unknown.
    [[nodiscard]] cv::Size size() const noexcept { return size_; }
    /// Returns the intrinsics.
    [[nodiscard]] const ferry::intrinsics& intrinsics() const noexcept { return intrinsics_; }
    /// Returns the lens model.
    [[nodiscard]] lens_model model() const noexcept { return model_; }
    /// Returns the distortion coefficients, in the order that ferry::lens_model lists.
    [[nodiscard]] const std::vector<double>& distortion() const noexcept { return distortion_; }

    /// Projects `point`, in camera coordinates, to a pixel position that may be outside the image.
    /// Returns `std::nullopt` if `point` is outside the valid domain.
    [[nodiscard]] std::optional<cv::Point2d> project(const cv::Vec3d& point) const;

    /// Returns the unit ray through `pixel` in camera coordinates, or `std::nullopt` if `pixel` is
    /// outside the valid domain.
    [[nodiscard]] std::optional<cv::Vec3d> unproject(cv::Point2d pixel) const;

    /// Returns the camera of the image after it is resized to `size`. Throws if `size` is empty or
    /// this camera's size is unknown.
    [[nodiscard]] camera scaled(cv::Size size) const;

    /// Returns the camera of the image after it is cropped to `area`. To describe padding, `area`
    /// may extend beyond the image. Throws if `area` is empty.
    [[nodiscard]] camera cropped(cv::Rect area) const;

    /// Returns a copy whose image size is `size`, with the same intrinsics. Throws if `size` is
    /// empty, or if this camera has a known size that differs from it.
    [[nodiscard]] camera for_size(cv::Size size) const;

    /// Returns the pinhole camera without skew that has this camera's principal point and its
    /// magnification there. The focal lengths differ from this camera's only for the double sphere,
    /// unified and field-of-view models.
    [[nodiscard]] camera undistorted() const;

    /// Returns the precomputed parameters of the lens formulas. It is for internal use: the public
    /// headers do not define the type.
    [[nodiscard]] const lens_parameters& get_lens_parameters() const;

    /// Compares the sizes, intrinsics, models and distortion coefficients exactly.
    bool operator==(const camera& other) const noexcept;

private:
    struct lens_cache;

    cv::Size size_;
    ferry::intrinsics intrinsics_;
    lens_model model_;
    std::vector<double> distortion_;
    std::shared_ptr<lens_cache> lens_cache_;
};

}  // namespace ferry
