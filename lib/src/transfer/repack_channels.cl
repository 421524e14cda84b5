// Converts pixels from 3 to 4 channels of type CHANNEL, or from 4 to 3. A new alpha channel is set
// to `opaque_alpha`. Offsets and pitches are in bytes.
kernel void repack(global const uchar* source, ulong source_offset, ulong source_pitch,
                   global uchar* target, ulong target_offset, ulong target_pitch,
                   int source_channels, uint opaque_alpha) {
    const size_t x = get_global_id(0);
    const size_t y = get_global_id(1);
    global const CHANNEL* source_row =
        (global const CHANNEL*)(source + source_offset + y * source_pitch);
    global CHANNEL* target_row = (global CHANNEL*)(target + target_offset + y * target_pitch);
    const int target_channels = source_channels == 3 ? 4 : 3;
    for (int channel = 0; channel < target_channels; ++channel) {
        target_row[x * target_channels + channel] =
            channel < 3 ? source_row[x * source_channels + channel] : (CHANNEL)opaque_alpha;
    }
}
