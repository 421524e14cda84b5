// A CPU's fast path for an entire strip that touches no border, and needs no tests for each vector.
// A curved warp is evaluated at eight points, and approximated by a polynomial between them. All
// warps but the first are affine, so the strip's ends determine whether it is inside their inputs.

#define STRIP_RADIUS ((STRIP_WIDTH - 1) / 2.0f)
// The unit of a curve's parameter, in pixels. It is a power of two, so that stepping is exact.
#define CURVE_UNIT (STRIP_WIDTH / 2.0f)

// Chebyshev's extreme points on -1 to 1, at which the warp is evaluated.
constant float chebyshev_nodes[8] = {-1.000000000f, -0.900968868f, -0.623489802f, -0.222520934f,
                                     0.222520934f,  0.623489802f,  0.900968868f,  1.000000000f};

// What each node's value adds to the coefficients of 1 to t^5 in the Chebyshev series cut off
// there, and to the two Chebyshev coefficients that are cut off.
constant float8 chebyshev_weights[8] = {
    {0.071428571f, -0.428571429f, -0.857142857f, 2.285714286f, 1.142857143f, -2.285714286f,
     0.142857143f, -0.071428571f},
    {-0.098860210f, 0.824012270f, 0.864899164f, -3.817108507f, -0.508619278f, 2.850239094f,
     -0.257419677f, 0.142857143f},
    {-0.050985124f, -0.632511925f, 1.932202593f, -0.241869488f, -2.059357412f, 1.017238555f,
     0.178139943f, -0.142857143f},
    {0.578416763f, -1.885095623f, -1.939958900f, 5.860953304f, 1.425119547f, -4.118714825f,
     -0.063577410f, 0.142857143f},
    {0.578416763f, 1.885095623f, -1.939958900f, -5.860953304f, 1.425119547f, 4.118714825f,
     -0.063577410f, -0.142857143f},
    {-0.050985124f, 0.632511925f, 1.932202593f, 0.241869488f, -2.059357412f, -1.017238555f,
     0.178139943f, 0.142857143f},
    {-0.098860210f, -0.824012270f, 0.864899164f, 3.817108507f, -0.508619278f, -2.850239094f,
     -0.257419677f, -0.142857143f},
    {0.071428571f, 0.428571429f, -0.857142857f, -2.285714286f, 1.142857143f, 2.285714286f,
     0.142857143f, 0.071428571f},
};

// Fits one coordinate. Fails if the fit is not as good as floats are, or may leave the source.
INLINE bool fit_curve(real at_nodes, int size, float8* curve) {
    const float middle = LANE(float, at_nodes, 4);
    float8 c = 0.0f;
    UNROLLED for (int node = 0; node < 8; ++node) {
        c += (LANE(float, at_nodes, node) - middle) * chebyshev_weights[node];
    }
    c.s0 += middle;
    const float k = CURVE_UNIT / STRIP_RADIUS;
    *curve = c * (float8)(1, k, k * k, k * k * k, k * k * k * k, k * k * k * k * k, 0, 0);
    const float8 m = c < 0.0f ? -c : c;
    const float reach = m.s1 + m.s2 + m.s3 + m.s4 + m.s5;
    return m.s6 + m.s7 < 2e-7f * size && c.s0 - reach >= 0 && c.s0 + reach < size - 1.5f;
}

INLINE real evaluate_curve(float8 c, real t) {
    return c.s0 + t * (c.s1 + t * (c.s2 + t * (c.s3 + t * (c.s4 + t * c.s5))));
}

// Emits the vector `v` of a strip, whose sample comes from the cell `c`.
INLINE void emit_interior_vector(const kernel_context* ctx, strip_state* strip, int v, int x, int y,
                                 bilinear_cell c, pixel sample) {
    kernel_context aligned = *ctx;
    aligned.is_aligned = true;
    const border_state inside = {
        .is_visible = true,
        .sampled_at = WARP_COUNT > 1 ? apply_last_warp(ctx, make_position(x + v * LANES, y))
                                     : (position){CONVERT(float, c.x) + c.fraction_x,
                                                  CONVERT(float, c.y) + c.fraction_y}};
    emit_sample(&aligned, strip, v, x, y, sample, &inside);
}

// Maps the Chebyshev nodes of the strip at (`x`, `y`). Returns false if one lies at a border.
INLINE bool locate_nodes(const kernel_context* ctx, int x, int y, position* located) {
    position p = {(real)(x + STRIP_RADIUS), (real)((float)y)};
    EACH_LANE(lane) {
        LANE(float, p.x, lane) += STRIP_RADIUS * chebyshev_nodes[lane % 8];
    }
    border_state borders;
    *located = locate(ctx, p, &borders);
    return x + STRIP_WIDTH <= ctx->uniforms->target.width && !is_at_any_border(&borders);
}

INLINE void emit_interior_quads(const kernel_context* ctx, strip_state* strip, pixel_quads* q,
                                int x, int y) {
    for (int v = 0; v < VECTOR_COUNT; ++v) {
        fetch_quads(ctx, q, v, false);
    }
    for (int v = 0; v < VECTOR_COUNT; ++v) {
        emit_interior_vector(ctx, strip, v, x, y, q->cells[v], blend_quads(ctx, q, v));
    }
}

// Processes one row of a strip whose warps are affine. Returns false if it touches a border.
INLINE bool try_affine_interior(const kernel_context* ctx, strip_state* strip, int x, int y) {
    position p;
    if (!locate_nodes(ctx, x, y, &p)) {
        return false;
    }
    pixel_quads q;
    for (int v = 0; v < VECTOR_COUNT; ++v) {
        // Rounding may move a position on the edge to just outside it.
        p = map_position(ctx, make_position(x + v * LANES, y));
        locate_quads(ctx, &q, v, find_cell(ctx, (position){vmax(p.x, 0.0f), vmax(p.y, 0.0f)}));
    }
    emit_interior_quads(ctx, strip, &q, x, y);
    return true;
}

// The same if the first warp is curved. It also returns false if no polynomial fits.
INLINE bool try_curved_interior(const kernel_context* ctx, strip_state* strip, int x, int y) {
    position at_nodes;
    float8 x_curve, y_curve;
    if (!locate_nodes(ctx, x, y, &at_nodes) ||
        !fit_curve(at_nodes.x, ctx->uniforms->source.width, &x_curve) ||
        !fit_curve(at_nodes.y, ctx->uniforms->source.height, &y_curve)) {
        return false;
    }
    real t = (get_lane_indices() - STRIP_RADIUS) / CURVE_UNIT;
    position positions[VECTOR_COUNT];
    for (int v = 0; v < VECTOR_COUNT; ++v, t += LANES / CURVE_UNIT) {
        positions[v] = (position){evaluate_curve(x_curve, t), evaluate_curve(y_curve, t)};
    }
    pixel_quads q;
    if (SOURCE_HAS_BYTE_PLANES && fits_windows(ctx, x_curve, y_curve)) {
        for (int v = 0; v < VECTOR_COUNT; ++v) {
            fetch_windows(ctx, &q, v, &positions[v]);
        }
        for (int v = 0; v < VECTOR_COUNT; ++v) {
            emit_interior_vector(ctx, strip, v, x, y, q.cells[v], interpolate_quads(ctx, &q, v));
        }
        return true;
    }
    for (int v = 0; v < VECTOR_COUNT; ++v) {
        locate_quads(ctx, &q, v, make_cell(positions[v], positions[v]));
    }
    emit_interior_quads(ctx, strip, &q, x, y);
    return true;
}
