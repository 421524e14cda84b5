#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ferry::apps {

struct process_result {
    int exit_status = 0;  ///< -1 if a signal terminated the process.
    std::string output;   ///< Standard output, up to its first null byte.
    std::string errors;   ///< Standard error, likewise.
};

/// Runs `command` without a shell and waits for it. Its standard input is empty. `environment`
/// holds NAME=VALUE pairs that override this process's. Throws if the program cannot be started.
[[nodiscard]] process_result run_unchecked_process(
    const std::vector<std::string>& command, const std::vector<std::string>& environment = {});

/// Like run_unchecked_process(), but returns the standard output. If the exit status is not 0,
/// throws an error that quotes the last line of standard error.
std::string run_process(const std::vector<std::string>& command,
                        const std::vector<std::string>& environment = {});

/// Returns the path of the running program.
[[nodiscard]] std::filesystem::path get_executable_path();

}  // namespace ferry::apps
