// The reduction of histogram() and equalize(), with the interface of codegen/cl/reduction.cl. Each
// work-group counts into its private histogram, and then adds that atomically to 64-bit totals in
// the shared scratch memory. The host defines these macros:
//
//   BIN_COUNT           the number of bins
//   COLUMN_COUNT        BIN_COUNT, plus 1 if values outside the range are counted. That last column
//                       has its highest bit set in the output
//   HISTOGRAM_CHANNELS  the number of channels, each with its own histogram
//   USE_LOCAL_COUNTERS  whether the histogram of a work-group fits in local memory
//   IS_EQUALIZATION     whether to count get_gray_level(p), and to output a lookup table

#define TOTAL_COUNT (HISTOGRAM_CHANNELS * COLUMN_COUNT)
// Adjacent pixels often fall into the same bin, so a CPU distributes them over several replicas.
#define REPLICA_COUNT \
    (GROUP_SIZE == 1 && TOTAL_COUNT <= 1024 ? (HISTOGRAM_CHANNELS == 1 ? 8 : 2) : 1)
#define REPLICA_SIZE (TOTAL_COUNT + 1)  // The last counter receives excluded pixels.
// A GPU has too many work-groups to give each a histogram that exceeds local memory. It then adds
// directly to the totals.
#define GROUP_COUNTER_COUNT \
    (USE_LOCAL_COUNTERS || GROUP_SIZE == 1 ? REPLICA_COUNT * REPLICA_SIZE : 0)

typedef struct {
    uint counters[USE_LOCAL_COUNTERS ? GROUP_COUNTER_COUNT : 1];
#if IS_EQUALIZATION
    ulong chunk_sums[GROUP_SIZE];
#endif
} workspace;

typedef struct {
#if USE_LOCAL_COUNTERS
    local uint* counters;
#else
    global uint* counters;
#endif
} accumulator;

// Adds to a 64-bit total with 32-bit atomics.
INLINE void add_to_total(const kernel_context* ctx, int bin, uint count) {
    global uint* words = (global uint*)get_common_memory(ctx) + 2 * bin;
    if (atomic_add(words, count) > UINT_MAX - count) {
        atomic_inc(words + 1);
    }
}

INLINE void init_accumulator(const kernel_context* ctx, accumulator* state,
                             local workspace* local_memory) {
#if USE_LOCAL_COUNTERS
    state->counters = local_memory->counters;
#else
    state->counters = get_group_memory(ctx, get_group_index());
#endif
    FOR_EACH_IN_GROUP(i, GROUP_COUNTER_COUNT) {
        state->counters[i] = 0;
    }
    group_barrier();
}

#if !IS_EQUALIZATION
// Returns the bin of a `value` inside the range. If rounding can make the computed index wrong by
// one, it is corrected by a comparison with the bin edges in TABLE.
INLINE whole get_bin_index(const kernel_context* ctx, real value) {
    // The sum of `scale[0]` and `scale[1]` is the start of the range. `scale[2]` is bins per unit.
    const float* scale = PARAMETER(scale);
    const whole bin =
        CONVERT(int, vclamp((value - scale[0] - scale[1]) * scale[2], 0, BIN_COUNT - 1));
    if (*PARAMETER(needs_edge_check) == 0) {
        return bin;
    }
    return value < gather(TABLE, bin) ? bin - 1 : value < gather(TABLE, bin + 1) ? bin : bin + 1;
}
#endif

INLINE void accumulate(const kernel_context* ctx, accumulator* state, pixel p,
                       const mask* is_included, int x, int y) {
    EACH_CHANNEL(i, HISTOGRAM_CHANNELS) {
#if IS_EQUALIZATION
        const whole bins = is_included[0] ? get_gray_level(p) : TOTAL_COUNT;
#else
        const mask is_in_range = p.c[i] >= PARAMETER(bounds)[0] && p.c[i] < PARAMETER(bounds)[1];
#if COLUMN_COUNT > BIN_COUNT
        const whole bins = is_included[i] ? (is_in_range ? get_bin_index(ctx, p.c[i]) : BIN_COUNT) +
                                                i * COLUMN_COUNT
                                          : TOTAL_COUNT;
#else
        const whole bins = is_included[i] && is_in_range
                               ? get_bin_index(ctx, p.c[i]) + i * COLUMN_COUNT
                               : TOTAL_COUNT;
#endif
#endif
        EACH_LANE(lane) {
#if GROUP_SIZE == 1
            // `volatile` forces a load, which is faster than extracting the lane from a register.
            ++(state->counters +
               lane % REPLICA_COUNT * REPLICA_SIZE)[LANE(const volatile uint, bins, lane)];
#elif USE_LOCAL_COUNTERS
            atomic_inc(state->counters + LANE(int, bins, lane));
#else
            const uint bin = LANE(int, bins, lane);
            if (bin < TOTAL_COUNT) {
                add_to_total(ctx, bin, 1);
            }
#endif
        }
    }
}

