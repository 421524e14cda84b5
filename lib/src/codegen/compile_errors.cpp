// Maps the errors in a build log to steps, through the `#line` directives of node_emitter.cpp.

#include <format>
#include <ranges>
#include <regex>

#include "codegen/kernel_code.hpp"

namespace ferry::detail {
namespace {

struct source_location {
    std::string file_name;
    int line = 1;
};

/// Returns the location of line `physical_line` of `source` according to its `#line` directives.
source_location apply_line_directives(std::string_view source, int physical_line) {
    const std::regex directive{R"pattern(#line (\d{1,9})( "(\w+)")?)pattern"};
    source_location location;
    for (const auto line : std::views::split(source, '\n') | std::views::take(physical_line - 1)) {
        ++location.line;
        if (std::cmatch match;
            std::regex_match(line.data(), line.data() + line.size(), match, directive)) {
            location = {match[3].matched ? match.str(3) : location.file_name,
                        std::stoi(match.str(1))};
        }
    }
    return location;
}

/// Returns the message for an error at `location`, or an empty string if that is not in a step.
std::string describe_error(const source_location& location, const std::string& message,
                           const node_list& nodes) {
    std::smatch match;
    if (!std::regex_search(location.file_name, match,
                           std::regex{R"(node_(\d{1,4})(_library)?$)"}) ||
        std::stoul(match.str(1)) >= nodes.size()) {
        return "";
    }
    const node_origin& origin = nodes[std::stoul(match.str(1))]->origin;
    return std::format("step {} ({}), {}line {}: {}\n", origin.key.step_index, origin.step_name,
                       match[2].matched ? "library " : "", location.line, message);
}

}  // namespace

std::string describe_step_errors(std::string_view build_log, std::string_view source,
                                 const node_list& nodes) {
    // PoCL writes "error:" before the location, and other drivers write it after the location.
    const std::regex pattern{
        R"((error: )?([^\s:]+):([1-9]\d{0,8}):\d+[^:\n]*: (error: )?([^\n]{0,500}))"};
    std::string description;
    for (std::cregex_iterator match{build_log.data(), build_log.data() + build_log.size(), pattern};
         match != std::cregex_iterator{}; ++match) {
        source_location location{match->str(2), std::stoi(match->str(3))};
        if (location.file_name == "<kernel>") {  // NVIDIA's compiler ignores the directives.
            location = apply_line_directives(source, location.line);
        }
        if ((*match)[1].matched || (*match)[4].matched) {
            description += describe_error(location, match->str(5), nodes);
        }
    }
    if (!description.empty()) {
        return description;
    }
    // The errors that follow from an unmatched brace lie outside the step's code.
    for (const node* current : nodes) {
        const std::string& code = current->body.code;
        if (std::ranges::count(code, '{') != std::ranges::count(code, '}')) {
            description += std::format("step {} ({}): its code has an unmatched brace\n",
                                       current->origin.key.step_index, current->origin.step_name);
        }
    }
    return description;
}

}  // namespace ferry::detail
