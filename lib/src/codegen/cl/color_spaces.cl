// The transfer curve of sRGB, and the conversions of BGR to and from HSV and Lab. White is 1,
// unless it is a parameter.

// The input and the result are from 0 to `white`, which is 1, 255 or 65535. If `is_approximate`,
// the error is below 0.09 level of an 8-bit result.
INLINE real encode_srgb(real value, float white, bool is_approximate) {
    value = vmax(value, (real)(0.0f));
    // The curve lies below the line from their intersection on. The fit would exceed white.
    const real limited = vclamp(value, 0.0031308f * white, (is_approximate ? 0.999f : 1) * white);
    real curve;
    if (is_approximate) {  // A minimax fit, with `white` folded into its coefficients.
        const float gain = 1 / white, root_gain = white == 1     ? 1
                                                  : white == 255 ? 15.9687194f
                                                                 : 255.998047f;
        const real odd =
            (0.51730161f * root_gain * gain * gain * limited + 2.03157138f * root_gain * gain) *
                limited +
            1.51795058f * root_gain;
        const real even =
            (-1.62365522f * gain * limited - 1.40273496f) * limited - 0.0401096036f * white;
        curve = odd * lane_sqrt_approximately(limited) + even;
    } else {
        curve = vmin(1.055f * white * lane_power(limited * (1 / white), 1 / 2.4f) - 0.055f * white,
                     (real)(white));
    }
    return vmin(12.92f * value, curve);
}

INLINE real decode_srgb(real value) {
    value = vclamp(value, 0.0f, 1.0f);
    const real curve = vmin(lane_power((value + 0.055f) * (1 / 1.055f), 2.4f), (real)(1.0f));
    return value > 0.04045f ? curve : value * (1 / 12.92f);
}

// Hue is in degrees, and 0 for gray. The value keeps the scale of `p`, which may be any.
INLINE pixel convert_bgr_to_hsv(pixel p) {
    const real blue = p.c[0], green = p.c[1], red = p.c[2];
    const real value = vmax(vmax(blue, green), red), chroma = value - vmin(vmin(blue, green), red);
    const real difference = value == red ? green - blue : value == green ? blue - red : red - green;
    const real sector_center = value == red     ? (green < blue ? (real)(360.0f) : 0.0f)
                               : value == green ? (real)(120.0f)
                                                : 240.0f;
    p.c[0] = chroma > 0.0f ? sector_center + 60.0f * difference / chroma : 0.0f;
    p.c[1] = value > 0.0f ? chroma / value : 0.0f;
    p.c[2] = value;
    return p;
}

INLINE pixel convert_hsv_to_bgr(pixel p) {
    const real turns = p.c[0] * (1.0f / 360), value = p.c[2], chroma = value * p.c[1];
    EACH_CHANNEL(i, 3) {
        // A primary is full within a sixth of a turn from its hue, and absent beyond a third.
        const real offset = turns - (2 - i) / 3.0f;
        p.c[i] = value - chroma * vclamp(6.0f * vabs(offset - vround(offset)) - 1.0f, 0.0f, 1.0f);
    }
    return p;
}

// Returns `p` times the row-major 3x3 `matrix`.
INLINE pixel transform_color(const float* matrix, pixel p) {
    const pixel in = p;
    EACH_CHANNEL(i, 3) {
        p.c[i] =
            matrix[3 * i] * in.c[0] + matrix[3 * i + 1] * in.c[1] + matrix[3 * i + 2] * in.c[2];
    }
    return p;
}

// `to_xyz` maps linear BGR to XYZ, relative to the white point.
INLINE pixel convert_bgr_to_lab(pixel p, const float* to_xyz) {
    EACH_CHANNEL(i, 3) p.c[i] = decode_srgb(p.c[i]);
    pixel f = transform_color(to_xyz, p);
    EACH_CHANNEL(i, 3) {
        f.c[i] = f.c[i] > 216.0f / 24389 ? lane_power(f.c[i], 1.0f / 3)
                                         : f.c[i] * (841.0f / 108) + 4.0f / 29;
    }
    p.c[0] = 116.0f * f.c[1] - 16.0f;
    p.c[1] = 500.0f * (f.c[0] - f.c[1]);
    p.c[2] = 200.0f * (f.c[1] - f.c[2]);
    return p;
}

INLINE pixel convert_lab_to_bgr(pixel p, const float* from_xyz, bool is_approximate) {
    const real fy = (p.c[0] + 16.0f) * (1.0f / 116);
    const real f[3] = {fy + p.c[1] * (1.0f / 500), fy, fy - p.c[2] * (1.0f / 200)};
    EACH_CHANNEL(i, 3) {
        p.c[i] = f[i] > 6.0f / 29 ? f[i] * f[i] * f[i] : (f[i] - 4.0f / 29) * (108.0f / 841);
    }
    p = transform_color(from_xyz, p);
    EACH_CHANNEL(i, 3) p.c[i] = encode_srgb(p.c[i], 1, is_approximate);
    return p;
}
