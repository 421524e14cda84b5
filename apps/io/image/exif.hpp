#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "io/image/image_changes.hpp"
#include "io/image/metadata.hpp"

namespace ferry::apps::image_io {

/// Precedes EXIF data in a JPEG segment, and in other containers by mistake.
inline constexpr std::string_view exif_prefix{"Exif\0\0", 6};

/// Removes any exif_prefix from `metadata.exif`. Sets the orientation from its tag, and the DPI
/// unless the container has set one.
void apply_exif_fields(image_metadata& metadata);

/// Returns `exif` without its thumbnail, and with the tags that `changes` invalidate updated or
/// removed. Adds no tag.
[[nodiscard]] std::string update_exif(std::string_view exif, const image_changes& changes);

/// EXIF data that holds only a resolution.
[[nodiscard]] std::string make_resolution_exif(cv::Point2d dpi);

/// The descriptive tags and the EXIF and GPS directories of the TIFF directory at `offset` in
/// `tiff`, as EXIF data. Empty if there are none.
[[nodiscard]] std::string extract_exif(std::string_view tiff, std::uint64_t offset);

}  // namespace ferry::apps::image_io
