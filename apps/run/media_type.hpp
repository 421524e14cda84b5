#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace ferry::apps {

enum class media_type : std::uint8_t { image, video, camera, pipe };

/// Classifies `name` without opening it: "-" is a pipe, "camera:N" a camera, and a name with a
/// container's extension a video. Anything else is an image.
[[nodiscard]] media_type get_media_type(const std::filesystem::path& name);

/// Returns the N of "camera:N", or nothing for any other name.
[[nodiscard]] std::optional<int> parse_camera_index(const std::filesystem::path& name);

/// Returns true if `name` has the extension of an image or video format.
[[nodiscard]] bool has_media_extension(const std::filesystem::path& name);

/// The result includes the dot.
[[nodiscard]] std::string get_lower_case_extension(const std::filesystem::path& name);

}  // namespace ferry::apps
