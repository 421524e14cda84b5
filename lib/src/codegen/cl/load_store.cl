// Loads and stores of pixels, and table lookups. A "unit" is the value of `unit_size` bytes, from
// 1 to 4, that one lane loads or stores for one channel.

INLINE uint load_unit(global const uchar* address, int unit_size, int alignment) {
    if (unit_size == 4 && IS_ALIGNED(alignment, 4)) {
        return *(global const unaligned_uint*)address;
    }
    const bool has_short_load = unit_size >= 2 && IS_ALIGNED(unit_size == 3 ? 1 : alignment, 2);
    uint unit = has_short_load ? *(global const unaligned_ushort*)address : 0;
    UNROLLED for (int byte = 0; byte < 4; ++byte) {
        if (byte < unit_size && byte >= (has_short_load ? 2 : 0)) {
            unit |= (uint)address[byte] << (8 * byte);
        }
    }
    return unit;
}

INLINE void store_unit(global uchar* address, int unit_size, int alignment, uint unit) {
    if (unit_size == 4 && IS_ALIGNED(alignment, 4)) {
        *(global unaligned_uint*)address = unit;
    } else if (unit_size == 2 && IS_ALIGNED(alignment, 2)) {
        *(global unaligned_ushort*)address = unit;
    } else {
        UNROLLED for (int byte = 0; byte < 4; ++byte) {
            if (byte < unit_size) {
                address[byte] = unit >> (8 * byte);
            }
        }
    }
}

// Loads LANES pixels of `channel_count` interleaved units, and writes one vector per channel to
// `units`. `address` is a multiple of `alignment`. The lanes from `valid_lane_count` on repeat the
// first pixel. If `unit_size` is 3, the top byte of each lane is unspecified.
INLINE void load_channels(global const uchar* address, int unit_size, int channel_count,
                          int alignment, int valid_lane_count, vuint* units) {
#if LANES == 4 || defined(CLANG_VECTORS)
    if (LIKELY(valid_lane_count >= LANES)) {
        load_vector(address, unit_size, channel_count, alignment, units);
        return;
    }
#endif
    vuint loaded[4];  // Indexing this copy dynamically lets `units` stay in registers.
    EACH_LANE_SCATTERED(lane) EACH_CHANNEL(i, channel_count) {
        const int unit_index = (lane < valid_lane_count ? lane : 0) * channel_count + i;
        LANE(uint, loaded[i], lane) =
            load_unit(address + unit_index * unit_size, unit_size, alignment);
    }
    EACH_CHANNEL(i, channel_count) {
        units[i] = loaded[i];
    }
}

// The inverse of load_channels(). It skips the lanes from `valid_lane_count` on. In `units`, all
// bits above `unit_size` bytes must be 0.
INLINE void store_channels(global uchar* address, int unit_size, int channel_count, int alignment,
                           int valid_lane_count, const vuint* units) {
#if LANES == 4 || defined(CLANG_VECTORS)
    if (LIKELY(valid_lane_count >= LANES)) {
        store_vector(address, unit_size, channel_count, alignment, units);
        return;
    }
#endif
    vuint stored[4];
    EACH_CHANNEL(i, channel_count) {
        stored[i] = units[i];
    }
    EACH_LANE_SCATTERED(lane) if (lane < valid_lane_count) {
        EACH_CHANNEL(i, channel_count) {
            store_unit(address + (lane * channel_count + i) * unit_size, unit_size, alignment,
                       LANE(uint, stored[i], lane));
        }
    }
}

// Prefetches LANES pixels of `stride` bytes into a CPU's cache. `address` need not be valid.
INLINE void prefetch_vector(global const uchar* address, int stride) {
    UNROLLED for (int byte = 0; byte < 16 * LANES; byte += 64) {
        if (byte < stride * LANES) {
            PREFETCH(address + byte);
        }
    }
}

// Returns table[index] for each lane.
INLINE real gather(global const float* table, whole index) {
    real values;
    EACH_LANE(lane) {
        LANE(float, values, lane) = table[LANE(int, index, lane)];
    }
    return values;
}

// Returns table[index] for each lane, from a `table` of 256 bytes. That is small enough for a CPU
// to load it into registers and select the bytes with permutations.
INLINE real gather_byte(global const uchar* table, whole index) {
#ifdef permute_lanes
    whole candidates[64 / LANES];
    UNROLLED for (int part = 0; part < 64 / LANES; ++part) {
        const vuint words = ((global const unaligned_words*)table)[part];
        candidates[part] = permute_lanes(REINTERPRET(int, words), index >> 2);
    }
    UNROLLED for (int half_count = 32 / LANES; half_count > 0; half_count /= 2) {
        const mask is_upper_half = (index & half_count * 4 * LANES) != 0;
        UNROLLED for (int part = 0; part < 32 / LANES; ++part) if (part < half_count) {
            candidates[part] = is_upper_half ? candidates[part + half_count] : candidates[part];
        }
    }
    return CONVERT(float, candidates[0] >> (index << 3 & 24) & 0xff);
#else
    whole bytes;
    EACH_LANE(lane) {
        LANE(int, bytes, lane) = table[LANE(int, index, lane)];
    }
    return CONVERT(float, bytes);
#endif
}
