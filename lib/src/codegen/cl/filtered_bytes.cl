// A CPU's vertical filter for antialiased tiles of interleaved bytes. It multiplies pairs of rows
// by 16-bit weights before it separates the channels. Rounding those weights changes a result by at
// most 0.02 level.

#if defined(NATIVE_VECTORS) && defined(__AVX2__)
#define CAN_FILTER_BYTES \
    (LANES >= 8 && SAMPLES_STORED_BYTES && SOURCE_COMPONENT_COUNT == 1 && IS_FILTER_TRUNCATED)
#else
#define CAN_FILTER_BYTES 0
#endif

// Narrower images have few whole blocks, and sample positions that are more accurate than the
// weights.
#define MIN_BYTE_FILTER_WIDTH 128

// The rows whose weighted bytes are summed in 32 bits.
#define MAX_SUMMED_ROWS 128

#define FILTER_BLOCK_BYTES 64

// Adds the FILTER_BLOCK_BYTES weighted sums of `row_count` rows from `address` on to `results`,
// or stores them if `is_first`.
INLINE void filter_byte_block(global const uchar* address, ulong pitch, int row_count,
                              const short* weights, bool is_first, float* results) {
#if defined(NATIVE_VECTORS) && defined(__AVX2__)
    typedef uchar byte_vector __attribute__((ext_vector_type(32), aligned(1)));
    typedef int __attribute__((aligned(2), may_alias)) weight_pair;
#define PAIR_INDICES(i) i, i + 32, i + 1, i + 33, i + 2, i + 34, i + 3, i + 35
#define INTERLEAVE(a, b, i)                                                                   \
    __builtin_shufflevector(a, b, PAIR_INDICES(i), PAIR_INDICES(i + 4), PAIR_INDICES(i + 16), \
                            PAIR_INDICES(i + 20))
    int8 sums[FILTER_BLOCK_BYTES / 8] = {};
    NO_UNROLL for (int y = 0; y < row_count; y += 2, address += 2 * pitch) {
        global const uchar* next = y + 1 < row_count ? address + pitch : address;
        PREFETCH(address + row_count * pitch);
        PREFETCH(next + row_count * pitch);
        const short16 pair = __builtin_astype((int8)(*(const weight_pair*)(weights + y)), short16);
        UNROLLED for (int part = 0; part < FILTER_BLOCK_BYTES / 32; ++part) {
            const byte_vector a = ((global const byte_vector*)address)[part],
                              b = ((global const byte_vector*)next)[part];
            const byte_vector low = INTERLEAVE(a, b, 0), high = INTERLEAVE(a, b, 8), zero = 0;
            const byte_vector words[4] = {INTERLEAVE(low, zero, 0), INTERLEAVE(low, zero, 8),
                                          INTERLEAVE(high, zero, 0), INTERLEAVE(high, zero, 8)};
            UNROLLED for (int i = 0; i < 4; ++i) {
                sums[4 * part + i] +=
                    __builtin_ia32_pmaddwd256(__builtin_astype(words[i], short16), pair);
            }
        }
    }
#undef INTERLEAVE
#undef PAIR_INDICES
    // Each half of a sum holds four bytes from the same half of its part.
    UNROLLED for (int i = 0; i < FILTER_BLOCK_BYTES / 8; ++i) {
        const int8 first = sums[i / 4 * 4 + i % 2 * 2], second = sums[i / 4 * 4 + i % 2 * 2 + 1];
        const int8 ordered = i % 4 < 2 ? (int8)(first.lo, second.lo) : (int8)(first.hi, second.hi);
        const float8 sum = __builtin_convertvector(ordered, float8);
        ((float8*)results)[i] = LIKELY(is_first) ? sum : sum + ((float8*)results)[i];
    }
#endif
}

// Writes the row of the tile at the source position `at`, for the columns of `chunk`, to `columns`.
INLINE void filter_byte_row(const kernel_context* ctx, float at, int2 chunk, local real* columns) {
    const image_descriptor* source = &ctx->uniforms->source;
    const int2 taps = get_tap_range(at, at, ctx->uniforms->hints.footprint_y, source->height);
    const int vector_count = (chunk.y - chunk.x + LANES - 1) / LANES;
    const int byte_count = vector_count * LANES * SOURCE_CHANNELS;
    const int valid_count = (source->width - chunk.x) * SOURCE_CHANNELS;
    real sums[SOURCE_CHANNELS * CHUNK_WIDTH / LANES], total = 0.0f;
    float* const samples = (float*)sums;
    NO_UNROLL for (int y = taps.x; y < taps.y; y += MAX_SUMMED_ROWS) {
        const int row_count = taps.y - y < MAX_SUMMED_ROWS ? taps.y - y : MAX_SUMMED_ROWS;
        VECTOR_TYPE(short) weights[MAX_SUMMED_ROWS / LANES];
        NO_UNROLL for (int v = 0; v * LANES < row_count; ++v) {
            const real rounded = vround(32767.0f * get_row_weights(ctx, at, y + v * LANES));
            weights[v] = CONVERT(short, CONVERT(int, rounded));
            total += rounded;
        }
        global const uchar* const address =
            get_source_address(ctx, get_source_component(0), chunk.x, y);
        int byte = 0;
        NO_UNROLL for (; byte < byte_count && byte + FILTER_BLOCK_BYTES <= valid_count;
                       byte += FILTER_BLOCK_BYTES) {
            filter_byte_block(address + byte, source->pitch[0], row_count, (const short*)weights,
                              y == taps.x, samples + byte);
        }
        NO_UNROLL for (; byte < byte_count; ++byte) {
            int sum = 0;
            NO_UNROLL for (int i = 0; byte < valid_count && i < row_count; ++i) {
                sum += address[byte + i * source->pitch[0]] * ((const short*)weights)[i];
            }
            samples[byte] = y == taps.x ? sum : samples[byte] + sum;
        }
    }
    const float gain = 1.0f / sum_float_lanes(total);
    NO_UNROLL for (int v = 0; v < vector_count; ++v) {
        EACH_CHANNEL(i, SOURCE_CHANNELS) {
            real channel;
            EACH_LANE(lane) {
                const int index = lane * SOURCE_CHANNELS + i;
                const real part = sums[v * SOURCE_CHANNELS + index / LANES];
                LANE(float, channel, lane) = LANE(float, part, index % LANES);
            }
            columns[i * CHUNK_WIDTH / LANES + v] = channel * gain;
        }
    }
}
