// Interpolation at positions that locate() has confined.

// The upper left of the four pixels around a position, and the position's offset from it.
typedef struct {
    whole x, y;
    real fraction_x, fraction_y;
} bilinear_cell;

// `corner` is anywhere in the cell but on its right and lower edges.
INLINE bilinear_cell make_cell(position p, position corner) {
    const whole x = CONVERT(int, corner.x);
    const whole y = CONVERT(int, corner.y);
    return (bilinear_cell){x, y, p.x - CONVERT(float, x), p.y - CONVERT(float, y)};
}

// A position on the image's last column or row belongs to the cell before.
INLINE bilinear_cell find_cell(const kernel_context* ctx, position p) {
    const image_descriptor* source = &ctx->uniforms->source;
    const int min_index = USE_GENERIC_LOADS ? 0 : INT_MIN;
    const float last_x = source->width - 2 > min_index ? source->width - 2 : min_index;
    const float last_y = source->height - 2 > min_index ? source->height - 2 : min_index;
    return make_cell(p, (position){vmin(p.x, (real)(last_x)), vmin(p.y, (real)(last_y))});
}

// A bias of two ulps restores a tie that rounding has lowered.
INLINE whole get_nearest_index(real at) {
    return CONVERT(int, (at + 0.5f) * (1.0f + 0x1p-22f));
}

INLINE pixel sample_nearest(const kernel_context* ctx, position p) {
    return gather_pixels(ctx, get_nearest_index(p.x), get_nearest_index(p.y));
}

INLINE pixel sample_linear(const kernel_context* ctx, position p) {
    const bilinear_cell c = find_cell(ctx, p);
    const int right = ctx->uniforms->source.width > 1;
    const int below = ctx->uniforms->source.height > 1;
    pixel rows[2];
    UNROLLED for (int row = 0; row < 2; ++row) {
        const whole y = c.y + row * below;
        rows[row] = blend_pixels(gather_pixels(ctx, c.x, y), gather_pixels(ctx, c.x + right, y),
                                 c.fraction_x);
    }
    return blend_pixels(rows[0], rows[1], c.fraction_y);
}

// Cubic or area: a weighted mean over a box that may differ from lane to lane.
INLINE pixel sample_weighted(const kernel_context* ctx, position p, position box) {
    const real left = get_first_tap(p.x, box.x), top = get_first_tap(p.y, box.y);
    pixel sum = EMPTY_SUM;
    real total = 0.0f;
    for (int row = 0; is_tap_in_range(top, row, p.y, box.y); ++row) {
        const real y = top + (float)row;
        const real down = get_tap_weight(y - p.y, box.y);
        pixel line = EMPTY_SUM;
        real line_total = 0.0f;
        for (int column = 0; is_tap_in_range(left, column, p.x, box.x); ++column) {
            const real x = left + (float)column;
            const real across = get_tap_weight(x - p.x, box.x);
            line = add_weighted(line, gather_with_border(ctx, x, y), across);
            line_total += across;
        }
        sum = add_weighted(sum, line, down);
        total += line_total * down;
    }
    return INTERPOLATION == interpolation_cubic ? sum : add_weighted(EMPTY_SUM, sum, 1.0f / total);
}

// Returns the extent of the source that the output pixel `at` covers, by central differences.
INLINE position get_footprint(const kernel_context* ctx, position at) {
    position slopes = {(real)(0.0f), (real)(0.0f)};
    for (int axis = 0; axis < 2; ++axis) {
        const float dx = axis == 0 ? 0.5f : 0.0f;
        const position before = {at.x - dx, at.y - (0.5f - dx)};
        const position after = {at.x + dx, at.y + (0.5f - dx)};
        const position from = map_position(ctx, before);
        const position to = map_position(ctx, after);
        slopes.x += (to.x - from.x) * (to.x - from.x);
        slopes.y += (to.y - from.y) * (to.y - from.y);
    }
    const position box = {vclamp(lane_sqrt(slopes.x), 1.0f, ctx->uniforms->hints.max_filter_width),
                          vclamp(lane_sqrt(slopes.y), 1.0f, ctx->uniforms->hints.max_filter_width)};
    return box;
}

// `output` holds the output positions that were mapped to `p`.
INLINE pixel sample_area(const kernel_context* ctx, position p, position output) {
    return sample_weighted(ctx, p, get_footprint(ctx, output));
}
