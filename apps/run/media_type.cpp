#include "run/media_type.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <boost/algorithm/string/case_conv.hpp>

#include "io/image/write_image.hpp"
#include "io/video/containers.hpp"

namespace ferry::apps {
namespace {

/// In a directory these are reported as failures, so that no photograph is skipped silently.
constexpr std::array unsupported_image_extensions{".avif", ".gif", ".heic", ".heif", ".jxl"};

bool has_video_extension(const std::filesystem::path& name) {
    return video::find_container(get_lower_case_extension(name)) != nullptr;
}

}  // namespace

media_type get_media_type(const std::filesystem::path& name) {
    if (name == "-") {
        return media_type::pipe;
    }
    if (parse_camera_index(name)) {
        return media_type::camera;
    }
    return has_video_extension(name) ? media_type::video : media_type::image;
}

std::optional<int> parse_camera_index(const std::filesystem::path& name) {
    constexpr std::string_view prefix = "camera:";
    const std::string text = name.string();
    if (!text.starts_with(prefix)) {
        return std::nullopt;
    }
    int index = -1;
    const char* last = text.data() + text.size();
    const bool is_fully_parsed =
        std::from_chars(text.data() + prefix.size(), last, index).ptr == last;
    return is_fully_parsed && index >= 0 ? std::optional{index} : std::nullopt;
}

bool has_media_extension(const std::filesystem::path& name) {
    const std::string extension = get_lower_case_extension(name);
    return is_image_extension(extension) ||
           std::ranges::contains(unsupported_image_extensions, extension) ||
           has_video_extension(name);
}

std::string get_lower_case_extension(const std::filesystem::path& name) {
    return boost::to_lower_copy(name.extension().string());
}

}  // namespace ferry::apps
