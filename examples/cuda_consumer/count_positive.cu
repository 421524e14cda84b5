#include "count_positive.hpp"

__global__ void count_positive(const float* values, int count, unsigned* total) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    const int group_total = __syncthreads_count(index < count && values[index] > 0);
    if (threadIdx.x == 0) {
        atomicAdd(total, group_total);
    }
}

void enqueue_count_positive(const float* values, int count, unsigned* total, cudaStream_t stream) {
    count_positive<<<(count + 1023) / 1024, 1024, 0, stream>>>(values, count, total);
}
