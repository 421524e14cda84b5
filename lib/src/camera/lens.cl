// The projection and unprojection of all lens models. This file compiles both as OpenCL C, where
// `real` is a float or a vector of floats, and as C++, where it is a double. `scalar` is one
// lane of `real`, and `mask` is the result of comparing two `real` values.
//
// Projection has three stages: the model maps a ray to the normalized image plane, distortion moves
// the point within that plane, and a homography maps it to a pixel. A result outside the lens's
// valid domain is NaN.

// NOLINTBEGIN(modernize-*): this file must remain valid OpenCL C.

// A pole of the radial factor that a zero nearly cancels, as the partial fraction
// weight * q / (position - q), where q is the radius squared.
typedef struct {
    scalar position, weight;
    scalar band;  // The formula counts as singular where (position - q)^2 < band.
} ferry_pole;

// The parameters of a lens. Every member is a `scalar`, including the flags, so that the host can
// convert the struct from doubles to floats as an array.
typedef struct {
    scalar to_pixel[9];     // The camera matrix times the homography of the sensor's tilt.
    scalar from_pixel[9];   // The inverse of `to_pixel`.
    scalar k1, k2, k3, k4;  // The radial factor's numerator, in powers of the squared radius.
    scalar d1, d2, d3;      // The radial factor's denominator: OpenCV's k4, k5 and k6.
    scalar p1, p2;          // The tangential coefficients.
    scalar s1, s2, s3, s4;  // The thin prism coefficients.
    ferry_pole pole1, pole2;
    scalar a1, a2, a3, a4, a5, a6;  // Fisheye624's radial factor, in powers of the squared angle.
    scalar angle_limit;  // Fisheye624 is monotonic below this angle. It is 0 for other models.
    scalar xi, alpha;
    scalar beta;          // Scales x^2 + y^2 in the non-perspective projections. It is 1 if unused.
    scalar sphere_limit;  // The negated cosine of the largest valid angle on the second sphere.
    scalar plane_limit;   // The squared radius or longitude at which the valid domain ends.
    scalar precision;     // Newton's method stops when its relative step is below this value.
    scalar tolerance;     // The largest reprojection error of a valid ray, in pixels.
    // These flags are 0 or 1, and select the branches that the lens needs.
    scalar is_equidistant, is_spherical, is_distorted, has_rational_or_prism, is_tilted;
    scalar pole_count;
    scalar panorama_type;  // 1 for a cylindrical projection, 2 for an equirectangular one, else 0.
} ferry_lens;

typedef struct {
    real x, y;
} ferry_xy;

typedef struct {
    real x, y, z;
} ferry_xyz;

// A distorted position, and its partial derivatives with respect to the undistorted x and y.
typedef struct {
    ferry_xy position, d_dx, d_dy;
    mask is_valid;
} ferry_distortion_result;

INLINE real ferry_get_squared_norm(ferry_xy a) {
    return a.x * a.x + a.y * a.y;
}

// Returns the determinant of the distortion's Jacobian.
INLINE real ferry_get_determinant(ferry_distortion_result distorted) {
    return distorted.d_dx.x * distorted.d_dy.y - distorted.d_dy.x * distorted.d_dx.y;
}

// Returns fisheye624's radial factor for a ray at `angle` from the optical axis.
INLINE real ferry_evaluate_angle_factor(const ferry_lens* lens, real angle) {
    const real q = angle * angle;
    const real high_terms = lens->a4 + q * (lens->a5 + q * lens->a6);
    return 1.0f + q * (lens->a1 + q * (lens->a2 + q * (lens->a3 + q * high_terms)));
}

// Returns the derivative of angle * ferry_evaluate_angle_factor(angle).
INLINE real ferry_evaluate_angle_slope(const ferry_lens* lens, real angle) {
    const real q = angle * angle;
    const real high_terms = 9 * lens->a4 + q * (11 * lens->a5 + q * (13 * lens->a6));
    return 1.0f + q * (3 * lens->a1 + q * (5 * lens->a2 + q * (7 * lens->a3 + q * high_terms)));
}

