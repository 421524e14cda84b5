#include <algorithm>
#include <iterator>
#include <utility>

#include "calibration/format_readers.hpp"
#include "calibration/text.hpp"

// Reads ROS's ost.txt. For each camera it has an [image] section, followed by a section that is
// named after the camera. Together they hold the values of a camera_info file.

namespace ferry::detail {
namespace {

document_node make_camera_info(const document_node& image, const document_node& section) {
    document_node document{.children = section.children};
    for (document_node& member : document.children) {
        if (member.normalized_key == "rectification" || member.normalized_key == "projection") {
            member.key += " matrix";
        }
    }
    document.children.insert(document.children.end(), image.children.begin(), image.children.end());
    document.children.push_back({.key = "camera_name", .text = section.key});
    document.index_members();
    return document;
}

}  // namespace

parsed_file read_ost(const document_node& sections, optional_model default_model) {
    parsed_file result{.frame = reference_frame::ros_pair};
    document_node image;
    for (const document_node& section : sections.children) {
        if (normalize_key(section.key) == "image") {
            image = section;
        } else if (section.has({"camera matrix"}) || section.has({"distortion"})) {
            with_error_context(section.key, [&] {
                const document_node document = make_camera_info(std::exchange(image, {}), section);
                std::ranges::move(read_opencv_or_ros(document, default_model).cameras,
                                  std::back_inserter(result.cameras));
            });
        }
    }
    return result;
}

}  // namespace ferry::detail
