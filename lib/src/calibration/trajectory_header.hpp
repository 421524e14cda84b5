#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::detail {

/// The columns of a trajectory table, as its header names them.
struct trajectory_header {
    /// The column indices of time, tx, ty, tz, qx, qy, qz and qw.
    std::array<std::size_t, 8> indices{};
    /// The units per second or per metre of time, tx, ty and tz, where the header states them.
    std::array<std::optional<double>, 4> units{};
    /// The index of a column of nanoseconds that is added to a column of whole seconds.
    std::optional<std::size_t> nanoseconds_index{};
    std::size_t column_count = 0;
};

/// Parses the last line before the data that names the columns, which may be a comment. Overwrites
/// `text` with spaces up to the end of that line, but keeps the newlines so that line numbers do
/// not change.
[[nodiscard]] std::optional<trajectory_header> extract_trajectory_header(std::string& text);

/// Splits `row` at semicolons if it has any, otherwise at commas, otherwise at whitespace. Keeps
/// empty cells and removes quotes.
[[nodiscard]] std::vector<std::string_view> split_cells(std::string_view row);

}  // namespace ferry::detail
