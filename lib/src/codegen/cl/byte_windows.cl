// A faster fetch for interior strips of planes with one byte a pixel. Where a curve is nearly
// horizontal, all of a vector's cells lie in 16 adjacent bytes of three rows.

// The sum of the magnitudes of a curve's terms from t^2 on, each times its entry in `factors`.
INLINE float bound_higher_terms(float8 curve, float4 factors) {
    const float4 terms = (curve.s2345 < 0.0f ? -curve.s2345 : curve.s2345) * factors;
    return terms.x + terms.y + terms.z + terms.w;
}

// Returns true if fetch_windows() is valid for every vector of the strip that has these curves.
INLINE bool fits_windows(const kernel_context* ctx, float8 across, float8 down) {
#if defined(shuffle_window) && LANES == 8
    const float4 exponents = {2, 3, 4, 5};
    const float step_variation = bound_higher_terms(across, exponents);
    const float rise = down.s1 < 0 ? -down.s1 : down.s1;
    const float row_variation = rise + bound_higher_terms(down, (float4)(1.0f));
    // A window may run on into the next row, so the last rows are excluded.
    return across.s1 - step_variation > 0.05f * CURVE_UNIT &&
           across.s1 + step_variation < 1.8f * CURVE_UNIT &&
           rise + bound_higher_terms(down, exponents) < 0.12f * CURVE_UNIT &&
           down.s0 - row_variation > 1 &&
           down.s0 + row_variation < ctx->uniforms->source.height - 4 &&
           ctx->uniforms->source.width >= 16;
#else
    return false;
#endif
}

// Fills the vector `v` of `q` for the positions `p`.
INLINE void fetch_windows(const kernel_context* ctx, pixel_quads* q, int v, const position* p) {
#if defined(shuffle_window) && LANES == 8
    const image_descriptor* source = &ctx->uniforms->source;
    const bilinear_cell c = q->cells[v] = make_cell(*p, *p);
    // From memory, which is faster than out of a register.
    const int left = LANE(const volatile float, p->x, 0);
    const int top = LANE(const volatile float, p->y, LANES / 2) - 0.5f;
    const vuint indices = REINTERPRET(uint, c.x - left);
    const vuint pair_indices = (indices | indices << 8) + 0x80800100u;
    const mask is_lower = c.y > top;
    FOR_EACH_COMPONENT(i) {
        const component_layout component = get_source_component(i);
        global const uchar* window = get_source_address(ctx, component, left, top);
        const long pitch = source->pitch[component.plane];
        vuint rows[3];
        UNROLLED for (int row = 0; row < 3; ++row) {
            rows[row] = shuffle_window(window + row * pitch, pair_indices);
        }
        PREFETCH(window + (ctx->uniforms->hints.prefetch_row_offset + 2) * pitch);
        q->rows[v][0].narrow[i] = is_lower ? rows[1] : rows[0];
        q->rows[v][1].narrow[i] = is_lower ? rows[2] : rows[1];
    }
#endif
}
