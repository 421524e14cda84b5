#include "graph/identifiers.hpp"

#include <algorithm>

namespace ferry::detail {

std::vector<std::string_view> split_identifiers(std::string_view code) {
    std::vector<std::string_view> identifiers;
    while (!code.empty()) {
        std::size_t length = 1;
        if (code.starts_with("//")) {
            length = code.find('\n');
        } else if (code.starts_with("/*")) {
            length = std::min(code.find("*/", 2), code.size()) + 2;
        } else if (is_word_character(code.front())) {
            length = std::ranges::find_if_not(code, is_word_character) - code.begin();
            if (code.front() > '9') {
                identifiers.push_back(code.substr(0, length));
            }
        }
        code.remove_prefix(std::min(length, code.size()));
    }
    return identifiers;
}

bool contains_identifier(std::string_view code, std::string_view name) {
    return std::ranges::count(split_identifiers(code), name) > 0;
}

}  // namespace ferry::detail
