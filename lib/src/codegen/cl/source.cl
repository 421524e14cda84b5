// Reading the source. The generator supplies get_source_component(), load_components() and
// decode_source() for its format.

#define FOR_EACH_COMPONENT(i) EACH_CHANNEL(i, SOURCE_COMPONENT_COUNT)

// Interleaved components share the offsets of the first one.
#define FOR_EACH_LEADING_COMPONENT(i) FOR_EACH_COMPONENT(i) if (get_source_component(i).offset == 0)

// Returns the address of the unit for pixel (`x`, `y`) of the source window.
INLINE global const uchar* get_source_address(const kernel_context* ctx, component_layout c, int x,
                                              int y) {
    const image_descriptor* source = &ctx->uniforms->source;
    return ctx->source + get_unit_offset(source, c, x + source->x, y + source->y);
}

INLINE int get_source_alignment(component_layout c) {
    return USE_GENERIC_LOADS || LANES >= 8 ? SOURCE_SAMPLE_SIZE : c.size == 3 ? 1 : c.size;
}

// Returns true if read_source() may have an aligned context, at multiples of LANES.
INLINE bool is_source_aligned(const kernel_context* ctx) {
    bool is_aligned = true;
    FOR_EACH_COMPONENT(i) {
        is_aligned &=
            is_component_aligned(ctx->source, &ctx->uniforms->source, get_source_component(i));
    }
    return is_aligned;
}

// Converts YUV to BGR. `k` holds the gain and offset of luma; the weights of U in B, U in G, V in G
// and V in R; the zero of chroma; and white.
INLINE pixel convert_yuv_to_bgr(pixel p, const float* k) {
    const real luma = p.c[0] * k[0] + k[1], u = p.c[1] - k[6], v = p.c[2] - k[6];
    p.c[0] = vclamp(luma + k[2] * u, 0.0f, k[7]);
    p.c[1] = vclamp(luma + k[3] * u + k[4] * v, 0.0f, k[7]);
    p.c[2] = vclamp(luma + k[5] * v, 0.0f, k[7]);
    return p;
}

// Loads a horizontally subsampled component for `lane_count` adjacent pixels.
INLINE vuint load_subsampled(const kernel_context* ctx, component_layout c, int x, int y,
                             int lane_count) {
    vuint units;
    if (LANES > 1 && c.size > 1 && lane_count >= LANES &&
        (ctx->is_aligned || (x + ctx->uniforms->source.x) % 2 == 0)) {
        vuint halves, low, high;  // Each pixel of a pair loads half of their unit.
        load_channels(get_source_address(ctx, c, x, y), c.size / 2, 1,
                      get_known_alignment(ctx, get_source_alignment(c)), LANES, &halves);
        EACH_LANE(lane) {
            LANE(uint, low, lane) = LANE(uint, halves, lane & ~1);
            LANE(uint, high, lane) = LANE(uint, halves, lane | 1);
        }
        return low | high << (4 * c.size);
    }
    EACH_LANE(lane) {
        LANE(uint, units, lane) =
            load_unit(get_source_address(ctx, c, x + (lane < lane_count ? lane : 0), y), c.size,
                      get_source_alignment(c));
    }
    return units;
}

// Returns `lane_count` adjacent pixels from (`x`, `y`) on. The other lanes hold arbitrary pixels.
INLINE pixel read_source(const kernel_context* ctx, int x, int y, int lane_count) {
    return decode_source(ctx, load_components(ctx, x, y, lane_count),
                         (ctx->is_aligned ? 0 : x) + CONVERT(int, get_lane_indices()));
}

// Prefetches what read_source() will load. The row may lie outside the image.
INLINE void prefetch_source(const kernel_context* ctx, int x, int y) {
    FOR_EACH_LEADING_COMPONENT(i) {
        const component_layout c = get_source_component(i);
        prefetch_vector(get_source_address(ctx, c, x, y), c.stride);
    }
}

// Returns the pixels at any positions inside the source.
INLINE pixel gather_pixels(const kernel_context* ctx, whole x, whole y) {
    component_units units;
    EACH_LANE_SCATTERED(lane) FOR_EACH_COMPONENT(i) {
        const component_layout c = get_source_component(i);
        LANE(uint, units.of[i], lane) =
            load_unit(get_source_address(ctx, c, LANE(int, x, lane), LANE(int, y, lane)), c.size,
                      get_source_alignment(c));
    }
    return decode_source(ctx, units, x);
}

// Returns the column or row that the source's border shows at an integer `coordinate`, or for a
// constant border the nearest one.
INLINE real extrapolate_coordinate(real coordinate, float size) {
    return vclamp(mirror_coordinate(coordinate, size, SOURCE_BORDER), 0.0f, size - 1);
}

// Returns the pixels at integer positions, inside or outside the source.
INLINE pixel gather_with_border(const kernel_context* ctx, real x, real y) {
    const real column = extrapolate_coordinate(x, ctx->uniforms->source.width);
    const real row = extrapolate_coordinate(y, ctx->uniforms->source.height);
    pixel p = gather_pixels(ctx, CONVERT(int, column), CONVERT(int, row));
    EACH_CHANNEL(i, SOURCE_BORDER == border_constant ? SAMPLED_CHANNELS : 0) {
        p.c[i] = column == x && row == y ? p.c[i] : get_source_fill(ctx)[i];
    }
    return p;
}

// The same for adjacent pixels, from (`x`, `y`) on.
INLINE pixel read_with_border(const kernel_context* ctx, int x, int y) {
    const image_descriptor* source = &ctx->uniforms->source;
    if (LIKELY(x >= 0 && x <= source->width - LANES && y >= 0 && y < source->height)) {
        return read_source(ctx, x, y, LANES);
    }
    const position p = make_position(x, y);
    return gather_with_border(ctx, p.x, p.y);
}