// Solves angle * ferry_evaluate_angle_factor(angle) = radius by Newton's method. A step that leaves
// the bracket is replaced by bisection.
INLINE real ferry_solve_angle(const ferry_lens* lens, real radius) {
    real low = radius * 0.0f;
    real high = low + lens->angle_limit;
    real angle = low;
    real step = radius;
    const scalar min_step_squared = lens->precision * lens->precision;
    for (int iteration = 0;
         iteration < 64 && any_lane(step * step > min_step_squared * angle * angle); ++iteration) {
        const real residual = radius - angle * ferry_evaluate_angle_factor(lens, angle);
        low = residual > 0.0f ? angle : low;
        high = residual < 0.0f ? angle : high;
        const real candidate = angle + residual / ferry_evaluate_angle_slope(lens, angle);
        step = (candidate >= low && candidate <= high ? candidate : 0.5f * (low + high)) - angle;
        angle += step;
    }
    return angle;
}

// Returns atan2(y, x) for any `y`.
INLINE real ferry_get_signed_angle(real y, real x) {
    const real angle = lane_atan2(y < 0.0f ? -y : y, x);
    return y < 0.0f ? -angle : angle;
}

INLINE ferry_xy ferry_project_to_panorama(const ferry_lens* lens, ferry_xyz point) {
    const real radius = lane_sqrt(point.x * point.x + point.z * point.z);
    ferry_xy normalized = {ferry_get_signed_angle(point.x, point.z), point.y / radius};
    if (lens->panorama_type == 2) {
        normalized.y = ferry_get_signed_angle(point.y, radius);
    }
    normalized.x = radius > 0.0f ? normalized.x : NAN;  // The poles have no longitude.
    return normalized;
}

INLINE ferry_xyz ferry_unproject_from_panorama(const ferry_lens* lens, ferry_xy normalized) {
    real radius = 1.0f / lane_sqrt(1.0f + normalized.y * normalized.y);
    real y = normalized.y * radius;
    if (lens->panorama_type == 2) {
        radius =
            normalized.y * normalized.y <= 0.25f * lens->plane_limit ? lane_cos(normalized.y) : NAN;
        y = lane_sin(normalized.y);
    }
    radius = normalized.x * normalized.x <= lens->plane_limit ? radius : NAN;
    const ferry_xyz ray = {radius * lane_sin(normalized.x), y + 0.0f * radius,
                           radius * lane_cos(normalized.x)};
    return ray;
}

// Projects `point`, in camera coordinates, to the normalized image plane, without distortion.
INLINE ferry_xy ferry_project_to_plane(const ferry_lens* lens, ferry_xyz point) {
    if (lens->panorama_type != 0) {
        return ferry_project_to_panorama(lens, point);
    }
    const real radius_squared = lens->beta * (point.x * point.x + point.y * point.y);
    real scale;
    if (lens->is_equidistant != 0) {
        const real radius = lane_sqrt(radius_squared);
        const real axial_scale = point.z > 0.0f ? lane_reciprocal(point.z) : NAN;
        real angle = lane_atan2(radius, point.z);
        if (lens->angle_limit != 0) {
            angle =
                angle < lens->angle_limit ? angle * ferry_evaluate_angle_factor(lens, angle) : NAN;
        }
        scale = radius > 0.0f ? angle * lane_reciprocal(radius) : axial_scale;
    } else if (lens->is_spherical != 0) {
        const real first_distance = lane_sqrt(radius_squared + point.z * point.z);
        const real z = point.z + lens->xi * first_distance;
        const real second_distance = lane_sqrt(radius_squared + z * z);
        const mask is_valid =
            first_distance + lens->xi * point.z > 0.0f && z > -lens->sphere_limit * second_distance;
        scale = is_valid ? 1.0f / (lens->alpha * second_distance + (1.0f - lens->alpha) * z) : NAN;
    } else {
        scale = point.z > 0.0f ? lane_reciprocal(point.z) : NAN;
    }
    const ferry_xy normalized = {point.x * scale, point.y * scale};
    return normalized;
}

// Returns the unit ray through `normalized`, an undistorted position in the normalized image plane.
INLINE ferry_xyz ferry_unproject_from_plane(const ferry_lens* lens, ferry_xy normalized) {
    if (lens->panorama_type != 0) {
        return ferry_unproject_from_panorama(lens, normalized);
    }
    const real r2 = ferry_get_squared_norm(normalized);
    real scale;
    real z;
    if (lens->is_equidistant != 0) {
        const real radius = lane_sqrt(lens->beta * r2);
        real angle = radius;
        if (lens->angle_limit != 0) {
            angle = ferry_solve_angle(lens, radius);
        }
        scale = radius > 0.0f ? sin(angle) / radius : 1.0f;
        z = cos(angle);
        if (lens->beta != 1) {
            const real inverse_length = 1.0f / lane_sqrt(scale * scale * r2 + z * z);
            scale *= inverse_length;
            z *= inverse_length;
        }
    } else if (lens->is_spherical != 0) {
        const scalar alpha = lens->alpha;
        const scalar xi = lens->xi;
        const scalar beta = lens->beta;
        const real mz =
            (1.0f - alpha * alpha * beta * r2) /
            (alpha * lane_sqrt(1.0f - (2.0f * alpha - 1.0f) * beta * r2) + (1.0f - alpha));
        scale = (mz * xi + lane_sqrt(mz * mz + (1.0f - xi * xi) * r2)) / (mz * mz + r2);
        z = scale * mz - xi;
    } else {
        scale = 1.0f / lane_sqrt(r2 + 1.0f);
        z = scale;
    }
    const ferry_xyz ray = {normalized.x * scale, normalized.y * scale, z};
    return ray;
}

