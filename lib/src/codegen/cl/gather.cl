// One row of a strip whose positions come from warps. The generator supplies locate(), which maps
// output positions into the source and applies the borders, and emit_sample().

// Samples each vector separately, by sample_vector().
INLINE void gather_row(const kernel_context* ctx, strip_state* strip, int x, int y) {
    FOR_EACH_VECTOR(v) {
        border_state borders;
        const position output = make_position(x + v * LANES, y), p = locate(ctx, output, &borders);
        emit_sample(ctx, strip, v, x, y,
                    borders.is_visible ? sample_vector(ctx, p, output) : make_uniform_pixel(0),
                    &borders);
    }
}

// Samples bilinearly in three loops, each of which is short enough for a CPU to overlap its
// iterations.
INLINE void gather_bilinear_row(const kernel_context* ctx, strip_state* strip, int x, int y) {
    border_state borders[VECTOR_COUNT];
    pixel_quads quads;
    FOR_EACH_VECTOR(v) {
        const position p = locate(ctx, make_position(x + v * LANES, y), &borders[v]);
        // A GPU's fast path, without clamps or tests.
        if (VECTOR_COUNT == 1 && !is_at_any_border(&borders[v]) &&
            (get_source_component(0).size != 3 || can_overread_words(ctx))) {
            const border_state inside = {.is_visible = true, .sampled_at = borders[v].sampled_at};
            locate_quads(ctx, &quads, v, make_cell(p, p));
            fetch_quads(ctx, &quads, v, true);
            emit_sample(ctx, strip, v, x, y, blend_quads(ctx, &quads, v), &inside);
            return;
        }
        if (borders[v].is_visible) {
            locate_quads(ctx, &quads, v, find_cell(ctx, p));
        }
    }
    FOR_EACH_VECTOR(v) {
        if (borders[v].is_visible) {
            fetch_quads(ctx, &quads, v, false);
        }
    }
    FOR_EACH_VECTOR(v) {
        emit_sample(ctx, strip, v, x, y,
                    borders[v].is_visible ? blend_quads(ctx, &quads, v) : make_uniform_pixel(0),
                    &borders[v]);
    }
}
