// Stream compaction: writes the valid points of the input contiguously, in row-major order. Each
// work-group handles a contiguous range of vectors. count_points() counts the valid points of each
// range, and pack_points() writes them at the prefix sum of those counts.

// The position of a work-item in the range of its group.
typedef struct {
    uint column, row;  // The next vector. `column` may exceed the row; it wraps on the next load.
    int remaining_count;
} vector_cursor;

INLINE uint get_vectors_per_row(const kernel_context* ctx) {
    return (uint)(ctx->uniforms->source.width + LANES - 1) / LANES;
}

INLINE vector_cursor make_cursor(const kernel_context* ctx) {
    const uint vector_count = get_vectors_per_row(ctx) * ctx->uniforms->source.height;
    const uint iteration_count = (vector_count - 1) / (uint)get_global_size(0) + 1;
    const vector_cursor cursor = {get_group_id(0) * iteration_count * GROUP_SIZE + get_local_id(0),
                                  0, iteration_count};
    return cursor;
}

// Loads the vector at `cursor` and advances `cursor`. Returns the lanes that hold a valid point.
INLINE mask load_next_points(const kernel_context* ctx, vector_cursor* cursor, vuint* words) {
    const uint vectors_per_row = get_vectors_per_row(ctx);
    if (cursor->column >= vectors_per_row) {
        cursor->row += cursor->column / vectors_per_row;
        cursor->column %= vectors_per_row;
    }
    const int x = cursor->column * LANES;
    cursor->column += GROUP_SIZE;
    if (cursor->row >= ctx->uniforms->source.height) {
        return (mask)(0);
    }
    read_point_bits(ctx, x, cursor->row, words);
    mask is_valid = CONVERT(int, get_lane_indices()) < get_lane_count(ctx, x);
    EACH_CHANNEL(i, 3) if (i >= FIRST_CHECKED_CHANNEL) {
        is_valid &= (words[i] & 0x7f800000u) != 0x7f800000u;
    }
    return is_valid;
}

// The values that scan_work_group() sums in one block.
#define SCAN_BLOCK_SIZE (GROUP_SIZE < 16 ? GROUP_SIZE : 16)

typedef struct {
    int prefix, total;
} scan_result;

// Returns the exclusive prefix sum and the total of `value` over the work-group. Each work-item
// sums its block of values and then the block totals redundantly, which needs only two barriers.
INLINE scan_result scan_work_group(int value, local int* partial_sums) {
    scan_result scan = {0, value};
#if GROUP_SIZE > 1
    const int local_id = get_local_id(0), block = local_id / SCAN_BLOCK_SIZE;
    partial_sums[local_id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < SCAN_BLOCK_SIZE - 1; ++i) {
        const int element = partial_sums[block * SCAN_BLOCK_SIZE + i];
        scan.prefix += i < local_id % SCAN_BLOCK_SIZE ? element : 0;
    }
    if (local_id % SCAN_BLOCK_SIZE == SCAN_BLOCK_SIZE - 1) {
        partial_sums[GROUP_SIZE + block] = scan.prefix + value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    scan.total = 0;
    UNROLLED for (int i = 0; i < GROUP_SIZE / SCAN_BLOCK_SIZE; ++i) {
        scan.prefix += i == block ? scan.total : 0;
        scan.total += partial_sums[GROUP_SIZE + i];
    }
#endif
    return scan;
}

kernel void count_points(KERNEL_PARAMETERS) {
    DECLARE_CONTEXT;
    global int* group_counts = (global int*)ctx->scratch;
    local int partial_sums[GROUP_SIZE + GROUP_SIZE / SCAN_BLOCK_SIZE] __attribute__((aligned(16)));
    whole mask_sum = 0;
    for (vector_cursor cursor = make_cursor(ctx); cursor.remaining_count > 0;
         --cursor.remaining_count) {
        vuint unused[4];
        mask_sum += load_next_points(ctx, &cursor, unused);
    }
    const int count = scan_work_group(count_true_lanes(mask_sum), partial_sums).total;
    if (get_local_id(0) == 0) {
        group_counts[get_group_id(0)] = count;
    }
}

kernel void pack_points(KERNEL_PARAMETERS) {
    DECLARE_CONTEXT;
    global int* group_counts = (global int*)ctx->scratch;
    local int partial_sums[GROUP_SIZE + GROUP_SIZE / SCAN_BLOCK_SIZE] __attribute__((aligned(16)));
    local uint staging[STAGING_WORD_COUNT];
    int output_index = 0;
    for (uint group = get_local_id(0); group < get_group_id(0); group += GROUP_SIZE) {
        output_index += group_counts[group];
    }
    output_index = scan_work_group(output_index, partial_sums).total;
    for (vector_cursor cursor = make_cursor(ctx); cursor.remaining_count > 0;
         --cursor.remaining_count) {
        vuint words[4];
        const mask is_valid = load_next_points(ctx, &cursor, words);
        const scan_result scan = scan_work_group(count_true_lanes(is_valid), partial_sums);
        store_selected_points(
            (global uchar*)get_result_row(ctx, 0) + (size_t)output_index * 4 * POINT_CHANNELS,
            staging, words, is_valid, scan.prefix, scan.total);
        output_index += scan.total;
    }
    if (get_global_id(0) == get_global_size(0) - 1) {
        *(global int*)SIDE_BUFFER(0) = output_index;
    }
}
