// Encoding of YUV targets.

// Each row of `k` holds the weights of B, G and R, and an offset, for Y, U and V.
INLINE pixel convert_bgr_to_yuv(pixel bgr, const float* k) {
    pixel yuv = bgr;
    EACH_CHANNEL(i, 3) {
        yuv.c[i] =
            k[4 * i + 3] + k[4 * i] * bgr.c[0] + k[4 * i + 1] * bgr.c[1] + k[4 * i + 2] * bgr.c[2];
    }
    return yuv;
}

// For each two adjacent pixels, returns the sum of their `first` values, and then the sum of their
// `second` values.
INLINE real sum_pixel_pairs(const real* first, const real* second, int v) {
#if LANES == 1
    return v == 0 ? first[0] + first[VECTOR_COUNT - 1] : second[0] + second[VECTOR_COUNT - 1];
#else
    const mask is_second = (CONVERT(int, get_lane_indices()) & 1) != 0;
    return (is_second ? second[v] : first[v]) + shuffle_xor(is_second ? first[v] : second[v], 1);
#endif
}

// Stores the 4:2:0 chroma of the strip at (`x`, `y`). `first` and `second` hold the sums of two
// rows of the chroma channels, in the order of memory.
INLINE void store_chroma(const kernel_context* ctx, const real* first, const real* second,
                         bool is_interleaved, int x, int y) {
    FOR_EACH_VECTOR(v) {
        const vuint means =
            encode_integer(vmin(0.25f * sum_pixel_pairs(first, second, v), (real)(255.0f)));
        const int vector_x = x + v * LANES, lane_count = get_lane_count(ctx, vector_x);
        if (is_interleaved) {
            store_channels(get_target_address(ctx, get_target_component(1), x, y) + v * LANES, 1, 1,
                           get_known_alignment(ctx, 1), lane_count, &means);
        } else {
            EACH_LANE(lane) if (lane < lane_count) {
                const component_layout c = get_target_component(1 + (v * LANES + lane) % 2);
                *get_target_address(ctx, c, vector_x + lane, y) = LANE(uint, means, lane);
            }
        }
    }
}
