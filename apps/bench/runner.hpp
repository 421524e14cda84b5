#pragma once

#include "bench/context.hpp"
#include "bench/results.hpp"

namespace ferry::apps::bench {

/// Verifies the implementations of each case, and times the correct ones for `budget` per case.
/// Without a `budget` it only verifies. It prints each result and failure to standard error, and
/// continues after a failure.
[[nodiscard]] benchmark_report run_cases(std::span<const benchmark_case> cases,
                                         benchmark_context& context, std::optional<seconds> budget);

}  // namespace ferry::apps::bench
