// Bilinear resizing in fixed point. For each output row, it blends two source rows into a buffer,
// and then the two elements around each output column. The generator supplies read_resize_input().

// Enough for the columns of a strip that shrinks by 2, and for an overlapping last vector.
#define BLENDED_VECTORS (2 * VECTOR_COUNT + 2)

typedef struct {
    int index;  // The first of the two pixels.
    float fraction;
} axis_tap;

INLINE axis_tap locate_on_axis(const float* gain_and_offset, int output_index, int size) {
    const float mapped = gain_and_offset[0] * output_index + gain_and_offset[1];
    const float clamped = mapped > size - 1 ? size - 1 : mapped > 0 ? mapped : 0;
    const axis_tap tap = {clamped, clamped - (int)clamped};
    return tap;
}

// The source columns of a strip. Each `uint` holds two 16-bit values, for the left and right pixel.
typedef struct {
    element_pairs weights[VECTOR_COUNT];
    // The bytes of each pair in the window of 16 bytes that four adjacent outputs share.
    element_pairs window_indices[VECTOR_COUNT];
    int columns[STRIP_WIDTH];
} resize_columns;

INLINE void locate_resize_columns(const kernel_context* ctx, resize_columns* table, int x,
                                  int count) {
    for (int i = 0; i < STRIP_WIDTH; ++i) {
        const axis_tap tap = locate_on_axis(ctx->uniforms->x_map, x + (i < count ? i : count - 1),
                                            ctx->uniforms->source.width);
        const uint right = tap.fraction * 65535.0f + 0.5f;
        table->columns[i] = tap.index;
        ((uint*)table->weights)[i] = right << 16 | (right == 0 ? 65535 : 65536 - right);
    }
    for (int i = 0; i < STRIP_WIDTH; ++i) {
        ((uint*)table->window_indices)[i] =
            (table->columns[i] - table->columns[i & ~3]) * 0x02020202u + 0x03020100u;
    }
}

// Fills `blended` with output row `y` at the source columns from `first` to `last`.
INLINE void blend_source_rows(const kernel_context* ctx, real* blended, int first, int last,
                              int y) {
    const image_descriptor* source = &ctx->uniforms->source;
    const axis_tap tap = locate_on_axis(ctx->uniforms->y_map, y, source->height);
    const int lower_row = tap.index + (tap.fraction > 0);
    const int next_row = tap.index + (int)(ctx->uniforms->y_map[0] + 0.5f);
    NO_UNROLL for (int v = 0, x = first; x <= last && x < source->width; ++v, x += LANES) {
        prefetch_source(ctx, x, next_row);
        prefetch_source(ctx, x, next_row + 1);
        const pixel upper = read_resize_input(ctx, x, tap.index),
                    lower = read_resize_input(ctx, x, lower_row);
        EACH_CHANNEL(i, SAMPLED_CHANNELS) {
            blended[i * BLENDED_VECTORS + v] =
                weigh(upper.c[i], 1 - tap.fraction) + weigh(lower.c[i], tap.fraction);
        }
    }
}

// Copies the two elements of each output from `begin` to `end` to `pairs`. `blended` starts at the
// source column `first`. An element past the image has the weight 0.
INLINE void gather_resize_pairs(const resize_columns* table, const real* blended, int first,
                                int begin, int end, bool fits_windows_of_8, element_pairs* pairs) {
    const ushort* elements = (const ushort*)blended - first;
#ifdef shuffle_halves
    typedef uint unaligned_uint4 __attribute__((ext_vector_type(4), aligned(1)));
    NO_UNROLL for (; fits_windows_of_8 && begin < end; begin += 8)
        EACH_CHANNEL(i, SAMPLED_CHANNELS) {
        const ushort* channel = elements + i * BLENDED_VECTORS * LANES;
        const uint8 windows =
            (uint8)(*(const unaligned_uint4*)(channel + table->columns[begin]),
                    *(const unaligned_uint4*)(channel + table->columns[begin + 4]));
        ((uint8*)(pairs + i * VECTOR_COUNT))[begin / 8] =
            shuffle_halves(windows, ((const uint8*)table->window_indices)[begin / 8]);
    }
#endif
    NO_UNROLL for (; begin < end; ++begin) EACH_CHANNEL(i, SAMPLED_CHANNELS) {
        const ushort* left = elements + i * BLENDED_VECTORS * LANES + table->columns[begin];
        ((uint*)(pairs + i * VECTOR_COUNT))[begin] = left[0] | (uint)left[1] << 16;
    }
}

INLINE real blend_resize_pairs(element_pairs pairs, element_pairs weights) {
#ifdef NATIVE_VECTORS
    const real low = __builtin_astype(multiply_high_unsigned(__builtin_astype(pairs.lo, real),
                                                             __builtin_astype(weights.lo, real)),
                                      real);
    const real high = __builtin_astype(multiply_high_unsigned(__builtin_astype(pairs.hi, real),
                                                              __builtin_astype(weights.hi, real)),
                                       real);
    return __builtin_shufflevector(low, high, LIST_LANES(SAMPLE_INDEX, 0, 2, 0, 0)) +
           __builtin_shufflevector(low, high, LIST_LANES(SAMPLE_INDEX, 0, 2, 1, 0));
#else
    return CONVERT(ushort, ((pairs & 0xffffu) * (weights & 0xffffu) >> 16) +
                               ((pairs >> 16) * (weights >> 16) >> 16));
#endif
}

INLINE void resize_strip(const kernel_context* ctx, strip_state* strip, int x, int top) {
    const int count = get_lane_count(ctx, x) < STRIP_WIDTH ? get_lane_count(ctx, x) : STRIP_WIDTH;
    resize_columns table;
    locate_resize_columns(ctx, &table, x, count);
    // After an update, the gain may be so large that the buffer holds only a part of the strip.
    const float gain = ctx->uniforms->x_map[0];
    const bool fits_one_chunk = gain >= 0 && gain <= 2;
    const int chunk_width = fits_one_chunk ? STRIP_WIDTH
                                           : 1 + (int)((STRIP_WIDTH - 2) / (gain > 1    ? gain
                                                                            : gain < -1 ? -gain
                                                                                        : 1));
    bool fits_windows_of_8 = fits_one_chunk;
    for (int i = 0; i < STRIP_WIDTH; i += 4) {
        fits_windows_of_8 &= table.columns[i + 3] - table.columns[i] <= 6;
    }
    real blended[SAMPLED_CHANNELS * BLENDED_VECTORS];
    element_pairs pairs[SAMPLED_CHANNELS * VECTOR_COUNT];
    NO_UNROLL for (int y = top; y < top + get_tile_height(ctx) && y < ctx->uniforms->target.height;
                   ++y) {
        NO_UNROLL for (int begin = 0; begin < count; begin += chunk_width) {
            const int end = begin + chunk_width < count ? begin + chunk_width : count;
            // An even column starts a unit of subsampled chroma.
            const int first = table.columns[gain < 0 ? end - 1 : begin] & ~1;
            blend_source_rows(ctx, blended, first, table.columns[gain < 0 ? begin : end - 1] + 1,
                              y);
            gather_resize_pairs(&table, blended, first, begin, end, fits_windows_of_8, pairs);
        }
        FOR_EACH_VECTOR(v) {
            pixel p = make_uniform_pixel(0);
            EACH_CHANNEL(i, SAMPLED_CHANNELS) {
                p.c[i] = blend_resize_pairs(pairs[i * VECTOR_COUNT + v], table.weights[v]);
            }
            emit_pixels(ctx, strip, v, x, y, p);
        }
    }
}
