#include "calibration/trajectory_header.hpp"

#include <algorithm>
#include <utility>

#include "calibration/limits.hpp"
#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

constexpr std::array<std::string_view, 8> field_names{"time", "tx", "ty", "tz",
                                                      "qx",   "qy", "qz", "qw"};
constexpr std::size_t first_position_field = 1;
constexpr std::size_t first_quaternion_field = 4;
constexpr std::size_t absent_index = std::string_view::npos;

/// The number of units in a second or a metre, and the unit's space-separated names.
using unit_entry = std::pair<double, std::string_view>;
constexpr std::array<unit_entry, 4> time_units{{{1, "s sec secs second seconds"},
                                                {1e3, "ms msec milliseconds"},
                                                {1e6, "us \xC2\xB5s \xCE\xBCs usec microseconds"},
                                                {1e9, "ns nsec nanosec nanoseconds"}}};
constexpr std::array<unit_entry, 3> length_units{
    {{1, "m meter meters metre metres"}, {100, "cm"}, {1000, "mm"}}};

/// Returns true if `token` is in the space-separated list `choices`.
bool is_one_of(std::string_view token, std::string_view choices) {
    return std::ranges::contains(split_tokens(choices), token);
}

bool ends_with_one_of(std::string_view token, std::string_view suffixes) {
    return std::ranges::any_of(split_tokens(suffixes),
                               [&](std::string_view suffix) { return token.ends_with(suffix); });
}

std::optional<double> find_unit(std::span<const unit_entry> units, std::string_view name) {
    const auto entry = std::ranges::find_if(
        units, [&](const unit_entry& unit) { return is_one_of(name, unit.second); });
    return entry != units.end() ? std::optional{entry->first} : std::nullopt;
}

/// The parts of a column's title, such as "p_RS_R_x [m]" or "timestamp_ns", in lower case.
struct column_title {
    std::string first_word;  ///< For "p_RS_R_x [m]", this is "p".
    std::string name;        ///< The words without the unit, concatenated: "prsrx".
    std::string unit;        ///< The unit, "m", or empty if there is none.
};

column_title parse_column_title(std::string_view cell) {
    const std::size_t bracket = std::min(cell.find_first_of("[("), cell.size());
    std::vector<std::string_view> tokens = split_tokens(cell.substr(0, bracket), " \t_./#%\"");
    const std::vector<std::string_view> bracketed = split_tokens(cell.substr(bracket), " \t[]()\"");
    column_title title;
    if (bracketed.size() == 1) {
        title.unit = normalize_key(bracketed[0]);
    } else if (const std::string last = tokens.size() > 1 ? normalize_key(tokens.back()) : "";
               find_unit(time_units, last) || find_unit(length_units, last)) {
        title.unit = last;
        tokens.pop_back();
    }
    title.first_word = tokens.empty() ? "" : normalize_key(tokens[0]);
    for (const std::string_view token : tokens) {
        title.name += normalize_key(token);
    }
    return title;
}

/// Returns the index in `field_names` of the value that the column holds, or `absent_index`.
std::size_t identify_field(const column_title& title) {
    const std::string_view name = title.name;
    if (name.starts_with("time") || ends_with_one_of(name, "time stamp") ||
        is_one_of(name, "t ts sec secs seconds")) {
        return 0;
    }
    if (is_one_of(name, "q0 q1 q2 q3 q4")) {  // The scalar is q0 or q4.
        return first_quaternion_field + (name[1] - '0' + 3) % 4;
    }
    const std::size_t axis =
        name.empty() ? absent_index : std::string_view{"xyzw"}.find(name.back());
    if (axis == absent_index) {
        return absent_index;
    }
    const std::string_view stem = name.substr(0, name.size() - 1);
    if (title.first_word == "q" || stem == "q" ||
        ends_with_one_of(stem, "quat quaternion ori orientation rot rotation")) {
        return first_quaternion_field + axis;
    }
    const bool is_position = stem.empty() || is_one_of(stem, "p t") || title.first_word == "p" ||
                             ends_with_one_of(stem, "pos position trans translation");
    return is_position && axis < 3 ? first_position_field + axis : absent_index;
}

