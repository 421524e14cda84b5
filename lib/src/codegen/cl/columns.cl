// The horizontal half of separable resampling. Every row of a strip weighs the same columns,
// which are found once and fetched in pairs.

// Area sampling recomputes any further pairs for each row.
#define CACHED_PAIR_COUNT (IS_WEIGHTED_SAMPLING ? 2 : 1)

// Assigns only the channels that are in use.
INLINE void assign_pixel(pixel* destination, pixel p) {
    EACH_CHANNEL(i, IS_IN_REGISTERS ? 4 : SAMPLED_CHANNELS) {
        destination->c[i] = p.c[i];
    }
}

typedef struct {
    whole x;  // The left column.
    vuint offsets[SOURCE_COMPONENT_COUNT];
    real left, right;  // Their weights. Nearest and linear sampling use only `right`.
    real outside;      // The weight of the fill.
} column_pair;

typedef struct {
    column_pair cached[CACHED_PAIR_COUNT][VECTOR_COUNT];
    real at[VECTOR_COUNT];
    real box;
    int pair_count;
    // 1 or -1 if the strip takes adjacent pixels unchanged, from `start` on; and otherwise 0.
    int direction, start;
} column_table;

// Returns the two taps from `first` on. A border maps them to one pixel or to adjacent pixels.
INLINE column_pair weigh_taps(const kernel_context* ctx, real first, real at, real box) {
    const float width = ctx->uniforms->source.width;
    const real gain = INTERPOLATION == interpolation_area ? WEIGHT_UNIT / box : WEIGHT_UNIT;
    const real columns[2] = {extrapolate_coordinate(first, width),
                             extrapolate_coordinate(first + 1.0f, width)};
    const real left = vmin(vmin(columns[0], columns[1]), (real)(width - 2));
    column_pair pair = {CONVERT(int, left)};
    UNROLLED for (int tap = 0; tap < 2; ++tap) {
        real weight = get_tap_weight(first + (float)tap - at, box) * gain;
        if (SOURCE_BORDER == border_constant) {
            const mask inside = columns[tap] == first + (float)tap;
            pair.outside += inside ? 0.0f : weight * (1 / WEIGHT_UNIT);
            weight = inside ? weight : 0.0f;
        }
        pair.left += columns[tap] == left ? weight : 0.0f;
        pair.right += columns[tap] == left ? 0.0f : weight;
    }
    return pair;
}

INLINE column_pair find_pair(const kernel_context* ctx, real at, real box, int index) {
    column_pair pair;
    if (IS_WEIGHTED_SAMPLING) {
        pair = weigh_taps(ctx, get_first_tap(at, box) + 2.0f * index, at, box);
    } else {
        at = INTERPOLATION == interpolation_nearest ? CONVERT(float, get_nearest_index(at)) : at;
        const bilinear_cell c = find_cell(ctx, (position){at, at});
        pair.x = c.x;
        pair.right = c.fraction_x;
    }
    FOR_EACH_LEADING_COMPONENT(i) {
        pair.offsets[i] = get_pair_offsets(ctx, get_source_component(i), pair.x, 0);
    }
    return pair;
}

INLINE void find_columns(const kernel_context* ctx, column_table* c, int x, int y, real box) {
    c->box = box;
    c->pair_count = 1;
    bool is_contiguous[2] = {!IS_WEIGHTED_SAMPLING, !IS_WEIGHTED_SAMPLING};
    FOR_EACH_VECTOR(v) {
        border_state unused;
        const real at = c->at[v] = locate(ctx, make_position(x + v * LANES, y), &unused).x;
        UNROLLED for (int index = 0; index < CACHED_PAIR_COUNT; ++index) {
            c->cached[index][v] = find_pair(ctx, at, box, index);
        }
        while (INTERPOLATION == interpolation_area &&
               is_tap_in_range(get_first_tap(at, box), 2 * c->pair_count, at, box)) {
            ++c->pair_count;
        }
        const real taken =
            INTERPOLATION == interpolation_nearest ? CONVERT(float, get_nearest_index(at)) : at;
        const real steps = (float)(v * LANES) + get_lane_indices();
        c->start = v == 0 ? LANE(float, taken, 0) : c->start;
        is_contiguous[0] &= !any_lane(taken != (float)c->start + steps);
        is_contiguous[1] &= !any_lane(taken != (float)c->start - steps);
    }
    c->direction = is_contiguous[0] ? 1 : is_contiguous[1] ? -1 : 0;
}

// Returns the bytes from the buffer's first row to row `y` of the window.
INLINE uint get_row_offset(const kernel_context* ctx, component_layout component, int y) {
    return ((y + ctx->uniforms->source.y) >> component.is_subsampled_y) *
           (uint)ctx->uniforms->source.pitch[component.plane];
}

// Prefetches a vector's part of the row that a later output row will read.
INLINE void prefetch_row(const kernel_context* ctx, const column_pair* pair, int y) {
    FOR_EACH_LEADING_COMPONENT(i) {
        const component_layout component = get_source_component(i);
        prefetch_pairs(
            ctx, component, &pair->offsets[i],
            get_row_offset(ctx, component,
                           y + PREFETCH_ROW_COUNT / 2 * ctx->uniforms->hints.prefetch_row_offset));
    }
}

