#include "common/benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <random>

#include <nlohmann/json.hpp>

#include "common/program.hpp"

namespace ferry::apps {
namespace {

using std::chrono::steady_clock;

constexpr int min_round_count = 3;
constexpr int max_samples_per_round = 4;

double get_quantile(const std::vector<double>& sorted_values, double fraction) {
    const double position = fraction * static_cast<double>(sorted_values.size() - 1);
    const auto lower = static_cast<std::size_t>(position);
    const auto upper = std::min(lower + 1, sorted_values.size() - 1);
    return std::lerp(sorted_values[lower], sorted_values[upper], position - std::floor(position));
}

/// Times `burst_length` calls of `run` through completion. If `calls_per_finish` is set, it times
/// `burst_length` groups of that many calls instead, and waits for each group.
seconds time_burst(const implementation& candidate, int burst_length) {
    const bool has_groups = candidate.calls_per_finish > 0;
    const int group_count = has_groups ? burst_length : 1;
    const int calls_per_group = has_groups ? candidate.calls_per_finish : burst_length;
    const auto start = steady_clock::now();
    for (int group = 0; group < group_count; ++group) {
        for (int call = 0; call < calls_per_group; ++call) {
            candidate.run();
        }
        candidate.finish();
    }
    return steady_clock::now() - start;
}

int calibrate_burst_length(const implementation& candidate) {
    constexpr seconds min_duration{0.003};
    constexpr int max_length = 256;
    int length = 1;
    while (length < max_length) {
        seconds duration = time_burst(candidate, length);
        if (duration >= min_duration) {  // Repeat, so that one outlier cannot shorten the bursts.
            duration = std::min(duration, time_burst(candidate, length));
        }
        if (duration >= min_duration) {
            break;
        }
        length = static_cast<int>(
            std::min(std::ceil(1.1 * length * (min_duration / duration)), 1.0 * max_length));
    }
    return length;
}

/// Appends the samples of one round to `samples_us`. It stops early once `time_slice` has elapsed,
/// so that a slow implementation cannot use up the budget of the others.
void collect_samples(const implementation& candidate, int burst_length, seconds time_slice,
                     std::vector<double>& samples_us) {
    if (burst_length > 1) {
        // Untimed: a GPU must first switch to this context, and sleeping threads must wake up.
        time_burst(candidate, 1);
    }
    const double frame_count =
        1.0 * burst_length * std::max(candidate.calls_per_finish, 1) * candidate.frames_per_call;
    seconds elapsed{};
    for (int sample = 0; sample < max_samples_per_round && elapsed <= time_slice; ++sample) {
        const seconds duration = time_burst(candidate, burst_length);
        samples_us.push_back(1e6 * duration.count() / frame_count);
        elapsed += duration;
    }
}

}  // namespace

timing summarize_samples(std::vector<double> samples_us) {
    std::ranges::sort(samples_us);
    const double median = get_quantile(samples_us, 0.5);
    const double range = get_quantile(samples_us, 0.75) - get_quantile(samples_us, 0.25);
    return {median, median > 0 ? range / median : 0, samples_us.size()};
}

void benchmark::add(implementation candidate) {
    verification check;
    if (candidate.verify) {
        check = candidate.verify();
        candidate.verify = nullptr;
    } else {
        candidate.run();
        candidate.finish();
    }
    results_.push_back({candidate.name, check.passed, check.error});
    implementations_.push_back(std::move(candidate));
}

void benchmark::try_add(const std::string& name, const std::function<void()>& add_implementations) {
    try {
        add_implementations();
    } catch (const std::exception&) {
        failures_.push_back(format_current_exception(name));
        failures_.back().pop_back();  // Removes the newline.
    }
}

std::vector<benchmark_result> benchmark::measure(seconds budget, timing_mode mode) const {
    const std::size_t count = implementations_.size();
    if (count == 0) {
        return {};
    }
    std::vector<int> burst_lengths(count, 1);
    if (mode == timing_mode::queued) {
        std::ranges::transform(implementations_, burst_lengths.begin(), calibrate_burst_length);
    }
    std::vector<std::vector<double>> samples_us(count);
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::minstd_rand generator{std::random_device{}()};

    const seconds time_slice = budget / (min_round_count * count);
    const auto start = steady_clock::now();
    for (int round = 0; round < min_round_count || steady_clock::now() - start < budget; ++round) {
        std::ranges::shuffle(order, generator);
        for (const std::size_t index : order) {
            collect_samples(implementations_[index], burst_lengths[index], time_slice,
                            samples_us[index]);
        }
    }
    std::vector<benchmark_result> results = results_;
    for (std::size_t index = 0; index < count; ++index) {
        results[index].time = summarize_samples(std::move(samples_us[index]));
    }
    return results;
}

const benchmark_result* find_fastest(std::span<const benchmark_result> results,
                                     std::string_view name) {
    const benchmark_result* fastest = nullptr;
    for (const benchmark_result& result : results) {
        if (result.name == name &&
            (fastest == nullptr || result.time.median_us < fastest->time.median_us)) {
            fastest = &result;
        }
    }
    return fastest;
}

double get_speedup(const timing& time, const timing& baseline) {
    return baseline.median_us / time.median_us;
}

std::string format_spread(const timing& time) {
    return std::format("{:.0f}%", 100 * time.spread);
}

std::string format_speedup(const timing& time, const timing& baseline) {
    return std::format("{:.2f}x", get_speedup(time, baseline));
}

nlohmann::ordered_json make_timing_json(const timing& time, const timing* baseline,
                                        const std::string& key_prefix) {
    using json = nlohmann::ordered_json;
    return {{key_prefix + "us", time.median_us},
            {key_prefix + "spread", time.spread},
            {key_prefix + "speedup", baseline ? json(get_speedup(time, *baseline)) : json()}};
}

std::string format_json(const nlohmann::ordered_json& report) {
    return report.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace ferry::apps
