// Stores points of POINT_CHANNELS floats contiguously, and defines the custom kernel that writes an
// organized cloud.

// Skips every 33rd word of local memory, to avoid bank conflicts between adjacent work-items.
#define PADDED_INDEX(word) ((word) + (word) / 32)
#define STAGING_WORD_COUNT PADDED_INDEX(4 * LANES * GROUP_SIZE)

// Stores the `point_count` selected lanes of one work-item.
INLINE void store_selected_lanes(global uchar* destination, const vuint* words, mask is_selected,
                                 uint point_count) {
    if (point_count == LANES) {
        store_channels(destination, 4, POINT_CHANNELS, 4, LANES, words);
        return;
    }
    // An unselected lane is stored too and then overwritten, which avoids a branch for each lane.
    global uint *next = (global uint*)destination, *end = next + point_count * POINT_CHANNELS;
    EACH_LANE(lane) {
        if (next == end) {
            break;
        }
        EACH_CHANNEL(i, POINT_CHANNELS) {
            next[i] = LANE(uint, words[i], lane);
        }
        next += (LANE(int, is_selected, lane) & 1) * POINT_CHANNELS;
    }
}

// Stores the selected lanes of all work-items of a group, `point_count` in total, contiguously at
// `destination`. The lanes of this work-item start at `point_index`.
INLINE void store_selected_points(global uchar* destination, local uint* staging,
                                  const vuint* words, mask is_selected, uint point_index,
                                  uint point_count) {
#if GROUP_SIZE == 1
    store_selected_lanes(destination, words, is_selected, point_count);
#else
    // The points are staged in local memory, so that the global stores are coalesced.
    EACH_LANE(lane) if (LANE(int, is_selected, lane)) {
        EACH_CHANNEL(i, POINT_CHANNELS) {
            staging[PADDED_INDEX(point_index * POINT_CHANNELS + i)] = LANE(uint, words[i], lane);
        }
        ++point_index;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint local_id = get_local_id(0);
    UNROLLED for (uint word = 0; word < 4 * LANES * GROUP_SIZE; word += GROUP_SIZE) {
        if (word + local_id < point_count * POINT_CHANNELS) {
            ((global uint*)destination + local_id)[word] =
                staging[PADDED_INDEX(word) + PADDED_INDEX(local_id)];
        }
    }
#endif
}

#ifdef NATIVE_VECTORS
// On a CPU, a cloud that exceeds the caches is written with non-temporal stores, which avoid
// reading each cache line first.
#define NONTEMPORAL_MIN_BYTES (16 << 20)
#define fence_nontemporal_stores() __atomic_thread_fence(__ATOMIC_SEQ_CST)

INLINE void store_nontemporal(global uchar* destination, const vuint* words) {
    EACH_CHANNEL(vector_index, POINT_CHANNELS) {
        __builtin_nontemporal_store(interleave_channels(words, POINT_CHANNELS, vector_index),
                                    (global vuint*)destination + vector_index);
    }
}
#else
#define NONTEMPORAL_MIN_BYTES ULONG_MAX
#define fence_nontemporal_stores()
#define store_nontemporal(destination, words)
#endif

INLINE void read_point_bits(const kernel_context* ctx, int x, int y, vuint* words) {
    const pixel p = read_input(ctx, x, y);
    EACH_CHANNEL(i, 4) {
        words[i] = REINTERPRET(uint, p.c[i]);
    }
}

// Writes the point of every pixel, valid or not, to the target.
kernel void store_cloud(KERNEL_PARAMETERS) {
    DECLARE_CONTEXT;
    local uint staging[STAGING_WORD_COUNT];
    const int width = ctx->uniforms->target.width, y = get_global_id(1);
    const int point_index = get_local_id(0) * LANES;
    global uchar* row = get_result_row(ctx, y);
    const bool is_nontemporal =
        (ulong)width * get_global_size(1) * 4 * POINT_CHANNELS >= NONTEMPORAL_MIN_BYTES &&
        (size_t)row % sizeof(vuint) == 0;
    for (int offset = 0; offset < TILE_WIDTH; offset += LANES) {
        const int group_x = get_group_id(0) * GROUP_SIZE * TILE_WIDTH + offset;
        if (GROUP_SIZE == 1 && group_x >= width) {
            break;
        }
        const int point_count =
            width - group_x < GROUP_SIZE * LANES ? width - group_x : GROUP_SIZE * LANES;
        vuint words[4];
        if (point_index < point_count) {
            read_point_bits(ctx, group_x + point_index, y, words);
        }
        global uchar* destination = row + (size_t)group_x * 4 * POINT_CHANNELS;
        if (GROUP_SIZE > 1 || !is_nontemporal || point_count < LANES) {
            store_selected_points(destination, staging, words,
                                  get_lane_indices() < (float)(point_count - point_index),
                                  point_index, point_count);
        } else {
            store_nontemporal(destination, words);
        }
    }
    if (is_nontemporal) {
        fence_nontemporal_stores();
    }
}
