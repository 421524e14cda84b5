#pragma once

// File reading, tokenizing and number parsing for the calibration and trajectory readers.

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/fail.hpp"

namespace ferry::detail {

inline constexpr std::string_view whitespace = " \t\r\n";
inline constexpr std::string_view digits = "0123456789";

/// Returns `action()`. If that throws a ferry::error, rethrows it with `context` (a file name, line
/// number or key) before its message.
template <class Action>
auto with_error_context(std::string_view context, const Action& action) {
    try {
        return action();
    } catch (const error& cause) {
        fail("{}: {}", context, cause.what());
    }
}

/// Returns the content of `file`. Throws if it cannot be read or is larger than `max_file_mib`.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& file);

/// Removes the UTF-8 byte-order mark from `text` and converts its line endings to LF. Throws if
/// `text` contains a NUL byte.
[[nodiscard]] std::string decode_text(std::string text);

/// Removes `characters` from both ends of `text`.
[[nodiscard]] std::string_view trim(std::string_view text,
                                    std::string_view characters = whitespace);

/// Returns true for an ASCII letter.
[[nodiscard]] bool is_letter(char character);

/// Returns true if the first character after any whitespace is a digit, a sign or a decimal point.
[[nodiscard]] bool starts_with_number(std::string_view text);

/// Returns the first data line of `text`, or an empty view if there is none. A data line is a line
/// without its indentation and its "#" comment, if anything remains.
[[nodiscard]] std::string_view get_first_data_line(std::string_view text);

/// Calls `visit` with each data line of `text`. An error is prefixed with the line number.
void for_each_data_line(std::string_view text, const std::function<void(std::string_view)>& visit);

/// Splits `text` at runs of `separators`. Throws if there are more than `max_value_count` tokens.
[[nodiscard]] std::vector<std::string_view> split_tokens(std::string_view text,
                                                         std::string_view separators = whitespace);

/// Parses `token` independently of the locale. Throws unless it is a finite number.
[[nodiscard]] double parse_number(std::string_view token);
/// Applies parse_number() to each of `tokens`.
[[nodiscard]] std::vector<double> parse_numbers(std::span<const std::string_view> tokens);

/// Returns `name` in lower case, without underscores, hyphens and spaces. Keys and model names are
/// compared in this form.
[[nodiscard]] std::string normalize_key(std::string_view name);

}  // namespace ferry::detail
