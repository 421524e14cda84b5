#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ferry::apps {

/// A table of strings that is printed with aligned columns.
class table {
public:
    /// The first `text_column_count` columns are left-aligned. The others, which hold numbers, are
    /// right-aligned.
    explicit table(std::vector<std::string> headings, std::size_t text_column_count = 1);

    /// Appends a row. `cells` must have one element for each heading.
    void add_row(std::vector<std::string> cells);

    [[nodiscard]] bool empty() const noexcept { return rows_.size() == 1; }

    /// Formats the headings, a separator line and the rows. Each line ends in a newline.
    [[nodiscard]] std::string to_text() const;
    /// Formats the table as Markdown.
    [[nodiscard]] std::string to_markdown() const;

private:
    std::vector<std::vector<std::string>> rows_;  ///< The first row holds the headings.
    std::size_t text_column_count_;
};

}  // namespace ferry::apps
