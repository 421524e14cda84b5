#include "examples/markdown.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace ferry::test {

markdown_page parse_markdown(std::istream&& input) {
    markdown_page page;
    bool is_in_block = false;
    std::size_t fence_indent = 0;
    std::string text;
    for (int number = 1; std::getline(input, text); ++number) {
        const std::size_t indent = std::min(text.find_first_not_of(' '), text.size());
        const std::string trimmed = text.substr(indent);
        if (trimmed.starts_with("```") || trimmed.starts_with("~~~")) {
            is_in_block = !is_in_block;
            if (is_in_block) {
                fence_indent = indent;
                page.blocks.push_back({trimmed.substr(3), {}});
            }
        } else if (is_in_block) {
            page.blocks.back().lines.push_back(
                {number, text.substr(std::min(indent, fence_indent))});
        } else {
            page.prose.push_back({number, text});
        }
    }
    return page;
}

markdown_page read_page(const std::string& path) {
    return parse_markdown(std::ifstream{FERRY_ROOT "/" + path});
}

std::vector<std::string> list_pages() {
    const std::filesystem::path root = FERRY_ROOT;
    std::vector<std::string> paths;
    for (const char* directory : {"", "data", "docs"}) {
        for (const auto& entry : std::filesystem::directory_iterator{root / directory}) {
            if (entry.path().extension() == ".md") {
                paths.push_back(entry.path().lexically_relative(root));
            }
        }
    }
    std::ranges::sort(paths);
    return paths;
}

}  // namespace ferry::test
