// Fast elementary functions on vectors. OpenCL's built-in functions are accurate to the last bits
// over their entire domain, and cost several times as much. The polynomials are least-squares fits
// with float precision.

// Adding 1.5 * 2^23 rounds a float to an integer, since the sum has no fraction bits. This is valid
// for magnitudes below 2^22.
#define ROUNDING_BIAS 12582912.0f

// These return `bound` if `value` is NaN. Each is one instruction, in the spelling that its device
// needs.
#ifdef CLANG_VECTORS
INLINE real vmax(real value, real bound) {
    return value > bound ? value : bound;
}
INLINE real vmin(real value, real bound) {
    return value < bound ? value : bound;
}
#else
#define vmax(value, bound) fmax(value, (real)(bound))
#define vmin(value, bound) fmin(value, (real)(bound))
#endif

INLINE real vclamp(real value, float low, float high) {
    return vmin(vmax(value, (real)(low)), (real)(high));
}

// Returns the sine of `angle`, which must be from -pi to pi.
INLINE real lane_sin(real angle) {
    const real s = angle * angle;
    real series = 1.351943338e-10f * s - 2.470024830e-8f;
    series = (series * s + 2.753257447e-6f) * s - 1.984036131e-4f;
    series = (series * s + 8.333317278e-3f) * s - 0.1666666564f;
    return series * s * angle + angle;
}

// Returns the cosine of `angle`, which must be from -pi to pi.
INLINE real lane_cos(real angle) {
    return lane_sin(M_PI_2_F - (angle < 0.0f ? -angle : angle));
}

// Returns atan2(y, x). `y` must not be negative.
INLINE real lane_atan2(real y, real x) {
    const real abs_x = x < 0.0f ? -x : x;
    const mask is_steep = y > abs_x;
    const real t = (is_steep ? abs_x : y) * lane_reciprocal(is_steep ? y : abs_x);
    const real s = t * t;
    real series = 0.00289480986f;
    series = series * s - 0.0162631992f;
    series = series * s + 0.0430394026f;
    series = series * s - 0.0753739785f;
    series = series * s + 0.106589405f;
    series = series * s - 0.142092264f;
    series = series * s + 0.199935425f;
    series = series * s - 0.333331424f;
    series = series * s + 1.0f;
    const real octant_angle = t * series;
    const real quadrant_angle = is_steep ? M_PI_2_F - octant_angle : octant_angle;
    return x < 0.0f ? M_PI_F - quadrant_angle : quadrant_angle;
}

// Returns pow(base, exponent) for a positive `exponent`, or 0 if `base` is NaN or below FLT_MIN.
INLINE real lane_power(real base, float exponent) {
#ifdef cl_nv_pragma_unroll
    // NVIDIA documents an error of about 2^-22 for these native functions.
    return native_exp2(exponent * native_log2(fmax(base, 0.0f)));
#else
    // Decompose `base` as 2^base_exponent * (1 + t), with 1 + t between sqrt(1/2) and sqrt(2).
    const vuint biased_bits = REINTERPRET(uint, base) - as_uint(M_SQRT1_2_F);
    const whole base_exponent = REINTERPRET(int, biased_bits) >> 23;
    const real t = REINTERPRET(float, REINTERPRET(uint, base) - (biased_bits & 0xff800000u)) - 1.0f;
    real log2_series = -0.143025803f;
    log2_series = log2_series * t + 0.23571844f;
    log2_series = log2_series * t - 0.250497908f;
    log2_series = log2_series * t + 0.286884773f;
    log2_series = log2_series * t - 0.360064585f;
    log2_series = log2_series * t + 0.480932331f;
    log2_series = log2_series * t - 0.721357577f;
    log2_series = log2_series * t + 1.44269482f;
    const real log2_result = exponent * (CONVERT(float, base_exponent) + log2_series * t);
    // The low bits of `rounded` are the biased exponent of the result. A conversion to int would be
    // undefined if `log2_result` is out of range.
    const real rounded = log2_result + (ROUNDING_BIAS + 127.0f);
    const real fraction = log2_result - (rounded - (ROUNDING_BIAS + 127.0f));
    real exp2_series = 0.00132186749f;
    exp2_series = exp2_series * fraction + 0.00967170258f;
    exp2_series = exp2_series * fraction + 0.05550893f;
    exp2_series = exp2_series * fraction + 0.240222379f;
    exp2_series = exp2_series * fraction + 0.693146856f;
    exp2_series = exp2_series * fraction + 1.0f;
    const real result = exp2_series * REINTERPRET(float, REINTERPRET(uint, rounded) << 23);
    const mask is_zero = !(base >= FLT_MIN) || log2_result < -126.0f;
    return is_zero ? 0.0f : log2_result < 127.5f && base < INFINITY ? result : INFINITY;
#endif
}

// Returns lane_power() with an error below 0.0003 * max(result, 1) * (1 + max(log2(result), 0)),
// which is less than 0.1 level of an 8-bit result. It takes half the operations.
INLINE real lane_power_approximately(real base, float exponent) {
#ifdef cl_nv_pragma_unroll
    return lane_power(base, exponent);
#else
    const vuint biased_bits = REINTERPRET(uint, base) - as_uint(M_SQRT1_2_F);
    const real base_exponent = CONVERT(float, REINTERPRET(int, biased_bits) >> 23);
    const real t = REINTERPRET(float, REINTERPRET(uint, base) - (biased_bits & 0xff800000u)) - 1.0f;
    const real log2_series =
        (1.4422747f - 0.7242875f * t) + (0.5111116f - 0.3276281f * t) * (t * t);
    const real log2_result = vclamp(exponent * (base_exponent + log2_series * t), -125.0f, 125.0f);
    const real rounded = log2_result + ROUNDING_BIAS;
    const real f = log2_result - (rounded - ROUNDING_BIAS);
    const real exp2_series = (1.0f + 0.6932818f * f) + (0.2422031f + 0.0550115f * f) * (f * f);
    const vuint result = REINTERPRET(uint, exp2_series) + (REINTERPRET(uint, rounded) << 23);
    return base >= FLT_MIN ? REINTERPRET(float, result) : 0.0f;
#endif
}
