#pragma once

#include <functional>
#include <string>
#include <vector>

#include <boost/program_options/options_description.hpp>

namespace ferry {
class device;
}

namespace ferry::apps {

struct parsed_option {
    std::string name;   ///< The long name, without dashes.
    std::string value;  ///< Empty for a switch.
};

/// The parsed command line.
struct invocation {
    std::string device;                  ///< A selector for ferry::device; empty for the default.
    std::vector<std::string> operands;   ///< The arguments that are not options.
    std::vector<parsed_option> options;  ///< In command-line order.
    std::string trace_file{};            ///< Empty without --trace.
    /// Opens the selected device on the first call. With --trace, it records its timeline.
    std::function<ferry::device()> open_device;
};

struct program {
    std::string name;
    std::string operands;  ///< For the usage line, such as "[IMAGE...]".
    std::string summary;
    std::function<void(boost::program_options::options_description_easy_init)> add_options;
    /// Reports failure by throwing.
    std::function<void(const invocation&)> run;
};

/// Returns the exception being handled as one line: "`program_name`: cause".
[[nodiscard]] std::string format_current_exception(const std::string& program_name);

/// Implements main(). Adds --device, --trace, --list-devices, --help and --version, and prints any
/// exception. Returns 0, 1 for a failure, or 2 for a malformed command
/// line.
[[nodiscard]] int run_program(const program& description, int argc, const char* const* argv);

}  // namespace ferry::apps
