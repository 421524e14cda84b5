// The CPU implementation of load_vector() and store_vector(), which are the fast paths of
// load_channels() and store_channels() for vectors whose lanes are all valid.

#ifdef CLANG_VECTORS
typedef VECTOR_TYPE(uchar) __attribute__((aligned(1))) unaligned_bytes;
typedef VECTOR_TYPE(ushort) __attribute__((aligned(1))) unaligned_shorts;
typedef vuint __attribute__((aligned(1))) unaligned_words;
typedef uint unaligned_half_words __attribute__((ext_vector_type(LANES / 2), aligned(1)));
typedef uint unaligned_quarter_words __attribute__((ext_vector_type(LANES / 4), aligned(1)));

// Loads LANES consecutive units, one into each lane.
INLINE vuint load_packed(global const uchar* address, int unit_size) {
    if (unit_size != 3) {
        return unit_size == 1   ? CONVERT(uint, *(global const unaligned_bytes*)address)
               : unit_size == 2 ? CONVERT(uint, *(global const unaligned_shorts*)address)
                                : *(global const unaligned_words*)address;
    }
#if defined(shuffle_halves) && LANES == 8
    const uint8 halves = (uint8)(*(global const unaligned_half_words*)address,
                                 *(global const unaligned_half_words*)(address + 8));
    return shuffle_halves(halves, (uint8)(0x80020100, 0x80050403, 0x80080706, 0x800b0a09,
                                          0x80060504, 0x80090807, 0x800c0b0a, 0x800f0e0d));
#else
    // Clang's shuffles of 32-bit words are faster than those of bytes.
    const unaligned_half_words head = *(global const unaligned_half_words*)address;
    const unaligned_quarter_words tail =
        *(global const unaligned_quarter_words*)(address + 2 * LANES);
    vuint words = 0, low, high, shifts;
    EACH_LANE(lane) if (lane < 3 * LANES / 4) {
        words[lane] = lane < LANES / 2 ? head[lane % (LANES / 2)] : tail[lane % (LANES / 4)];
    }
    EACH_LANE(lane) {
        low[lane] = words[3 * lane / 4];
        high[lane] = words[(3 * lane + 2) / 4];
        shifts[lane] = 3 * lane % 4 * 8;
    }
    return low >> shifts | high << (shifts == 0 ? 24 : 32 - shifts);
#endif
}

// Stores the lanes of `units` as LANES consecutive units.
INLINE void store_packed(global uchar* address, int unit_size, vuint units) {
    if (unit_size == 1) {
        *(global unaligned_bytes*)address = CONVERT(uchar, units);
    } else if (unit_size == 2) {
        *(global unaligned_shorts*)address = CONVERT(ushort, units);
    } else if (unit_size == 4) {
        *(global unaligned_words*)address = units;
    } else {
#if defined(shuffle_halves) && LANES == 8
        const uint4 order = {0x04020100, 0x09080605, 0x0e0d0c0a, 0x80808080};
        const vuint words = shuffle_halves(units, order.s01230123).s01245637;
#else
        vuint low = 0, high = 0, shifts = 0;
        EACH_LANE(lane) if (lane < 3 * LANES / 4) {
            low[lane] = units[4 * lane / 3];
            high[lane] = units[4 * lane / 3 + 1];
            shifts[lane] = lane % 3 * 8;
        }
        const vuint words = low >> shifts | high << (24 - shifts);
#endif
        unaligned_half_words head;
        unaligned_quarter_words tail;
        EACH_LANE(lane) if (lane < LANES / 2) {
            head[lane] = words[lane];
            tail[lane / 2] = words[LANES / 2 + lane / 2];
        }
        *(global unaligned_half_words*)address = head;
        *(global unaligned_quarter_words*)(address + 2 * LANES) = tail;
    }
}

INLINE void load_vector(global const uchar* address, int unit_size, int channel_count,
                        int alignment, vuint* units) {
    vuint packed[4];
    EACH_CHANNEL(part, channel_count) {
        packed[part] = load_packed(address + part * LANES * unit_size, unit_size);
    }
    EACH_CHANNEL(i, channel_count) {
        vuint channel = 0;
        EACH_CHANNEL(part, channel_count) {
            vuint shuffled;
            mask is_selected;
            EACH_LANE(lane) {
                shuffled[lane] = packed[part][(lane * channel_count + i) % LANES];
                is_selected[lane] = (lane * channel_count + i) / LANES == part ? -1 : 0;
            }
            channel = is_selected ? shuffled : channel;
        }
        units[i] = channel;
    }
}

// Interleaves the `channel_count` vectors in `units`, and returns vector number `part` of the
// result. Here and in load_vector(), each shuffle has a single source vector, since Clang would
// scalarize a shuffle of three or four.
INLINE vuint interleave_channels(const vuint* units, int channel_count, int part) {
    vuint interleaved = 0;
    EACH_CHANNEL(i, channel_count) {
        const vuint channel = units[i];
        vuint shuffled;
        mask is_selected;
        EACH_LANE(lane) {
            shuffled[lane] = channel[(part * LANES + lane) / channel_count];
            is_selected[lane] = (part * LANES + lane) % channel_count == i ? -1 : 0;
        }
        interleaved = is_selected ? shuffled : interleaved;
    }
    return interleaved;
}

INLINE void store_vector(global uchar* address, int unit_size, int channel_count, int alignment,
                         const vuint* units) {
    EACH_CHANNEL(part, channel_count) {
        store_packed(address + part * LANES * unit_size, unit_size,
                     interleave_channels(units, channel_count, part));
    }
}
#endif
