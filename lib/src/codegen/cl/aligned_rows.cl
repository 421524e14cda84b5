// Replaces the definitions that handle partial and misaligned vectors, in a kernel whose variant
// has `assumes_aligned_rows`.

INLINE bool is_tile_aligned(const kernel_context* ctx, int x, int top) {
    return top + TILE_HEIGHT <= ctx->uniforms->target.height;
}

// In this kernel every vector is complete, and aligned to 16 bytes or its own size.
#define load_words(first, word_count, alignment, words) load_aligned_words(first, word_count, words)

#define load_channels(address, unit_size, channel_count, alignment, valid_lane_count, units) \
    load_vector(address, unit_size, channel_count, alignment, units)

#define store_words(first, word_count, alignment, words) \
    store_aligned_words(first, word_count, words)

#define store_channels(address, unit_size, channel_count, alignment, valid_lane_count, units) \
    store_vector(address, unit_size, channel_count, alignment, units)
