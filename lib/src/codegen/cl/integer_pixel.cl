// The definitions that replace those for floats in a kernel that computes in integers. ELEMENT is
// uchar or ushort, and its lowest FRACTION_BITS bits are the fraction of a value.

#if LANES > 16
typedef char VECTOR_TYPE(char) __attribute__((ext_vector_type(LANES)));
typedef uchar VECTOR_TYPE(uchar) __attribute__((ext_vector_type(LANES)));
typedef short VECTOR_TYPE(short) __attribute__((ext_vector_type(LANES)));
typedef ushort VECTOR_TYPE(ushort) __attribute__((ext_vector_type(LANES)));
typedef uint VECTOR_TYPE(uint) __attribute__((ext_vector_type(LANES)));
typedef int VECTOR_TYPE(int) __attribute__((ext_vector_type(LANES)));
#endif
typedef ELEMENT scalar;
typedef VECTOR_TYPE(ELEMENT) real;
typedef VECTOR_TYPE(uint) element_pairs;   // Two 16-bit values in each lane.
typedef VECTOR_TYPE(SIGNED_ELEMENT) mask;  // The result of a comparison.

// CONVERT for a `type` that is a macro.
#define CONVERT_TO(type, value) CONVERT(type, value)

// The coordinates wrap around, which preserves what is_odd() needs.
INLINE position make_position(int x, int y) {
    real lane_indices;
    EACH_LANE(lane) {
        LANE(scalar, lane_indices, lane) = lane;
    }
    const position p = {(scalar)x + lane_indices, (real)((scalar)y)};
    return p;
}

INLINE mask is_odd(real coordinate, float offset) {
    return ((coordinate + (scalar)offset) & (scalar)1) != (scalar)0;
}

// Rounds and saturates `value`.
INLINE real to_element(float value) {
    const float biased = value * (1 << FRACTION_BITS) + 0.5f, max_value = (scalar)-1;
    return (real)((scalar)(biased > max_value ? max_value : biased > 0 ? biased : 0));
}

INLINE real vmax(real value, real bound) {
    return value > bound ? value : bound;
}

INLINE real vmin(real value, real bound) {
    return value < bound ? value : bound;
}

// The high halves of products, and rounded means, of 16-bit integers. LLVM often misses the
// instructions for those, so on x86 they are named, for each half of the vector.
#if defined(NATIVE_VECTORS) && ((LANES == 32 && defined(__AVX2__)) || defined(__AVX512BW__))
#define APPLY_TO_HALVES(builtin, a, b)                                                   \
    __builtin_shufflevector(builtin(REINTERPRET(short, a).lo, REINTERPRET(short, b).lo), \
                            builtin(REINTERPRET(short, a).hi, REINTERPRET(short, b).hi), \
                            LIST_LANES(SAMPLE_INDEX, 0, 1, 0, 0))
#if LANES == 32
#define multiply_high(a, b) APPLY_TO_HALVES(__builtin_ia32_pmulhw256, a, b)
#define multiply_high_unsigned(a, b) APPLY_TO_HALVES(__builtin_ia32_pmulhuw256, a, b)
#define average_unsigned(a, b) APPLY_TO_HALVES(__builtin_ia32_pavgw256, a, b)
#else
#define multiply_high(a, b) APPLY_TO_HALVES(__builtin_ia32_pmulhw512, a, b)
#define multiply_high_unsigned(a, b) APPLY_TO_HALVES(__builtin_ia32_pmulhuw512, a, b)
#define average_unsigned(a, b) APPLY_TO_HALVES(__builtin_ia32_pavgw512, a, b)
#endif
#else
#define multiply_high(a, b) CONVERT(short, CONVERT(int, a) * CONVERT(int, b) >> 16)
#define multiply_high_unsigned(a, b) CONVERT(short, CONVERT(uint, a) * CONVERT(uint, b) >> 16)
#define average_unsigned(a, b) CONVERT(short, (CONVERT(int, a) + CONVERT(int, b) + 1) >> 1)
#endif

// The weight, from 0 to 1, is rounded to 16 fraction bits, and the product is truncated.
INLINE real weigh(real value, float weight) {
    const float biased = weight * 65536.0f + 0.5f;
    const real factor = (real)((scalar)(biased < 65535.0f ? biased : 65535.0f));
    return REINTERPRET(ushort, multiply_high_unsigned(value, factor));
}

INLINE real average(real a, real b) {
    return REINTERPRET(ushort, average_unsigned(a, b));
}