// Returns the pole's term of the radial factor in `x`, and its derivative with respect to `q` in
// `y`. Inside the band, 1 / distance is replaced by the line that joins its two branches, so that
// warps have no gap there.
INLINE ferry_xy ferry_evaluate_pole(ferry_pole pole, real q) {
    const real distance = pole.position - q;
    const mask is_outside = distance * distance > pole.band;
    const real gain = pole.weight / (is_outside ? distance * distance : pole.band);
    const ferry_xy term = {gain * q * distance, gain * (distance + (is_outside ? q : -q))};
    return term;
}

// Applies radial, tangential and thin prism distortion to `point` in the normalized image plane.
// The derivatives cost nothing in a caller that ignores them, since the compiler removes dead code.
INLINE ferry_distortion_result ferry_distort(const ferry_lens* lens, ferry_xy point) {
    const real r2 = ferry_get_squared_norm(point);
    real factor = 1.0f + r2 * (lens->k1 + r2 * (lens->k2 + r2 * (lens->k3 + r2 * lens->k4)));
    real slope = lens->k1 + r2 * (2 * lens->k2 + r2 * (3 * lens->k3 + r2 * (4 * lens->k4)));
    ferry_xy shift = {lens->p2 * r2, lens->p1 * r2};
    ferry_xy shift_slope;
    shift_slope.x = lens->p2;
    shift_slope.y = lens->p1;
    if (lens->has_rational_or_prism != 0) {
        const real inverse =
            lane_reciprocal(1.0f + r2 * (lens->d1 + r2 * (lens->d2 + r2 * lens->d3)));
        factor = inverse > 0.0f ? factor * inverse : NAN;
        slope = (slope - factor * (lens->d1 + r2 * (2 * lens->d2 + r2 * (3 * lens->d3)))) * inverse;
        if (lens->pole_count != 0) {
            const ferry_xy first_term = ferry_evaluate_pole(lens->pole1, r2);
            const ferry_xy second_term = ferry_evaluate_pole(lens->pole2, r2);
            factor += first_term.x + second_term.x;
            slope += first_term.y + second_term.y;
        }
        shift.x += r2 * (lens->s1 + r2 * lens->s2);
        shift.y += r2 * (lens->s3 + r2 * lens->s4);
        shift_slope.x += lens->s1 + 2 * lens->s2 * r2;
        shift_slope.y += lens->s3 + 2 * lens->s4 * r2;
    }
    // OpenCV's tangential terms are regrouped into a part that scales the position and a part that
    // shifts it.
    const real scale = factor + 2 * lens->p2 * point.x + 2 * lens->p1 * point.y;
    const ferry_xy d_dr2 = {point.x * slope + shift_slope.x, point.y * slope + shift_slope.y};
    const ferry_distortion_result result = {{point.x * scale + shift.x, point.y * scale + shift.y},
                                            {scale + 2.0f * point.x * (d_dr2.x + lens->p2),
                                             2.0f * (point.x * d_dr2.y + lens->p2 * point.y)},
                                            {2.0f * (point.y * d_dr2.x + lens->p1 * point.x),
                                             scale + 2.0f * point.y * (d_dr2.y + lens->p1)},
                                            r2 < lens->plane_limit};
    return result;
}

