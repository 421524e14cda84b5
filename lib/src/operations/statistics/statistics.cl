// The reduction of statistics() and grey_world(), with the interface of codegen/cl/reduction.cl.
// The host defines these macros:
//
//   MEASURED_CHANNELS           the number of channels
//   HAS_DEVIATION               whether to sum the squares
//   HAS_EXTREMES                whether to find the minimum and the maximum
//   IS_GRAY_WORLD               whether to output three gains instead of the records
//   RECORD_FLAGS, RECORD_MAGIC  the values of the last two members of `channel_record`

#define FOR_EACH_MEASURED_CHANNEL(i) EACH_CHANNEL(i, MEASURED_CHANNELS)

// Integers are summed exactly. Floats use compensated summation: `x` is the rounded sum, and `y` is
// the accumulated rounding error.
#if !HAS_INTEGERS
typedef float2 wide_sum;
#define wide_sum_to_float(sum) ((sum).x)

// Adds `value` to `sum`, and the rounding error to `error`, by Knuth's TwoSum. `type` is `float` or
// `real`.
#define ADD_COMPENSATED(type, sum, error, value)                 \
    {                                                            \
        const type rounded = sum + value, added = rounded - sum; \
        error += (sum - (rounded - added)) + (value - added);    \
        sum = rounded;                                           \
    }

INLINE wide_sum add_wide_sums(wide_sum a, wide_sum b) {
    float sum = a.x, error = a.y + b.y;
    ADD_COMPENSATED(float, sum, error, b.x);
    // If the sum is infinite, `error` is NaN and must be dropped.
    return error == error ? (float2)(sum + error, error - ((sum + error) - sum))
                          : (float2)(sum, 0.0f);
}

typedef struct {
    real sum, sum_error, squares, squares_error;
} lane_sums;

INLINE void accumulate_lanes(lane_sums* sums, real value) {
    ADD_COMPENSATED(real, sums->sum, sums->sum_error, value);
    const real square = fma(value, value, (real)(0.0f));  // A product would fuse with the sum.
    sums->squares_error += fma(value, value, -square);
    ADD_COMPENSATED(real, sums->squares, sums->squares_error, square);
}

INLINE void reduce_lanes(lane_sums sums, wide_sum* sum, wide_sum* squares) {
    EACH_LANE(lane) {
        *sum = add_wide_sums(
            *sum, (float2)(LANE(float, sums.sum, lane), LANE(float, sums.sum_error, lane)));
        squares[0] = add_wide_sums(squares[0], (float2)(LANE(float, sums.squares, lane),
                                                        LANE(float, sums.squares_error, lane)));
    }
}
#else
typedef ulong wide_sum;
#define wide_sum_to_float(sum) ((float)(sum))
#define add_wide_sums(a, b) ((a) + (b))

// A float holds the sum of 256 values, or of 256 squares of bytes, exactly. The squares of 16-bit
// values are split into their low and high 16 bits.
typedef struct {
    real sum, squares;
    vuint low_halves, high_halves;
} lane_sums;

INLINE void accumulate_lanes(lane_sums* sums, real value) {
    sums->sum += value;
    if (TARGET_DEPTH == depth_8u) {
        sums->squares += value * value;
    } else {
        const vuint integer = REINTERPRET(uint, CONVERT(int, value));
        sums->low_halves += integer * integer & 0xffffu;
        sums->high_halves += integer * integer >> 16;
    }
}

INLINE void reduce_lanes(lane_sums sums, wide_sum* sum, wide_sum* squares) {
    *sum += sum_lanes(CONVERT(int, sums.sum));
    squares[0] += sum_lanes(CONVERT(int, sums.squares) + REINTERPRET(int, sums.low_halves));
    squares[1] += sum_lanes(REINTERPRET(int, sums.high_halves));
}
#endif

// The result for one channel. It must match `channel_record` in statistics.cpp. In `locations` and
// `minima`, index 0 is the minimum, and index 1 the minimum of the negated values.
typedef struct {
    ulong count;
    wide_sum sum;
    wide_sum square_sums[2];  // The second is in units of 65536.
    ulong locations[2];       // y << 32 | x
    float minima[2];          // NaN before the first value.
    uint flags, magic;
} channel_record;

// Of equal values, the one with the first location in row-major order is kept.
INLINE void update_minimum(channel_record* record, int index, float value, ulong location) {
    const float minimum = record->minima[index];
    if (value < minimum || (value == minimum && location < record->locations[index]) ||
        minimum != minimum) {
        record->minima[index] = value;
        record->locations[index] = location;
    }
}

INLINE channel_record combine_records(channel_record a, channel_record b) {
    a.count += b.count;
    a.sum = add_wide_sums(a.sum, b.sum);
    UNROLLED for (int i = 0; i < 2; ++i) {
        if (HAS_DEVIATION) {
            a.square_sums[i] = add_wide_sums(a.square_sums[i], b.square_sums[i]);
        }
        if (HAS_EXTREMES) {
            update_minimum(&a, i, b.minima[i], b.locations[i]);
        }
    }
    return a;
}

INLINE channel_record make_empty_record(void) {
    const channel_record empty = {.minima = {NAN, NAN}};
    return empty;
}

// The accumulator of one work-item. flush_partial_sums() moves the per-lane sums into `records`.
typedef struct {
    whole mask_sums[4];  // Sums of `is_included`, which count_true_lanes() converts to a count.
    lane_sums sums[4];
    real minima[4][2];
    vuint locations[4][2];  // y << 12 | x, with x relative to the work-item's first column.
    channel_record records[4];
} accumulator;

