// Weighted sums of source pixels.

enum { interpolation_nearest, interpolation_linear, interpolation_cubic, interpolation_area };

#define IS_WEIGHTED_SAMPLING (INTERPOLATION >= interpolation_cubic)

INLINE pixel add_weighted(pixel sum, pixel p, real weight) {
    EACH_CHANNEL(i, SAMPLED_CHANNELS) {
        // A pixel without weight may be NaN, and must not count.
        sum.c[i] +=
            SOURCE_DEPTH == depth_8u ? p.c[i] * weight : (weight != 0.0f ? p.c[i] * weight : 0.0f);
    }
    return sum;
}

// A sum starts at -0, so that the compiler can drop the first addition.
#define EMPTY_SUM make_uniform_pixel(-0.0f)

// Between equal integers this returns exactly that integer, which a sum of products may not.
INLINE pixel blend_pixels(pixel from, pixel to, real fraction) {
    if (SOURCE_DEPTH == depth_16f || SOURCE_DEPTH == depth_32f) {
        return add_weighted(add_weighted(EMPTY_SUM, from, 1.0f - fraction), to, fraction);
    }
    EACH_CHANNEL(i, SAMPLED_CHANNELS) {
        from.c[i] = lerp(from.c[i], to.c[i], fraction);
    }
    return from;
}

// decode_scaled() returns pixels in a scale of its own, their weights count in WEIGHT_UNIT, and
// unscale_sum() converts the weighted sum back. With USE_SUBNORMAL_DECODE a byte needs no
// conversion: bits below 2^24 are a float already, in units of 2^-149.
#define WEIGHT_UNIT (USE_SUBNORMAL_DECODE ? 0x1p100f : 1.0f)

INLINE pixel decode_scaled(const kernel_context* ctx, component_units units, whole x) {
    if (!USE_SUBNORMAL_DECODE) {
        return decode_source(ctx, units, x);
    }
    pixel p = make_uniform_pixel(0.0f);
    EACH_CHANNEL(i, SOURCE_CHANNELS) {
        const channel_location location = get_source_channel(i);
        const vuint unit = units.of[location.component];
        p.c[i] =
            REINTERPRET(float, location.byte == 3 ? unit >> 24 : unit & 0xffu << 8 * location.byte);
    }
    return p;
}

INLINE pixel unscale_sum(pixel sum) {
    EACH_CHANNEL(i, USE_SUBNORMAL_DECODE ? SOURCE_CHANNELS : 0) {
        sum.c[i] *= 0x1p49f / (1 << 8 * (get_source_channel(i).byte % 3));
    }
    return sum;
}

// Keys' kernel with a = -0.75, in factors that are exactly 0 at the other pixels.
INLINE real get_cubic_weight(real offset) {
    const real d = vabs(offset);
    return (d - 1.0f) *
           (d < 1.0f ? (1.25f * d - 1.0f) * d - 1.0f : -0.75f * (d - 2.0f) * (d - 2.0f));
}

// Cubic and area sampling weigh the pixels from get_first_tap() on, while is_tap_in_range() holds.
// An area box is `width` pixels wide, which is also the sum of its weights.
INLINE real get_first_tap(real at, real width) {
    return vfloor(INTERPOLATION == interpolation_cubic ? at - 1.0f : at - 0.5f * width + 0.5f);
}

INLINE bool is_tap_in_range(real first, int tap, real at, real width) {
    return INTERPOLATION == interpolation_cubic
               ? tap < 4
               : any_lane(first + (float)tap - at < 0.5f * width + 0.5f);
}

INLINE real get_tap_weight(real offset, real width) {
    return INTERPOLATION == interpolation_cubic
               ? get_cubic_weight(offset)
               : vclamp(0.5f * width + 0.5f - vabs(offset), 0.0f, 1.0f);
}
