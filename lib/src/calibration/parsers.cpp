#include "calibration/parsers.hpp"

#include "calibration/text.hpp"

namespace ferry::detail {
namespace {

/// Returns true if `text` is JSON. YAML may start with a brace too, so the brace must be followed
/// by a quote or a comment.
bool is_json(std::string_view text) {
    text.remove_prefix(text.find_first_not_of(whitespace));
    const std::size_t next = text.find_first_not_of(whitespace, 1);
    return text.starts_with('/') || (text.starts_with('{') && text.find_first_of("\"/") == next);
}

/// Detects KITTI's calib.txt. It cannot be parsed as YAML, because in the tracking benchmark some
/// keys after the first have no colon.
bool starts_with_kitti_projection(std::string_view line) {
    return line.starts_with("P0:") && starts_with_number(line.substr(3));
}

}  // namespace

bool is_ini(std::string_view text) {
    const std::string_view line = get_first_data_line(text);
    return line.starts_with(';') || (line.size() > 1 && line[0] == '[' && is_letter(line[1]));
}

document_node parse_document(const std::string& text) {
    if (text.size() > max_document_mib << 20) {
        fail("the file is larger than {} MiB", max_document_mib);
    }
    const std::string_view line = get_first_data_line(text);
    if (line.starts_with('<')) {
        return parse_xml(text);
    }
    if (is_ini(text)) {
        return parse_ini(text);
    }
    if (starts_with_kitti_projection(line)) {
        return parse_key_value_lines(text);
    }
    // The "key: numbers" lines of KITTI's calib_cam_to_cam.txt are valid YAML.
    return is_json(text) ? parse_json(text) : parse_yaml(text);
}

}  // namespace ferry::detail
