#include "common/program.hpp"

#include <algorithm>
#include <cstdio>
#include <format>
#include <iostream>
#include <optional>
#include <span>
#include <sstream>
#include <tuple>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/variables_map.hpp>
#include <opencv2/core.hpp>

#include <ferry/device.hpp>
#include <ferry/error.hpp>
#include <ferry/timeline.hpp>
#include <ferry/version.hpp>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "common/table.hpp"

namespace ferry::apps {
namespace {

namespace po = boost::program_options;

void print_devices() {
    table device_table{{"index", "device", "platform", "kind", "memory"}, 5};
    std::size_t index = 0;
    for (const device_info& info : list_devices()) {
        device_table.add_row({std::to_string(index++), info.name, info.platform,
                              std::string{to_string(info.kind)},
                              info.unified_memory ? "unified" : "discrete"});
    }
    if (device_table.empty()) {
        std::ignore = device{};  // It throws an error that names the cause.
    }
    std::cout << device_table.to_text();
}

void require_trace_file(const std::string& file, const invocation& command_line) {
    require_writable(file);
    std::error_code ignored;
    const std::filesystem::path trace = std::filesystem::absolute(file);
    const bool may_be_an_image = trace.extension() != ".json" && exists(trace, ignored);
    const auto is_trace_file = [&](const std::string& path) {
        return path == file || equivalent(path, trace, ignored);
    };
    // An option may name a file, a list of them, or a directory of images.
    const auto refers_to_trace_file = [&](const parsed_option& option) {
        std::vector<std::string> listed;
        boost::split(listed, option.value, [](char c) { return c == ','; });
        return option.name != "trace" &&
               (is_trace_file(option.value) || std::ranges::any_of(listed, is_trace_file) ||
                (may_be_an_image && equivalent(option.value, trace.parent_path(), ignored)));
    };
    if (std::ranges::any_of(command_line.operands, is_trace_file) ||
        std::ranges::any_of(command_line.options, refers_to_trace_file)) {
        throw file_error{file, "the trace would replace an input or output"};
    }
}

void write_trace(const ferry::device& device, const std::string& file) {
    const timeline recorded = take_timeline(device);
    std::ostringstream json;
    recorded.write_chrome_trace(json);
    write_file_atomically(file, std::as_bytes(std::span{json.view()}));
    std::cerr << recorded.summary();
}

/// Runs the program, and then writes `trace_file` if it is named and a device was opened.
void run_traced(const program& description, invocation command_line,
                const std::string& trace_file) {
    const bool is_tracing = !trace_file.empty();
    command_line.trace_file = trace_file;
    if (is_tracing) {
        require_trace_file(trace_file, command_line);
    }
    std::optional<device> opened_device;
    command_line.open_device = [&] {
        return opened_device ? *opened_device
                             : opened_device.emplace(command_line.device,
                                                     device_options{.timeline = is_tracing});
    };
    description.run(command_line);
    if (is_tracing && opened_device) {
        write_trace(*opened_device, trace_file);
    }
}

bool is_option(std::string_view argument) {
    return argument.starts_with('-');
}

/// Removes consecutive operands from `arguments` in one step. Boost removes them one at a time,
/// which takes quadratic time.
std::vector<po::option> take_operands(std::vector<std::string>& arguments) {
    std::vector<po::option> operands;
    // Boost passes a lone argument to ask whether it is an option.
    if (arguments.size() > 1) {
        const auto end = std::ranges::find_if(arguments, is_option);
        for (const std::string& operand : std::span{arguments.begin(), end}) {
            operands.emplace_back("", std::vector{operand}).original_tokens = {operand};
        }
        arguments.erase(arguments.begin(), end);
    }
    return operands;
}

po::parsed_options parse_command_line(const po::options_description& options, int argc,
                                      const char* const* argv) {
    constexpr int max_option_count = 1000;  // Boost's parser takes quadratic time.
    if (std::count_if(argv, argv + argc, is_option) > max_option_count) {
        throw po::error{std::format("expected at most {} options", max_option_count)};
    }
    // Abbreviations would break whenever an option is added.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    return po::command_line_parser{argc, argv}
        .options(options)
        .style(style)
        .extra_style_parser(take_operands)
        .run();
}

void dispatch(const program& description, int argc, const char* const* argv) {
    constexpr unsigned help_width = 100;
    invocation command_line;
    std::string trace_file;
    po::options_description options{"Options", help_width};
    description.add_options(options.add_options());
    auto add = options.add_options();
    add("device", po::value(&command_line.device)->value_name("NAME"),
        "an index, a kind (gpu, cpu) or part of a name; default: FERRY_DEVICE, else the best");
    add("trace", po::value(&trace_file)->value_name("FILE"),
        "write the device's timeline for ui.perfetto.dev, and print its summary");
    add("list-devices", "list the OpenCL devices");
    add("help,h", "show this help");
    add("version", "show the version");

    const po::parsed_options parsed = parse_command_line(options, argc, argv);
    command_line.operands = po::collect_unrecognized(parsed.options, po::include_positional);
    for (const po::option& option : parsed.options) {
        if (!option.string_key.empty()) {
            command_line.options.push_back(
                {option.string_key, option.value.empty() ? "" : option.value[0]});
        }
    }
    po::variables_map variables;
    po::store(parsed, variables);

    if (variables.contains("help")) {
        std::cout << std::format("Usage: {} [OPTION...] {}\n\n{}\n\n", description.name,
                                 description.operands, description.summary)
                  << options;
    } else if (variables.contains("version")) {
        std::cout << std::format("{} {}\n", description.name, version());
    } else if (variables.contains("list-devices")) {
        print_devices();
    } else {
        po::notify(variables);
        run_traced(description, command_line, trace_file);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw error{"cannot write to standard output"};
    }
}

std::string describe_current_exception() {
    try {
        throw;
    } catch (const po::error& usage_error) {
        return std::format("{} (see --help)", usage_error.what());
    } catch (const cv::Exception& failure) {
        return "OpenCV: " + failure.err;
    } catch (const std::bad_alloc&) {
        return "out of memory";
    } catch (const std::exception& failure) {
        return failure.what();
    }
}

}  // namespace

std::string format_current_exception(const std::string& program_name) {
    return std::format(
        "{}: {}\n", program_name,
        boost::replace_all_copy(boost::trim_copy(describe_current_exception()), "\n", " "));
}

int run_program(const program& description, int argc, const char* const* argv) {
    try {
        dispatch(description, argc, argv);
        return 0;
    } catch (const std::exception& failure) {
        std::cerr << format_current_exception(description.name);
        return dynamic_cast<const po::error*>(&failure) != nullptr ? 2 : 1;
    }
}

}  // namespace ferry::apps
