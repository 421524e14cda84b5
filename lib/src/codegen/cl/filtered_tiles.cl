// Antialiasing for warps that map each axis independently. A work-group filters the source of its
// tile vertically, a chunk of columns at a time, and adds each chunk to the horizontal sums. The
// lanes are adjacent source columns in both halves, so that every load is contiguous. The weights
// are computed here, which lets one launch serve images of any sizes.

#define TILE_VECTORS (TILE_WIDTH / LANES)
#define CHUNK_WIDTH 256
#define CHUNK_HEIGHT (LANES < 8 ? 64 : 16)

// The source rows whose loads a GPU issues together.
#define BATCH_HEIGHT (LANES >= 8 ? 1 : SOURCE_SAMPLE_SIZE == 1 ? 8 : 2)

#define EACH_TILE_ROW(row) UNROLLED for (int row = 0; row < TILE_HEIGHT; ++row)

// Returns element `index` of an array of vectors in local memory.
#define LOCAL_FLOAT(vectors, index) (((local float*)(vectors))[index])

typedef struct {
    real columns[TILE_HEIGHT][SAMPLED_CHANNELS][CHUNK_WIDTH / LANES];  // Filtered vertically.
    real row_weights[TILE_HEIGHT][CHUNK_HEIGHT / LANES];
    real sums[TILE_HEIGHT][SAMPLED_CHANNELS][TILE_VECTORS];
    real column_totals[TILE_VECTORS];  // Of the weights in `sums`.
    real column_positions[TILE_VECTORS];
    float row_positions[TILE_HEIGHT], row_gains[TILE_HEIGHT];
} filter_workspace;

// Returns the first and the end of the taps around the positions from `low` to `high`.
INLINE int2 get_tap_range(float low, float high, float footprint, int size) {
    const float first = low - FILTER_SUPPORT * footprint, last = high + FILTER_SUPPORT * footprint;
    const int2 range = {(int)first + ((int)first <= first), (int)last + ((int)last < last)};
    return IS_FILTER_TRUNCATED ? (int2)(range.x > 0 ? range.x : 0, range.y < size ? range.y : size)
                               : range;
}

// The same around the `count` floats at `positions`.
INLINE int2 find_tap_range(local const float* positions, int count, float footprint, int size) {
    float low = positions[0], high = low;
    for (int i = 1; i < count; ++i) {
        low = positions[i] < low ? positions[i] : low;
        high = positions[i] > high ? positions[i] : high;
    }
    return get_tap_range(low, high, footprint, size);
}

// Returns the weights of the source rows from `y` on, before their normalization.
INLINE real get_row_weights(const kernel_context* ctx, float at, int y) {
    return get_filter_weight((float)y + get_lane_indices(), (real)(at),
                             (real)(1.0f / ctx->uniforms->hints.footprint_y),
                             ctx->uniforms->source.height);
}

// Finds the source positions of the tile at (`left`, `top`), and clears its sums.
INLINE void locate_tile(const kernel_context* ctx, local filter_workspace* shared, int left,
                        int top) {
    const image_descriptor* target = &ctx->uniforms->target;
    FOR_EACH_IN_GROUP(v, TILE_VECTORS) {
        position p = make_position(left + v * LANES, top);
        p.x = vmin(p.x, (real)(target->width - 1.0f));
        border_state unused;
        shared->column_positions[v] = locate(ctx, p, &unused).x;
        shared->column_totals[v] = 0.0f;
        EACH_TILE_ROW(row) EACH_CHANNEL(i, SAMPLED_CHANNELS) {
            shared->sums[row][i][v] = 0.0f;
        }
    }
    FOR_EACH_IN_GROUP(row, TILE_HEIGHT) {
        const float at = get_source_row(ctx, left, top + row < target->height ? top + row : top);
        const int2 taps =
            get_tap_range(at, at, ctx->uniforms->hints.footprint_y, ctx->uniforms->source.height);
        real total = 0.0f;
        for (int y = taps.x; y < taps.y; y += LANES) {
            total += get_row_weights(ctx, at, y);
        }
        shared->row_positions[row] = at;
        shared->row_gains[row] = 1.0f / sum_float_lanes(total);
    }
}

