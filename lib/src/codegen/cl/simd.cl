// SIMD types and intrinsics for vectors of LANES adjacent pixels. Code that uses only these types,
// the operators and `?:` compiles for every value of LANES.

#define CONCAT(a, b) a##b
#define EXPAND_AND_CONCAT(a, b) CONCAT(a, b)
#if LANES == 1
#define VECTOR_TYPE(name) name
#else
#define VECTOR_TYPE(name) EXPAND_AND_CONCAT(name, LANES)
#endif

typedef float scalar;
typedef VECTOR_TYPE(float) real;
typedef VECTOR_TYPE(int) whole;
typedef VECTOR_TYPE(uint) vuint;
typedef VECTOR_TYPE(int) mask;  // The result of a comparison.

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

// Precedes a loop whose trip count is small on a GPU (LANES < 8) and large on a CPU.
#if LANES < 8
#define UNROLL_ON_GPU UNROLLED
#else
#define UNROLL_ON_GPU NO_UNROLL
#endif

// A loop over lanes for gathers and scatters. On a CPU it is not unrolled: the lanes then pass
// through memory, and there is less code to compile.
#define EACH_LANE_SCATTERED(lane) UNROLL_ON_GPU for (int lane = 0; lane < LANES; ++lane)

#define EACH_LANE(lane) UNROLLED for (int lane = 0; lane < LANES; ++lane)
#define EACH_CHANNEL(i, count) UNROLLED for (int i = 0; i < 4; ++i) if (i < (count))

// An lvalue for element `lane` of `vector`, whose elements have `type`.
#if LANES == 4 && (defined(__SPIR__) || defined(__SPIR64__)) && defined(__clang__)
// With a pointer cast, Clang may turn four lanes into a 128-bit integer, which SPIR lacks.
#define LANE(type, vector, lane) ((vector)[lane])
#else
#define LANE(type, vector, lane) (((type*)&(vector))[lane])
#endif

// On a CPU, an OpenCL built-in function may be a call that spills every register, whereas Clang's
// builtins compile to single instructions. __has_builtin() also reports those that a runtime which
// consumes SPIR cannot execute, so most of them also need a processor as the target.
#ifdef __has_builtin
#if __has_builtin(__builtin_convertvector) && __has_builtin(__builtin_reduce_or)
#define HAS_CLANG_BUILTINS
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__arm__)
#define HAS_NATIVE_TARGET
#endif
#endif
#endif

#if LANES >= 8 && defined(HAS_CLANG_BUILTINS)
#define CLANG_VECTORS
#ifdef HAS_NATIVE_TARGET
#define NATIVE_VECTORS
#endif
#endif

#ifdef CLANG_VECTORS
#define CONVERT(type, value) __builtin_convertvector(value, VECTOR_TYPE(type))
#define REINTERPRET(type, value) __builtin_astype(value, VECTOR_TYPE(type))
#define LIKELY(condition) __builtin_expect(condition, 1)
#else
#define CONVERT(type, value) VECTOR_TYPE(convert_##type)(value)
#define REINTERPRET(type, value) VECTOR_TYPE(as_##type)(value)
#define LIKELY(condition) (condition)
#endif

#define UNLIKELY(condition) !LIKELY(!(condition))

#if defined(NATIVE_VECTORS) || (defined(CLANG_VECTORS) && defined(__INTEL_LLVM_COMPILER))
#define PREFETCH __builtin_prefetch
#else
#define PREFETCH(address)
#endif

// Lane i of permute_lanes(values, indices) is values[indices[i] % LANES].
#if defined(NATIVE_VECTORS) && LANES == 16 && defined(__AVX512F__)
#define permute_lanes __builtin_ia32_permvarsi512
#endif
#if defined(NATIVE_VECTORS) && LANES == 8 && defined(__AVX2__)
#define permute_lanes __builtin_ia32_permvarsi256
#endif

// Each of the 32 bytes of `indices` selects one of the 16 bytes in the same half of `halves`, or 0
// if its highest bit is set.
#if defined(NATIVE_VECTORS) && defined(__AVX2__)
#define shuffle_halves shuffle_halves_avx2
INLINE uint8 shuffle_halves_avx2(uint8 halves, uint8 indices) {
    typedef char byte_vector __attribute__((vector_size(32)));
    return __builtin_astype(__builtin_ia32_pshufb256(__builtin_astype(halves, byte_vector),
                                                     __builtin_astype(indices, byte_vector)),
                            uint8);
}
#endif

// The same, where both halves are the 16 bytes at `window`.
#ifdef shuffle_halves
#define shuffle_window shuffle_window_avx2
INLINE uint8 shuffle_window_avx2(global const uchar* window, uint8 indices) {
    typedef uint unaligned_uint4 __attribute__((ext_vector_type(4), aligned(1)));
    const uint4 bytes = *(global const unaligned_uint4*)window;
    return shuffle_halves(bytes.s01230123, indices);
}
#endif

INLINE bool any_lane(mask condition) {
#ifdef NATIVE_VECTORS
    return __builtin_reduce_or(condition) < 0;
#else
    return LANES == 1 ? any(-condition) : any(condition);
#endif
}

INLINE real lane_sqrt(real value) {
#ifdef NATIVE_VECTORS
    real result;
    EACH_LANE(lane) {
        result[lane] = __builtin_sqrtf(value[lane]);
    }
    return result;
#else
    return sqrt(value);
#endif
}

// These integers may be loaded from and stored to any address if IS_ALIGNED() says so.
#ifdef CLANG_VECTORS
typedef ushort __attribute__((aligned(1))) unaligned_ushort;
typedef uint __attribute__((aligned(1))) unaligned_uint;
typedef ulong __attribute__((aligned(1))) unaligned_ulong;
#define IS_ALIGNED(alignment, unit_size) true
#else
typedef ushort unaligned_ushort;
typedef uint unaligned_uint;
#define IS_ALIGNED(alignment, unit_size) ((alignment) >= (unit_size))
#endif

// Returns the vector (0, 1, ..., LANES - 1).
INLINE real get_lane_indices(void) {
    real indices;
    EACH_LANE(lane) {
        LANE(float, indices, lane) = lane;
    }
    return indices;
}

// Returns the vector whose lane i is values[i ^ lane_mask].
INLINE real shuffle_xor(real values, int lane_mask) {
    real shuffled;
    EACH_LANE(lane) {
        LANE(float, shuffled, lane) = LANE(float, values, lane ^ lane_mask);
    }
    return shuffled;
}

INLINE float sum_float_lanes(real values) {
    UNROLLED for (int lane_mask = LANES / 2; lane_mask > 0; lane_mask /= 2) {
        values += shuffle_xor(values, lane_mask);
    }
    return LANE(float, values, 0);
}

// Counts the true lanes in `masks`, which is a mask or a sum of masks. In OpenCL C, a true
// comparison is 1 in a scalar and -1 in a vector.
INLINE int count_true_lanes(whole masks) {
#ifdef NATIVE_VECTORS
#if __has_builtin(__builtin_reduce_add)
    return -__builtin_reduce_add(masks);
#endif
#endif
    int sum = 0;
    EACH_LANE(lane) {
        sum += LANE(int, masks, lane);
    }
    return LANES == 1 ? sum : -sum;
}