INLINE mask exceeds(real value, float level) {
    return level < 0 ? (mask)((SIGNED_ELEMENT)-1)
                     : value > to_element((int)(level < 1e6f ? level : 1e6f));
}

#define round_to_byte(value, is_integral) (value)

INLINE real lookup_byte(global const uchar* table, real value, bool is_integral) {
#if defined(shuffle_window) && LANES == 32
    // The low four bits select from each row of 16 bytes, and the high four bits select the row.
    const uint8 columns = __builtin_astype(value & (scalar)15, uint8);
    real rows[16];
    UNROLLED for (int row = 0; row < 16; ++row) {
        rows[row] = __builtin_astype(shuffle_window(table + 16 * row, columns), real);
    }
    UNROLLED for (int bit = 4; bit < 8; ++bit) {
        const mask is_odd_row = REINTERPRET(char, value << (7 - bit)) < (char)0;
        UNROLLED for (int row = 0; row < 8; ++row) if (row < 128 >> bit) {
            rows[row] = is_odd_row ? rows[2 * row + 1] : rows[2 * row];
        }
    }
    return rows[0];
#else
    real result;
    for (int lane = 0; lane < LANES; ++lane) {
        LANE(scalar, result, lane) = table[LANE(scalar, value, lane)];
    }
    return result;
#endif
}

// Returns the product of a chroma difference with 8 fraction bits and `weight`, with 5 fraction
// bits.
INLINE mask weigh_chroma(mask difference, float weight) {
    const mask factor = (mask)((short)(weight * 8192));
    return REINTERPRET(short, multiply_high(difference, factor));
}

// Converts a value with 5 fraction bits, clamped to [0, 255], to an element.
INLINE real clamp_decoded_color(mask value) {
    value = value > (short)0 ? value : (mask)((short)0);
    return REINTERPRET(ushort, value < (short)(255 << 5) ? value : (mask)((short)(255 << 5))) << 3;
}

// Converts YUV to BGR, with 5 fraction bits. `k` is as for the float version.
INLINE pixel convert_yuv_to_bgr(pixel p, const float* k) {
    const mask luma = REINTERPRET(short, weigh(p.c[0], k[0] / 8)) + (short)(k[1] * 32);
    const mask u = REINTERPRET(short, p.c[1] ^ (scalar)0x8000);
    const mask v = REINTERPRET(short, p.c[2] ^ (scalar)0x8000);
    p.c[0] = clamp_decoded_color(luma + weigh_chroma(u, k[2]));
    p.c[1] = clamp_decoded_color(luma + weigh_chroma(u, k[3]) + weigh_chroma(v, k[4]));
    p.c[2] = clamp_decoded_color(luma + weigh_chroma(v, k[5]));
    return p;
}

// LIST_LANES(f, n, a, b, c) is f(n, a, b, c), f(n + 1, a, b, c), ... for LANES values of n.
#define LIST_4(f, n, a, b, c) f(n, a, b, c), f(n + 1, a, b, c), f(n + 2, a, b, c), f(n + 3, a, b, c)
#define LIST_8(f, n, a, b, c) LIST_4(f, n, a, b, c), LIST_4(f, n + 4, a, b, c)
#define LIST_16(f, n, a, b, c) LIST_8(f, n, a, b, c), LIST_8(f, n + 8, a, b, c)
#define LIST_32(f, n, a, b, c) LIST_16(f, n, a, b, c), LIST_16(f, n + 16, a, b, c)
#define LIST_64(f, n, a, b, c) LIST_32(f, n, a, b, c), LIST_32(f, n + 32, a, b, c)
#define LIST_LANES EXPAND_AND_CONCAT(LIST_, LANES)

// The index of the sample of lane `lane`, in a row with a sample at `offset` in each `stride`. If
// `shift` is 1, two lanes share each sample.
#define SAMPLE_INDEX(lane, stride, offset, shift) (((lane) >> (shift)) * (stride) + (offset))

// Loads one channel for `lane_count` lanes, whose first has index `first_lane` in `samples`. The
// other lanes repeat the first.
INLINE real gather_samples(global const SOURCE_SAMPLE* samples, int stride, int offset, int shift,
                           int first_lane, int lane_count) {
    real result;
    NO_UNROLL for (int lane = 0; lane < LANES; ++lane) {
        const int index = first_lane + (lane < lane_count ? lane : 0);
        LANE(scalar, result, lane) = samples[SAMPLE_INDEX(index, stride, offset, shift)];
    }
    return result;
}

