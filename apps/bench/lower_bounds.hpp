#pragma once

#include <boost/compute/kernel.hpp>

#include <ferry/device.hpp>

#include "common/benchmark.hpp"

namespace ferry::apps::bench {

/// The implementation names of the lower bounds. The report's floor is the larger of the two.
inline constexpr auto floor_name = "floor";
inline constexpr auto launch_name = "launch";

/// The memory traffic that every implementation of a job has.
struct byte_counts {
    std::size_t read = 0;
    std::size_t written = 0;
    std::size_t ring_length = 1;  ///< The number of buffer sets to rotate through.
};

/// Makes raw OpenCL commands whose time no implementation can beat. They refer to this object.
class lower_bound_benchmarks {
public:
    explicit lower_bound_benchmarks(ferry::device device) : device_{std::move(device)} {}

    [[nodiscard]] implementation make_empty_launch();
    /// The kernel only reads and writes. If `is_blocking`, the host then reads back one integer.
    [[nodiscard]] implementation make_kernel_copy(const byte_counts& bytes, bool is_blocking);
    /// Calls `clEnqueueCopyBuffer` with the same total traffic.
    [[nodiscard]] implementation make_driver_copy(const byte_counts& bytes);
    /// Uploads `bytes.read` and downloads `bytes.written` from and to pinned memory.
    [[nodiscard]] implementation make_pinned_transfers(const byte_counts& bytes,
                                                       bool is_concurrent) const;

private:
    [[nodiscard]] compute::kernel create_kernel(const char* name);
    void reserve_buffers(std::size_t byte_count);

    ferry::device device_;
    compute::program program_;
    compute::buffer source_;
    compute::buffer target_;
};

}  // namespace ferry::apps::bench
