// Antialiasing filters, as Pillow defines them: a kernel that is stretched by the footprint of an
// output pixel, with normalized weights.

// The values of INTERPOLATION that follow those in weights.cl.
enum { antialiased_lanczos = 4, antialiased_linear, antialiased_cubic };

#define FILTER_SUPPORT \
    (INTERPOLATION == antialiased_lanczos ? 3.0f : INTERPOLATION == antialiased_cubic ? 2.0f : 1.0f)

// With a replicated border, the filter ends at the edges of the source.
#define IS_FILTER_TRUNCATED (SOURCE_BORDER == border_replicate)

// Returns how far beyond the source's outermost pixels a position may lie.
INLINE float get_antialias_margin(const kernel_context* ctx) {
    return IS_FILTER_TRUNCATED ? 0.5f : FILTER_SUPPORT * ctx->uniforms->hints.max_filter_width;
}

// `offset` counts footprints.
INLINE real evaluate_filter(real offset) {
    const real d = vabs(offset);
    if (INTERPOLATION == antialiased_linear) {
        return vmax(1.0f - d, (real)(0.0f));
    }
    if (INTERPOLATION == antialiased_cubic) {  // Keys' kernel with a = -0.5.
        const real tail = vmax(2.0f - d, (real)(0.0f));
        return (d - 1.0f) * (d < 1.0f ? (1.5f * d - 1.0f) * d - 1.0f : -0.5f * tail * tail);
    }
    // `window` is a minimax fit of sinc(d / 3), from which the triple-angle formula gives sinc(d).
    const real u = d * d * (1.0f / 9);
    real window = 0.000125835566f * u - 0.0023158466f;
    window = ((window * u + 0.0261275235f) * u - 0.190744775f) * u + 0.811741258f;
    window = (window * u - 1.64493399f) * u + 1.0f;
    const real square = window * window;
    return d < 3.0f ? square * (1.0f - 4 * M_PI_F * M_PI_F / 3 * u * square) : 0.0f;
}

// Returns the weight of the pixels at the integers `taps`, on an axis of `size` pixels.
INLINE real get_filter_weight(real taps, real at, real inverse_footprint, int size) {
    const real weight = evaluate_filter((taps - at) * inverse_footprint);
    return IS_FILTER_TRUNCATED ? (taps >= 0.0f && taps < (float)size ? weight : 0.0f) : weight;
}

// Filters around `p` under any warp. `output` holds the output positions that were mapped to `p`.
INLINE pixel sample_antialiased(const kernel_context* ctx, position p, position output) {
    const image_descriptor* source = &ctx->uniforms->source;
    const position footprint = get_footprint(ctx, output);
    const position gain = {1.0f / footprint.x, 1.0f / footprint.y};
    const position radius = {FILTER_SUPPORT * footprint.x, FILTER_SUPPORT * footprint.y};
    const real left = vfloor(p.x - radius.x) + 1.0f;
    pixel sum = EMPTY_SUM;
    real total = 0.0f;
    for (real y = vfloor(p.y - radius.y) + 1.0f; any_lane(y - p.y < radius.y); y += 1.0f) {
        pixel line = EMPTY_SUM;
        real line_total = 0.0f;
        for (real x = left; any_lane(x - p.x < radius.x); x += 1.0f) {
            const real across = get_filter_weight(x, p.x, gain.x, source->width);
            line = add_weighted(line, gather_with_border(ctx, x, y), across);
            line_total += across;
        }
        const real down = get_filter_weight(y, p.y, gain.y, source->height);
        sum = add_weighted(sum, line, down);
        total += line_total * down;
    }
    return add_weighted(EMPTY_SUM, sum, 1.0f / total);
}
