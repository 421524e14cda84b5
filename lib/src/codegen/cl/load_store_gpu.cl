// The GPU implementation of load_vector() and store_vector(), which are the fast paths of
// load_channels() and store_channels() for vectors whose lanes are all valid.

#if LANES == 4

// Four pixels of `stride` bytes occupy `stride` 32-bit words. Returns the number of words in the
// widest memory access that divides them.
INLINE int get_words_per_access(int stride) {
    return stride % 4 == 0 ? 4 : stride % 2 == 0 ? 2 : 1;
}

#define ARE_WORDS_ALIGNED(first, stride, alignment)     \
    ((alignment) >= 4 * get_words_per_access(stride) || \
     (size_t)(first) % (4 * get_words_per_access(stride)) == 0)
#define EACH_WORD(word, word_count, step) \
    UNROLLED for (int word = 0; word < 16; ++word) if (word < (word_count) && word % (step) == 0)

// Loads `word_count` words from `first`, which satisfies ARE_WORDS_ALIGNED().
INLINE void load_aligned_words(global const uchar* first, int word_count, uint* words) {
    const int words_per_access = get_words_per_access(word_count);
    EACH_WORD(word, word_count, words_per_access) {
        global const uint* address = (global const uint*)first + word;
        const uint4 chunk = words_per_access == 4   ? *(global const uint4*)address
                            : words_per_access == 2 ? (*(global const uint2*)address).xyxy
                                                    : (uint4)(*address);
        words[word] = chunk.x, words[word + 1] = chunk.y;
        words[word + 2] = chunk.z, words[word + 3] = chunk.w;
    }
}

// The inverse of load_aligned_words().
INLINE void store_aligned_words(global uchar* first, int word_count, const uint* words) {
    const int words_per_access = get_words_per_access(word_count);
    EACH_WORD(word, word_count, words_per_access) {
        global uint* address = (global uint*)first + word;
        const uint4 chunk = {words[word], words[word + 1], words[word + 2], words[word + 3]};
        if (words_per_access == 4) {
            *(global uint4*)address = chunk;
        } else if (words_per_access == 2) {
            *(global uint2*)address = chunk.xy;
        } else {
            *address = chunk.x;
        }
    }
}

// Loads `word_count` words from `first`. If `first` is misaligned, they span `word_count + 1`
// aligned words. The outer two of those are accessed only in part, as a byte and a short.
INLINE void load_words(global const uchar* first, int word_count, int alignment, uint* words) {
    const uint misalignment = alignment >= 4 ? 0 : (size_t)first % 4;
    if (LIKELY(ARE_WORDS_ALIGNED(first, word_count, alignment))) {
        load_aligned_words(first, word_count, words);
        return;
    }
    global const uchar* aligned_start = first - misalignment;
    global const uchar* aligned_end = aligned_start + 4 * word_count;
    uint aligned_words[17] = {misalignment == 0 ? *(global const uint*)aligned_start : 0};
    aligned_words[0] |= misalignment % 2 == 1 ? (uint)*first << 8 * misalignment : 0;
    aligned_words[0] |= misalignment == 1 || misalignment == 2
                            ? (uint)((global const ushort*)aligned_start)[1] << 16
                            : 0;
    EACH_WORD(word, word_count - 1, 1) {
        aligned_words[word + 1] = ((global const uint*)aligned_start)[word + 1];
    }
    aligned_words[word_count] = misalignment >= 2 ? *(global const ushort*)aligned_end : 0;
    aligned_words[word_count] |=
        misalignment % 2 == 1 ? (uint)aligned_end[misalignment - 1] << 8 * (misalignment - 1) : 0;
    EACH_WORD(word, word_count, 1) {
        words[word] = upsample(aligned_words[word + 1], aligned_words[word]) >> 8 * misalignment;
    }
}

// The inverse of load_words(). It writes no byte outside the `word_count` words at `first`.
INLINE void store_words(global uchar* first, int word_count, int alignment, const uint* words) {
    const uint misalignment = alignment >= 4 ? 0 : (size_t)first % 4;
    if (LIKELY(ARE_WORDS_ALIGNED(first, word_count, alignment))) {
        store_aligned_words(first, word_count, words);
        return;
    }
    global uchar* aligned_start = first - misalignment;
    global uchar* aligned_end = aligned_start + 4 * word_count;
    EACH_WORD(word, word_count, 1) if (word > 0 || misalignment == 0) {
        const uint previous = word > 0 ? words[word - 1] : 0;
        ((global uint*)aligned_start)[word] =
            upsample(words[word], previous) << 8 * misalignment >> 32;
    }
    if (misalignment % 2 == 1) {
        *first = words[0];
        aligned_end[misalignment - 1] = words[word_count - 1] >> 24;
    }
    if (misalignment == 1 || misalignment == 2) {
        ((global ushort*)aligned_start)[1] = words[0] >> 8 * (2 - misalignment);
    }
    if (misalignment >= 2) {
        *(global ushort*)aligned_end = words[word_count - 1] >> 8 * (4 - misalignment);
    }
}

INLINE void load_vector(global const uchar* first, int unit_size, int channel_count, int alignment,
                        vuint* units) {
    uint words[19];
    load_words(first, unit_size * channel_count, alignment, words);
    EACH_CHANNEL(i, channel_count) EACH_LANE(lane) {
        const int byte = (lane * channel_count + i) * unit_size, shift = byte % 4 * 8;
        // Two shifts combined with `|` would compile to a funnel shift, which Oclgrind lacks.
        const uint unit = byte % 4 + unit_size > 4
                              ? (uint)(upsample(words[byte / 4 + 1], words[byte / 4]) >> shift)
                              : words[byte / 4] >> shift;
        LANE(uint, units[i], lane) =
            unit_size > 2 ? unit : unit & (unit_size == 1 ? 0xffu : 0xffffu);
    }
}

INLINE void store_vector(global uchar* first, int unit_size, int channel_count, int alignment,
                         const vuint* units) {
    uint words[19] = {0};
    EACH_CHANNEL(i, channel_count) EACH_LANE(lane) {
        const int byte = (lane * channel_count + i) * unit_size, shift = byte % 4 * 8;
        words[byte / 4] |= LANE(uint, units[i], lane) << shift;
        if (byte % 4 + unit_size > 4) {
            words[byte / 4 + 1] |= LANE(uint, units[i], lane) >> (32 - shift);
        }
    }
    store_words(first, unit_size * channel_count, alignment, words);
}
#endif
