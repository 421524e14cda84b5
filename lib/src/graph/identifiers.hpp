#pragma once

#include <string_view>
#include <vector>

namespace ferry::detail {

/// Returns the identifiers and keywords in the OpenCL C `code`, in order, except those in comments.
[[nodiscard]] std::vector<std::string_view> split_identifiers(std::string_view code);

/// Returns true if `name` is one of the identifiers in `code`.
[[nodiscard]] bool contains_identifier(std::string_view code, std::string_view name);

/// Returns true if `character` may be part of an identifier.
[[nodiscard]] constexpr bool is_word_character(char character) {
    return character == '_' || (character >= '0' && character <= '9') ||
           (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

}  // namespace ferry::detail
