// The functions that depend on the vendor. Each has a portable body, and is one instruction in
// NVIDIA's PTX. The host defines USE_PTX.

// Each of the four low hexadecimal digits of `selector` selects one byte of the result: 0 to 3 from
// `low`, and 4 to 7 from `high`.
INLINE uint permute_bytes(uint low, uint high, uint selector) {
    uint result = 0;
#if USE_PTX
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
#else
    UNROLLED for (int byte = 0; byte < 4; ++byte) {
        const uint index = selector >> 4 * byte;
        result |= ((index & 4 ? high : low) >> 8 * (index & 3) & 0xffu) << 8 * byte;
    }
#endif
    return result;
}

// Returns `sum` plus the dot product of the two 16-bit `weights` and two of the `bytes`: the upper
// two if `uses_upper_bytes`, and otherwise the lower two.
INLINE uint add_dot_product(uint weights, uint bytes, bool uses_upper_bytes, uint sum) {
#if USE_PTX
    if (uses_upper_bytes) {
        __asm__("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    } else {
        __asm__("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    }
    return sum;
#else
    bytes >>= uses_upper_bytes ? 16 : 0;
    return sum + (weights & 0xffffu) * (bytes & 0xffu) + (weights >> 16) * (bytes >> 8 & 0xffu);
#endif
}

// Returns 1 / `value` within 1 ulp. A subnormal operand or result may become 0, which saves the six
// instructions that scale them on a GPU.
INLINE real lane_reciprocal(real value) {
#if USE_PTX
    EACH_LANE(lane) {
        float result;
        __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(LANE(float, value, lane)));
        LANE(float, value, lane) = result;
    }
    return value;
#else
    return 1.0f / value;
#endif
}

// Returns the square root of `value`, with a relative error of about 2^-22.
INLINE real lane_sqrt_approximately(real value) {
#if USE_PTX
    EACH_LANE(lane) {
        float result;
        __asm__("sqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(LANE(float, value, lane)));
        LANE(float, value, lane) = result;
    }
    return value;
#else
    return lane_sqrt(value);
#endif
}

// Orders this work-item's accesses to global memory as all work-groups see them. The portable body
// does that only on a CPU, whose caches are coherent.
INLINE void fence_device_memory(void) {
#if USE_PTX
    __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}
