// A kernel that ends in a reduction passes its pixels to the reduce node's library, which defines
// the types `accumulator` for a work-item and `workspace` for a group's local memory, and:
//
//   init_accumulator      runs before a work-item's first pixel
//   accumulate            runs for each vector, with a mask of the included lanes for each channel
//   flush_partial_sums    runs after at most 256 vectors, so that narrow sums can be widened
//   store_group_result    runs in the entire group after the last flush
//   reduce_group_results  writes the output, in one or more groups, after all have stored theirs

INLINE global void* get_common_memory(const kernel_context* ctx) {
    return ctx->scratch + 8;  // After the counter of is_last_group().
}

// Returns true in the work-group that finishes last, which then sees the stores of all others. It
// resets the counter for the next launch.
INLINE bool is_last_group(const kernel_context* ctx, local uint* finished_count) {
    const uint group_count = ctx->uniforms->launch.group_count;
    fence_device_memory();
    group_barrier();
    if (get_local_linear_index() == 0) {
        *finished_count = atomic_inc((global uint*)ctx->scratch) + 1;
        if (*finished_count == group_count) {
            *(global uint*)ctx->scratch = 0;
        }
        fence_device_memory();
    }
    group_barrier();
    return *finished_count == group_count;
}

INLINE global void* get_group_memory(const kernel_context* ctx, int group_index) {
    return ctx->scratch + COMMON_BYTES + (size_t)group_index * GROUP_BYTES;
}

INLINE uint sum_lanes(whole values) {
    uint sum = 0;
    EACH_LANE(lane) {
        sum += LANE(int, values, lane);
    }
    return sum;
}

INLINE void accumulate_selected(const kernel_context* ctx, strip_state* strip, int x, int y,
                                pixel p, mask is_selected) {
    is_selected = apply_mask(ctx, x, y, p, is_selected);
    mask is_included[4];
    EACH_CHANNEL(i, TARGET_CHANNELS) {
        is_included[i] = TARGET_IS_DISTANCE ? is_selected && p.c[i] > 0.0f && p.c[i] < INFINITY
                         : HAS_INTEGERS     ? is_selected
                                            : is_selected && p.c[i] == p.c[i];
    }
    accumulate(ctx, &strip->sums, p, is_included, x, y);
}

// Accumulates the lanes of `p` that lie inside the image, and that no earlier strip has covered.
INLINE void accumulate_vector(const kernel_context* ctx, strip_state* strip, int x, int y,
                              pixel p) {
    const whole lanes = CONVERT(int, get_lane_indices());
    if (LIKELY(get_lane_count(ctx, x) >= LANES &&
               (!USE_INTERIOR_FAST_PATH || x >= strip->first_new_x))) {
        accumulate_selected(ctx, strip, x, y, p, lanes >= 0);
    } else {
        accumulate_selected(ctx, strip, x, y, p,
                            lanes < get_lane_count(ctx, x) && lanes >= strip->first_new_x - x);
    }
}

INLINE void flush_if_due(strip_state* strip, int y) {
    strip->unflushed_count += VECTOR_COUNT;
    // A GPU's tile is short, and faster without a branch inside.
    if ((VECTOR_COUNT > 2 || y % TILE_HEIGHT == TILE_HEIGHT - 1) && strip->unflushed_count >= 128) {
        flush_partial_sums(&strip->sums);
        strip->unflushed_count = 0;
    }
}
