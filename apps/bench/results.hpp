#pragma once

#include <optional>

#include "bench/cases.hpp"
#include "common/benchmark.hpp"

namespace ferry::apps::bench {

struct case_result : benchmark_case {
    timing ferry{};
    timing floor{};  ///< The fastest copy or the empty launch, whichever is slower.
    timing launch{};
    std::map<std::string, timing> peers{};
    std::map<std::string, double> errors{};  ///< The RMS error of ferry and each peer, in levels.
    int output_area = 0;
    bool is_blocking = false;  ///< Each call, and its floor, waits for a result from the device.
};

struct startup_result : benchmark_case {
    double context_ms = 0;  ///< The time to open the device.
    double cold_ms = 0;     ///< From the open device to the first result, with empty kernel caches.
    double warm_ms = 0;     ///< The same, with the caches that the cold process has filled.
    double cold_mib = 0;    ///< The peak resident memory of the cold process.
    double warm_mib = 0;
};

struct benchmark_report {
    std::string device_name;
    device_kind kind;
    std::vector<case_result> rows{};
    std::vector<startup_result> startups{};
    std::vector<std::string> failures{};
    double peak_mib = 0;  ///< The peak resident memory of this process, including the peers.
};

}  // namespace ferry::apps::bench
