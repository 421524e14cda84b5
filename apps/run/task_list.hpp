#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ferry::apps {

struct task {
    std::filesystem::path input;
    std::filesystem::path output;  ///< Empty if the input is only to be explained or measured.
};

struct task_options {
    std::string list;       ///< A file that lists further inputs, one per line, or "-".
    std::string output;     ///< A file, a directory, "-", or empty.
    std::string extension;  ///< The extension of the outputs in a directory.
    /// Used if `extension` is empty. If both are empty, each output has its input's extension.
    std::string default_extension;
    std::string trace;  ///< The --trace file, which no output may overwrite.
    std::string mask;   ///< The --mask file, likewise.
    bool skip_existing = false;
    bool has_measurements = false;  ///< If true, several inputs need no output.
};

struct task_list {
    std::vector<task> tasks;
    bool is_batch = false;  ///< If true, the failure of one task does not stop the others.
};

/// Pairs each input with its output, and creates the output directory. Throws before creating
/// anything if two inputs share an output or an output is an input. If `is_raw` is true, all files
/// of an input directory are inputs, whatever their extensions.
[[nodiscard]] task_list list_tasks(const std::vector<std::string>& operands,
                                   const task_options& options, bool is_raw);

}  // namespace ferry::apps
