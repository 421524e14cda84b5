#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include <opencv2/core/mat.hpp>

#include "io/image/metadata.hpp"

namespace ferry::apps {

struct write_options {
    /// The source's, as read_image() returned it. The writer removes what is no longer true.
    image_metadata metadata{};
    /// Set if steps moved pixels. An output size other than `metadata.size` implies a change of
    /// unknown scale.
    std::optional<geometry_change> geometry{};
    /// From 1 to 100. It sets JPEG's quality and makes WebP and JPEG 2000 lossy. Other formats
    /// ignore it.
    std::optional<int> quality{};
};

/// Returns true if `extension`, in lower case and with its dot, names an image format.
[[nodiscard]] bool is_image_extension(std::string_view extension);

/// Throws a file_error unless `file` is writable and the format that its extension names holds the
/// range and channels of the cv::Mat type `type`. Call it before any long work.
void require_writable_image(const std::filesystem::path& file, int type);

/// The same, and that the format keeps every value exactly unless a quality is set.
void require_lossless_image(const std::filesystem::path& file, int type);

/// Calls require_writable_image(), then writes upright gray, BGR or BGRA `pixels` atomically: on
/// failure an existing file is unchanged. Thread-safe, and prints nothing.
void write_image(const std::filesystem::path& file, const cv::Mat& pixels,
                 const write_options& options = {});

}  // namespace ferry::apps
