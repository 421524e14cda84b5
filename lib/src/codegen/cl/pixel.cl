// Pixels of floats, their arithmetic, and the conversions between them and their stored bits.

typedef struct {
    real c[4];
} pixel;

typedef struct {
    real x, y;
} position;

enum { depth_8u = 0, depth_16u = 2, depth_16s = 3, depth_32f = 5, depth_16f = 7 };  // As in OpenCV.

// Returns the positions of the adjacent pixels from (`x`, `y`) on.
INLINE position make_position(int x, int y) {
    const position row = {(float)x + get_lane_indices(), (real)((float)y)};
    const position column = {(real)((float)x), (float)y + get_lane_indices()};
    return HAS_VERTICAL_LANES ? column : row;
}

INLINE real to_element(float value) {
    return (real)(value);
}

INLINE pixel make_uniform_pixel(float value) {
    const pixel p = {{to_element(value), to_element(value), to_element(value), to_element(value)}};
    return p;
}

// As a macro, the product fuses with the addition that follows it.
#define weigh(value, weight) ((value) * (weight))

INLINE real average(real a, real b) {
    return (a + b) * 0.5f;
}

INLINE mask exceeds(real value, float level) {
    return value > level;
}

// Returns true where the integer `coordinate + offset` is odd.
INLINE mask is_odd(real coordinate, float offset) {
    return (CONVERT(int, coordinate + offset) & 1) != 0;
}

INLINE real vabs(real value) {
    return REINTERPRET(float, REINTERPRET(uint, value) & 0x7fffffffu);
}

INLINE real vround(real value) {
    return (value + ROUNDING_BIAS) - ROUNDING_BIAS;
}

INLINE real vfloor(real value) {
    const real nearest = vround(value);
    return nearest > value ? nearest - 1.0f : nearest;
}

INLINE real lerp(real from, real to, real fraction) {
    return from + (to - from) * fraction;
}

// Interpolates linearly in a table of floats, or of 256 bytes, at `index` from 0 to `last_index`.
INLINE real interpolate_table(global const void* table, bool has_bytes, real index,
                              float last_index) {
    index = vclamp(index, 0.0f, last_index);
    const whole lower = CONVERT(int, index);
    const real fraction = index - CONVERT(float, lower);
    const real first = has_bytes ? gather_byte(table, lower) : gather(table, lower);
    if (!any_lane(fraction > 0.0f)) {
        return first;
    }
    // Adding a comparison to `lower` would be shorter, but Oclgrind evaluates it as 255.
    const whole upper = CONVERT(int, vmin(index - fraction + 1.0f, (real)(last_index)));
    const real second = has_bytes ? gather_byte(table, upper) : gather(table, upper);
    return fraction > 0.0f ? lerp(first, second, fraction) : first;
}

// Returns the 8-bit level that is nearest to `value`.
INLINE real round_to_byte(real value, bool is_integral) {
    return is_integral ? value : vround(vclamp(value, 0.0f, 255.0f));
}

// Maps the 8-bit level `value` through a `table` of 256 bytes.
INLINE real lookup_byte(global const uchar* table, real value, bool is_integral) {
    return is_integral ? gather_byte(table, CONVERT(int, value))
                       : interpolate_table(table, true, value, 255.0f);
}

// decode_byte() without a conversion, which has half the throughput of an addition on a GPU. The
// byte becomes the lowest bits of the float 2^23.
INLINE real decode_permuted_byte(vuint word, int byte) {
    vuint biased;
    EACH_LANE(lane) {
        LANE(uint, biased, lane) =
            permute_bytes(LANE(uint, word, lane), 0x4b000000u, 0x7440 + byte);
    }
    return REINTERPRET(float, biased) - 0x1p23f;
}

// Returns byte number `byte` of each lane of `word`.
INLINE real decode_byte(vuint word, int byte) {
#ifndef CLANG_VECTORS
    // On a GPU a multiplication, which often fuses, is cheaper than a shift.
    if (byte < 3) {
        return CONVERT(float, REINTERPRET(int, word & (0xffu << (8 * byte)))) *
               (1.0f / (1 << (8 * byte)));
    }
#endif
    return CONVERT(float, REINTERPRET(int, (word >> (8 * byte)) & 0xffu));
}

INLINE real decode_half(vuint unit) {
    const VECTOR_TYPE(ushort) halves = CONVERT(ushort, unit);
    return VECTOR_TYPE(vload_half)(0, (const half*)&halves);
}

// Rounds a value in the range of 8 or 16 bits to the nearest integer.
INLINE vuint encode_integer(real value) {
    return REINTERPRET(uint, value + ROUNDING_BIAS) - as_uint(ROUNDING_BIAS);
}

// Rounds and saturates to the bits of a signed byte. NaN becomes 0.
INLINE vuint encode_signed_byte(real value) {
    return encode_integer(value == value ? vclamp(value, -128.0f, 127.0f) : 0.0f) & 0xffu;
}

INLINE vuint encode_half(real value) {
    VECTOR_TYPE(ushort) halves;
    VECTOR_TYPE(vstore_half)(value, 0, (half*)&halves);
    return CONVERT(uint, halves);
}

// Clamps each channel to the range of `depth`. For integers, NaN becomes 0.
INLINE pixel saturate(pixel p, int depth) {
    EACH_CHANNEL(i, depth == depth_8u || depth == depth_16u ? 4 : 0) {
        p.c[i] = vclamp(p.c[i], 0.0f, depth == depth_8u ? 255.0f : 65535.0f);
    }
    return p;
}

// Returns a saturated pixel as a format of `depth` would hold it.
INLINE pixel round_to_depth(pixel p, int depth) {
    EACH_CHANNEL(i, depth == depth_32f ? 0 : 4) {
        p.c[i] = depth == depth_16f ? decode_half(encode_half(p.c[i])) : vround(p.c[i]);
    }
    return p;
}
