#pragma once

// The implementations that ferry's transfers are compared with.

#include "copy/transfer_benchmark.hpp"

namespace ferry::apps {

/// Adds compute::copy on pointers, on converting iterators and on non-contiguous iterators.
void add_compute_copies(transfer_benchmark& suite, const buffer_rings& memory);

/// Adds the command queue's reads and writes of ordinary memory, regions and pinned memory.
void add_queue_transfers(transfer_benchmark& suite, const buffer_rings& memory);

/// Adds copies to and from a cv::UMat in the device's context, if OpenCV supports OpenCL.
void add_umat_transfers(transfer_benchmark& suite, const buffer_rings& memory);

/// Adds writes and reads of an image2d, if the device supports one of the required size.
void add_image2d_transfers(transfer_benchmark& suite, const buffer_rings& memory);

/// The baseline round trip: compute::copy to a buffer, the kernel, and compute::copy back.
void run_on_copied_buffer(const buffer_rings& memory, std::size_t slot,
                          const invert_kernel& invert);

/// Adds the copies within the host and within the device that explain why an OpenCL copy can be ten
/// times slower than memcpy.
void add_memcpy_comparison(transfer_benchmark& suite, const buffer_rings& memory);

}  // namespace ferry::apps
