#include "common/table.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include <ferry/detail/join.hpp>

namespace ferry::apps {

table::table(std::vector<std::string> headings, std::size_t text_column_count)
    : rows_{std::move(headings)}, text_column_count_{text_column_count} {}

void table::add_row(std::vector<std::string> cells) {
    rows_.push_back(std::move(cells));
}

std::string table::to_text() const {
    std::vector<std::string> separator(rows_.front().size());
    for (const auto& row : rows_) {
        for (std::size_t column = 0; column < separator.size(); ++column) {
            separator[column].resize(std::max(separator[column].size(), row.at(column).size()),
                                     '-');
        }
    }
    const auto format_row = [&](const std::vector<std::string>& cells) {
        std::string line;
        for (std::size_t column = 0; column < separator.size(); ++column) {
            const std::size_t width = separator[column].size();
            line += column < text_column_count_ ? std::format("{:<{}}  ", cells[column], width)
                                                : std::format("{:>{}}  ", cells[column], width);
        }
        return line.erase(line.find_last_not_of(' ') + 1) + '\n';
    };
    std::string lines = format_row(rows_.front()) + format_row(separator);
    std::for_each(rows_.begin() + 1, rows_.end(),
                  [&](const auto& row) { lines += format_row(row); });
    return lines;
}

std::string table::to_markdown() const {
    const auto format_row = [](const std::vector<std::string>& cells) {
        return std::format("| {} |\n", detail::join(cells, " | "));
    };
    std::vector<std::string> separator(text_column_count_, "---");
    separator.resize(rows_.front().size(), "---:");
    std::string lines = format_row(rows_.front()) + format_row(separator);
    std::for_each(rows_.begin() + 1, rows_.end(),
                  [&](const auto& row) { lines += format_row(row); });
    return lines;
}

}  // namespace ferry::apps