INLINE void flush_partial_sums(accumulator* state) {}

INLINE void store_group_result(const kernel_context* ctx, accumulator* state,
                               local workspace* local_memory) {
    group_barrier();
    FOR_EACH_IN_GROUP(bin, GROUP_COUNTER_COUNT > 0 ? TOTAL_COUNT : 0) {
        uint count = 0;
        UNROLLED for (int replica = 0; replica < REPLICA_COUNT; ++replica) {
            count += state->counters[replica * REPLICA_SIZE + bin];
        }
        if (count > 0) {
            add_to_total(ctx, bin, count);
        }
    }
}

#if IS_EQUALIZATION
// Writes the equalization table from the cumulative histogram: bytes for 256 levels, and otherwise
// floats. Each work-item handles a contiguous chunk of levels, and resets their totals to zero.
INLINE void reduce_group_results(const kernel_context* ctx, local workspace* local_memory,
                                 int group_index, int group_count) {
    global ulong* totals = get_common_memory(ctx);
    const int chunk_size = BIN_COUNT / GROUP_SIZE, local_id = get_local_linear_index();
    ulong chunk_sum = 0;
    for (int level = local_id * chunk_size; level < (local_id + 1) * chunk_size; ++level) {
        chunk_sum += totals[level];
    }
    local_memory->chunk_sums[local_id] = chunk_sum;
    group_barrier();
    ulong cumulative_count = 0, pixel_count = 0;
    int leading_empty_chunks = 0;
    for (int chunk = 0; chunk < GROUP_SIZE; ++chunk) {
        cumulative_count = chunk == local_id ? pixel_count : cumulative_count;
        pixel_count += local_memory->chunk_sums[chunk];
        leading_empty_chunks += pixel_count == 0;
    }
    ulong lowest_level_count = 0;  // The count of the lowest level that occurs.
    for (int level = leading_empty_chunks * chunk_size;
         level < BIN_COUNT && lowest_level_count == 0; ++level) {
        lowest_level_count = totals[level];
    }
    group_barrier();
    const float gain = (BIN_COUNT - 1.0f) / (pixel_count - lowest_level_count);
    for (int level = local_id * chunk_size; level < (local_id + 1) * chunk_size; ++level) {
        cumulative_count += totals[level];
        totals[level] = 0;
        const float scaled_count = cumulative_count > lowest_level_count
                                       ? (cumulative_count - lowest_level_count) * gain
                                       : 0;
        const float new_level = pixel_count == lowest_level_count
                                    ? level
                                    : (scaled_count + ROUNDING_BIAS) - ROUNDING_BIAS;
        if (BIN_COUNT == 256) {
            ((global uchar*)get_result_row(ctx, 0))[level] = new_level;
        } else {
            ((global float*)get_result_row(ctx, 0))[level] = new_level;
        }
    }
}
#else
// Copies the totals to the output, and resets them to zero.
INLINE void reduce_group_results(const kernel_context* ctx, local workspace* local_memory,
                                 int group_index, int group_count) {
    global uint2* totals = get_common_memory(ctx);
    for (int i = group_index * GROUP_SIZE + get_local_linear_index(); i < TOTAL_COUNT;
         i += group_count * GROUP_SIZE) {
        const uint2 outlier_flag = {0, i % COLUMN_COUNT == BIN_COUNT ? 1u << 31 : 0};
        vstore2(totals[i] | outlier_flag, i % COLUMN_COUNT,
                (global uint*)get_result_row(ctx, i / COLUMN_COUNT));
        totals[i] = 0;
    }
}
#endif
