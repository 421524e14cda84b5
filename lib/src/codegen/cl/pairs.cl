// Loads of two adjacent pixels from anywhere in an aligned source. Locating, fetching and
// decoding them are separate, so that a CPU can run each as a tight loop of its own.

// Two units of each component for each lane, in the narrower member if they fit. Where the
// components are interleaved, these are the two pixels' units in that order.
typedef struct {
    vuint narrow[SOURCE_COMPONENT_COUNT];
    VECTOR_TYPE(ulong) wide[SOURCE_COMPONENT_COUNT];
} pixel_pairs;

// Along a subsampled axis: returns the first of two units, within the image, that cover `at` and
// `at + 1`.
INLINE whole get_first_unit(whole at, int origin, int size) {
    const whole unit = (at + origin) >> 1;
    const int last = ((origin + size - 1) >> 1) - 1;
    return unit < last ? unit : last;
}

// Returns the offset of the pair at column `x` in the buffer's first row, plus `row_offset`.
INLINE vuint get_pair_offsets(const kernel_context* ctx, component_layout component, whole x,
                              uint row_offset) {
    const image_descriptor* source = &ctx->uniforms->source;
    const whole unit = component.is_subsampled_x ? get_first_unit(x, source->x, source->width) : x;
    const uint start = source->offset[component.plane] +
                       (component.is_subsampled_x ? 0 : source->x * component.stride) + row_offset;
    return REINTERPRET(uint, unit) * component.stride + start;
}

// Returns the bytes that a load reads before a pair. A CPU loads six bytes as eight: it reads past
// them in a row that has another below it, and before them in one that has another above.
INLINE int get_leading_bytes(int size, bool is_lower_row) {
#ifdef CLANG_VECTORS
    return size == 3 && is_lower_row ? 2 : 0;
#else
    return 0;
#endif
}

// Loads two adjacent units, each aligned to its size unless that is 3. `buffer` is aligned to 4. If
// `may_overread`, so is `row_offset`, and a word past the pair may be read. At a CPU's widths
// nothing need be aligned.
INLINE ulong load_pair(global const uchar* buffer, uint row_offset, uint offset, int size,
                       bool may_overread) {
    global const uchar* at = buffer + row_offset + offset;
#ifdef CLANG_VECTORS
    // Volatile, or LLVM 19 joins the lanes' loads into gathers, which take twice as long.
    return size == 1   ? *(global const volatile unaligned_ushort*)at
           : size == 2 ? *(global const volatile unaligned_uint*)at
                       : *(global const volatile unaligned_ulong*)at;
#else
    if (size == 3 && LANES < 8) {
        offset += may_overread ? 0 : row_offset;
        global const uint* words =
            (global const uint*)(buffer + (may_overread ? row_offset : 0) + (offset & ~3u));
        const uint shift = offset % 4 * 8;
        const uint last = may_overread || shift == 24 ? words[2] : 0;
        return upsample((uint)(upsample(last, words[1]) >> shift),
                        (uint)(upsample(words[1], words[0]) >> shift));
    }
    const int alignment = LANES < 8 ? size : 1;
    return load_unit(at, size, alignment) | (ulong)load_unit(at + size, size, alignment)
                                                << (8 * size);
#endif
}

// Returns true if load_pair() may read a word past a pair, and is faster for it.
INLINE bool can_overread_words(const kernel_context* ctx) {
#ifdef CLANG_VECTORS
    return false;
#else
    return get_source_component(0).size == 3 && ctx->uniforms->launch.allows_word_overread;
#endif
}

// Returns the index of a lane's pair among those of its vector. In this order a CPU splits them
// into halves without moving anything across 128 bits.
INLINE int get_wide_slot(int lane) {
    return LANES < 8 ? lane : lane / 4 * 2 + lane % 2 + lane % 4 / 2 * (LANES / 2);
}

// Loads one lane of the pairs of component `i`, `row_offset` bytes past its offset.
INLINE void fetch_pair(const kernel_context* ctx, pixel_pairs* p, int i, int lane,
                       const vuint* offsets, uint row_offset, bool may_overread) {
    const component_layout component = get_source_component(i);
    const uint offset = LANE(uint, offsets[component.offset == 0 ? i : 0], lane);
    const ulong pair = load_pair(ctx->source + 2 * component.offset, row_offset, offset,
                                 component.size, may_overread);
    if (component.size <= 2) {
        LANE(uint, p->narrow[i], lane) = pair;
    } else {
        LANE(ulong, p->wide[i], get_wide_slot(lane)) = pair;
    }
}

// Prefetches the pairs of a later row, which lies `row_offset` bytes on. The more the warps shrink,
// the more cache lines a vector spans.
INLINE void prefetch_pairs(const kernel_context* ctx, component_layout component,
                           const vuint* offsets, long row_offset) {
    const float span = ctx->uniforms->hints.source_step_x *
                       (component.stride * LANES >> component.is_subsampled_x);
    UNROLLED for (int part = 0; part < 4; ++part) {
        if (part == 0 || span > (component.stride * LANES + 63) / 64 * 64 * (part == 2 ? 1 : 2)) {
            prefetch_vector(ctx->source + row_offset + LANE(uint, *offsets, part * LANES / 4),
                            component.stride);
        }
    }
}

// Returns the low or high four bytes of each lane's pair.
INLINE vuint get_half(const VECTOR_TYPE(ulong) * both, int high) {
    vuint halves;
#ifdef CLANG_VECTORS
    const vuint first = ((const vuint*)both)[0], second = ((const vuint*)both)[1];
    EACH_LANE(lane) {
        const int at = 2 * get_wide_slot(lane) + high;
        halves[lane] = at < LANES ? first[at % LANES] : second[at % LANES];
    }
#else
    EACH_LANE(lane) {
        LANE(uint, halves, lane) = ((const ulong*)both)[get_wide_slot(lane)] >> (32 * high);
    }
#endif
    return halves;
}

INLINE vuint get_fetched_unit(const pixel_pairs* p, int i, int column, bool is_lower_row) {
    const component_layout component = get_source_component(i);
    if (component.stride > component.size) {
        const int index = column * SOURCE_COMPONENT_COUNT + i;
        i = index / 2;
        column = index % 2;
    }
    const int shift =
        8 * (get_leading_bytes(component.size, is_lower_row) + column * component.size);
    if (component.size <= 2) {
        return (p->narrow[i] >> shift) & (component.size == 1 ? 0xffu : 0xffffu);
    }
    const vuint low = get_half(&p->wide[i], 0);
    const vuint high = get_half(&p->wide[i], 1);
    if (shift == 0 || shift >= 32) {
        return shift == 0 ? low : high >> (shift - 32);
    }
    // Only three-byte units straddle the halves.
    return low >> shift | (high & ((1u << (shift - 8)) - 1)) << (32 - shift);
}

// Returns the unit of the pixel at `x + column`, from the pair that was fetched for `x`.
INLINE vuint get_pixel_unit(const kernel_context* ctx, const pixel_pairs* p, int i, whole x,
                            int column, bool is_lower_row) {
    const image_descriptor* source = &ctx->uniforms->source;
    if (!get_source_component(i).is_subsampled_x) {
        return get_fetched_unit(p, i, column, is_lower_row);
    }
    const mask right = (x + source->x + column) >> 1 > get_first_unit(x, source->x, source->width);
    return right ? get_fetched_unit(p, i, 1, is_lower_row)
                 : get_fetched_unit(p, i, 0, is_lower_row);
}
