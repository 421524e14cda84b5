#include "run/task_list.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <format>
#include <fstream>
#include <iostream>
#include <map>
#include <set>

#include <boost/program_options/errors.hpp>
#include <sys/stat.h>

#include "common/file_error.hpp"
#include "common/files.hpp"
#include "run/file_pattern.hpp"
#include "run/media_type.hpp"

namespace ferry::apps {
namespace {

namespace fs = std::filesystem;

using usage_error = boost::program_options::error;

bool is_directory_name(const fs::path& name) {
    std::error_code ignored;
    return get_media_type(name) != media_type::pipe && fs::is_directory(name, ignored);
}

bool is_file_name(const fs::path& name) {
    const media_type kind = get_media_type(name);
    return !name.empty() && (kind == media_type::image || kind == media_type::video);
}

void append_names_from_list(const std::string& list, std::vector<std::string>& names) {
    std::ifstream file{list};
    std::istream& lines = list == "-" ? std::cin : file;
    std::array<char, PATH_MAX + 1> buffer{};
    bool is_text = true;
    for (bool first = true; is_text && lines.getline(buffer.data(), buffer.size()); first = false) {
        std::string_view line{buffer.data()};
        is_text = std::ssize(line) + (lines.eof() ? 0 : 1) == lines.gcount();  // No null byte.
        if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
            first && line.starts_with(byte_order_mark)) {
            line.remove_prefix(byte_order_mark.size());
        }
        line.remove_suffix(line.ends_with('\r') ? 1 : 0);
        if (!line.empty()) {
            names.emplace_back(line);
        }
    }
    if (is_text && lines.gcount() == PATH_MAX) {
        throw file_error{list, std::format("a line of the list is longer than {} bytes", PATH_MAX)};
    }
    if (!is_text) {
        throw file_error{list, "the list is not UTF-8 text with one name per line"};
    }
    if (!lines.eof()) {
        throw file_error{list, "cannot read the list"};
    }
}

std::set<fs::path> list_input_files(const fs::path& directory, bool is_raw) {
    std::set<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator{directory}) {
        const fs::path& file = entry.path();
        if (!file.filename().string().starts_with('.') && (is_raw || has_media_extension(file)) &&
            !is_directory_name(file)) {
            files.insert(file);
        }
    }
    if (files.empty()) {
        throw file_error{directory, "the directory contains no images or videos"};
    }
    return files;
}

fs::path get_output_path(const fs::path& input, const task_options& options) {
    if (!is_file_name(input)) {
        throw usage_error{
            std::format("'{}' must be the only input, and go to a video file, numbered files or -",
                        input.string())};
    }
    fs::path output = options.output / input.filename();
    const std::string& extension =
        options.extension.empty() ? options.default_extension : options.extension;
    return extension.empty() ? output : output.replace_extension(extension);
}

/// Returns the device and inode of `file`, which all of its links share. Empty if it is missing.
std::optional<std::pair<dev_t, ino_t>> get_file_id(const fs::path& file) {
    struct stat status{};
    if (!is_file_name(file) || ::stat(file.c_str(), &status) != 0) {
        return std::nullopt;
    }
    return std::pair{status.st_dev, status.st_ino};
}

/// Returns the pattern if the task writes numbered files.
std::optional<file_pattern> get_output_pattern(const task& entry) {
    return get_media_type(entry.input) != media_type::image &&
                   get_media_type(entry.output) == media_type::image
               ? file_pattern::parse(entry.output)
               : std::nullopt;
}

/// Adds a task for each file of `pattern` that can collide: those that exist, and the trace.
void append_numbered_outputs(const file_pattern& pattern, const fs::path& trace,
                             std::vector<task>& tasks) {
    std::set<fs::path> names{trace.filename()};
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator{pattern.get_directory(), ignored}) {
        names.insert(entry.path().filename());
    }
    for (const fs::path& name : names) {
        if (pattern.matches(name)) {
            tasks.push_back({tasks.front().input, pattern.get_directory() / name});
        }
    }
}

void require_distinct_outputs(std::vector<task> tasks, const task_options& options) {
    std::set inputs{get_file_id(options.list), get_file_id(options.mask)};
    for (const task& entry : tasks) {
        inputs.insert(get_file_id(get_media_type(entry.input) == media_type::pipe ? "/dev/stdin"
                                                                                  : entry.input));
    }
    inputs.erase(std::nullopt);
    if (const std::optional<file_pattern> pattern = get_output_pattern(tasks.front())) {
        append_numbered_outputs(*pattern, options.trace, tasks);
    }
    tasks.push_back({"the trace", options.trace});
    std::map<fs::path, fs::path> input_by_output;
    for (const auto& [input, output] : tasks) {
        if (!is_file_name(output)) {
            continue;
        }
        if (inputs.contains(get_file_id(output))) {
            throw file_error{output, "the output would replace the input"};
        }
        if (const auto [first, is_new] = input_by_output.emplace(resolve_symlinks(output), input);
            !is_new) {
            throw file_error{output, std::format("both {} and {} would be written there",
                                                 first->second.string(), input.string())};
        }
    }
}

bool has_multiple_inputs(const std::vector<std::string>& names, const task_options& options) {
    return names.size() > 1 || !options.list.empty() || is_directory_name(names.front());
}

bool is_output_a_directory(const std::vector<std::string>& names, const task_options& options) {
    if (options.output.ends_with('/') || is_directory_name(options.output)) {
        return true;
    }
    const bool is_batch = has_multiple_inputs(names, options) &&
                          !(options.has_measurements && options.output.empty());
    const fs::path output = options.output;
    if (is_batch && (!is_file_name(output) || has_media_extension(output) ||
                     get_lower_case_extension(output) == ".npy" ||
                     get_lower_case_extension(output) == ".ply")) {
        throw usage_error{"several inputs need -o DIRECTORY"};
    }
    if (!is_batch && !options.extension.empty()) {
        throw usage_error{"--extension needs -o DIRECTORY/"};
    }
    return is_batch;
}

void create_output_directory(const fs::path& directory) {
    std::error_code failure;
    fs::create_directories(directory, failure);
    if (failure) {
        throw file_error{directory, "cannot create the directory: " + failure.message()};
    }
}

}  // namespace

task_list list_tasks(const std::vector<std::string>& operands, const task_options& options,
                     bool is_raw) {
    std::vector<std::string> names = operands;
    if (!options.list.empty()) {
        append_names_from_list(options.list, names);
    }
    if (names.empty()) {
        throw usage_error{"expected at least one input"};
    }
    const bool has_output_directory = is_output_a_directory(names, options);
    task_list result{{}, has_output_directory || has_multiple_inputs(names, options)};
    for (const std::string& name : names) {
        for (const fs::path& input :
             is_directory_name(name) ? list_input_files(name, is_raw) : std::set{fs::path{name}}) {
            result.tasks.push_back({input, has_output_directory ? get_output_path(input, options)
                                                                : fs::path{options.output}});
        }
    }
    require_distinct_outputs(result.tasks, options);
    if (has_output_directory) {
        create_output_directory(options.output);
    } else if (const std::optional<file_pattern> pattern =
                   get_output_pattern(result.tasks.front())) {
        create_output_directory(pattern->get_directory());
    } else if (is_file_name(options.output)) {
        require_writable(options.output);
    }
    if (options.skip_existing) {
        std::erase_if(result.tasks, [](const task& entry) {
            return is_file_name(entry.output) && fs::is_regular_file(entry.output);
        });
    }
    return result;
}

}  // namespace ferry::apps
