// The rows from which stencils read their taps, in the address space BUFFER_SPACE. A row holds its
// channels one after another, `channel_stride` vectors apart.

INLINE void store_buffered(BUFFER_SPACE real* vector, int channel_stride, int channel_count,
                           pixel p) {
    EACH_CHANNEL(i, channel_count) {
        vector[i * channel_stride] = p.c[i];
    }
}

// Returns the pixels that lie `dx` elements to the right of `vector`.
INLINE pixel load_buffered(BUFFER_SPACE const real* vector, int channel_stride, int channel_count,
                           int dx) {
    pixel p = make_uniform_pixel(0);
    EACH_CHANNEL(i, channel_count) {
#ifdef CLANG_VECTORS
        typedef real __attribute__((aligned(1))) unaligned_real;
        p.c[i] = *(const unaligned_real*)((const scalar*)(vector + i * channel_stride) + dx);
#else
        // Aligned loads of entire vectors have no bank conflicts, and adjacent taps share them.
        EACH_LANE(lane) {
            const int source_lane = (dx + lane) & (LANES - 1);
            const real loaded = vector[i * channel_stride + (dx + lane - source_lane) / LANES];
            LANE(scalar, p.c[i], lane) = LANE(scalar, loaded, source_lane);
        }
#endif
    }
    return p;
}

// Writes the border at the elements from `first_x` to `end_x`, which lie outside the image. `row`
// holds `channel_stride` vectors of each channel, from element `row_x` of the image's row.
INLINE void write_row_border(const kernel_context* ctx, BUFFER_SPACE real* row, int row_x,
                             int channel_stride, int channel_count, int first_x, int end_x,
                             int border, const float* fill) {
    BUFFER_SPACE scalar* elements = (BUFFER_SPACE scalar*)row;
    const int row_width = channel_stride * LANES;
    const int width = ctx->uniforms->target.width / WIDTH_MULTIPLIER;
    first_x = first_x > row_x ? first_x : row_x;
    NO_UNROLL for (int x = first_x; x < end_x && x < row_x + row_width; ++x) {
        const int channel = (x + 4096 * WIDTH_MULTIPLIER) % WIDTH_MULTIPLIER;
        const int column = extrapolate_index((x - channel) / WIDTH_MULTIPLIER, width, border);
        // Only lanes outside the image read a mirrored element that lies before the row's start.
        const int index = column * WIDTH_MULTIPLIER + channel - row_x;
        EACH_CHANNEL(i, channel_count) {
            const real fill_vector = to_element(fill[i]);
            elements[i * row_width + x - row_x] =
                border == border_constant ? LANE(scalar, fill_vector, 0)
                                          : elements[i * row_width + (index > 0 ? index : 0)];
        }
    }
}

// Extends `row` on both sides of the image, as far as a stencil of `radius` elements reads.
INLINE void extend_row(const kernel_context* ctx, BUFFER_SPACE real* row, int row_x,
                       int channel_stride, int channel_count, int radius, int border,
                       const float* fill) {
    const int width = ctx->uniforms->target.width;
    NO_UNROLL for (int side = 0; side < 2; ++side) {
        write_row_border(
            ctx, row, row_x, channel_stride, channel_count, side == 0 ? -radius : width,
            side == 0 ? 0 : (width + LANES - 1) / LANES * LANES + radius, border, fill);
    }
}

INLINE pixel make_fill_pixel(const float* fill) {
    const pixel p = {
        {to_element(fill[0]), to_element(fill[1]), to_element(fill[2]), to_element(fill[3])}};
    return p;
}

// Returns the row of a ring buffer of `row_count` rows that shows row `y` of the image. One more
// row holds the fill of a constant border.
INLINE int get_ring_row(const kernel_context* ctx, int y, int row_count, int border) {
    const int height = ctx->uniforms->target.height;
    return border == border_constant && (uint)y >= (uint)height
               ? row_count
               : (uint)extrapolate_index(y, height, border) % row_count;
}
