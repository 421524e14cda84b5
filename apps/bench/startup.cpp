#include "bench/startup.hpp"

#include <format>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

#include <ferry/detail/join.hpp>
#include <ferry/error.hpp>

#include "bench/inputs.hpp"
#include "common/process.hpp"
#include "common/size.hpp"
#include "common/temporary_directory.hpp"

namespace ferry::apps::bench {
namespace {

/// Returns the command that runs the jobs that match `pattern`, from frame to frame.
std::vector<std::string> make_bench_command(const std::string& pattern, cv::Size size,
                                            const std::string& device_selector,
                                            std::vector<std::string> options) {
    options.insert(options.begin(), {get_executable_path(), "--filter", "^(" + pattern + ")$",
                                     "--size", format_size(size), "--interfaces", "frame"});
    if (!device_selector.empty()) {
        options.insert(options.end(), {"--device", device_selector});
    }
    return options;
}

/// Lowers the peak resident memory to the current value, if the kernel permits it.
void reset_peak_memory() {
    std::ofstream{"/proc/self/clear_refs"} << 5;
}

}  // namespace

startup_result measure_startup(const benchmark_case& selected_case,
                               const std::string& device_selector) {
    const temporary_directory cache;
    std::vector<std::string> environment;
    for (const char* name : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH", "NEO_CACHE_DIR",
                             "MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME"}) {
        environment.push_back(std::format("{}={}", name, cache.path().string()));
    }
    const auto command = make_bench_command(selected_case.job->name, selected_case.size,
                                            device_selector, {"--first-frame"});
    startup_result result{selected_case};
    const auto run_child = [&](double& first_frame_ms, double& peak_mib) {
        std::istringstream output{run_process(command, environment)};
        if (!(output >> result.context_ms >> first_frame_ms >> peak_mib)) {
            throw error{
                std::format("--first-frame printed '{}', expected 3 numbers", output.str())};
        }
    };
    run_child(result.cold_ms, result.cold_mib);
    run_child(result.warm_ms, result.warm_mib);
    return result;
}

void print_first_frame(const benchmark_case& selected_case,
                       const std::function<device()>& open_device) {
    using milliseconds = std::chrono::duration<double, std::milli>;
    const image_spec input = selected_case.get_input();
    test_images images{{}};
    const cv::Mat source = images.get_image(input, 0);
    const pipeline steps = selected_case.job->prepare(input).steps;
    reset_peak_memory();  // Excludes the baselines' maps, which have been freed.

    const auto start_time = std::chrono::steady_clock::now();
    const ferry::device device = open_device();
    const auto open_time = std::chrono::steady_clock::now();
    cv::Mat result;
    plan{device, steps, input}.run(source, result);
    const auto end_time = std::chrono::steady_clock::now();
    const double peak_mib = get_peak_memory_mib();

    const benchmark_inputs inputs{selected_case, device, images};
    if (inputs.workload.read_scalars) {
        result = cv::Mat(inputs.workload.read_scalars(result), true);
    }
    check_error("first frame's RMS", inputs.compare(result, inputs.expected).rms,
                inputs.workload.max_rms_error);
    std::cout << std::format("{} {} {}\n", milliseconds{open_time - start_time}.count(),
                             milliseconds{end_time - open_time}.count(), peak_mib);
}

void precompile_kernels(std::span<const benchmark_case> cases, int max_process_count,
                        bool uses_umat, const std::string& device_selector) {
    std::vector<std::string> names;
    for (const benchmark_case& selected_case : cases) {
        if (!std::ranges::contains(names, selected_case.job->name)) {
            names.push_back(selected_case.job->name);
        }
    }
    // Starting a process costs as much as compiling a few kernels.
    const std::size_t process_count = std::min<std::size_t>(max_process_count, names.size() / 3);
    // The futures wait in their destructors. Errors are ignored here, since the main run repeats
    // them.
    std::vector<std::future<std::string>> processes;
    for (std::size_t process = 0; process_count > 1 && process < process_count; ++process) {
        std::vector<std::string> subset;
        for (std::size_t index = process; index < names.size(); index += process_count) {
            subset.push_back(names[index]);
        }
        const auto command = make_bench_command(
            detail::join(subset, "|"), cases.front().size, device_selector,
            {"--check", "--compilers", "0", "--peers", uses_umat ? "umat" : "none"});
        processes.push_back(std::async(std::launch::async, [command] {
            return run_process(command, {"OPENCV_FOR_THREADS_NUM=2"});
        }));
    }
}

double get_peak_memory_mib() {
    // getrusage() would include the parent's memory from before the exec.
    std::ifstream status{"/proc/self/status"};
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kib = 0;
    status >> kib;
    return kib / 1024;
}

}  // namespace ferry::apps::bench
