// Sampling the result of a 3x3 stencil on one integer channel, which is recomputed around each
// position. The generator supplies apply_stencil().

// Fills `window` with the 4x4 pixels from (`x` - 1, `y` - 1) on, for each lane.
INLINE void gather_window(const kernel_context* ctx, whole x, whole y, pixel* window) {
    const image_descriptor* source = &ctx->uniforms->source;
    if (UNLIKELY(any_lane(x < 1 || y < 1 || x > source->width - 3 || y > source->height - 3))) {
        pixel taps[16];  // Indexing this copy dynamically lets `window` stay in registers.
        NO_UNROLL for (int i = 0; i < 16; ++i) {
            taps[i] = gather_with_border(ctx, CONVERT(float, x + (i % 4 - 1)),
                                         CONVERT(float, y + (i / 4 - 1)));
        }
        UNROLLED for (int i = 0; i < 16; ++i) {
            window[i] = taps[i];
        }
        return;
    }
    const component_layout c = get_source_component(0);
    vuint words[4][SOURCE_SAMPLE_SIZE];
    EACH_LANE(lane) {
        global const uchar* first =
            get_source_address(ctx, c, LANE(int, x, lane) - 1, LANE(int, y, lane) - 1);
        UNROLLED for (int i = 0; i < 4 * SOURCE_SAMPLE_SIZE; ++i) {
            const int row = i / SOURCE_SAMPLE_SIZE, word = i % SOURCE_SAMPLE_SIZE;
            LANE(uint, words[row][word], lane) =
                load_unit(first + row * source->pitch[0] + 4 * word, 4, 1);
        }
    }
    UNROLLED for (int i = 0; i < 16; ++i) {
        const int byte = i % 4 * SOURCE_SAMPLE_SIZE;
        component_units units;
        units.of[0] =
            words[i / 4][byte / 4] >> 8 * (byte % 4) & (SOURCE_SAMPLE_SIZE == 1 ? 0xffu : 0xffffu);
        window[i] = decode_source(ctx, units, x);
    }
}

INLINE pixel sample_stencil(const kernel_context* ctx, position p) {
    if (INTERPOLATION == interpolation_nearest) {
        p = (position){CONVERT(float, get_nearest_index(p.x)),
                       CONVERT(float, get_nearest_index(p.y))};
    }
    const bilinear_cell cell = make_cell(p, p);
    pixel window[16], corners[4];
    gather_window(ctx, cell.x, cell.y, window);
    UNROLLED for (int i = 0; i < 4; ++i) {
        const position corner = {CONVERT(float, cell.x + i % 2), CONVERT(float, cell.y + i / 2)};
        corners[i] = apply_stencil(ctx, &window[(1 + i / 2) * 4 + 1 + i % 2], corner);
    }
    if (INTERPOLATION == interpolation_nearest) {
        return corners[0];
    }
    UNROLLED for (int i = 0; i < 4; ++i) {
        corners[0].c[i] =
            lerp(lerp(corners[0].c[i], corners[1].c[i], cell.fraction_x),
                 lerp(corners[2].c[i], corners[3].c[i], cell.fraction_x), cell.fraction_y);
    }
    return corners[0];
}
