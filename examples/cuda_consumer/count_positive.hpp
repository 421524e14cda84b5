#pragma once

#include <cuda_runtime_api.h>

/// Enqueues a kernel that adds the number of positive `values` to `total`.
void enqueue_count_positive(const float* values, int count, unsigned* total, cudaStream_t stream);
