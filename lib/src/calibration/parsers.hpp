#pragma once

// Parsers that convert the text of a YAML, JSON, XML, INI or key-value file into a tree of nodes.

#include <string>
#include <string_view>

#include "calibration/limits.hpp"
#include "calibration/node.hpp"
#include "runtime/fail.hpp"

namespace ferry::detail {

/// Enforces the limits on depth, value count and text size while a tree is built. The file size
/// does not bound them, because YAML aliases can expand to a much larger tree.
class tree_limiter {
public:
    /// Counts `value`, which is at nesting level `depth`. Throws if that exceeds a limit.
    void count_node(const document_node& value, std::size_t depth) {
        if (depth > max_nesting_depth) {
            fail("the document is nested more than {} levels deep", max_nesting_depth);
        }
        character_count_ += value.key.size() + value.text.size();
        if (++value_count_ > max_value_count || character_count_ > max_document_mib << 20) {
            fail("the document expands to more than {} values or {} MiB", max_value_count,
                 max_document_mib);
        }
    }

private:
    std::size_t value_count_ = 0;
    std::size_t character_count_ = 0;
};

/// Detects the syntax of `text` from its first data line, which must exist, and parses it.
[[nodiscard]] document_node parse_document(const std::string& text);

/// Returns true if `text` starts with an INI section header or comment.
[[nodiscard]] bool is_ini(std::string_view text);
/// Returns the list of sections. A value follows "=" on its key's line, or is on the lines below
/// its key, as in ROS's ost.txt.
[[nodiscard]] document_node parse_ini(std::string_view text);
/// Parses lines that consist of a key, an optional colon and a value.
[[nodiscard]] document_node parse_key_value_lines(std::string_view text);
/// Parses JSON, including comments and the extensions that cv::FileStorage writes.
[[nodiscard]] document_node parse_json(const std::string& text);
/// Parses XML and returns the root element.
[[nodiscard]] document_node parse_xml(const std::string& text);
/// Parses YAML and merges the members of all its documents. If the first document is a ROS message,
/// it returns only that one.
[[nodiscard]] document_node parse_yaml(const std::string& text);

}  // namespace ferry::detail
