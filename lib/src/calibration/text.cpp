#include "calibration/text.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <system_error>

#include "calibration/limits.hpp"

namespace ferry::detail {
namespace {

/// Returns true if `text` starts with a spreadsheet's error value. Such a value must not be treated
/// as a comment, which would silently drop its row.
bool is_spreadsheet_error(std::string_view text) {
    constexpr std::array<std::string_view, 7> error_values{"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                                           "#NAME?", "#NUM!",   "#NULL!"};
    return std::ranges::any_of(
        error_values, [&](std::string_view error_value) { return text.starts_with(error_value); });
}

/// Removes the first line from `text`, and returns it without its indentation and comment.
std::string_view pop_line(std::string_view& text) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(whitespace), line.size()));
    const std::size_t comment_start = std::min(line.find('#'), line.size());
    return is_spreadsheet_error(line.substr(comment_start)) ? line : line.substr(0, comment_start);
}

}  // namespace

double parse_number(std::string_view token) {
    const bool has_plus = token.starts_with('+') && !token.starts_with("+-");
    const char* const end = token.data() + token.size();
    double value = 0;
    const auto [parse_end, status] = std::from_chars(token.data() + (has_plus ? 1 : 0), end, value);
    if (status != std::errc{} || parse_end != end || !std::isfinite(value)) {
        fail("\"{:.40}\" is not a finite number", token);
    }
    return value;
}

std::string read_bytes(const std::filesystem::path& file) {
    std::ifstream stream{file, std::ios::binary};
    std::string text;
    // The file is read in chunks, because the size of a pipe is not known in advance.
    for (std::array<char, 1 << 14> chunk{}; stream;) {
        stream.read(chunk.data(), chunk.size());
        const std::string_view bytes{chunk.data(), static_cast<std::size_t>(stream.gcount())};
        if (text.size() + bytes.size() > max_file_mib << 20) {
            fail("the file is larger than {} MiB", max_file_mib);
        }
        text += bytes;
    }
    if (!stream.eof()) {
        fail("the file cannot be read: {}", std::generic_category().message(errno));
    }
    return text;
}

std::string decode_text(std::string text) {
    if (text.contains('\0')) {
        fail("the file is not UTF-8 text: it has a NUL byte at offset {}", text.find('\0'));
    }
    if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        text.starts_with(byte_order_mark)) {
        text.erase(0, byte_order_mark.size());
    }
    // The CR of a CRLF is replaced by a space, so that the rest of the text does not have to move.
    for (std::size_t position = text.find('\r'); position < text.size();
         position = text.find('\r', position)) {
        text[position] = text[position + 1] == '\n' ? ' ' : '\n';
    }
    return text;
}

std::string_view trim(std::string_view text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
    return text.substr(0, text.find_last_not_of(characters) + 1);
}

bool is_letter(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

bool starts_with_number(std::string_view text) {
    return trim(text).substr(0, 1).find_first_of("+-.0123456789") == 0;
}

std::string_view get_first_data_line(std::string_view text) {
    std::string_view line;
    while (line.empty() && !text.empty()) {
        line = pop_line(text);
    }
    return line;
}

void for_each_data_line(std::string_view text, const std::function<void(std::string_view)>& visit) {
    for (std::size_t line_number = 1; !text.empty(); ++line_number) {
        if (const std::string_view line = pop_line(text); !line.empty()) {
            with_error_context(std::format("line {}", line_number), [&] { visit(line); });
        }
    }
}

std::vector<std::string_view> split_tokens(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> tokens;
    for (std::size_t start = text.find_first_not_of(separators); start < text.size();) {
        if (tokens.size() == max_value_count) {
            fail("has more than {} values", max_value_count);
        }
        const std::size_t end = text.find_first_of(separators, start);
        tokens.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return tokens;
}

std::vector<double> parse_numbers(std::span<const std::string_view> tokens) {
    std::vector<double> values(tokens.size());
    std::ranges::transform(tokens, values.begin(), parse_number);
    return values;
}

std::string normalize_key(std::string_view name) {
    std::string result;
    for (const char character : name) {
        if (character != '_' && character != '-' && character != ' ') {
            result += character >= 'A' && character <= 'Z'
                          ? static_cast<char>(character - 'A' + 'a')
                          : character;
        }
    }
    return result;
}

}  // namespace ferry::detail
