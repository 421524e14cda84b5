// The naive copy: each work-item copies one pixel of PIXEL_BYTES bytes.
kernel void copy_pixels(global const uchar* source, global uchar* target, uint count) {
    const size_t pixel = get_global_id(0);
    if (pixel < count) {
        for (size_t byte = 0; byte < PIXEL_BYTES; ++byte) {
            target[pixel * PIXEL_BYTES + byte] = source[pixel * PIXEL_BYTES + byte];
        }
    }
}

#define COPY_KERNEL(type)                                                                 \
    kernel void copy_##type(global const type* source, global type* target, uint count) { \
        const size_t index = get_global_id(0);                                            \
        if (index < count) {                                                              \
            target[index] = source[index];                                                \
        }                                                                                 \
    }

COPY_KERNEL(uchar)
COPY_KERNEL(float)
COPY_KERNEL(float4)
COPY_KERNEL(float16)
