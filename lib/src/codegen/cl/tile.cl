// The loops over a work-item's tile, and the addresses in the target. A tile has up to TILE_HEIGHT
// rows of TILE_WIDTH pixels, and is processed in strips of STRIP_WIDTH pixels. The generator
// supplies process_strip().

#define VECTOR_COUNT (STRIP_WIDTH / LANES)

// True if a strip is so short that its loops unroll, and arrays of its vectors are registers.
#define IS_IN_REGISTERS (VECTOR_COUNT <= 2)

INLINE int get_vector_count(const kernel_context* ctx, int x) {
    const int remaining_count = (uint)(ctx->uniforms->target.width - x + LANES - 1) / LANES;
    return IS_IN_REGISTERS || remaining_count > VECTOR_COUNT ? VECTOR_COUNT : remaining_count;
}

// Loops over the vectors of the strip that starts at `x`.
#if LANES < 8
#define FOR_EACH_VECTOR(v) UNROLLED for (int v = 0; v < VECTOR_COUNT; ++v)
#else
#define FOR_EACH_VECTOR(v) NO_UNROLL for (int v = 0, end = get_vector_count(ctx, x); v < end; ++v)
#endif

// Several loops over one block of a strip pass their pixels through the first-level cache.
#define BLOCK_VECTORS (256 / LANES)

#define FOR_EACH_BLOCK(first)                                                  \
    NO_UNROLL for (int first = 0, end = get_vector_count(ctx, x); first < end; \
                   first += BLOCK_VECTORS)

#define FOR_EACH_IN_BLOCK(v)                                                                       \
    NO_UNROLL for (int v = first; v < (end < first + BLOCK_VECTORS ? end : first + BLOCK_VECTORS); \
                   ++v)

INLINE int get_tile_height(const kernel_context* ctx) {
    return HAS_VARIABLE_TILE_HEIGHT ? ctx->uniforms->launch.tile_height : TILE_HEIGHT;
}

INLINE int get_known_alignment(const kernel_context* ctx, int default_alignment) {
    return LANES < 8 && ctx->is_aligned ? 16 : default_alignment;
}

// Returns the number of pixels from `x` to the end of the target's row, which may exceed LANES.
INLINE int get_lane_count(const kernel_context* ctx, int x) {
    return ctx->is_aligned ? LANES : ctx->uniforms->target.width - x;
}

INLINE global uchar* get_target_address(const kernel_context* ctx, component_layout c, int x,
                                        int y) {
    return ctx->target + get_unit_offset(&ctx->uniforms->target, c, x, y);
}

// Stores the units of a vector with vertical lanes, at a multiple of `alignment`.
INLINE void store_column(const kernel_context* ctx, component_layout c, int alignment, int x, int y,
                         vuint units) {
    global uchar* address = get_target_address(ctx, c, x, y);
    const ulong pitch = ctx->uniforms->target.pitch[c.plane];
    const bool is_word_aligned = c.size == 4 && ((size_t)address | pitch) % 4 == 0;
    EACH_LANE(lane) if (lane == 0 || y + lane < ctx->uniforms->target.height) {
        store_unit(address + lane * pitch, c.size, is_word_aligned ? 4 : alignment,
                   LANE(uint, units, lane));
    }
}

INLINE global void* get_result_row(const kernel_context* ctx, int row) {
    return ctx->target + ctx->uniforms->target.offset[0] + row * ctx->uniforms->target.pitch[0];
}

// Prefetches the target's vector in a later row.
INLINE void prefetch_target(const kernel_context* ctx, component_layout c, int x, int y) {
    prefetch_vector(get_target_address(ctx, c, x, y) +
                        PREFETCH_ROW_COUNT * ctx->uniforms->target.pitch[c.plane],
                    c.stride);
}

INLINE void process_tile(const kernel_context* ctx, strip_state* strip, int column, int top) {
#if LANES < 8
    // A GPU's tile is one strip.
    strip->first_new_x = column * TILE_WIDTH;
    if (strip->first_new_x < ctx->uniforms->target.width) {
        process_strip(ctx, strip, strip->first_new_x, top);
    }
#else
    const int left = column * TILE_WIDTH, width = ctx->uniforms->target.width;
    for (int offset = 0; offset < TILE_WIDTH && left + offset < width; offset += STRIP_WIDTH) {
        strip->first_new_x = left + offset;
        // The interior fast path needs an entire strip, so the last one overlaps its predecessor.
        const bool overlaps =
            USE_INTERIOR_FAST_PATH && offset > 0 && left + offset + STRIP_WIDTH > width;
        process_strip(ctx, strip, overlaps ? width - STRIP_WIDTH : left + offset, top);
    }
#endif
}

// Processes an aligned tile of map nodes, which is one vector wide.
INLINE void process_aligned_rows(const kernel_context* ctx, strip_state* strip, int x, int top) {
    component_units rows[TILE_HEIGHT];
    UNROLLED for (int row = 0; row < TILE_HEIGHT; ++row) {
        rows[row] = load_components(ctx, x, top + row, LANES);
    }
    // Without this, NVIDIA's assembler saves registers by delaying loads, whose latencies add up.
    mem_fence(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int row = 0; row < TILE_HEIGHT; ++row) {
        emit_pixels(ctx, strip, 0, x, top + row,
                    decode_source(ctx, rows[row], CONVERT(int, get_lane_indices())));
        finish_row(ctx, strip, x, top + row);
    }
}
