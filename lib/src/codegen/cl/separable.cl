// Separable resampling, for warps that map each axis independently. It samples each source row
// horizontally once, and combines the latest of those rows vertically.

#define CACHED_ROW_COUNT \
    (INTERPOLATION == interpolation_cubic ? 4 : INTERPOLATION == interpolation_linear ? 2 : 1)

typedef struct {
    pixel of[CACHED_ROW_COUNT][VECTOR_COUNT];
    int newest;
} row_cache;

// `index` counts from the oldest row. Rows in registers are moved, and rows in memory form a ring.
INLINE pixel* get_cached_row(row_cache* rows, int index) {
    return rows->of[IS_IN_REGISTERS ? index : (uint)(rows->newest + 1 + index) % CACHED_ROW_COUNT];
}

INLINE void cache_rows_from(const kernel_context* ctx, const column_table* c, row_cache* rows,
                            int x, int first) {
    const int last = first + CACHED_ROW_COUNT - 1;
    if (rows->newest > last || rows->newest < first) {
        rows->newest = first - 1;
    }
    NO_UNROLL while (rows->newest < last) {
        ++rows->newest;
        UNROLLED for (int i = 1; IS_IN_REGISTERS && i < CACHED_ROW_COUNT; ++i) FOR_EACH_VECTOR(v) {
            rows->of[i - 1][v] = rows->of[i][v];
        }
        sample_row(ctx, c, get_cached_row(rows, CACHED_ROW_COUNT - 1), x, rows->newest);
    }
}

INLINE void sum_rows(const kernel_context* ctx, const column_table* c, row_cache* rows, pixel* sums,
                     int x, real at, real box) {
    const real first = get_first_tap(at, box);
    FOR_EACH_VECTOR(v) {
        assign_pixel(&sums[v], EMPTY_SUM);
    }
    NO_UNROLL for (int tap = 0; is_tap_in_range(first, tap, at, box); ++tap) {
        cache_rows_from(ctx, c, rows, x, (int)LANE(float, first, 0) + tap);
        const real weight = get_tap_weight(first + (float)tap - at, box) / box;
        FOR_EACH_VECTOR(v) {
            assign_pixel(&sums[v], add_weighted(sums[v], get_cached_row(rows, 0)[v], weight));
        }
    }
}

// `at` is where the output's row `y` lies in the source, in every lane.
INLINE void resample_row(const kernel_context* ctx, strip_state* strip, const column_table* c,
                         row_cache* rows, int x, int y, real at, real box) {
    const bilinear_cell between = find_cell(ctx, (position){at, at});
    const whole first = INTERPOLATION == interpolation_nearest ? get_nearest_index(at)
                        : INTERPOLATION == interpolation_linear
                            ? between.y
                            : CONVERT(int, get_first_tap(at, box));
    pixel sums[VECTOR_COUNT];
    if (INTERPOLATION == interpolation_area) {
        sum_rows(ctx, c, rows, sums, x, at, box);
    } else {
        cache_rows_from(ctx, c, rows, x, LANE(int, first, 0));
    }
    FOR_EACH_VECTOR(v) {
        pixel p = INTERPOLATION == interpolation_area ? sums[v] : get_cached_row(rows, 0)[v];
        if (INTERPOLATION == interpolation_linear) {
            p = blend_pixels(p, get_cached_row(rows, 1)[v], between.fraction_y);
        } else if (INTERPOLATION == interpolation_cubic) {
            p = EMPTY_SUM;
            UNROLLED for (int tap = 0; tap < CACHED_ROW_COUNT; ++tap) {
                p = add_weighted(p, get_cached_row(rows, tap)[v],
                                 get_cubic_weight(CONVERT(float, first + tap) - at));
            }
        }
        border_state borders;
        locate(ctx, make_position(x + v * LANES, y), &borders);
        emit_sample(ctx, strip, v, x, y, p, &borders);
    }
    finish_row(ctx, strip, x, y);
}

// Returns the y in the source of output row `y`.
INLINE float get_source_row(const kernel_context* ctx, int x, int y) {
    border_state unused;
    const real at = locate(ctx, make_position(x, y), &unused).y;
    return LANE(float, at, 0);
}

INLINE void resample_strip(const kernel_context* ctx, strip_state* strip, int x, int top) {
    // Near the origin, positions have the most digits.
    const position box = get_footprint(ctx, (position){(real)(0.0f), (real)(0.0f)});
    if (SAMPLES_STORED_BYTES && try_halve_tile(ctx, strip, x, top, box)) {
        return;
    }
    column_table c;
    find_columns(ctx, &c, x, top, box.x);
    row_cache rows;
    rows.newest = INT_MIN;
    NO_UNROLL for (int y = top; y < top + get_tile_height(ctx) && y < ctx->uniforms->target.height;
                   ++y) {
        resample_row(ctx, strip, &c, &rows, x, y, (real)(get_source_row(ctx, x, y)), box.y);
    }
}
