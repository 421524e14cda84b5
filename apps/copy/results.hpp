#pragma once

#include "common/benchmark.hpp"
#include "copy/test_images.hpp"

namespace ferry::apps {

enum class transfer_type : std::uint8_t { up, down, round_trip, host_to_host, device_to_device };

/// Returns "up", "down", "round-trip", "host" or "device".
[[nodiscard]] std::string_view get_type_name(transfer_type type);

/// The names of the rows that the reports look up. A forced route is named to_string(route).
namespace row_name {
inline constexpr std::string_view automatic = "auto";
inline constexpr std::string_view auto_host_memory = "auto-host-memory";
inline constexpr std::string_view auto_region = "auto-region";
inline constexpr std::string_view compute_copy = "compute::copy";
inline constexpr std::string_view converting = "compute::copy, converting";
inline constexpr std::string_view non_contiguous = "compute::copy, non-contiguous";
inline constexpr std::string_view read_write = "enqueue_read/write_buffer";
inline constexpr std::string_view read_write_rect = "enqueue_read/write_buffer_rect";
inline constexpr std::string_view umat = "cv::UMat";
inline constexpr std::string_view umat_region = "cv::UMat, region";
inline constexpr std::string_view raw_pinned = "raw pinned";
inline constexpr std::string_view borrowed = "borrowed";
inline constexpr std::string_view mapping = "mapping";
inline constexpr std::string_view memcpy = "memcpy";
inline constexpr std::string_view pixel_kernel = "USE_HOST_PTR, a pixel per work-item";
inline constexpr std::string_view copy_buffer = "enqueue_copy_buffer";
}  // namespace row_name

struct transfer_result : benchmark_result {
    transfer_type type{};
    /// The route and the reason that chosen_route() reports. Empty except for an automatic route.
    std::string selected_route{};
    std::string selection_reason{};
};

/// All measurements of one image.
struct image_results {
    test_image image;
    std::vector<transfer_result> rows{};
    std::size_t allocation_count = 0;  ///< Allocations by ferry's pools during timing.
    bool has_unified_memory = false;   ///< If false, borrowing and mapping also copy.

    /// Returns the fastest row of that `type` with one of `names`, or null if none was measured.
    [[nodiscard]] const transfer_result* find(transfer_type type,
                                              const std::vector<std::string_view>& names) const;
    /// Returns the row that `row` is compared with: compute::copy of the same type, or else memcpy.
    [[nodiscard]] const transfer_result& get_baseline(const transfer_result& row) const;
    /// Returns how many times faster `row` is than its baseline.
    [[nodiscard]] double get_baseline_speedup(const transfer_result& row) const;
    /// A round trip counts the image's bytes once.
    [[nodiscard]] double get_gb_per_s(const transfer_result& row) const;
};

/// Throws an error that lists the rows that failed verification, if there are any.
void require_verified(const std::vector<image_results>& all_results);

}  // namespace ferry::apps