// Adds `p`, from row `index` of a chunk, to the sum for each row of the tile.
INLINE void add_source_row(local const filter_workspace* shared, pixel* sums, pixel p, int index) {
    EACH_TILE_ROW(row) {
        sums[row] =
            add_weighted(sums[row], p, (real)(LOCAL_FLOAT(shared->row_weights[row], index)));
    }
}

// Adds the vectors at column `x` of the source `rows` to `sums`.
INLINE void sum_source_rows(const kernel_context* ctx, local const filter_workspace* shared,
                            pixel* sums, int x, int2 rows) {
    const image_descriptor* source = &ctx->uniforms->source;
    if (UNLIKELY(x < 0 || x > source->width - LANES || rows.x < 0 || rows.y > source->height ||
                 (LANES < 8 && !is_source_aligned(ctx)))) {
        NO_UNROLL for (int y = rows.x; y < rows.y; ++y) {
            add_source_row(shared, sums, read_with_border(ctx, x, y), y - rows.x);
        }
        return;
    }
    kernel_context inside = *ctx;
    inside.is_aligned = LANES < 8;
    NO_UNROLL for (int y = rows.x; y < rows.y; y += BATCH_HEIGHT) {
        prefetch_source(ctx, x, y + CHUNK_HEIGHT);
        // The rows from `rows.y` on have no weight.
        component_units loaded[BATCH_HEIGHT];
        UNROLLED for (int i = 0; i < BATCH_HEIGHT; ++i) {
            loaded[i] = load_components(&inside, x, i == 0 || y + i < rows.y ? y + i : y, LANES);
        }
        if (BATCH_HEIGHT > 1) {
            mem_fence(CLK_LOCAL_MEM_FENCE);  // As in process_aligned_rows().
        }
        UNROLLED for (int i = 0; i < BATCH_HEIGHT; ++i) {
            const whole columns = (LANES < 8 ? 0 : x) + CONVERT(int, get_lane_indices());
            add_source_row(shared, sums, decode_source(&inside, loaded[i], columns),
                           y + i - rows.x);
        }
    }
}

// Fills `shared->columns` from the source `rows`, for the columns from `chunk.x` to `chunk.y`.
INLINE void filter_vertically(const kernel_context* ctx, local filter_workspace* shared, int2 chunk,
                              int2 rows) {
    int y = rows.x;
    NO_UNROLL do {
        FOR_EACH_IN_GROUP(i, TILE_HEIGHT * CHUNK_HEIGHT / LANES) {
            const int row = i % TILE_HEIGHT, v = i / TILE_HEIGHT;
            shared->row_weights[row][v] =
                shared->row_gains[row] *
                get_row_weights(ctx, shared->row_positions[row], y + v * LANES);
        }
        group_barrier();
        FOR_EACH_IN_GROUP(v, (chunk.y - chunk.x + LANES - 1) / LANES) {
            pixel sums[TILE_HEIGHT];
            EACH_TILE_ROW(row) EACH_CHANNEL(i, SAMPLED_CHANNELS) {
                sums[row].c[i] = y == rows.x ? (real)(0.0f) : shared->columns[row][i][v];
            }
            sum_source_rows(ctx, shared, sums, chunk.x + v * LANES,
                            (int2)(y, y + CHUNK_HEIGHT < rows.y ? y + CHUNK_HEIGHT : rows.y));
            EACH_TILE_ROW(row) EACH_CHANNEL(i, SAMPLED_CHANNELS) {
                shared->columns[row][i][v] = sums[row].c[i];
            }
        }
        group_barrier();
    }
    while ((y += CHUNK_HEIGHT) < rows.y)
        ;
}

