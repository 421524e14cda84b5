// Each work-item inverts the first `length` bytes of one row.
kernel void invert(global uchar* data, ulong offset, ulong pitch, ulong length) {
    global uchar* row = data + offset + get_global_id(0) * pitch;
    for (ulong byte = 0; byte < length; ++byte) {
        row[byte] = ~row[byte];
    }
}
