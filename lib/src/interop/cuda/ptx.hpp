#pragma once

// NVIDIA's OpenCL compiles a program to PTX, which CUDA can load after a small change.

#include <string>

#include <boost/compute/kernel.hpp>

#include "interop/cuda/driver.hpp"

namespace ferry::detail {

/// Returns `ptx` with the registers that OpenCL's driver sets for a launch replaced by their values
/// in a two-dimensional launch of CUDA. Throws if a kernel has a parameter that CUDA cannot pass.
[[nodiscard]] std::string adapt_ptx_to_cuda(std::string ptx);

/// If the version and target of `ptx` support programmatic dependent launch, makes each kernel wait
/// for its predecessor on the stream, and returns true. Its launch may then overlap that kernel.
bool insert_dependency_waits(std::string& ptx);

struct cuda_kernel {
    cuda_handle handle = nullptr;
    bool waits_for_predecessor = false;  ///< See insert_dependency_waits().
};

/// Returns the CUDA kernel for `source`, which is valid in every context. Each distinct program is
/// loaded once and never unloaded, since a CUDA graph may refer to it.
[[nodiscard]] const cuda_kernel& load_cuda_kernel(const boost::compute::kernel& source);

}  // namespace ferry::detail
