#pragma once

#include <memory>
#include <span>

#include <boost/test/unit_test.hpp>

#include <ferry/cuda.hpp>

namespace ferry::test {

/// Decorates a test case that needs the default device to support CUDA.
[[nodiscard]] boost::unit_test::precondition require_cuda();

/// Makes the primary context of `gpu` current, and returns exactly `byte_count` bytes of
/// cuMemAlloc, so that compute-sanitizer detects any access beyond them.
[[nodiscard]] std::shared_ptr<void> allocate_cuda_memory(const device& gpu, std::size_t byte_count);

/// Runs `steps` between OpenCL frames. If the environment variable FERRY_TEST_CUDA is set, it runs
/// on a CUDA stream instead, on copies of their entire buffers, and copies those back.
void run_on_tested_executor(const plan& steps, std::span<const frame> sources,
                            std::span<const frame> targets);

}  // namespace ferry::test
