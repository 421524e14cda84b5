// The layout of images in memory, and the structs of a kernel's uniforms. Each struct must match
// its counterpart in kernel_code.hpp or node.hpp.

typedef struct {
    ulong offset[4];  // Of each plane, in bytes.
    ulong pitch[4];
    int x, y, width, height;  // The window that the kernel processes.
} image_descriptor;

typedef struct {
    int source_index;  // Among the kernel's source buffers.
    int allows_word_overread;
    int first_row, tile_height, tiles_per_item, group_count;
} launch_info;

typedef struct {
    int prefetch_row_offset;
    float source_step_x, max_filter_width, footprint_x, footprint_y;
} sampling_hints;

// A component is a unit of `size` bytes that holds one or more channels. There is one for each
// pixel, or for each two pixels along a subsampled axis.
typedef struct {
    int plane, offset, size, stride, is_subsampled_x, is_subsampled_y;
} component_layout;

typedef struct {
    int component, byte;
} channel_location;

// One unit of each component for each lane.
typedef struct {
    vuint of[4];
} component_units;

// Returns the byte offset of the unit for pixel (`x`, `y`) of `image`, regardless of its window.
INLINE ulong get_unit_offset(const image_descriptor* image, component_layout c, int x, int y) {
    // A GPU widens unsigned integers for free, and a CPU's loops step signed ones.
    const int row_offset = (x >> c.is_subsampled_x) * c.stride + c.offset;
    return image->offset[c.plane] + (uint)(y >> c.is_subsampled_y) * image->pitch[c.plane] +
           (LANES < 8 ? (long)(uint)row_offset : row_offset);
}

// Returns true if each vector of component `c` that starts at a multiple of LANES is aligned.
INLINE bool is_component_aligned(global const uchar* buffer, const image_descriptor* image,
                                 component_layout c) {
    const size_t address_bits =
        ((size_t)buffer + get_unit_offset(image, c, image->x, 0) - c.offset) |
        (size_t)image->pitch[c.plane];
#if LANES == 4
    const int stride = c.is_subsampled_x && c.stride > 1 ? c.stride / 2 : c.stride;
    return ARE_WORDS_ALIGNED(address_bits, stride, 1) && (image->x & c.is_subsampled_x) == 0;
#else
    return !c.is_subsampled_x && (c.size == 3 || address_bits % c.size == 0);
#endif
}

// Declares `pointer` to `argument`. Mesa 22.3 crashes on a variable index into an argument.
#if defined(__SPIR64__) && !defined(__SPIR__)
#define DECLARE_UNIFORMS(type, pointer, argument) const type copy = argument, *pointer = &copy
#else
#define DECLARE_UNIFORMS(type, pointer, argument) const type* pointer = &argument
#endif