// The same for an entire vector whose `first_lane` is 0. The last three arguments are literals.
#ifdef NATIVE_VECTORS
#define LOAD_SAMPLES(samples, stride, offset, shift)                                             \
    ({                                                                                           \
        typedef SOURCE_SAMPLE span                                                               \
            __attribute__((ext_vector_type((LANES >> shift) * stride), aligned(1)));             \
        const span loaded = *(global const span*)(samples);                                      \
        CONVERT_TO(ELEMENT,                                                                      \
                   __builtin_shufflevector(loaded, loaded,                                       \
                                           LIST_LANES(SAMPLE_INDEX, 0, stride, offset, shift))); \
    })
#else
#define LOAD_SAMPLES(samples, stride, offset, shift) \
    gather_samples(samples, stride, offset, shift, 0, LANES)
#endif

// read_source() for a source that the kernel's flips mirror.
INLINE pixel read_mirrored(const kernel_context* ctx, int x, int y, int lane_count) {
    const image_descriptor* source = &ctx->uniforms->source;
    const int count = lane_count < LANES ? lane_count : LANES;
    const pixel loaded =
        read_unmirrored(ctx, ctx->uniforms->mirrors_x ? source->width - count - x : x,
                        ctx->uniforms->mirrors_y ? source->height - 1 - y : y, count);
    pixel p = loaded;
    EACH_CHANNEL(i, ctx->uniforms->mirrors_x ? SOURCE_CHANNELS : 0) {
        const real channel = loaded.c[i];
        real reversed;
        if (LIKELY(count == LANES)) {
            EACH_LANE(lane) {
                LANE(scalar, reversed, lane) = LANE(scalar, channel, LANES - 1 - lane);
            }
        } else {
            reversed = reverse_first_lanes(channel, count);
        }
        p.c[i] = reversed;
    }
    return p;
}

INLINE real reverse_first_lanes(real values, int count) {
    real reversed = values;
    NO_UNROLL for (int lane = 0; lane < count; ++lane) {
        LANE(scalar, reversed, lane) = LANE(scalar, values, count - 1 - lane);
    }
    return reversed;
}

// Interleaves the first `lane_count` lanes of `channel_count` vectors into `samples`.
INLINE void scatter_samples(global TARGET_SAMPLE* samples, const real* channels, int channel_count,
                            int lane_count) {
    EACH_CHANNEL(i, channel_count) {
        const real channel = channels[i];
        NO_UNROLL for (int lane = 0; lane < LANES && lane < lane_count; ++lane) {
            samples[lane * channel_count + i] = LANE(scalar, channel, lane);
        }
    }
}

// The same for entire vectors. `channel_count` is a literal.
#ifdef NATIVE_VECTORS
#define INTERLEAVED_INDEX(n, count, b, c) ((n) % (count) * LANES + (n) / (count))
#define INTERLEAVED_1(count) LIST_LANES(INTERLEAVED_INDEX, 0, count, 0, 0)
#define INTERLEAVED_2(count) INTERLEAVED_1(count), LIST_LANES(INTERLEAVED_INDEX, LANES, count, 0, 0)
#define INTERLEAVED_3(count) \
    INTERLEAVED_2(count), LIST_LANES(INTERLEAVED_INDEX, 2 * LANES, count, 0, 0)
#define INTERLEAVED_4(count) \
    INTERLEAVED_3(count), LIST_LANES(INTERLEAVED_INDEX, 3 * LANES, count, 0, 0)
#define CONCATENATE_SAMPLES(a, b)                                                       \
    __builtin_shufflevector(CONVERT_TO(TARGET_SAMPLE, a), CONVERT_TO(TARGET_SAMPLE, b), \
                            LIST_LANES(SAMPLE_INDEX, 0, 1, 0, 0),                       \
                            LIST_LANES(SAMPLE_INDEX, LANES, 1, 0, 0))
#define STORE_SAMPLES(samples, channels, channel_count)                                        \
    {                                                                                          \
        typedef TARGET_SAMPLE span                                                             \
            __attribute__((ext_vector_type(channel_count * LANES), aligned(1)));               \
        *(global span*)(samples) = __builtin_shufflevector(                                    \
            CONCATENATE_SAMPLES((channels)[0], (channels)[1 % channel_count]),                 \
            CONCATENATE_SAMPLES((channels)[2 % channel_count], (channels)[3 % channel_count]), \
            INTERLEAVED_##channel_count(channel_count));                                       \
    }
#else
#define STORE_SAMPLES(samples, channels, channel_count) \
    scatter_samples(samples, channels, channel_count, LANES)
#endif
