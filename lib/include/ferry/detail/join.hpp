#pragma once

/// @file
/// Formatting of a range as a separated list.

#include <format>
#include <string>
#include <string_view>

namespace ferry::detail {

/// Formats each element of `values` with "{}", and inserts `separator` between the elements.
[[nodiscard]] std::string join(const auto& values, std::string_view separator) {
    std::string text;
    for (std::string_view prefix; const auto& value : values) {
        text += std::format("{}{}", prefix, value);
        prefix = separator;
    }
    return text;
}

}  // namespace ferry::detail
