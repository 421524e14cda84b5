// Replaces the definitions that address the source, if its samples are packed. A row consists of
// blocks of BLOCK_BYTES bytes, each with BLOCK_SAMPLES samples of PACKED_BITS bits.

enum { packing_csi2 = 1, packing_pfnc, packing_gige };

// A sample is the `high_byte` of its block, followed by the bits from `low_bit` on. In PFNC's
// packing those bits are the entire sample.
typedef struct {
    int high_byte, low_bit;
} packed_location;

#define LOW_BIT_COUNT (PACKING == packing_pfnc ? PACKED_BITS : PACKED_BITS - 8)

// Locates sample `index` relative to the first block.
INLINE packed_location locate_packed_sample(int index) {
    const int start = (uint)index / BLOCK_SAMPLES * BLOCK_BYTES, i = (uint)index % BLOCK_SAMPLES;
    const packed_location csi2 = {start + i, 8 * (start + BLOCK_SAMPLES) + i * LOW_BIT_COUNT};
    const packed_location gige = {start + 2 * i, 8 * (start + 1) + 4 * i};
    const packed_location pfnc = {start, 8 * start + i * PACKED_BITS};
    return PACKING == packing_csi2 ? csi2 : PACKING == packing_gige ? gige : pfnc;
}

// Returns the block that holds the pixel (`x`, `y`) of the source window.
INLINE global const uchar* get_block_address(const kernel_context* ctx, int x, int y) {
    const image_descriptor* source = &ctx->uniforms->source;
    return ctx->source + source->offset[0] + (uint)(y + source->y) * source->pitch[0] +
           (uint)(x + source->x) / BLOCK_SAMPLES * BLOCK_BYTES;
}

// Returns sample `index` from `block` on. It reads only the bytes of that sample.
INLINE uint load_packed_sample(global const uchar* block, int index) {
    const packed_location location = locate_packed_sample(index);
    const int shift = location.low_bit % 8;
    uint bits = 0;
    UNROLLED for (int byte = 0; byte < 3; ++byte) if (8 * byte < shift + LOW_BIT_COUNT) {
        bits += (uint)block[location.low_bit / 8 + byte] << 8 * byte;
    }
    const uint low = bits >> shift & (1u << LOW_BIT_COUNT) - 1;
    return PACKING == packing_pfnc ? low : low + ((uint)block[location.high_byte] << LOW_BIT_COUNT);
}

INLINE uint load_sample_at(const kernel_context* ctx, int x, int y) {
    return load_packed_sample(get_block_address(ctx, x, y),
                              (uint)(x + ctx->uniforms->source.x) % BLOCK_SAMPLES);
}

// Returns the first LANES samples from `block` on. A CPU may read the bytes of 16 further samples.
INLINE vuint load_packed_samples(global const uchar* block) {
    vuint samples;
#ifdef shuffle_window
    // Each lane receives the three bytes from its low bits on, and then its high byte.
    uint8 indices, shifts;
    UNROLLED for (int lane = 0; lane < 8; ++lane) {
        const packed_location location = locate_packed_sample(lane);
        indices[lane] = location.low_bit / 8 * 0x010101 + 0x020100 + (location.high_byte << 24);
        shifts[lane] = location.low_bit % 8;
    }
    UNROLLED for (int part = 0; part < LANES / 8; ++part) {
        const uint8 bytes = shuffle_window(block + part * 8 / BLOCK_SAMPLES * BLOCK_BYTES, indices);
        const uint8 low = bytes >> shifts & (1u << LOW_BIT_COUNT) - 1;
        const uint8 values = PACKING == packing_pfnc ? low : low | bytes >> 24 << LOW_BIT_COUNT;
        UNROLLED for (int lane = 0; lane < 8; ++lane) {
            LANE(uint, samples, 8 * part + lane) = values[lane];
        }
    }
#else
    EACH_LANE(lane) {
        LANE(uint, samples, lane) = load_packed_sample(block, lane);
    }
#endif
    return samples;
}

INLINE bool is_source_aligned(const kernel_context* ctx) {
    return LANES >= BLOCK_SAMPLES && (uint)ctx->uniforms->source.x % BLOCK_SAMPLES == 0;
}

INLINE component_units load_components(const kernel_context* ctx, int x, int y, int lane_count) {
    const image_descriptor* source = &ctx->uniforms->source;
    component_units units;
    if (LIKELY(ctx->is_aligned || ((uint)(x + source->x) % BLOCK_SAMPLES == 0 &&
                                   source->width - x >= (LANES < 8 ? LANES : LANES + 16)))) {
        units.of[0] = load_packed_samples(get_block_address(ctx, x, y));
        return units;
    }
    vuint samples;
    EACH_LANE_SCATTERED(lane) {
        LANE(uint, samples, lane) = load_sample_at(ctx, x + (lane < lane_count ? lane : 0), y);
    }
    units.of[0] = samples;
    return units;
}

INLINE pixel gather_pixels(const kernel_context* ctx, whole x, whole y) {
    component_units units;
    EACH_LANE_SCATTERED(lane) {
        LANE(uint, units.of[0], lane) = load_sample_at(ctx, LANE(int, x, lane), LANE(int, y, lane));
    }
    return decode_source(ctx, units, x);
}

INLINE void prefetch_source(const kernel_context* ctx, int x, int y) {
    PREFETCH(get_block_address(ctx, x, y));
}
