#pragma once

#include <string>
#include <string_view>

#include "io/image/image_changes.hpp"

namespace ferry::apps::image_io {

/// Returns the XMP packet without its embedded images and the properties that `changes`
/// invalidate. Returns nothing for malformed XML, which could hide either.
[[nodiscard]] std::string update_xmp(std::string_view xmp, const image_changes& changes);

}  // namespace ferry::apps::image_io
