// A fast path of separable resampling. Where linear or area sampling halves both axes, each result
// is the mean of 2x2 pixels, which load as contiguous vectors. It applies to stored bytes, whose
// sums are exact in any order, so that it gives the same bits as the general path.

// Returns true if each position in `at` is the center of the pixel pair with its index in
// `pair_indices`. Pair 0 starts at pixel `first`, and each must lie on an axis of `size` pixels.
INLINE bool are_pair_centers(real at, real pair_indices, int first, int size) {
    return first >= 0 && !any_lane(at != first + 0.5f + 2.0f * pair_indices || at > size - 1.0f);
}

// Returns true if the tile at (`x`, `top`) halves the pixels from `origin` on.
INLINE bool is_halving(const kernel_context* ctx, int x, int top, int2* origin) {
    const image_descriptor *source = &ctx->uniforms->source, *target = &ctx->uniforms->target;
    border_state borders;
    const position corner = locate(ctx, make_position(x, top), &borders);
    *origin = (int2)((int)LANE(float, corner.x, 0), (int)LANE(float, corner.y, 0));
    const real column = (real)((float)x), row = (real)((float)top);
    const float last_row = (top + get_tile_height(ctx) < target->height ? top + get_tile_height(ctx)
                                                                        : target->height) -
                           1;
    bool result = true;
    NO_UNROLL for (int v = 0; result && v < get_vector_count(ctx, x); ++v) {
        const real columns = vmin(make_position(x + v * LANES, 0).x, (real)(target->width - 1.0f));
        const real at = locate(ctx, (position){columns, row}, &borders).x;
        result = are_pair_centers(at, columns - column, origin->x, source->width) &&
                 !is_at_any_border(&borders);
    }
    NO_UNROLL for (int y = top; result && y <= last_row; y += LANES) {
        const real rows = vmin((float)y + get_lane_indices(), (real)(last_row));
        const real at = locate(ctx, (position){column, rows}, &borders).y;
        result = are_pair_centers(at, rows - row, origin->y, source->height) &&
                 !is_at_any_border(&borders);
    }
    return result;
}

// Returns the sums of adjacent lanes, first those of `left` and then those of `right`.
INLINE vuint add_adjacent_lanes(vuint left, vuint right) {
#if LANES == 1
    return left + right;
#else
    return (vuint)(left.even, right.even) + (vuint)(left.odd, right.odd);
#endif
}

// Returns the means of `count` source columns from `x` on, in the rows `y` and `y + 1`.
INLINE pixel halve_vector(const kernel_context* ctx, int x, int y, int count) {
    // For each half of the columns: the 16-bit sums of the even and of the odd bytes of each unit.
    vuint sums[2][SOURCE_COMPONENT_COUNT][2] = {0};
    UNROLLED for (int part = 0; part < 2; ++part) if (count > part * LANES) {
        UNROLLED for (int row = 0; row < 2; ++row) {
            const component_units units =
                load_components(ctx, x + part * LANES, y + row, count - part * LANES);
            FOR_EACH_COMPONENT(i) {
                sums[part][i][0] += units.of[i] & 0x00ff00ffu;
                sums[part][i][1] += units.of[i] >> 8 & 0x00ff00ffu;
            }
        }
    }
    pixel p = make_uniform_pixel(0);
    EACH_CHANNEL(i, SOURCE_CHANNELS) {
        const channel_location location = get_source_channel(i);
        const vuint totals = add_adjacent_lanes(sums[0][location.component][location.byte % 2],
                                                sums[1][location.component][location.byte % 2]);
        p.c[i] = 0.25f * CONVERT(float, REINTERPRET(int, location.byte < 2 ? totals & 0xffffu
                                                                           : totals >> 16));
    }
    return p;
}

// Processes the tile at (`x`, `top`), and returns true, if its warps halve the source.
INLINE bool try_halve_tile(const kernel_context* ctx, strip_state* strip, int x, int top,
                           position box) {
    int2 origin;
    const bool has_box_of_2 = INTERPOLATION == interpolation_area
                                  ? !any_lane(box.x != 2.0f || box.y != 2.0f)
                                  : INTERPOLATION == interpolation_linear;
    if (ctx->uniforms->hints.source_step_x != 2 || !has_box_of_2 ||
        !is_halving(ctx, x, top, &origin)) {
        return false;
    }
    // Without branches between them, a GPU's loads overlap.
    kernel_context aligned = *ctx;
    aligned.is_aligned = true;
    const bool is_aligned = origin.x % 4 == 0 && is_source_aligned(ctx);
    const border_state inside = {.is_visible = true};
    NO_UNROLL for (int y = top; y < top + get_tile_height(ctx) && y < ctx->uniforms->target.height;
                   ++y) {
        FOR_EACH_VECTOR(v) {
            const int column = origin.x + 2 * v * LANES, row = origin.y + 2 * (y - top);
            prefetch_source(ctx, column, row + 4);
            prefetch_source(ctx, column, row + 5);
            const int count = 2 * get_lane_count(ctx, x + v * LANES);
            const pixel p = LIKELY((LANES >= 8 || is_aligned) && count >= 2 * LANES)
                                ? halve_vector(&aligned, column, row, 2 * LANES)
                                : halve_vector(ctx, column, row, count);
            emit_sample(ctx, strip, v, x, y, p, &inside);
        }
        finish_row(ctx, strip, x, y);
    }
    return true;
}
