// Copies `vector_count` 16-byte vectors, one in each work-item. The offsets are counted in vectors.
kernel void copy_aligned(global const uint4* source, ulong source_offset, global uint4* target,
                         ulong target_offset, ulong vector_count) {
    const size_t index = get_global_id(0);
    if (index < vector_count) {
        target[target_offset + index] = source[source_offset + index];
    }
}
