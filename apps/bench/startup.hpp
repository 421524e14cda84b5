#pragma once

// The functions that start ferry-bench as a child process: to time the first frame, and to compile
// kernels in parallel.

#include "bench/results.hpp"

namespace ferry::apps::bench {

/// Runs this program with --first-frame twice: with empty kernel caches, and with filled ones.
[[nodiscard]] startup_result measure_startup(const benchmark_case& selected_case,
                                             const std::string& device_selector);

/// Implements --first-frame. Verifies the result, and prints what measure_startup() reads.
void print_first_frame(const benchmark_case& selected_case,
                       const std::function<device()>& open_device);

/// Runs each job once in up to `max_process_count` child processes, which fills the driver's kernel
/// cache. One process would compile the kernels sequentially.
void precompile_kernels(std::span<const benchmark_case> cases, int max_process_count,
                        bool uses_umat, const std::string& device_selector);

/// Returns the peak resident memory of this process.
[[nodiscard]] double get_peak_memory_mib();

}  // namespace ferry::apps::bench
