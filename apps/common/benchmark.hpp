#pragma once

// The benchmark harness of ferry-bench, ferry-copy and ferry-camera. A benchmark is one table row:
// several implementations of one operation, which are verified and then timed interleaved.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace ferry::apps {

using seconds = std::chrono::duration<double>;

/// Statistics of the wall-clock time per frame.
struct timing {
    double median_us = 0;
    double spread = 0;  ///< The interquartile range, as a fraction of the median.
    std::size_t sample_count = 0;
};

/// `samples_us` must not be empty.
[[nodiscard]] timing summarize_samples(std::vector<double> samples_us);

/// The comparison of an implementation's output with the expected output.
struct verification {
    bool passed = true;
    double error = 0;  ///< The distance from the expected output, in a unit of the caller's choice.
};

struct implementation {
    std::string name;
    /// Starts the operation. It may return before the operation is complete.
    std::function<void()> run;
    /// Blocks until every operation that `run` has started is complete.
    std::function<void()> finish = [] {};
    /// Runs the operation and checks its output, which also serves as the warm-up. If it is empty,
    /// the warm-up is one call of `run` and `finish`, and the implementation counts as verified.
    std::function<verification()> verify{};
    /// If positive, `finish` follows exactly this many calls of `run`, in either timing mode.
    int calls_per_finish = 0;
    /// The number of frames that one call of `run` processes.
    int frames_per_call = 1;
};

struct benchmark_result {
    std::string name;
    bool verified = false;
    double error = 0;  ///< See verification::error.
    timing time{};
};

enum class timing_mode : std::uint8_t {
    /// Each sample is one call of `run`, or `calls_per_finish` calls, followed by `finish`.
    blocking,
    /// Each sample is a burst of calls that lasts a few milliseconds, followed by `finish`. The
    /// wait is then paid once per burst, as in a program that keeps its device busy.
    queued,
};

class benchmark {
public:
    /// Verifies `candidate` and adds it. `candidate.verify` is not used after this call, so it may
    /// refer to local variables. If it throws, `candidate` is not added and the exception
    /// propagates. If it reports a failure, `candidate` is added and marked as not verified.
    void add(implementation candidate);

    /// Calls `add_implementations`. An exception from it is caught and recorded in get_failures().
    void try_add(const std::string& name, const std::function<void()>& add_implementations);

    /// Times all implementations and returns their results in the order of add(). Each round calls
    /// every implementation a few times, in a new random order, so that machine drift and the side
    /// effects of each implementation affect all equally. Rounds continue until `budget` has
    /// elapsed, and there are at least three.
    [[nodiscard]] std::vector<benchmark_result> measure(
        seconds budget, timing_mode mode = timing_mode::blocking) const;

    /// The results of verification alone, without times.
    [[nodiscard]] const std::vector<benchmark_result>& get_results() const { return results_; }
    /// One "name: cause" message, without a newline, for each exception that try_add() caught.
    [[nodiscard]] const std::vector<std::string>& get_failures() const { return failures_; }

private:
    std::vector<implementation> implementations_;
    std::vector<benchmark_result> results_;
    std::vector<std::string> failures_;
};

/// Returns the fastest of the `results` that are named `name`, or null if there is none.
[[nodiscard]] const benchmark_result* find_fastest(std::span<const benchmark_result> results,
                                                   std::string_view name);

/// Returns how many times faster `time` is than `baseline`.
[[nodiscard]] double get_speedup(const timing& time, const timing& baseline);

/// Formats the spread as a table cell, such as "4%".
[[nodiscard]] std::string format_spread(const timing& time);

/// Formats get_speedup() as a table cell, such as "1.25x".
[[nodiscard]] std::string format_speedup(const timing& time, const timing& baseline);

/// Returns an object with the keys "us", "spread" and "speedup", each preceded by `key_prefix`. The
/// speedup is null if `baseline` is null.
[[nodiscard]] nlohmann::ordered_json make_timing_json(const timing& time, const timing* baseline,
                                                      const std::string& key_prefix = "");

/// Serializes `report` with indentation and a final newline. Invalid UTF-8, which file and camera
/// names may contain, is replaced by U+FFFD.
[[nodiscard]] std::string format_json(const nlohmann::ordered_json& report);

}  // namespace ferry::apps
