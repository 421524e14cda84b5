// The rays of a depth camera, scaled so that a ray times a reading is the point.
//
// A table holds each ray as two floats. For depth along the optical axis they are (x, y) / z. For
// ranges they are the stereographic projection (x, y) / (1 + z), which also represents rays behind
// the camera.

// Returns the table entry for the pixel position `at`.
INLINE pixel encode_ray(const ferry_lens* lens, position at, bool measures_range) {
    const ferry_xyz ray = ferry_unproject_pixel(lens, (ferry_xy){at.x, at.y});
    // After rounding, the z of a ray at 90 degrees is within about 1e-7 of 0, with either sign.
    const real divisor = ray.z + (float)measures_range;
    return point_to_pixel(scale_vector(ray, divisor > 1e-6f ? 1.0f / divisor : NAN));
}

INLINE ferry_xyz decode_ray(pixel entry, bool measures_range) {
    ferry_xyz ray = {entry.c[0], entry.c[1], (real)(1.0f)};
    if (measures_range) {
        ray = scale_vector(ray, 2.0f / (1.0f + ray.x * ray.x + ray.y * ray.y));
        ray.z -= 1.0f;
    }
    return ray;
}

INLINE ferry_xyz get_pinhole_ray(const ferry_lens* lens, position at, bool measures_range) {
    const ferry_xy normalized =
        ferry_apply_homography(lens->from_pixel, false, (ferry_xy){at.x, at.y});
    const ferry_xyz ray = {normalized.x, normalized.y, (real)(1.0f)};
    return measures_range ? scale_vector(ray, 1.0f / get_length(ray)) : ray;
}
