#include <algorithm>
#include <sstream>

#include <boost/property_tree/xml_parser.hpp>

#include "calibration/parsers.hpp"

namespace ferry::detail {
namespace {

namespace property_tree = boost::property_tree;

document_node convert_xml_element(const property_tree::ptree::value_type& element,
                                  std::size_t depth, tree_limiter& limiter) {
    const auto& [key, content] = element;
    // OpenCV writes a list's items as <_>.
    document_node result{.key = key, .text = content.data(), .is_list = content.count("_") > 0};
    limiter.count_node(result, depth);
    for (const auto& child : content) {
        if (child.first != "<xmlattr>") {
            result.children.push_back(convert_xml_element(child, depth + 1, limiter));
        }
    }
    result.index_members();
    return result;
}

}  // namespace

document_node parse_xml(const std::string& text) {
    if (std::ranges::count(text, '<') + std::ranges::count(text, '=') > max_xml_tags) {
        fail("the file has more than {} XML tags and attributes", max_xml_tags);
    }
    property_tree::ptree document;
    try {
        std::istringstream stream{text};
        read_xml(
            stream, document,
            property_tree::xml_parser::no_comments | property_tree::xml_parser::trim_whitespace);
    } catch (const property_tree::xml_parser_error& cause) {
        fail("line {}: invalid XML: {}", cause.line(), cause.message());
    }
    if (document.size() != 1) {
        fail("invalid XML: expected 1 root element, got {}", document.size());
    }
    tree_limiter limiter;
    return convert_xml_element(document.front(), 0, limiter);
}

}  // namespace ferry::detail
