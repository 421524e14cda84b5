#include "codegen/linker.hpp"

#include <algorithm>
#include <format>

#include "graph/identifiers.hpp"

namespace ferry::detail {
namespace {

/// Removes the first line from `text`, and returns it with its line break.
std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    return line;
}

/// Returns the names that `line` declares at file scope.
std::vector<std::string_view> get_declared_names(std::string_view line) {
    const auto get_last_before = [&](std::string_view delimiters) {
        return std::vector{
            split_identifiers(line.substr(0, line.find_first_of(delimiters))).back()};
    };
    if (line.starts_with("#define ")) {
        return {split_identifiers(line).at(1)};
    }
    if (line.starts_with("INLINE ") || line.starts_with("kernel ") ||
        line.starts_with("constant ")) {
        return get_last_before("([");
    }
    // A typedef that ends in a parenthesis has a name that only a macro expands to.
    if ((line.starts_with("typedef ") && line.contains(';') && !line.contains(");")) ||
        (line.starts_with("} ") && line.contains(';'))) {
        return get_last_before(";");
    }
    return line.starts_with("enum {") ? split_identifiers(line.substr(4))
                                      : std::vector<std::string_view>{};
}

/// Returns by how much `line` changes the nesting of braces and of conditional directives.
std::ptrdiff_t get_depth_change(std::string_view line) {
    line = line.substr(0, line.find("//"));
    return std::ranges::count(line, '{') - std::ranges::count(line, '}') +
           static_cast<int>(line.starts_with("#if")) - static_cast<int>(line.starts_with("#endif"));
}

std::string resolve_line_numbers(std::string_view program) {
    std::string result;
    for (int line_number = 1; !program.empty(); ++line_number) {
        const std::string_view line = take_line(program);
        result += line == resume_line_numbers
                      ? std::format("#line {} \"kernel\"\n", line_number + 1)
                      : std::string{line};
    }
    return result;
}

}  // namespace

void source_module::add_source(std::string_view source) {
    while (!source.empty()) {
        std::string text;
        std::vector<std::string_view> names;
        for (std::ptrdiff_t depth = 0; !source.empty();) {
            const std::string_view line = take_line(source);
            if (line == "\n" && depth == 0) {
                break;
            }
            text += line;
            depth += get_depth_change(line);
            std::ranges::copy(get_declared_names(line), std::back_inserter(names));
        }
        const definition& added = store_definition(std::move(text));
        for (const std::string_view name : names) {
            symbols_[std::string{name}] = &added;
        }
    }
}

void source_module::add_definition(std::string_view name, std::string text) {
    symbols_[std::string{name}] = &store_definition(std::move(text));
}

std::string source_module::link(std::span<const std::string> roots) const {
    std::string program;
    std::vector<const definition*> visited;
    for (const std::string& root : roots) {
        append_definition(root, visited, program);
    }
    return resolve_line_numbers(program);
}

const source_module::definition& source_module::store_definition(std::string text) {
    if (!text.ends_with('\n')) {
        text += '\n';
    }
    definition& added = definitions_.emplace_back(std::move(text));
    added.identifiers = split_identifiers(added.text);
    return added;
}

const source_module::definition* source_module::find_definition(std::string_view name) const {
    if (const auto symbol = symbols_.find(std::string{name}); symbol != symbols_.end()) {
        return symbol->second;
    }
    return base_ != nullptr ? base_->find_definition(name) : nullptr;
}

void source_module::append_definition(std::string_view name,
                                      std::vector<const definition*>& visited,
                                      std::string& program) const {
    const definition* current = find_definition(name);
    if (current == nullptr || std::ranges::find(visited, current) != visited.end()) {
        return;
    }
    visited.push_back(current);
    for (const std::string_view identifier : current->identifiers) {
        append_definition(identifier, visited, program);
    }
    // A blank line precedes each definition of several lines.
    if (std::ranges::count(current->text, '\n') > 1 && !program.empty() &&
        !program.ends_with("\n\n")) {
        program += '\n';
    }
    program += current->text;
}

}  // namespace ferry::detail