// Inverts ferry_distort() at `target` by Newton's method, starting at the origin. A step that
// leaves the valid domain or does not reduce the residual is halved. It therefore converges where
// fixed-point iteration diverges, and never to a solution outside the domain.
INLINE ferry_xy ferry_undistort(const ferry_lens* lens, ferry_xy target) {
    ferry_xy point = {target.x * 0.0f, target.y * 0.0f};
    ferry_xy step = target;
    real residual_squared = ferry_get_squared_norm(target);
    const scalar min_step_squared = lens->precision * lens->precision;
    for (int iteration = 0;
         iteration < 64 &&
         any_lane(ferry_get_squared_norm(step) > min_step_squared * ferry_get_squared_norm(point));
         ++iteration) {
        const ferry_xy candidate = {point.x + step.x, point.y + step.y};
        const ferry_distortion_result trial = ferry_distort(lens, candidate);
        const ferry_xy residual = {target.x - trial.position.x, target.y - trial.position.y};
        const mask is_improved =
            trial.is_valid && ferry_get_squared_norm(residual) < residual_squared;
        const real inverse = 1.0f / ferry_get_determinant(trial);
        step.x = is_improved ? (trial.d_dy.y * residual.x - trial.d_dy.x * residual.y) * inverse
                             : 0.5f * step.x;
        step.y = is_improved ? (trial.d_dx.x * residual.y - trial.d_dx.y * residual.x) * inverse
                             : 0.5f * step.y;
        residual_squared = is_improved ? ferry_get_squared_norm(residual) : residual_squared;
        point.x = is_improved ? candidate.x : point.x;
        point.y = is_improved ? candidate.y : point.y;
    }
    return point;
}

// Transforms `point` by the row-major 3x3 matrix `h`. Unless `is_projective`, the last row is
// assumed to be (0, 0, 1).
INLINE ferry_xy ferry_apply_homography(const scalar* h, bool is_projective, ferry_xy point) {
    ferry_xy result = {h[0] * point.x + (h[1] * point.y + h[2]),
                       h[3] * point.x + (h[4] * point.y + h[5])};
    if (is_projective) {
        const real w = h[6] * point.x + (h[7] * point.y + h[8]);
        const real scale = w > 0.0f ? lane_reciprocal(w) : NAN;
        result.x *= scale;
        result.y *= scale;
    }
    return result;
}

// Distorts `normalized` and maps it to a pixel. It interpolates across the band of a cancelled
// pole.
INLINE ferry_xy ferry_map_plane_to_pixel(const ferry_lens* lens, ferry_xy normalized) {
    if (lens->is_distorted != 0) {
        const ferry_distortion_result distorted = ferry_distort(lens, normalized);
        normalized.x = distorted.is_valid ? distorted.position.x : NAN;
        normalized.y = distorted.position.y;
    }
    // Each output coordinate depends on both inputs, so a NaN in x propagates to both.
    return ferry_apply_homography(lens->to_pixel, lens->is_tilted != 0, normalized);
}

// Projects `point`, in camera coordinates, to a pixel.
INLINE ferry_xy ferry_project_point(const ferry_lens* lens, ferry_xyz point) {
    ferry_xy normalized = ferry_project_to_plane(lens, point);
    if (lens->pole_count != 0) {
        // Inside a pole's band the interpolated value differs from the calibration's formula, so
        // the point is invalid.
        const real first_distance = lens->pole1.position - ferry_get_squared_norm(normalized);
        const real second_distance = lens->pole2.position - ferry_get_squared_norm(normalized);
        normalized.x = first_distance * first_distance > lens->pole1.band &&
                               second_distance * second_distance > lens->pole2.band
                           ? normalized.x
                           : NAN;
    }
    return ferry_map_plane_to_pixel(lens, normalized);
}

// Returns the unit ray through `pixel`, or NaN if that ray does not project back to within
// `lens->tolerance` of `pixel`.
INLINE ferry_xyz ferry_unproject_pixel(const ferry_lens* lens, ferry_xy pixel) {
    ferry_xy normalized = ferry_apply_homography(lens->from_pixel, lens->is_tilted != 0, pixel);
    if (lens->is_distorted != 0) {
        normalized = ferry_undistort(lens, normalized);
    }
    ferry_xyz ray = ferry_unproject_from_plane(lens, normalized);
    if (lens->is_distorted != 0 || lens->is_spherical != 0) {
        const ferry_xy reprojected = ferry_project_point(lens, ray);
        const ferry_xy error = {reprojected.x - pixel.x, reprojected.y - pixel.y};
        const mask is_valid = ferry_get_squared_norm(error) <= lens->tolerance * lens->tolerance;
        ray.x = is_valid ? ray.x : NAN;
        ray.y = is_valid ? ray.y : NAN;
        ray.z = is_valid ? ray.z : NAN;
    }
    return ray;
}

// NOLINTEND(modernize-*)
