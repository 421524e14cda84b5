// The lens functions that lens_source() provides to custom kernels. They process one point per
// call, and every name that remains defined starts with `ferry_`. lens_source() replaces the
// #include line with the text of lens.cl.
#define scalar float
#define real float
#define mask int
#define any_lane(condition) (condition)
#define lane_reciprocal(value) (1.0f / (value))
#define lane_sqrt sqrt
#define lane_atan2 atan2
#define lane_sin sin
#define lane_cos cos
#define INLINE static inline __attribute__((always_inline))

#include "lens.cl"

INLINE float2 ferry_project(constant ferry_lens* lens, float3 point) {
    const ferry_lens private_lens = *lens;
    const ferry_xyz input = {point.x, point.y, point.z};
    const ferry_xy pixel = ferry_project_point(&private_lens, input);
    return (float2)(pixel.x, pixel.y);
}

INLINE float3 ferry_unproject(constant ferry_lens* lens, float2 pixel) {
    const ferry_lens private_lens = *lens;
    const ferry_xy input = {pixel.x, pixel.y};
    const ferry_xyz ray = ferry_unproject_pixel(&private_lens, input);
    return (float3)(ray.x, ray.y, ray.z);
}

#undef scalar
#undef real
#undef mask
#undef any_lane
#undef lane_reciprocal
#undef lane_sqrt
#undef lane_atan2
#undef lane_sin
#undef lane_cos
#undef INLINE
