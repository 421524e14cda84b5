#pragma once

#include <string>
#include <vector>

namespace ferry::test {

/// True in a process that rerun_in_fresh_process() started.
[[nodiscard]] bool is_fresh_process();

/// For tests of how a program starts or ends. Runs the current test case alone in a new process,
/// with the additional NAME=VALUE `variables`, checks that it exits with 0, and returns true. In
/// that new process it only returns false.
[[nodiscard]] bool rerun_in_fresh_process(const std::vector<std::string>& variables = {});

/// Returns the resident set size. A sanitizer retains freed memory, so under one this returns the
/// allocated bytes.
[[nodiscard]] long get_resident_bytes();

}  // namespace ferry::test
