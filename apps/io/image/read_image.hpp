#pragma once

#include <filesystem>
#include <optional>

#include <opencv2/core/mat.hpp>

#include <ferry/format.hpp>

#include "io/image/metadata.hpp"

namespace ferry::apps {

struct read_options {
    /// The page or animation frame, counted from 1. A file with several requires it.
    std::optional<int> page{};
    /// False returns the pixels in their stored order; see make_upright().
    bool apply_orientation = true;
    /// True returns integer samples as stored, as measurements require. False scales the file's
    /// white level, such as a PGM's maxval, to the maximum of the sample type.
    bool keep_stored_values = false;
};

struct decoded_image {
    cv::Mat pixels;  ///< Gray, BGR or BGRA.
    ferry::format format;
    image_metadata metadata;
};

/// Decodes `file`, whose format is detected from its content. Throws a file_error if the file is
/// truncated, damaged or beyond the size limits. Thread-safe, and prints nothing.
[[nodiscard]] decoded_image read_image(const std::filesystem::path& file,
                                       const read_options& options = {});

/// Applies the EXIF code `orientation` to pixels that are in their stored order.
[[nodiscard]] cv::Mat make_upright(const cv::Mat& stored, int orientation);

}  // namespace ferry::apps
