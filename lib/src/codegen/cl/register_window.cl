// On a GPU, a small stencil moves down its tile. It decodes each row once, and keeps as many rows
// in registers as it is high.

#define HALO_VECTORS ((STENCIL_RADIUS_X + LANES - 1) / LANES)
#define WINDOW_ROW_VECTORS (VECTOR_COUNT + 2 * HALO_VECTORS)

typedef struct {
    real vectors[4 * WINDOW_ROW_VECTORS];
} window_row;

// For a pixel that lies `distance` outside the image, returns how far inside the edge its value is.
INLINE int get_mirrored_depth(int distance) {
    return SOURCE_BORDER == border_reflect_101 ? distance
           : SOURCE_BORDER == border_reflect   ? distance - 1
                                               : 0;
}

// Reads a vector of an aligned tile without a branch, so that the loads of many rows overlap.
// `side` is -1 or 1 in the halo, which outside the image mirrors the strip's outermost vector.
INLINE pixel read_aligned_with_border(const kernel_context* ctx, int x, int y, int side) {
    const int width = ctx->uniforms->source.width, height = ctx->uniforms->source.height;
    const int row = y < 0         ? get_mirrored_depth(-y)
                    : y >= height ? height - 1 - get_mirrored_depth(y - height + 1)
                                  : y;
    const bool is_outside = STENCIL_RADIUS_X < LANES && (side < 0 ? x < 0 : side > 0 && x >= width);
    const component_units loaded =
        load_components(ctx, is_outside ? x - side * LANES : x, row, LANES);
    component_units units = loaded;
    if (is_outside) {
        FOR_EACH_COMPONENT(i) EACH_LANE(lane) {
            const int depth = get_mirrored_depth(side < 0 ? LANES - lane : lane + 1) % LANES;
            LANE(uint, units.of[i], lane) =
                LANE(uint, loaded.of[i], side < 0 ? depth : LANES - 1 - depth);
        }
    }
    pixel p = decode_source(ctx, units, CONVERT(int, get_lane_indices()));
    EACH_CHANNEL(i, SOURCE_BORDER == border_constant ? SAMPLED_CHANNELS : 0) {
        p.c[i] = is_outside || row != y ? (real)(get_source_fill(ctx)[i]) : p.c[i];
    }
    return p;
}

// Returns true if read_aligned_with_border() is valid for the tile at `x`. It cannot mirror pixels
// that share a unit.
INLINE bool can_read_aligned_window(const kernel_context* ctx, int x) {
    const bool is_inside = x >= HALO_VECTORS * LANES &&
                           x + STRIP_WIDTH + HALO_VECTORS * LANES <= ctx->uniforms->source.width;
    return ctx->uniforms->source.height > STENCIL_RADIUS_Y &&
           (is_inside || (STENCIL_RADIUS_X < LANES && !get_source_component(0).is_subsampled_x));
}

INLINE void read_window_row(const kernel_context* ctx, int x, int y, window_row* row) {
    UNROLLED for (int v = -HALO_VECTORS; v < VECTOR_COUNT + HALO_VECTORS; ++v) {
        const int side = v < 0 ? -1 : v >= VECTOR_COUNT;
        store_buffered(&row->vectors[HALO_VECTORS + v], WINDOW_ROW_VECTORS, SAMPLED_CHANNELS,
                       ctx->is_aligned ? read_aligned_with_border(ctx, x + v * LANES, y, side)
                                       : read_with_border(ctx, x + v * LANES, y));
    }
}
