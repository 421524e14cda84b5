#pragma once

#include <filesystem>
#include <optional>

#include <ferry/step.hpp>

#include "io/image/read_image.hpp"
#include "io/video/module.hpp"
#include "run/raw_layout.hpp"

namespace ferry::apps {

struct input_options {
    std::optional<raw_layout> raw;  ///< If set, each file is one frame without a header.
    bool is_depth = false;          ///< The input's single channel holds distances.
    std::optional<int> page;        ///< The page of a multi-page file, counted from 1.
    bool applies_orientation = true;
    /// Premultiplied colors are divided by alpha, for a step or an output that cannot take them.
    bool needs_straight_alpha = false;
};

struct input_image {
    cv::Mat pixels;  ///< Multiple planes are stacked.
    image_spec spec;
    video::orientation orientation{};
    image_metadata metadata{};
};

/// Returns `spec` as a depth format if `options.is_depth` is set. Throws a file_error that names
/// `file` if the format cannot hold depth.
[[nodiscard]] image_spec apply_input_options(image_spec spec, const std::filesystem::path& file,
                                             const input_options& options);

/// Reads an image file or a raw frame. Throws a file_error if it is incomplete or contradicts
/// `options`.
[[nodiscard]] input_image read_input(const std::filesystem::path& file,
                                     const input_options& options);

}  // namespace ferry::apps
