// Bilinear sampling of a strip in three phases: locate, fetch and blend the quad of 2x2 pixels.

typedef struct {
    bilinear_cell cells[VECTOR_COUNT];
    vuint offsets[VECTOR_COUNT][SOURCE_COMPONENT_COUNT];
    pixel_pairs rows[VECTOR_COUNT][2];
} pixel_quads;

INLINE void locate_quads(const kernel_context* ctx, pixel_quads* q, int v, bilinear_cell c) {
    const image_descriptor* source = &ctx->uniforms->source;
    q->cells[v] = c;
    FOR_EACH_LEADING_COMPONENT(i) {
        const component_layout component = get_source_component(i);
        const whole y =
            component.is_subsampled_y ? get_first_unit(c.y, source->y, source->height) : c.y;
        const uint pitch = source->pitch[component.plane];
        q->offsets[v][i] = REINTERPRET(uint, y) * pitch +
                           get_pair_offsets(ctx, component, c.x,
                                            component.is_subsampled_y ? 0 : source->y * pitch);
    }
}

INLINE void fetch_quads(const kernel_context* ctx, pixel_quads* q, int v, bool may_overread) {
    FOR_EACH_COMPONENT(i) {
        const component_layout component = get_source_component(i);
        const uint below =
            ctx->uniforms->source.pitch[component.plane] - get_leading_bytes(component.size, true);
        EACH_LANE(lane) {
            const vuint* offsets = q->offsets[v];
            fetch_pair(ctx, &q->rows[v][0], i, lane, offsets, 0, may_overread);
            fetch_pair(ctx, &q->rows[v][1], i, lane, offsets, below, may_overread);
        }
    }
}

// Returns the units of a cell's corner. A subsampled component selects among the fetched units.
INLINE component_units get_corner_units(const kernel_context* ctx, const pixel_quads* q, int v,
                                        int row, int column) {
    const image_descriptor* source = &ctx->uniforms->source;
    const bilinear_cell c = q->cells[v];
    const mask lower =
        (c.y + source->y + row) >> 1 > get_first_unit(c.y, source->y, source->height);
    component_units units;
    FOR_EACH_COMPONENT(i) {
        const vuint in_upper = get_pixel_unit(ctx, &q->rows[v][0], i, c.x, column, false);
        const vuint in_lower = get_pixel_unit(ctx, &q->rows[v][1], i, c.x, column, true);
        units.of[i] = get_source_component(i).is_subsampled_y ? (lower ? in_lower : in_upper)
                                                              : (row == 1 ? in_lower : in_upper);
    }
    return units;
}

// Prefetches the rows that the next output row will read.
INLINE void prefetch_quads(const kernel_context* ctx, const pixel_quads* q, int v) {
    FOR_EACH_LEADING_COMPONENT(i) {
        const component_layout component = get_source_component(i);
        const long pitch = ctx->uniforms->source.pitch[component.plane];
        const long ahead =
            (ctx->uniforms->hints.prefetch_row_offset >> component.is_subsampled_y) * pitch;
        prefetch_pairs(ctx, component, &q->offsets[v][i], ahead);
        prefetch_pairs(ctx, component, &q->offsets[v][i], ahead + pitch);
        if (ctx->uniforms->hints.source_step_x > 1.5f) {  // A lens bends these rows more.
            prefetch_pairs(ctx, component, &q->offsets[v][i], ahead - pitch);
            prefetch_pairs(ctx, component, &q->offsets[v][i], ahead + 2 * pitch);
        }
    }
}

// Blends the bytes of a quad by dot products with 16-bit weights, in the scale of decode_scaled().
// The error is below 0.02 level.
INLINE pixel blend_packed_quads(const kernel_context* ctx, const pixel_quads* q, int v) {
    const bilinear_cell c = q->cells[v];
    const float weight_sum = 32768;  // As a power of two, it keeps a mean that is a tie exact.
    const real row_weights[2] = {weight_sum - c.fraction_y * weight_sum, c.fraction_y * weight_sum};
    vuint sums[4] = {0};
    UNROLLED for (int row = 0; row < 2; ++row) {
        const vuint left_weight =
            REINTERPRET(uint, row_weights[row] * (1.0f - c.fraction_x) + ROUNDING_BIAS);
        const vuint right_weight =
            REINTERPRET(uint, row_weights[row] * c.fraction_x + ROUNDING_BIAS);
        const component_units left = get_corner_units(ctx, q, v, row, 0);
        const component_units right = get_corner_units(ctx, q, v, row, 1);
        EACH_CHANNEL(i, SOURCE_CHANNELS) EACH_LANE(lane) {
            // Two adjacent channels share one permutation.
            const channel_location location = get_source_channel(i);
            const uint bytes = permute_bytes(LANE(uint, left.of[location.component], lane),
                                             LANE(uint, right.of[location.component], lane),
                                             location.byte < 2 ? 0x5140 : 0x7362);
            const uint weights = permute_bytes(LANE(uint, left_weight, lane),
                                               LANE(uint, right_weight, lane), 0x5410);
            LANE(uint, sums[i], lane) =
                add_dot_product(weights, bytes, location.byte % 2, LANE(uint, sums[i], lane));
        }
    }
    pixel p = make_uniform_pixel(0);
    EACH_CHANNEL(i, SOURCE_CHANNELS) {
        p.c[i] = REINTERPRET(float, sums[i]) * 0x1p100f * (0x1p49f / weight_sum);
    }
    return p;
}

INLINE pixel interpolate_quads(const kernel_context* ctx, const pixel_quads* q, int v) {
    if (USE_SUBNORMAL_DECODE && USE_PTX && SOURCE_CHANNELS > SOURCE_COMPONENT_COUNT) {
        return blend_packed_quads(ctx, q, v);
    }
    const bilinear_cell c = q->cells[v];
    pixel corners[2][2];
    UNROLLED for (int i = 0; i < 4; ++i) {
        corners[i / 2][i % 2] =
            decode_scaled(ctx, get_corner_units(ctx, q, v, i / 2, i % 2), c.x + i % 2);
    }
    if (!USE_SUBNORMAL_DECODE) {
        return blend_pixels(blend_pixels(corners[0][0], corners[0][1], c.fraction_x),
                            blend_pixels(corners[1][0], corners[1][1], c.fraction_x), c.fraction_y);
    }
    const real row_weights[2] = {WEIGHT_UNIT - c.fraction_y * WEIGHT_UNIT,
                                 c.fraction_y * WEIGHT_UNIT};
    pixel sum = EMPTY_SUM;
    UNROLLED for (int row = 0; row < 2; ++row) {
        const real right = row_weights[row] * c.fraction_x;
        sum = add_weighted(sum, corners[row][0], row_weights[row] - right);
        sum = add_weighted(sum, corners[row][1], right);
    }
    return unscale_sum(sum);
}

INLINE pixel blend_quads(const kernel_context* ctx, const pixel_quads* q, int v) {
    prefetch_quads(ctx, q, v);  // The arithmetic of this loop hides their latency.
    return interpolate_quads(ctx, q, v);
}