INLINE void fetch_row(const kernel_context* ctx, pixel_pairs* p, const column_pair* pair, int y) {
    const int lead = get_leading_bytes(get_source_component(0).size, true);
    uint row_offset[SOURCE_COMPONENT_COUNT];
    FOR_EACH_COMPONENT(i) {
        row_offset[i] = get_row_offset(ctx, get_source_component(i), y);
    }
    if (lead > 0 && y == ctx->uniforms->source.height - 1) {
        EACH_LANE_SCATTERED(lane) {
            fetch_pair(ctx, p, 0, lane, pair->offsets, row_offset[0] - lead, false);
            LANE(ulong, p->wide[0], get_wide_slot(lane)) >>= 8 * lead;
        }
    } else if (can_overread_words(ctx)) {
        EACH_LANE(lane) {
            fetch_pair(ctx, p, 0, lane, pair->offsets, row_offset[0], true);
        }
    } else {
        FOR_EACH_COMPONENT(i) EACH_LANE(lane) {
            fetch_pair(ctx, p, i, lane, pair->offsets, row_offset[i], false);
        }
    }
}

// Returns `sum` plus one more pair, or the sample if there is only one pair.
INLINE pixel add_pair(const kernel_context* ctx, pixel sum, const pixel_pairs* p,
                      const column_pair* pair) {
    component_units left, right;
    FOR_EACH_COMPONENT(i) {
        left.of[i] = get_pixel_unit(ctx, p, i, pair->x, 0, false);
        right.of[i] = get_pixel_unit(ctx, p, i, pair->x, 1, false);
        if (INTERPOLATION == interpolation_nearest) {
            left.of[i] = pair->right > 0.0f ? right.of[i] : left.of[i];
        }
    }
    if (INTERPOLATION == interpolation_nearest) {
        return decode_source(ctx, left, pair->right > 0.0f ? pair->x + 1 : pair->x);
    }
    if (INTERPOLATION == interpolation_linear) {
        return blend_pixels(decode_source(ctx, left, pair->x),
                            decode_source(ctx, right, pair->x + 1), pair->right);
    }
    sum = add_weighted(sum, decode_scaled(ctx, left, pair->x), pair->left);
    return add_weighted(sum, decode_scaled(ctx, right, pair->x + 1), pair->right);
}

INLINE void add_pairs(const kernel_context* ctx, pixel* sums, const column_pair* taps, int x, int y,
                      bool first, real* outside) {
    pixel_pairs fetched[VECTOR_COUNT];
    FOR_EACH_VECTOR(v) {
        fetch_row(ctx, &fetched[v], &taps[v], y);
    }
    FOR_EACH_VECTOR(v) {
        if (first) {
            prefetch_row(ctx, &taps[v], y);
        }
        assign_pixel(&sums[v], add_pair(ctx, first ? EMPTY_SUM : sums[v], &fetched[v], &taps[v]));
        if (IS_WEIGHTED_SAMPLING && SOURCE_BORDER == border_constant) {
            outside[v] = first ? taps[v].outside : outside[v] + taps[v].outside;
        }
    }
}

INLINE void copy_columns(const kernel_context* ctx, const column_table* c, pixel* samples, int x,
                         int y) {
    FOR_EACH_VECTOR(v) {
        const int first = c->start + (c->direction > 0 ? v * LANES : 1 - (v + 1) * LANES);
        prefetch_row(ctx, &c->cached[0][v], y);
        pixel p = read_source(ctx, first, y, LANES);
        EACH_CHANNEL(i, c->direction < 0 ? SAMPLED_CHANNELS : 0) {
            p.c[i] = shuffle_xor(p.c[i], LANES - 1);
        }
        assign_pixel(&samples[v], p);
    }
}

// Samples one row of the source for the strip that starts at `x`. For cubic and area sampling the
// row may lie outside.
INLINE void sample_row(const kernel_context* ctx, const column_table* c, pixel* samples, int x,
                       int row) {
    const real inside = extrapolate_coordinate((real)((float)row), ctx->uniforms->source.height);
    const int y = IS_WEIGHTED_SAMPLING ? LANE(float, inside, 0) : row;
    if (c->direction != 0) {
        copy_columns(ctx, c, samples, x, y);
        return;
    }
    real outside[VECTOR_COUNT];
    add_pairs(ctx, samples, c->cached[0], x, y, true, outside);
    if (!IS_WEIGHTED_SAMPLING) {
        return;
    }
    if (INTERPOLATION == interpolation_cubic || c->pair_count > 1) {
        add_pairs(ctx, samples, c->cached[1], x, y, false, outside);
    }
    NO_UNROLL for (int index = 2; INTERPOLATION == interpolation_area && index < c->pair_count;
                   ++index) {
        column_pair more[VECTOR_COUNT];
        FOR_EACH_VECTOR(v) {
            more[v] = find_pair(ctx, c->at[v], c->box, index);
        }
        add_pairs(ctx, samples, more, x, y, false, outside);
    }
    FOR_EACH_VECTOR(v) {
        pixel p = unscale_sum(samples[v]);
        EACH_CHANNEL(i, SOURCE_BORDER == border_constant ? SAMPLED_CHANNELS : 0) {
            const float fill = get_source_fill(ctx)[i];
            p.c[i] = y == row ? p.c[i] + outside[v] * fill : fill;
        }
        assign_pixel(&samples[v], p);
    }
}
