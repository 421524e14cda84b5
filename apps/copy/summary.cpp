#include <algorithm>
#include <format>

#include <ferry/route.hpp>

#include "common/table.hpp"
#include "copy/reports.hpp"

namespace ferry::apps {
namespace {

/// Formats the speedup of the row `name` over the fastest of `baselines`, or "-" if one is missing.
std::string format_ratio(const image_results& results, transfer_type type, std::string_view name,
                         const std::vector<std::string_view>& baselines) {
    const transfer_result* row = results.find(type, {name});
    const transfer_result* baseline = results.find(type, baselines);
    return row != nullptr && baseline != nullptr ? format_speedup(row->time, baseline->time) : "-";
}

/// The formatted speedups of the automatic route in one direction.
struct automatic_speedups {
    std::string mat_over_baselines;
    std::string region_over_baselines;
    std::string host_mat_over_pinned;
    std::string host_mat_over_copy;
};

automatic_speedups format_speedups(const image_results& results, transfer_type type) {
    using namespace row_name;
    return {
        format_ratio(results, type, automatic, {compute_copy, read_write, umat}),
        format_ratio(results, type, auto_region, {non_contiguous, read_write_rect, umat_region}),
        format_ratio(results, type, auto_host_memory, {raw_pinned}),
        format_ratio(results, type, auto_host_memory, {compute_copy})};
}

/// `results` must hold all rows, as it does without --route.
std::vector<std::string> make_summary_row(const image_results& results, transfer_type type) {
    std::vector<std::string_view> forced_names;
    for (const route via :
         get_routes(type == transfer_type::up ? direction::up : direction::down)) {
        forced_names.push_back(to_string(via));
    }
    const transfer_result& automatic = *results.find(type, {row_name::automatic});
    const transfer_result& forced = *results.find(type, forced_names);
    const automatic_speedups speedups = format_speedups(results, type);
    return {results.image.format_shape(),
            std::string{get_type_name(type)},
            automatic.selected_route,
            forced.name,
            std::format("{:+.0f}% {:+.1f} us", 100 * (get_speedup(forced.time, automatic.time) - 1),
                        automatic.time.median_us - forced.time.median_us),
            speedups.mat_over_baselines,
            speedups.region_over_baselines,
            speedups.host_mat_over_pinned,
            speedups.host_mat_over_copy};
}

std::string format_summary_table(const std::vector<image_results>& all_results) {
    table summary{{"image", "way", "auto takes", "best forced", "auto's extra time", "Mat/peers",
                   "region/peers", "host/pinned", "host/copy"},
                  4};
    for (const image_results& results : all_results) {
        summary.add_row(make_summary_row(results, transfer_type::up));
        summary.add_row(make_summary_row(results, transfer_type::down));
    }
    return summary.to_text() +
           "\nThe ratios are the automatic route's speed from an ordinary cv::Mat, "
           "and from a region of\n"
           "one, over the best of compute::copy, enqueue_read/write_buffer "
           "and cv::UMat on the same\n"
           "memory; and from ferry's host memory over raw pinned transfer, "
           "and over compute::copy.\n\n";
}

std::string format_conclusions(const image_results& results) {
    const automatic_speedups up = format_speedups(results, transfer_type::up);
    const automatic_speedups down = format_speedups(results, transfer_type::down);
    const auto format_round_trip = [&](std::string_view name) {
        return format_ratio(results, transfer_type::round_trip, name, {row_name::compute_copy});
    };
    return std::format(
        "For {}, up and down:\n"
        "- An ordinary cv::Mat crosses at {} and {} the speed of the best plain call.\n"
        "- ferry's host memory crosses at {} and {} the speed of compute::copy, which is\n"
        "  {} and {} that of raw pinned transfer.\n"
        "- A round trip runs at {} the speed of compute::copy by borrowing, and {} by mapping.\n",
        results.image.format_shape(), up.mat_over_baselines, down.mat_over_baselines,
        up.host_mat_over_copy, down.host_mat_over_copy, up.host_mat_over_pinned,
        down.host_mat_over_pinned, format_round_trip(row_name::borrowed),
        format_round_trip(row_name::mapping));
}

/// Recommends a method only if it is at least `min_speedup` times faster in both directions.
std::string get_recommendation(const image_results& results) {
    constexpr double min_speedup = 1.25;
    const auto get_row_speedup = [&](transfer_type type, std::string_view name) {
        const transfer_result* row = results.find(type, {name});
        return row == nullptr ? 0 : results.get_baseline_speedup(*row);
    };
    const auto get_two_way_speedup = [&](std::string_view name) {
        return std::min(get_row_speedup(transfer_type::up, name),
                        get_row_speedup(transfer_type::down, name));
    };
    const double host_mat_speedup = get_two_way_speedup(row_name::auto_host_memory);
    const double mat_speedup = get_two_way_speedup(row_name::automatic);
    const double zero_copy_speedup =
        std::max(get_row_speedup(transfer_type::round_trip, row_name::borrowed),
                 get_row_speedup(transfer_type::round_trip, row_name::mapping));
    if (results.has_unified_memory &&
        zero_copy_speedup > min_speedup * std::max({host_mat_speedup, mat_speedup, 1.0})) {
        return "Not copying wins here: use ferry::borrowed or ferry::mapping.";
    }
    if (host_mat_speedup > min_speedup * std::max(mat_speedup, 1.0)) {
        return "The kind of memory matters here: keep images in ferry::host_mat().";
    }
    return mat_speedup > min_speedup ? "ferry::upload and download win here, from any cv::Mat."
                                     : "No route is clearly ahead of compute::copy at this size.";
}

std::string format_verification_counts(const std::vector<image_results>& all_results) {
    std::size_t row_count = 0;
    std::ptrdiff_t verified_count = 0;
    std::size_t allocation_count = 0;
    for (const image_results& results : all_results) {
        row_count += results.rows.size();
        verified_count += std::ranges::count_if(results.rows, &transfer_result::verified);
        allocation_count += results.allocation_count;
    }
    return std::format(
        "{} of {} rows delivered the right bytes. ferry's pools made {} allocations while timed.\n",
        verified_count, row_count, allocation_count);
}

}  // namespace

std::string format_summary(const std::string& device_name,
                           const std::vector<image_results>& all_results,
                           const image_results& primary) {
    const std::string heading = std::format("== Verdict for {}\n\n", device_name);
    const std::string counts = format_verification_counts(all_results);
    if (primary.find(transfer_type::up, {row_name::read_write}) == nullptr) {
        return heading + counts + "Leave out --route to compare all routes.\n";
    }
    return heading + format_summary_table(all_results) + counts + '\n' +
           format_conclusions(primary) + get_recommendation(primary) + '\n';
}

}  // namespace ferry::apps
