// Points in three dimensions. A transform `m` is the first three rows of a row-major 4x4 matrix.

INLINE ferry_xyz pixel_to_point(pixel p) {
    const ferry_xyz point = {p.c[0], p.c[1], p.c[2]};
    return point;
}

INLINE pixel point_to_pixel(ferry_xyz point) {
    const pixel p = {{point.x, point.y, point.z, (real)(0.0f)}};
    return p;
}

INLINE ferry_xyz scale_vector(ferry_xyz p, real factor) {
    const ferry_xyz scaled = {p.x * factor, p.y * factor, p.z * factor};
    return scaled;
}

INLINE real get_length(ferry_xyz p) {
    return lane_sqrt(p.x * p.x + p.y * p.y + p.z * p.z);
}

INLINE ferry_xyz rotate_vector(const float* m, ferry_xyz p) {
    const ferry_xyz rotated = {m[0] * p.x + m[1] * p.y + m[2] * p.z,
                               m[4] * p.x + m[5] * p.y + m[6] * p.z,
                               m[8] * p.x + m[9] * p.y + m[10] * p.z};
    return rotated;
}

INLINE ferry_xyz transform_point(const float* m, ferry_xyz p) {
    const ferry_xyz rotated = rotate_vector(m, p);
    const ferry_xyz translated = {rotated.x + m[3], rotated.y + m[7], rotated.z + m[11]};
    return translated;
}
