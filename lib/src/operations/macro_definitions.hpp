#pragma once

#include <concepts>
#include <cstdint>
#include <format>
#include <string>

namespace ferry::detail {

/// An integer macro for the library of a reduction or custom kernel.
struct macro_definition {
    template <std::integral Integer>
    macro_definition(std::string_view macro_name, Integer macro_value)
        : name{macro_name}, value{static_cast<std::int64_t>(macro_value)} {}

    std::string_view name;
    std::int64_t value;
};

/// Returns one `#define` line for each of `macros`.
[[nodiscard]] inline std::string format_macro_definitions(
    std::initializer_list<macro_definition> macros) {
    std::string text;
    for (const auto& [name, value] : macros) {
        text += std::format("#define {} {}\n", name, value);
    }
    return text;
}

}  // namespace ferry::detail