// The padding puts the records of adjacent work-items into different banks of a GPU's memory.
typedef struct {
    struct {
        channel_record records[MEASURED_CHANNELS];
        ulong padding;
    } items[(GROUP_SIZE + 1) / 2];
} workspace;

INLINE void clear_lanes(accumulator* state, int channel) {
    const lane_sums empty = {(real)(0.0f)};
    state->sums[channel] = empty;
    state->mask_sums[channel] = 0;
}

INLINE void init_accumulator(const kernel_context* ctx, accumulator* state,
                             local workspace* local_memory) {
    FOR_EACH_MEASURED_CHANNEL(i) {
        clear_lanes(state, i);
        state->records[i] = make_empty_record();
        state->minima[i][0] = state->minima[i][1] = NAN;
        state->locations[i][0] = state->locations[i][1] = 0;
    }
}

INLINE void accumulate(const kernel_context* ctx, accumulator* state, pixel p,
                       const mask* is_included, int x, int y) {
    const vuint location = (uint)y << 12 | (uint)x % TILE_WIDTH;
    FOR_EACH_MEASURED_CHANNEL(i) {
        state->mask_sums[i] += is_included[i];
        accumulate_lanes(&state->sums[i], is_included[i] ? p.c[i] : 0.0f);
        UNROLLED for (int index = 0; index < 2 * HAS_EXTREMES; ++index) {
            const real value = index == 0 ? p.c[i] : -p.c[i];
            const mask is_smaller = is_included[i] && !(value >= state->minima[i][index]);
            state->minima[i][index] = is_smaller ? value : state->minima[i][index];
            state->locations[i][index] = is_smaller ? location : state->locations[i][index];
        }
    }
}

INLINE void flush_partial_sums(accumulator* state) {
    FOR_EACH_MEASURED_CHANNEL(i) {
        wide_sum unused[2] = {0};
        state->records[i].count += count_true_lanes(state->mask_sums[i]);
        reduce_lanes(state->sums[i], &state->records[i].sum,
                     HAS_DEVIATION ? state->records[i].square_sums : unused);
        clear_lanes(state, i);
    }
}

// Combines the records of a work-group by a tree reduction. Only work-item 0 gets the total.
INLINE void reduce_work_group(channel_record* records, local workspace* local_memory) {
    const int local_id = get_local_linear_index();
    // The loop runs only once in a kernel, so unrolling it would cost more in instruction fetches
    // than it saves.
    NO_UNROLL for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
        if (local_id >= stride && local_id < 2 * stride) {
            FOR_EACH_MEASURED_CHANNEL(i) {
                local_memory->items[local_id - stride].records[i] = records[i];
            }
        }
        group_barrier();
        if (local_id < stride) {
            FOR_EACH_MEASURED_CHANNEL(i) {
                records[i] = combine_records(records[i], local_memory->items[local_id].records[i]);
            }
        }
        group_barrier();
    }
}

INLINE void store_group_result(const kernel_context* ctx, accumulator* state,
                               local workspace* local_memory) {
    FOR_EACH_MEASURED_CHANNEL(i) {
        UNROLLED for (int index = 0; index < 2 * HAS_EXTREMES; ++index) EACH_LANE(lane) {
            const uint location = LANE(uint, state->locations[i][index], lane);
            update_minimum(&state->records[i], index, LANE(float, state->minima[i][index], lane),
                           (ulong)(location >> 12) << 32 |
                               (get_global_id(0) * TILE_WIDTH + location % 4096 + lane));
        }
    }
    reduce_work_group(state->records, local_memory);
    if (get_local_linear_index() == 0) {
        FOR_EACH_MEASURED_CHANNEL(i) {
            ((global channel_record*)get_group_memory(ctx, get_group_index()))[i] =
                state->records[i];
        }
    }
}

// Writes the gray-world gain of each channel: the mean of the three means, divided by its mean.
INLINE void write_gains(const kernel_context* ctx, const channel_record* totals) {
    float means[3];
    FOR_EACH_MEASURED_CHANNEL(i) {
        means[i] = wide_sum_to_float(totals[i].sum) / totals[i].count;
    }
    FOR_EACH_MEASURED_CHANNEL(i) {
        const float gain = (means[0] + means[1] + means[2]) / (3 * means[i]);
        ((global float*)get_result_row(ctx, 0))[i] = means[i] > 0 && isfinite(gain) ? gain : 1;
    }
}

INLINE void reduce_group_results(const kernel_context* ctx, local workspace* local_memory,
                                 int group_index, int group_count) {
    channel_record totals[4];
    FOR_EACH_MEASURED_CHANNEL(i) {
        totals[i] = make_empty_record();
    }
    FOR_EACH_IN_GROUP(group, ctx->uniforms->launch.group_count) FOR_EACH_MEASURED_CHANNEL(i) {
        totals[i] = combine_records(
            totals[i], ((global const channel_record*)get_group_memory(ctx, group))[i]);
    }
    reduce_work_group(totals, local_memory);
    if (get_local_linear_index() != 0) {
        return;
    }
#if IS_GRAY_WORLD
    write_gains(ctx, totals);
#else
    FOR_EACH_MEASURED_CHANNEL(i) {
        union {
            channel_record record;
            uint words[16];  // The target has only 4-byte alignment.
        } result = {totals[i]};
        result.record.flags = RECORD_FLAGS;
        result.record.magic = RECORD_MAGIC;
        UNROLLED for (int word = 0; word < 16; ++word) {
            ((global uint*)get_result_row(ctx, i))[word] = result.words[word];
        }
    }
#endif
}
