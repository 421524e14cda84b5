#include <algorithm>
#include <iterator>

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "calibration/parsers.hpp"
#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

document_node convert_yaml_node(const std::string& key, const YAML::Node& source, std::size_t depth,
                                tree_limiter& limiter) {
    document_node result{.key = key, .text = source.Scalar(), .is_list = source.IsSequence()};
    limiter.count_node(result, depth);
    for (const auto& child : source) {
        result.children.push_back(
            result.is_list
                ? convert_yaml_node({}, child, depth + 1, limiter)
                : convert_yaml_node(child.first.Scalar(), child.second, depth + 1, limiter));
    }
    result.index_members();
    return result;
}

/// Inserts the space that YAML requires after the colon in lines such as "data:[1, 2]" and
/// "PointSize:2". cv::FileStorage accepts such lines, and ORB-SLAM's files have them.
std::string separate_block_keys(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::string_view line =
            text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(line.size());
        const std::size_t colon = std::min(line.find(':'), line.size() - 1);
        const std::string_view key = trim(line.substr(0, colon));
        const bool is_key = !key.empty() && is_letter(key[0]) &&
                            key.find_first_of(" \"'#") == std::string_view::npos;
        const std::string_view value = line.substr(colon + 1);
        const bool needs_space = is_key && !value.empty() && !whitespace.contains(value[0]) &&
                                 (starts_with_number(value) || is_letter(value[0]) ||
                                  std::string_view{"[\"!"}.contains(value[0]));
        result.append(line.substr(0, colon + 1)).append(needs_space ? " " : "").append(value);
    }
    return result;
}

/// Inserts the space that YAML requires after the colons of a flow mapping, which cv::FileStorage
/// writes as "{ width:640, height:480 }".
std::string separate_flow_keys(std::string_view text) {
    std::string result;
    int brace_depth = 0;
    bool is_in_key = false;
    for (const char character : text) {
        result += character;
        if (character == '{') {
            ++brace_depth;
        } else if (character == '}' && brace_depth > 0) {
            --brace_depth;
        } else if (character == ':' && is_in_key) {
            result += ' ';
        }
        if (brace_depth > 0 && (result.ends_with("{ ") || character == ',')) {
            is_in_key = true;
        } else if (std::string_view{":\"'#}"}.contains(character)) {
            is_in_key = false;
        }
    }
    return result;
}

/// Counts the separators in `text`, including those in quotes and comments. The parser builds at
/// most two values for each separator.
std::ptrdiff_t count_separators(std::string_view text) {
    std::ptrdiff_t count = 0;
    char previous = 0;
    for (const char character : text) {
        if (std::string_view{",:?[{"}.contains(character) ||
            (previous == '-' && whitespace.contains(character))) {
            ++count;
        }
        previous = character;
    }
    return count;
}

/// Returns the offset of the "---" line that ends the document at `start`, or the size of `text`.
/// YAML::LoadAll cannot be used to split documents, because it loops forever on a stray comma.
std::size_t find_document_end(std::string_view text, std::size_t start) {
    return std::min(text.find("\n---", start), text.size() - 1) + 1;
}

/// Returns a suffix for a syntax error if `text` has no-break spaces or tab indentation, which
/// neither an editor nor the parser's message shows.
std::string_view get_whitespace_hint(std::string_view text) {
    if (text.contains("\xC2\xA0")) {
        return "; the file has no-break spaces";
    }
    return text.contains("\n\t") ? "; indent with spaces, not tabs" : "";
}

}  // namespace

document_node parse_yaml(const std::string& text) {
    document_node merged;
    tree_limiter limiter;
    std::ptrdiff_t separator_count = 0;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = find_document_end(text, start);
        if (end > max_yaml_mib << 20) {
            fail("the file has more than {} MiB of YAML", max_yaml_mib);
        }
        const std::string_view document_text = std::string_view{text}.substr(start, end - start);
        // Each document counts as 4 more separators, for the cost of starting the parser.
        separator_count += count_separators(document_text) + 4;
        if (separator_count > max_yaml_separators) {
            fail("the file has more than {} YAML separators", max_yaml_separators);
        }
        document_node document;
        try {
            document = convert_yaml_node(
                {}, YAML::Load(separate_flow_keys(separate_block_keys(document_text))), 0, limiter);
        } catch (const YAML::DeepRecursion&) {
            fail("the document is nested more than {} levels deep", max_nesting_depth);
        } catch (const YAML::Exception& cause) {
            const auto line_offset =
                std::ranges::count(std::string_view{text}.substr(0, start), '\n');
            fail("line {}: invalid YAML: {}{}", line_offset + cause.mark.line + 1, cause.msg,
                 get_whitespace_hint(document_text));
        }
        if (merged.children.empty() && document.has({"header"})) {
            return document;
        }
        std::ranges::move(document.children, std::back_inserter(merged.children));
        start = end;
    }
    merged.index_members();
    return merged;
}

}  // namespace ferry::detail