/// Splits a header line like split_cells(), but keeps a bracketed unit with the title before it.
std::vector<std::string> split_titles(std::string_view line) {
    std::vector<std::string> titles;
    for (const std::string_view cell : split_cells(trim(line, "#% \t"))) {
        if (!titles.empty() && (cell.starts_with('[') || cell.starts_with('('))) {
            titles.back() += cell;
        } else {
            titles.emplace_back(cell);
        }
    }
    while (!titles.empty() && titles.back().empty()) {
        titles.pop_back();
    }
    return titles;
}

void set_column(trajectory_header& header, std::size_t index, const column_title& title) {
    const std::size_t field = identify_field(title);
    if (is_one_of(title.name, "nsec nsecs nanosec")) {
        header.nanoseconds_index = index;
    }
    if (field == absent_index || header.indices[field] != absent_index) {
        return;
    }
    header.indices[field] = index;
    if (field < first_quaternion_field && !title.unit.empty()) {
        header.units[field] =
            field == 0 ? find_unit(time_units, title.unit) : find_unit(length_units, title.unit);
        if (!header.units[field]) {
            fail("unknown unit \"{:.40}\" for the column {}; expected {}", title.unit,
                 field_names[field], field == 0 ? "s, ms, us or ns" : "m, cm or mm");
        }
    }
}

/// Parses `line` as a header. Returns nullopt if it does not name all four quaternion components.
std::optional<trajectory_header> parse_header_line(std::string_view line) {
    std::vector<column_title> titles;
    std::array<std::size_t, 4> quaternion_columns{absent_index, absent_index, absent_index,
                                                  absent_index};
    for (const std::string& cell : split_titles(line)) {
        titles.push_back(parse_column_title(cell));
        if (const std::size_t field = identify_field(titles.back());
            field != absent_index && field >= first_quaternion_field) {
            quaternion_columns[field - first_quaternion_field] = titles.size();
        }
    }
    if (std::ranges::contains(quaternion_columns, absent_index)) {
        return {};
    }
    trajectory_header header{.column_count = titles.size()};
    header.indices.fill(absent_index);
    for (std::size_t index = 0; index < titles.size(); ++index) {
        set_column(header, index, titles[index]);
    }
    const auto* const missing = std::ranges::find(header.indices, absent_index);
    if (missing == header.indices.end()) {
        return header;
    }
    // A comment that only mentions the quaternion components in TUM's order is not a header.
    if (line.starts_with('#') && std::ranges::is_sorted(quaternion_columns)) {
        return {};
    }
    fail("the header has no column for {}", field_names[missing - header.indices.begin()]);
}

}  // namespace

std::vector<std::string_view> split_cells(std::string_view row) {
    // In a row with semicolons, a comma is a decimal separator and must not split a value.
    const char delimiter = row.contains(';') ? ';' : ',';
    if (!row.contains(delimiter)) {
        return split_tokens(row, " \t\"");
    }
    if (std::cmp_greater_equal(std::ranges::count(row, delimiter), max_value_count)) {
        fail("has more than {} values", max_value_count);
    }
    std::vector<std::string_view> cells;
    for (std::size_t start = 0; start <= row.size();) {
        const std::size_t end = std::min(row.find(delimiter, start), row.size());
        cells.push_back(trim(row.substr(start, end - start), " \t\""));
        start = end + 1;
    }
    return cells;
}

std::optional<trajectory_header> extract_trajectory_header(std::string& text) {
    const std::string_view preamble = std::string_view{text}.substr(0, max_header_kib << 10);
    std::optional<trajectory_header> header;
    std::size_t header_end = 0;
    for (std::size_t start = 0, line_number = 1; start < preamble.size(); ++line_number) {
        const std::size_t end = std::min(preamble.find('\n', start), preamble.size());
        const std::string_view line = trim(preamble.substr(start, end - start), " \t\"");
        if (starts_with_number(line)) {
            break;
        }
        if (const auto parsed = with_error_context(std::format("line {}", line_number),
                                                   [&] { return parse_header_line(line); })) {
            header = parsed;
            header_end = end;
        }
        start = end + 1;
    }
    std::ranges::replace_if(
        std::span{text}.first(header_end), [](char character) { return character != '\n'; }, ' ');
    return header;
}

}  // namespace ferry::detail