// Adds the taps in `chunk` to the sums of the tile's `column`.
INLINE void filter_horizontally(const kernel_context* ctx, local filter_workspace* shared,
                                int2 chunk, int column) {
    const int width = ctx->uniforms->source.width;
    const float at = LOCAL_FLOAT(shared->column_positions, column);
    const float footprint = ctx->uniforms->hints.footprint_x;
    const int2 taps = get_tap_range(at, at, footprint, width);
    const int end = taps.y < chunk.y ? taps.y : chunk.y;
    if (taps.x >= end || end <= chunk.x) {
        return;
    }
    pixel sums[TILE_HEIGHT];
    EACH_TILE_ROW(row) {
        sums[row] = EMPTY_SUM;
    }
    real total = 0.0f;
    const int first = taps.x > chunk.x ? taps.x : chunk.x;
    NO_UNROLL for (int v = (uint)(first - chunk.x) / LANES; chunk.x + v * LANES < end; ++v) {
        const real weights = get_filter_weight((float)(chunk.x + v * LANES) + get_lane_indices(),
                                               (real)(at), (real)(1.0f / footprint), width);
        total += weights;
        EACH_TILE_ROW(row) {
            pixel p;
            EACH_CHANNEL(i, SAMPLED_CHANNELS) {
                p.c[i] = shared->columns[row][i][v];
            }
            sums[row] = add_weighted(sums[row], p, weights);
        }
    }
    LOCAL_FLOAT(shared->column_totals, column) += sum_float_lanes(total);
    EACH_TILE_ROW(row) EACH_CHANNEL(i, SAMPLED_CHANNELS) {
        LOCAL_FLOAT(shared->sums[row][i], column) += sum_float_lanes(sums[row].c[i]);
    }
}

// Passes one row of the strip at (`x`, `y`) from the sums of the tile at (`left`, `top`) to the
// sink.
INLINE void emit_filtered_row(const kernel_context* ctx, strip_state* strip,
                              local const filter_workspace* shared, int left, int top, int x,
                              int y) {
    FOR_EACH_VECTOR(v) {
        const int index = (x - left) / LANES + v;
        const real gain = 1.0f / shared->column_totals[index];
        pixel p = make_uniform_pixel(0);
        EACH_CHANNEL(i, SAMPLED_CHANNELS) {
            p.c[i] = shared->sums[y - top][i][index] * gain;
        }
        border_state borders;
        locate(ctx, make_position(x + v * LANES, y), &borders);
        emit_sample(ctx, strip, v, x, y, p, &borders);
    }
    finish_row(ctx, strip, x, y);
}

INLINE void filter_tile(const kernel_context* ctx, strip_state* strip,
                        local filter_workspace* shared, int left, int top) {
    const image_descriptor *source = &ctx->uniforms->source, *target = &ctx->uniforms->target;
    const sampling_hints* hints = &ctx->uniforms->hints;
    const int width = target->width - left < TILE_WIDTH ? target->width - left : TILE_WIDTH;
    locate_tile(ctx, shared, left, top);
    group_barrier();
    const int2 columns = find_tap_range((local const float*)shared->column_positions, width,
                                        hints->footprint_x, source->width);
    const int2 rows =
        find_tap_range(shared->row_positions, TILE_HEIGHT, hints->footprint_y, source->height);
    // PoCL 3.1 miscompiles these barriers in loops that may run zero times.
    int2 chunk = columns.x & -LANES;
    NO_UNROLL do {
        chunk.y = chunk.x + CHUNK_WIDTH < columns.y ? chunk.x + CHUNK_WIDTH : columns.y;
        if (CAN_FILTER_BYTES && source->width >= MIN_BYTE_FILTER_WIDTH) {
            NO_UNROLL for (int row = 0; row < TILE_HEIGHT; ++row) {
                filter_byte_row(ctx, shared->row_positions[row], chunk, shared->columns[row][0]);
            }
        } else {
            filter_vertically(ctx, shared, chunk, rows);
        }
        FOR_EACH_IN_GROUP(column, width) {
            filter_horizontally(ctx, shared, chunk, column);
        }
        group_barrier();
    }
    while ((chunk.x += CHUNK_WIDTH) < columns.y)
        ;
    // One work-item emits both rows that share subsampled chroma.
    FOR_EACH_IN_GROUP(i, TILE_WIDTH / STRIP_WIDTH * TILE_HEIGHT / 2) {
        const int x = left + i / (TILE_HEIGHT / 2) * STRIP_WIDTH,
                  first = top + i % (TILE_HEIGHT / 2) * 2;
        NO_UNROLL for (int y = first; x < target->width && y < first + 2 && y < target->height;
                       ++y) {
            emit_filtered_row(ctx, strip, shared, left, top, x, y);
        }
    }
}
