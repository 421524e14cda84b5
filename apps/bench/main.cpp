#include <cmath>
#include <format>
#include <iostream>
#include <limits>
#include <thread>

#include <boost/program_options/value_semantic.hpp>
#include <boost/tokenizer.hpp>
#include <malloc.h>

#include <ferry/error.hpp>

#include "bench/reports.hpp"
#include "bench/runner.hpp"
#include "bench/startup.hpp"
#include "common/program.hpp"
#include "io/image/read_image.hpp"
#include "io/image/write_image.hpp"

namespace ferry::apps::bench {
namespace {

namespace po = boost::program_options;

struct bench_options {
    case_selection selection;
    std::vector<std::string> peers;
    double budget_seconds = 0.1;
    int compiler_count = static_cast<int>(std::thread::hardware_concurrency() * 3 / 4);
    std::string plot_file;
    bool json = false;
    bool markdown = false;
    bool list = false;
    bool check = false;
    bool uses_cuda = false;
    bool first_frame = false;
};

/// Makes a repeatable option that appends its comma-separated values to `items`.
po::value_semantic* make_list_option(std::vector<std::string>& items, const char* value_name) {
    return po::value<std::vector<std::string>>()
        ->value_name(value_name)
        ->notifier([&items](const std::vector<std::string>& values) {
            const boost::char_separator separator{",", "", boost::keep_empty_tokens};
            for (const std::string& value : values) {
                const boost::tokenizer<boost::char_separator<char>> tokens{value, separator};
                items.insert(items.end(), tokens.begin(), tokens.end());
            }
        });
}

void add_options(po::options_description_easy_init add, bench_options& options) {
    add("filter", po::value(&options.selection.filter)->value_name("REGEX"),
        "only the rows whose names match, such as nv12 or 'undistort$'");
    add("size", make_list_option(options.selection.sizes, "WxH,..."),
        "also vga, 720p, 1080p, 4k, 8k, or all for six from 64x64 up; default: 1080p,4k");
    add("interfaces", make_list_option(options.selection.interfaces, "NAME,..."),
        "frame, host, stream, run, start and others, or all; default: frame for every job, and "
        "all for a few");
    add("peers", make_list_option(options.peers, "NAME,..."),
        "mat, umat, npp, or none for only ferry and the floor; default: all available");
    add("seconds",
        po::value(&options.budget_seconds)
            ->value_name("S")
            ->default_value(options.budget_seconds, "0.1"),
        "time to spend timing each row; more gives steadier figures");
    add("quick", po::bool_switch(&options.selection.quick),
        "a dozen rows at 1080p, in under a minute");
    add("list", po::bool_switch(&options.list), "print the selected rows without running them");
    add("check", po::bool_switch(&options.check), "verify the results without timing");
    add("json", po::bool_switch(&options.json), "print JSON instead of text");
    add("markdown", po::bool_switch(&options.markdown), "print the tables as Markdown");
    add("plot", po::value(&options.plot_file)->value_name("IMAGE"),
        "draw ferry's speedup in each row");
    add("cuda", po::bool_switch(&options.uses_cuda),
        "run the frame rows on a CUDA stream; jobs that need OpenCL buffers then fail");
    add("compilers", po::value(&options.compiler_count)->value_name("N"),
        "processes that fill the driver's kernel cache beforehand; default: 3/4 of the cores");
    add("first-frame", po::bool_switch(&options.first_frame),
        "print one job's context ms, first frame ms and peak MiB, as each start row does twice");
}

void validate_options(const invocation& call, const bench_options& options) {
    if (call.operands.size() > 1) {
        throw po::error{std::format("got {} images, expected at most one", call.operands.size())};
    }
    if (options.json && options.markdown) {
        throw po::error{"--json and --markdown are mutually exclusive"};
    }
    if (!std::isfinite(options.budget_seconds) || options.budget_seconds < 0) {
        throw error{std::format("--seconds must be zero or more, got {}", options.budget_seconds)};
    }
    if (options.compiler_count < 0) {
        throw error{
            std::format("--compilers must be zero or more, got {}", options.compiler_count)};
    }
    if (options.plot_file.empty()) {
        return;
    }
    if (options.check || options.list) {
        throw po::error{"--plot needs timings, which --check and --list do not measure"};
    }
    require_writable_image(options.plot_file, CV_8UC3);
    std::error_code ignored;
    if (!call.operands.empty() &&
        std::filesystem::equivalent(call.operands[0], options.plot_file, ignored)) {
        throw error{std::format("--plot {} would replace the input image", options.plot_file)};
    }
}

/// Keeps malloc from returning memory to the system. Page faults would slow the setup, and the
/// peers that allocate in each call.
void disable_heap_trimming() {
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
#endif
}

benchmark_report run_benchmarks(const std::vector<benchmark_case>& cases, const invocation& call,
                                const bench_options& options) {
    disable_heap_trimming();
    const cv::Mat photograph =
        call.operands.empty() ? cv::Mat{} : read_image(call.operands[0]).pixels;
    std::vector<std::string> peers = options.peers;
    // --trace needs profiling, which OpenCV's queue does not enable.
    const bool shares_queue =
        (peers.empty() || std::ranges::contains(peers, "umat")) && call.trace_file.empty();
    const ferry::device device =
        shares_queue ? open_device_on_opencv_queue(call.device) : call.open_device();
    if (options.selection.quick && peers.empty() && device.info().kind == device_kind::cpu) {
        peers = {"mat"};  // On a CPU, cv::UMat is slow to compile, and never the fastest peer.
    }
    benchmark_context context{device, call.device, peers, photograph, options.uses_cuda};
    precompile_kernels(cases, options.compiler_count, context.uses_umat, call.device);
    return run_cases(cases, context,
                     options.check ? std::nullopt : std::optional{seconds{options.budget_seconds}});
}

void run_bench(const invocation& call, const bench_options& options) {
    validate_options(call, options);
    const std::vector<benchmark_case> cases = select_cases(options.selection);
    if (options.list) {
        for (const benchmark_case& selected_case : cases) {
            std::cout << selected_case.get_title() << '\n';
        }
        return;
    }
    if (options.first_frame) {
        print_first_frame(cases.front(), call.open_device);
        return;
    }
    const benchmark_report report = run_benchmarks(cases, call, options);
    if (options.json) {
        std::cout << format_json_report(report);
    } else if (options.check) {
        std::cout << std::format("Rows checked on {}: {}. Results wrong or failed: {}.\n",
                                 report.device_name, cases.size(), report.failures.size());
    } else {
        std::cout << format_table_report(report, options.markdown);
    }
    if (!options.plot_file.empty()) {
        write_image(options.plot_file, draw_report(report));
    }
    if (!report.failures.empty()) {
        throw error{std::format("{} wrong or failed, first {}", report.failures.size(),
                                report.failures.front())};
    }
}

}  // namespace
}  // namespace ferry::apps::bench

int main(int argc, char** argv) {
    using namespace ferry::apps;
    bench::bench_options options;
    return run_program(
        {.name = "ferry-bench",
         .operands = "[IMAGE]",
         .summary = "Checks and times ferry's operations beside OpenCV's and NPP's.\n"
                    "Without an image, it uses a built-in texture.",
         .add_options = [&](auto add) { bench::add_options(add, options); },
         .run = [&](const invocation& call) { bench::run_bench(call, options); }},
        argc, argv);
}
