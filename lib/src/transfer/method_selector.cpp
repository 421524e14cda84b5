#include "transfer/method_selector.hpp"

#include <cmath>
#include <format>

#include <ferry/host_memory.hpp>

#include "memory/mat_utilities.hpp"

namespace ferry {
namespace detail {
namespace {

/// Returns the methods that can be fastest for `properties`. Every other method duplicates one of
/// these, or adds an allocation or a copy to it. The first method needs no setup, which suits an
/// application that transfers only once.
std::vector<route> get_candidate_methods(const transfer_properties& properties,
                                         bool has_unified_memory) {
    if (has_unified_memory) {
        return {route::read_write, route::map};
    }
    if (!properties.is_host_memory) {
        // From this size, `route::staged` has several chunks to overlap, so it cannot be slower
        // than `route::pinned`.
        constexpr std::size_t multiple_chunk_bytes = std::size_t{2} << 20;
        return properties.byte_count < multiple_chunk_bytes
                   ? std::vector{route::read_write, route::staged, route::pinned}
                   : std::vector{route::read_write, route::staged};
    }
    // A DMA engine is slow on short rows, and `route::staged` packs them.
    return properties.is_continuous ? std::vector{route::pinned}
                                    : std::vector{route::pinned, route::staged};
}

/// Returns one line that explains the next method of `tuner`, with each candidate's estimated time
/// for `byte_count` bytes.
std::string format_reason(const method_autotuner& tuner, std::size_t byte_count) {
    const std::span candidates = tuner.get_candidates();
    if (candidates.size() == 1) {
        return "the image is already pinned and continuous, so any other route only adds a copy";
    }
    std::string reason =
        tuner.is_converged() ? "fastest in this program's own transfers:" : "still timing:";
    for (const method_autotuner::candidate_state& candidate : candidates) {
        const double microseconds =
            candidate.min_seconds_per_unit * static_cast<double>(byte_count) * 1e6;
        reason += std::format("{} {} ", &candidate == candidates.data() ? "" : ",",
                              to_string(candidate.value));
        reason += candidate.sample_count == 0 ? "untimed" : std::format("{:.1f} us", microseconds);
    }
    return reason;
}

}  // namespace

method_autotuner& method_selector::get_autotuner(const transfer_properties& properties) {
    const int half_octave =
        static_cast<int>(2 * std::log2(static_cast<double>(properties.byte_count)));
    const std::tuple key{properties.direction, half_octave, properties.is_host_memory,
                         properties.is_continuous};
    auto entry = autotuners_.find(key);
    if (entry == autotuners_.end()) {
        constexpr std::size_t retune_transfer_count = 32;
        entry = autotuners_
                    .try_emplace(key, get_candidate_methods(properties, has_unified_memory_),
                                 retune_transfer_count)
                    .first;
    }
    return entry->second;
}

method_selector::selection method_selector::select_method(const transfer_properties& properties) {
    const std::scoped_lock lock{mutex_};
    method_autotuner& tuner = get_autotuner(properties);
    const selection result{.method = tuner.get_next_candidate(), .is_timed = !tuner.is_converged()};
    if (tuner.is_converged()) {
        tuner.count_untimed_operation();
    }
    return result;
}

std::optional<route> method_selector::select_converged_method(
    const transfer_properties& properties) {
    const std::scoped_lock lock{mutex_};
    method_autotuner& tuner = get_autotuner(properties);
    if (tuner.is_converged()) {
        tuner.count_untimed_operation();  // This may start a new tuning round.
    }
    return tuner.is_converged() ? std::optional{tuner.get_next_candidate()} : std::nullopt;
}

void method_selector::add_sample(const transfer_properties& properties, route method,
                                 std::chrono::duration<double> duration) {
    const std::scoped_lock lock{mutex_};
    get_autotuner(properties).add_sample(method, duration.count(), properties.byte_count);
}

void method_selector::exclude_method(const transfer_properties& properties, route method) {
    const std::scoped_lock lock{mutex_};
    get_autotuner(properties).exclude_candidate(method);
}

route_selection method_selector::describe_selection(const transfer_properties& properties) {
    const std::scoped_lock lock{mutex_};
    const method_autotuner& tuner = get_autotuner(properties);
    return {tuner.get_next_candidate(), tuner.is_converged(),
            format_reason(tuner, properties.byte_count)};
}

}  // namespace detail

route_selection chosen_route(const ferry::device& device, ferry::direction direction,
                             const cv::Mat& image) {
    detail::require_image(image);
    return device.state().get_service<detail::method_selector>().describe_selection(
        {.direction = direction,
         .byte_count = image.total() * image.elemSize(),
         .is_host_memory = is_host_memory(device, image),
         .is_continuous = image.isContinuous()});
}

}  // namespace ferry
