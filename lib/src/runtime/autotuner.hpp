#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace ferry::detail {

/// An online autotuner that finds the fastest of several candidates by timing the application's own
/// operations. It is not thread-safe.
///
/// In a tuning round, each candidate runs several consecutive operations, as it would in steady
/// state. Its first operation is a warm-up and is not counted, since it allocates memory and wakes
/// threads. A candidate that is much slower than the fastest one stops early. The first round has a
/// time limit for each candidate, so that large frames do not delay the application's start.
template <class Candidate>
class autotuner {
public:
    struct candidate_state {
        Candidate value;
        bool is_warmed_up = false;
        std::size_t sample_count = 0;
        double total_seconds = 0;
        /// The minimum is the best estimate, since system load can only add time.
        double min_seconds_per_unit = std::numeric_limits<double>::infinity();
    };

    /// The second round starts after `retune_threshold` untimed operations.
    autotuner(std::span<const Candidate> candidates, std::size_t retune_threshold)
        : current_index_{candidates.size() == 1 ? 1U : 0U}, retune_threshold_{retune_threshold} {
        for (const Candidate& candidate : candidates) {
            candidates_.push_back({candidate});
        }
    }

    [[nodiscard]] std::span<const candidate_state> get_candidates() const noexcept {
        return candidates_;
    }

    /// Returns true if no tuning round is in progress.
    [[nodiscard]] bool is_converged() const noexcept {
        return current_index_ == candidates_.size();
    }

    /// Returns the candidate that is being timed or, after convergence, the fastest one.
    [[nodiscard]] Candidate get_next_candidate() const noexcept {
        return is_converged() ? get_fastest().value : candidates_[current_index_].value;
    }

    /// Records that `value` processed `unit_count` units of work in `seconds`. The sample is
    /// ignored unless `value` is the candidate that is being timed.
    void add_sample(const Candidate& value, double seconds, std::size_t unit_count = 1) {
        if (is_converged() || value != get_next_candidate()) {
            return;
        }
        candidate_state& candidate = candidates_[current_index_];
        if (!std::exchange(candidate.is_warmed_up, true)) {
            return;
        }
        ++candidate.sample_count;
        candidate.total_seconds += seconds;
        candidate.min_seconds_per_unit =
            std::min(candidate.min_seconds_per_unit, seconds / static_cast<double>(unit_count));
        const bool is_too_slow = current_index_ > 0 &&
                                 candidate.sample_count >= early_stop_sample_count &&
                                 candidate.min_seconds_per_unit >
                                     early_stop_slowdown * get_fastest().min_seconds_per_unit;
        const bool exceeds_time_limit =
            untimed_count_ == 0 && candidate.total_seconds > first_round_seconds_per_candidate;
        if (is_too_slow || exceeds_time_limit || candidate.sample_count == max_sample_count) {
            ++current_index_;
        }
    }

    /// Excludes `value` from the current round after it has failed, if it is being timed.
    void exclude_candidate(const Candidate& value) {
        if (!is_converged() && value == get_next_candidate()) {
            candidates_[current_index_++] = {value};
        }
    }

    /// Counts one untimed operation after convergence. A new round starts each time that the count
    /// has grown fourfold, so that a result that was distorted by system load does not persist.
    void count_untimed_operation() {
        if (candidates_.size() == 1 || ++untimed_count_ < retune_threshold_) {
            return;
        }
        retune_threshold_ *= 4;
        // The fastest candidate is timed first, so that slower candidates can stop early.
        std::ranges::sort(candidates_, {}, &candidate_state::min_seconds_per_unit);
        for (candidate_state& candidate : candidates_) {
            candidate = {candidate.value};
        }
        current_index_ = 0;
    }

private:
    static constexpr std::size_t max_sample_count = 7;
    // A candidate stops early if, after this many samples, it is slower than the fastest candidate
    // by more than this factor.
    static constexpr std::size_t early_stop_sample_count = 3;
    static constexpr double early_stop_slowdown = 1.5;
    static constexpr double first_round_seconds_per_candidate = 0.003;

    /// Returns the fastest of the candidates that have finished this round. There must be one.
    [[nodiscard]] const candidate_state& get_fastest() const noexcept {
        return *std::ranges::min_element(get_candidates().first(current_index_), {},
                                         &candidate_state::min_seconds_per_unit);
    }

    std::vector<candidate_state> candidates_;
    std::size_t current_index_;
    std::size_t untimed_count_ = 0;
    std::size_t retune_threshold_;
};

}  // namespace ferry::detail
