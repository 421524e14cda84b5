#include <algorithm>

#include "calibration/parsers.hpp"
#include "calibration/text.hpp"

// Parsers of the line-oriented syntaxes: INI, and plain key-value lines.

namespace ferry::detail {
namespace {

void add_member(document_node& parent, std::string_view key, std::string_view value,
                tree_limiter& limiter) {
    parent.children.push_back(
        {.key = std::string{trim(key)}, .text = std::string{trim(value, " \t\"")}});
    limiter.count_node(parent.children.back(), 1);
}

void add_ini_line(document_node& section, std::string_view line, tree_limiter& limiter) {
    if (is_letter(line.front())) {
        const std::size_t equals_position = std::min(line.find('='), line.size());
        add_member(section, line.substr(0, equals_position),
                   line.substr(std::min(equals_position + 1, line.size())), limiter);
    } else if (section.children.empty()) {
        fail("expected a key, got \"{:.40}\"", line);
    } else {
        section.children.back().text.append(" ").append(line);
    }
}

}  // namespace

document_node parse_ini(std::string_view text) {
    document_node sections{.is_list = true};
    tree_limiter limiter;
    for_each_data_line(text, [&](std::string_view raw_line) {
        const std::string_view line = trim(raw_line.substr(0, raw_line.find(';')));
        if (line.starts_with('[') && line.ends_with(']')) {
            if (sections.children.size() == max_ini_sections) {
                fail("the file has more than {} sections", max_ini_sections);
            }
            add_member(sections, line.substr(1, line.size() - 2), {}, limiter);
        } else if (!line.empty()) {
            if (sections.children.empty()) {
                fail("expected a [section], got \"{:.40}\"", line);
            }
            add_ini_line(sections.children.back(), line, limiter);
        }
    });
    for (document_node& section : sections.children) {
        section.index_members();
    }
    return sections;
}

document_node parse_key_value_lines(std::string_view text) {
    document_node document;
    tree_limiter limiter;
    for_each_data_line(text, [&](std::string_view line) {
        const std::size_t key_end = std::min(line.find_first_of(": \t"), line.size());
        const std::string_view value = trim(line.substr(key_end));
        add_member(document, line.substr(0, key_end), value.substr(value.starts_with(':') ? 1 : 0),
                   limiter);
    });
    document.index_members();
    return document;
}

}  // namespace ferry::detail
