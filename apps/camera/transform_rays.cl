// The kernels differ only in how they receive the pose, and their results must be bit-identical.
#pragma OPENCL FP_CONTRACT OFF

// Without AVX-512, Clang warns about each float16 that is passed to a function.
#pragma clang diagnostic ignored "-Wpsabi"

#define FRAME_PARAMETERS                                                                \
    global const uchar *camera_rays, ulong camera_rays_offset, ulong camera_rays_pitch, \
        global uchar *world_rays, ulong world_rays_offset, ulong world_rays_pitch
#define FRAME_ARGUMENTS                                                                \
    camera_rays, camera_rays_offset, camera_rays_pitch, world_rays, world_rays_offset, \
        world_rays_pitch

// Transforms one pixel's ray to world coordinates, and stores its origin and then its direction.
// `pose` is a row-major camera-to-world matrix.
void transform_ray(FRAME_PARAMETERS, float16 pose) {
    const size_t x = get_global_id(0), y = get_global_id(1);
    global const float* ray =
        (global const float*)(camera_rays + camera_rays_offset + y * camera_rays_pitch) + 3 * x;
    global float* world_ray =
        (global float*)(world_rays + world_rays_offset + y * world_rays_pitch) + 6 * x;
    const float3 direction = pose.s048 * ray[0] + pose.s159 * ray[1] + pose.s26a * ray[2];
    world_ray[0] = pose.s3;
    world_ray[1] = pose.s7;
    world_ray[2] = pose.sb;
    world_ray[3] = direction.x;
    world_ray[4] = direction.y;
    world_ray[5] = direction.z;
}

kernel void transform_by_memory(FRAME_PARAMETERS, constant float16* pose) {
    transform_ray(FRAME_ARGUMENTS, *pose);
}

kernel void transform_by_float16(FRAME_PARAMETERS, float16 pose) {
    transform_ray(FRAME_ARGUMENTS, pose);
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void transform_by_double16(FRAME_PARAMETERS, double16 pose) {
    transform_ray(FRAME_ARGUMENTS, convert_float16(pose));
}
#endif
