// Depth registration: renders a depth frame into the z-buffer of a target camera. Each reading is a
// patch between the four corners of its pixel. It covers the target pixels whose centers lie in the
// bounding box of the projected corners, and each target pixel keeps its minimum distance. Positive
// floats compare like their bit patterns, so an integer atomic_min() makes the result
// deterministic.

// Adjacent readings whose relative difference is less than this lie on the same surface.
#define SURFACE_TOLERANCE 0.03f
// Patches grow by this many pixels, so that rounding cannot drop a center on the edge between two.
#define PATCH_MARGIN 0.015625f

// The target of these kernels is the z-buffer, and their input is in metres, or NaN if missing.
kernel void clear_z_buffer(KERNEL_PARAMETERS) {
    DECLARE_CONTEXT;
    const vuint infinity[4] = {(vuint)(as_uint(INFINITY))};
    global uchar* row = get_result_row(ctx, get_global_id(1));
    const int width = PARAMETER(target_size)[0];
    FOR_EACH_TILE_VECTOR(x, width) {
        store_channels(row + x * 4, 4, 1, 4, width - x, infinity);
    }
}

// Loops over the vectors of a work-item in a row of `width` pixels.
#define FOR_EACH_TILE_VECTOR(x, width)                                                      \
    for (int x = get_global_id(0) * TILE_WIDTH, end = x + TILE_WIDTH; x < end && x < width; \
         x += LANES)

// Returns the depths from (`x`, `y`) on, with NaN for the lanes outside the row.
INLINE real load_depths(const kernel_context* ctx, int x, int y) {
    return get_lane_indices() < (float)get_lane_count(ctx, x) ? read_input(ctx, x, y).c[0] : NAN;
}

// Returns the rays through the centers of adjacent pixels, or through their upper left corners.
INLINE ferry_xyz get_rays(const kernel_context* ctx, int x, int y, bool is_corner) {
    if (HAS_RAY_TABLES) {
        return decode_ray(READ_SIDE(is_corner, x, y), MEASURES_RANGE);
    }
    const position centers = make_position(x, y);
    const position at = {centers.x - 0.5f * is_corner, centers.y - 0.5f * is_corner};
    return get_pinhole_ray((const ferry_lens*)PARAMETER(source_lens), at, MEASURES_RANGE);
}

typedef struct {
    real low, high;
} interval;

// Extends `bounds` to include `value`. NaN is ignored.
INLINE interval extend_interval(interval bounds, real value) {
    const interval extended = {value < bounds.low ? value : bounds.low,
                               value > bounds.high ? value : bounds.high};
    return extended;
}

INLINE real clamp_coordinate(real value, int limit) {
    return value > 0.0f ? (value < (float)limit ? value : (float)limit) : 0.0f;
}

// Returns the first pixel whose center lies in `bounds`, clamped to [0, `size`].
INLINE whole get_first_pixel(interval bounds, int size) {
    return size - CONVERT(int, clamp_coordinate((float)size - bounds.low + PATCH_MARGIN, size));
}

// Returns the pixel after the last whose center lies in `bounds`, clamped to [0, `size`].
INLINE whole get_end_pixel(interval bounds, int size) {
    return CONVERT(int, clamp_coordinate(bounds.high + (1.0f + PATCH_MARGIN), size));
}

// Returns the depth of the upper left corners of the pixels from (`x`, `y`) on, for patches at
// `patch_depth`. Patches of one surface share each corner, so that parallax opens no cracks between
// them.
INLINE real get_corner_depth(const kernel_context* ctx, int x, int y, real patch_depth) {
    if (x == ctx->uniforms->source.width || y == ctx->uniforms->source.height) {
        return patch_depth;
    }
    const real neighbor_depth = load_depths(ctx, x, y);
    return (neighbor_depth > patch_depth * (1 - SURFACE_TOLERANCE)) &
                   (neighbor_depth < patch_depth * (1 + SURFACE_TOLERANCE))
               ? neighbor_depth
               : patch_depth;
}

// Draws each patch into the z-buffer. A patch wider than `max_patch_size` pixels spans a
// singularity of the target lens, and is dropped.
kernel void splat_patches(KERNEL_PARAMETERS) {
    DECLARE_CONTEXT;
    const float *to_target = PARAMETER(to_target), max_patch_size = *PARAMETER(max_patch_size);
    const int2 size = {PARAMETER(target_size)[0], PARAMETER(target_size)[1]};
    const int y = get_global_id(1);
    FOR_EACH_TILE_VECTOR(x, ctx->uniforms->source.width) {
        const real patch_depth = load_depths(ctx, x, y);
        const ferry_xyz center =
            transform_point(to_target, scale_vector(get_rays(ctx, x, y, false), patch_depth));
        const real distance = MEASURES_RANGE ? get_length(center) : center.z;
        if (!any_lane(distance > 0.0f)) {
            continue;
        }
        interval x_bounds = {(real)(INFINITY), (real)(-INFINITY)}, y_bounds = x_bounds;
        UNROLLED for (int corner = 0; corner < 4; ++corner) {
            const int column = x + corner % 2, row = y + corner / 2;
            const ferry_xyz ray = get_rays(ctx, column, row, true);
            const ferry_xy projected = ferry_project_point(
                (const ferry_lens*)PARAMETER(target_lens),
                transform_point(
                    to_target, scale_vector(ray, get_corner_depth(ctx, column, row, patch_depth))));
            x_bounds = extend_interval(x_bounds, projected.x);
            y_bounds = extend_interval(y_bounds, projected.y);
        }
        const mask is_visible = (distance > 0.0f) &
                                (x_bounds.high - x_bounds.low < max_patch_size) &
                                (y_bounds.high - y_bounds.low < max_patch_size);
        const whole left = get_first_pixel(x_bounds, size.x),
                    right = get_end_pixel(x_bounds, size.x);
        const whole top = get_first_pixel(y_bounds, size.y),
                    bottom = is_visible ? get_end_pixel(y_bounds, size.y) : 0;
        EACH_LANE(lane) {
            for (int row = LANE(int, top, lane); row < LANE(int, bottom, lane); ++row) {
                global uint* z_row = get_result_row(ctx, row);
                for (int column = LANE(int, left, lane); column < LANE(int, right, lane);
                     ++column) {
                    atomic_min(z_row + column, as_uint(LANE(float, distance, lane)));
                }
            }
        }
    }
}
