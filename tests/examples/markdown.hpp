#pragma once

// Splits the manual's Markdown pages into prose and fenced code blocks.

#include <istream>
#include <string>
#include <vector>

namespace ferry::test {

struct numbered_line {
    int number = 0;  ///< Counted from 1.
    std::string text;
};

struct code_block {
    std::string language;
    std::vector<numbered_line> lines;  ///< Without the fences and their indentation.
};

struct markdown_page {
    std::vector<numbered_line> prose;  ///< The lines outside code blocks.
    std::vector<code_block> blocks;
};

[[nodiscard]] markdown_page parse_markdown(std::istream&& input);

/// Parses the file at `path`, which is relative to the repository root.
[[nodiscard]] markdown_page read_page(const std::string& path);

/// Returns the sorted paths of the Markdown files in the root, data/ and docs/.
[[nodiscard]] std::vector<std::string> list_pages();

}  // namespace ferry::test
