#include "bench/runner.hpp"

#include <iostream>

#include "bench/implementation_set.hpp"
#include "bench/reports.hpp"
#include "bench/startup.hpp"
#include "common/program.hpp"

namespace ferry::apps::bench {
namespace {

void add_lower_bounds(implementation_set& set) {
    const benchmark_inputs& inputs = set.inputs;
    lower_bound_benchmarks& bounds = set.context.lower_bounds;
    const auto add_bound = [&](implementation bound) {
        // Unless the images are resident, a bound waits as often as the implementations do.
        bound.calls_per_finish =
            inputs.interface.is_resident() ? 0 : std::max(set.get_stream_burst_length(), 1);
        set.harness.add(std::move(bound));
    };
    add_bound(bounds.make_empty_launch());
    byte_counts bytes{inputs.source_bytes, inputs.target_bytes, inputs.ring_length};
    if (inputs.interface.is_resident() || set.context.device.info().unified_memory) {
        bytes.read = static_cast<std::size_t>(static_cast<double>(bytes.read) *
                                              inputs.workload.read_fraction);
        add_bound(bounds.make_kernel_copy(bytes, inputs.ferry_operation.is_blocking));
        if (!inputs.ferry_operation.is_blocking) {
            add_bound(bounds.make_driver_copy(bytes));
        }
        return;
    }
    if (inputs.interface.kind == interface_kind::upload) {
        bytes.written = 0;
    } else if (inputs.interface.kind == interface_kind::download) {
        bytes.read = 0;
    }
    add_bound(bounds.make_pinned_transfers(bytes, inputs.interface.depth > 1));
}

case_result measure_case(const implementation_set& set, seconds budget) {
    const std::vector<benchmark_result> results = set.harness.measure(budget, timing_mode::queued);
    case_result row{static_cast<const benchmark_case&>(set.inputs)};
    for (const benchmark_result& result : results) {
        const benchmark_result& fastest = *find_fastest(results, result.name);
        if (result.name == floor_name) {
            row.floor = fastest.time;
        } else if (result.name == launch_name) {
            row.launch = fastest.time;
        } else {
            (result.name == ferry_name ? row.ferry : row.peers[result.name]) = fastest.time;
            row.errors[result.name] = fastest.error;
        }
    }
    row.floor = std::ranges::max(row.floor, row.launch, {}, &timing::median_us);
    row.output_area = set.inputs.expected.size().area();
    row.is_blocking = set.inputs.ferry_operation.is_blocking;
    return row;
}

void record_failure(benchmark_report& report, const std::string& message) {
    std::cerr << report.failures.emplace_back(message.substr(0, message.find('\n'))) << '\n';
}

void run_case(const benchmark_case& selected_case, benchmark_context& context,
              std::optional<seconds> budget, benchmark_report& report) {
    if (selected_case.interface.kind == interface_kind::startup) {
        report.startups.push_back(measure_startup(selected_case, context.device_selector));
        std::cerr << format_progress(report.startups.back());
        return;
    }
    const auto start = std::chrono::steady_clock::now();
    const benchmark_inputs inputs{selected_case, context.device, context.images};
    implementation_set set{context, inputs, budget.has_value()};
    if (inputs.interface.kind == interface_kind::directory ||
        inputs.interface.has_command_peers()) {
        add_process_implementations(set);
    } else {
        add_ferry_implementation(set);
        add_baseline_implementations(set);
        if (budget) {
            add_lower_bounds(set);
        }
    }
    for (const std::string& failure : set.harness.get_failures()) {
        record_failure(report, inputs.get_title() + ": " + failure);
    }
    if (budget && find_fastest(set.harness.get_results(), ferry_name) != nullptr) {
        report.rows.push_back(measure_case(set, *budget));
        std::cerr << format_progress(report.rows.back(), std::chrono::steady_clock::now() - start);
    }
}

}  // namespace

benchmark_report run_cases(std::span<const benchmark_case> cases, benchmark_context& context,
                           std::optional<seconds> budget) {
    benchmark_report report{context.device.name(), context.device.info().kind};
    for (const benchmark_case& selected_case : cases) {
        try {
            run_case(selected_case, context, budget, report);
        } catch (const std::exception&) {
            record_failure(report, format_current_exception(selected_case.get_title()));
        }
    }
    sort_worst_first(report.rows);
    report.peak_mib = get_peak_memory_mib();
    return report;
}

}  // namespace ferry::apps::bench
