#include "camera/lens_parameters.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include <opencv2/core.hpp>

namespace ferry {
namespace {

using detail::host::ferry_lens;
using detail::host::ferry_pole;
using std::numbers::pi;

/// Keeps the division in `ferry_evaluate_pole` finite in single precision if a zero cancels a pole
/// exactly.
constexpr double min_pole_band = 1e-20;

/// Returns the homography of a sensor that is tilted about x and then about y, as OpenCV defines
/// it.
cv::Matx33d make_tilt_matrix(double angle_x, double angle_y) {
    const double cos_x = std::cos(angle_x);
    const double sin_x = std::sin(angle_x);
    const double cos_y = std::cos(angle_y);
    const double sin_y = std::sin(angle_y);
    const cv::Matx33d rotation = cv::Matx33d{cos_y, 0, -sin_y, 0, 1, 0, sin_y, 0, cos_y} *
                                 cv::Matx33d{1, 0, 0, 0, cos_x, sin_x, 0, -sin_x, cos_x};
    return cv::Matx33d{
               rotation(2, 2), 0, -rotation(0, 2), 0, rotation(2, 2), -rotation(1, 2), 0, 0, 1} *
           rotation;
}

bool is_any_nonzero(std::initializer_list<double> values) {
    return std::ranges::any_of(values, [](double value) { return value != 0; });
}

/// Copies the coefficients `c`, padded with zeros to 14, into the members that the model uses.
void set_coefficients(ferry_lens& lens, lens_model model, const std::vector<double>& c) {
    using std::tie;
    switch (model) {
    case lens_model::fisheye:
        tie(lens.k1, lens.k2, lens.k3, lens.k4) = tie(c[0], c[1], c[2], c[3]);
        break;
    case lens_model::thin_prism_fisheye:
        tie(lens.k1, lens.k2, lens.p1, lens.p2) = tie(c[0], c[1], c[2], c[3]);
        tie(lens.k3, lens.k4, lens.s1, lens.s3) = tie(c[4], c[5], c[6], c[7]);
        break;
    case lens_model::fisheye624:
        tie(lens.a1, lens.a2, lens.a3) = tie(c[0], c[1], c[2]);
        tie(lens.a4, lens.a5, lens.a6) = tie(c[3], c[4], c[5]);
        tie(lens.p2, lens.p1) = tie(c[6], c[7]);  // This is the reverse of OpenCV's order.
        tie(lens.s1, lens.s2, lens.s3, lens.s4) = tie(c[8], c[9], c[10], c[11]);
        break;
    case lens_model::field_of_view:
        // atan2(2 tan(omega / 2) r, z) is the equidistant projection of a radially scaled ray.
        lens.beta = std::pow(2 * std::tan(c[0] / 2), 2);
        break;
    case lens_model::division:
        // The closed-form projection of this model equals that of the extended unified model with
        // these parameters.
        lens.alpha = 0.5;
        lens.beta = -4 * c[0];
        break;
    default:
        tie(lens.k1, lens.k2, lens.p1, lens.p2, lens.k3) = tie(c[0], c[1], c[2], c[3], c[4]);
        tie(lens.d1, lens.d2, lens.d3) = tie(c[5], c[6], c[7]);
        tie(lens.s1, lens.s2, lens.s3, lens.s4) = tie(c[8], c[9], c[10], c[11]);
    }
}

/// Sets the flags that select the branches of lens.cl, from the coefficients.
void set_flags(ferry_lens& lens, lens_model model) {
    const bool is_equidistant = model == lens_model::fisheye || model == lens_model::fisheye624 ||
                                model == lens_model::thin_prism_fisheye ||
                                (model == lens_model::field_of_view && lens.beta != 0);
    const bool has_extended_terms =
        is_any_nonzero({lens.d1, lens.d2, lens.d3, lens.s1, lens.s2, lens.s3, lens.s4});
    const bool has_basic_terms =
        is_any_nonzero({lens.k1, lens.k2, lens.k3, lens.k4, lens.p1, lens.p2});
    lens.is_equidistant = is_equidistant ? 1 : 0;
    lens.is_spherical = is_any_nonzero({lens.xi, lens.alpha}) ? 1 : 0;
    lens.has_rational_or_prism = has_extended_terms ? 1 : 0;
    // An equidistant lens needs the `plane_limit` check even without coefficients, because its
    // domain ends at 180 degrees.
    lens.is_distorted = has_basic_terms || has_extended_terms || is_equidistant ? 1 : 0;
}

/// Returns the smallest positive root of the radial factor's denominator, as a squared radius, if
/// there is one.
std::optional<double> find_first_pole(const ferry_lens& lens) {
    // The reciprocals of the roots solve a monic cubic, which is well scaled even if d3 is tiny.
    cv::Vec3d roots;
    const int root_count = cv::solveCubic(cv::Vec4d{1, lens.d1, lens.d2, lens.d3}, roots);
    double s = *std::max_element(roots.val, roots.val + std::max(root_count, 1));
    // Newton's method refines the root.
    for (int iteration = 0; iteration < 2; ++iteration) {
        s -= (lens.d3 + s * (lens.d2 + s * (lens.d1 + s))) / (lens.d2 + s * (2 * lens.d1 + 3 * s));
    }
    constexpr double max_pole = 1e4;  // This is 89.4 degrees from the optical axis.
    return s > 1 / max_pole ? std::optional{1 / s} : std::nullopt;
}

/// If a zero nearly cancels the first pole, moves that pole from the rational function into the
/// member `term` and returns true. The sum of both is the same function, but has no cancellation
/// error in single precision.
bool extract_pole(ferry_lens& lens, ferry_pole ferry_lens::* term) {
    const std::optional<double> pole = find_first_pole(lens);
    if (!pole) {
        return false;
    }
    // N / ((1 - s q) E) = M / E + weight s q / (1 - s q), where M and E are quadratic.
    const double q = *pole;
    const double s = 1 / q;
    ferry_lens reduced = lens;
    reduced.d1 = lens.d1 + s;
    reduced.d2 = lens.d2 + s * reduced.d1;
    const double weight =
        (1 + q * (lens.k1 + q * (lens.k2 + q * lens.k3))) / (1 + q * (reduced.d1 + q * reduced.d2));
    reduced.k1 = lens.k1 + s * (1 - weight);
    reduced.k2 = lens.k2 + s * (reduced.k1 - weight * reduced.d1);
    reduced.k3 = reduced.d3 = 0;

    // `half_width` is the distance from the pole, as a fraction of `q`, at which the pole's term
    // has the same slope as the rest of the distortion.
    const double slope = ferry_distort(&reduced, {std::sqrt(q), 0}).d_dx.x;
    const double half_width = std::sqrt(2 * std::abs(weight) / slope);
    constexpr double max_half_width = 0.1;
    const bool is_cancelled = slope > 0 && half_width < max_half_width;  // It is false for NaN.
    if (is_cancelled) {
        // The margin keeps the interpolated band monotonic where the slope varies across it.
        const double band = std::pow(q * half_width, 2) * (1.15 + 6 * half_width);
        reduced.*term = {q, weight, std::max(band, min_pole_band)};
        ++reduced.pole_count;
        lens = reduced;
    }
    return is_cancelled;
}

/// Returns true if single precision projects a point at `radius` to within 0.01 pixel. It does not
/// near a pole of the rational model, where the denominator is a small difference of large terms.
bool is_accurate_in_float(const ferry_lens& lens, double radius) {
    const double r2 = radius * radius;
    const auto evaluate_cubic = [r2](double a, double b, double c) {
        return 1 + r2 * (a + r2 * (b + r2 * c));
    };
    const double denominator = evaluate_cubic(lens.d1, lens.d2, lens.d3);
    const double condition_number =
        evaluate_cubic(std::abs(lens.d1), std::abs(lens.d2), std::abs(lens.d3)) / denominator;
    const double factor = evaluate_cubic(lens.k1, lens.k2, lens.k3) / denominator;
    const double rounding_gain =
        evaluate_cubic(std::abs(lens.k1), std::abs(lens.k2), std::abs(lens.k3)) / denominator +
        factor * condition_number;
    const double radial_slope = ferry_distort(&lens, {radius, 0}).d_dx.x;
    const double focal_length = std::max(lens.to_pixel[0], lens.to_pixel[4]);
    const double error_pixels = focal_length * radius * (rounding_gain + radial_slope) *
                                std::numeric_limits<float>::epsilon();
    return condition_number < 8 || error_pixels < 0.01;
}

/// Returns true if the distortion is locally one-to-one, and accurate in single precision, on the
/// whole circle of `radius` in the normalized image plane.
bool is_valid_radius(const ferry_lens& lens, double radius) {
    static const std::array<cv::Point2d, 24> directions = [] {
        std::array<cv::Point2d, 24> unit_vectors;
        for (std::size_t index = 0; index < unit_vectors.size(); ++index) {
            const double angle = 2 * pi * static_cast<double>(index) / unit_vectors.size();
            unit_vectors[index] = {std::cos(angle), std::sin(angle)};
        }
        return unit_vectors;
    }();
    return is_accurate_in_float(lens, radius) &&
           std::ranges::all_of(directions, [&](cv::Point2d direction) {
               const auto distorted =
                   ferry_distort(&lens, {radius * direction.x, radius * direction.y});
               // The trace is tested too, since the Jacobian's determinant is positive again where
               // both of its eigenvalues are negative.
               return ferry_get_determinant(distorted) > 0 &&
                      distorted.d_dx.x + distorted.d_dy.y > 0;
           });
}

/// Returns the largest x in [0, 1] such that `is_valid` holds at every sample from 0 to x.
double find_valid_fraction(const auto& is_valid) {
    constexpr double step = 1.0 / 512;
    double fraction = 0;
    while (fraction < 1 && is_valid(fraction + step)) {
        fraction += step;
    }
    for (int bisection_step = 1; fraction < 1 && bisection_step <= 30; ++bisection_step) {
        const double candidate = fraction + std::ldexp(step, -bisection_step);
        fraction = is_valid(candidate) ? candidate : fraction;
    }
    return fraction;
}

/// Returns the radius in the normalized image plane at which the valid domain ends.
double find_valid_radius(const ferry_lens& lens) {
    const double max_equidistant_radius =
        lens.angle_limit != 0
            ? lens.angle_limit * ferry_evaluate_angle_factor(&lens, lens.angle_limit)
            : pi / std::sqrt(lens.beta);
    // The samples are uniform in angle, up to 89.99 degrees for a perspective projection.
    const auto to_radius = [&](double fraction) {
        return lens.is_equidistant != 0 ? max_equidistant_radius * fraction
                                        : std::tan(0.9999 * pi / 2 * fraction);
    };
    return to_radius(find_valid_fraction(
        [&](double fraction) { return is_valid_radius(lens, to_radius(fraction)); }));
}

/// Extracts the cancelled poles, and sets the members that bound the valid domain.
void set_domain(ferry_lens& lens, lens_model model) {
    lens.pole1 = lens.pole2 = {.position = -1, .weight = 0, .band = min_pole_band};
    if (model == lens_model::radial_tangential && extract_pole(lens, &ferry_lens::pole1)) {
        extract_pole(lens, &ferry_lens::pole2);
    }
    if (model == lens_model::fisheye624) {
        lens.angle_limit = pi * find_valid_fraction([&](double fraction) {
                               return ferry_evaluate_angle_slope(&lens, pi * fraction) > 0;
                           });
    }
    lens.sphere_limit = std::min(lens.alpha, 1 - lens.alpha) / std::max(lens.alpha, 1 - lens.alpha);
    lens.plane_limit = lens.is_distorted != 0 ? std::pow(find_valid_radius(lens), 2) : 0;
    if (detail::is_panorama(model)) {
        lens.panorama_type = model == lens_model::cylindrical ? 1 : 2;
        lens.plane_limit = pi * pi;
    }
    if (lens.beta < 0) {
        // The division model stops being one-to-one at k r^2 = 1. Its slope is infinite there, so
        // the domain ends earlier, where single precision is still accurate.
        constexpr double max_limit_fraction = 0.9;
        lens.is_distorted = 1;
        lens.plane_limit = max_limit_fraction * -4 / lens.beta;
    }
}

}  // namespace

camera::lens_parameters::lens_parameters(cv::Size size, const ferry::intrinsics& parameters,
                                         lens_model model, std::vector<double> distortion) {
    ferry_lens& lens = host_lens;
    distortion.resize(14);
    lens.xi = parameters.xi;
    lens.alpha = parameters.alpha;
    lens.beta = model == lens_model::extended_unified ? parameters.beta : 1;
    set_coefficients(lens, model, distortion);
    set_flags(lens, model);
    lens.is_tilted = is_any_nonzero({distortion[12], distortion[13]}) ? 1 : 0;
    const double magnification =
        model == lens_model::field_of_view ? detail::get_fov_magnification(distortion[0]) : 1;
    const cv::Matx33d to_pixel = parameters.matrix() *
                                 cv::Matx33d::diag({magnification, magnification, 1}) *
                                 make_tilt_matrix(distortion[12], distortion[13]);
    std::ranges::copy(to_pixel.val, lens.to_pixel);
    std::ranges::copy(to_pixel.inv().val, lens.from_pixel);
    set_domain(lens, model);
    lens.precision = 1e-14;
    lens.tolerance = 1e-6;

    ferry_lens float_lens = lens;
    float_lens.precision = 2.5e-7;
    // The tolerance is half of the documented 0.01 pixel. Beyond 8K, single precision cannot
    // achieve that, so it grows with the image size.
    const auto extent = std::max<double>({parameters.cx * 2, parameters.cy * 2,
                                          static_cast<double>(std::max(size.width, size.height))});
    float_lens.tolerance = std::max(0.005, extent * 6e-7);
    const auto values = std::bit_cast<std::array<double, packed_floats::channels>>(float_lens);
    std::ranges::transform(values, device_lens.val,
                           [](double value) { return static_cast<float>(value); });
}

}  // namespace ferry
