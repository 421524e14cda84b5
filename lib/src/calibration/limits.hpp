#pragma once

#include <cstddef>

// The input limits of the calibration readers, which docs/limits.md documents. They ensure that
// rejecting a file takes less than a second and 200 MB; a parsed value takes up to a kilobyte.

namespace ferry::detail {

/// The largest file of any format.
inline constexpr std::size_t max_file_mib = 64;
/// The largest file that is parsed into a tree of nodes.
inline constexpr std::size_t max_document_mib = 8;
inline constexpr std::size_t max_yaml_mib = 1;

inline constexpr std::size_t max_nesting_depth = 32;
inline constexpr std::size_t max_value_count = 250'000;
inline constexpr std::size_t max_ini_sections = 64;
/// A trajectory's header must be within this many KiB of the start of the file.
inline constexpr std::size_t max_header_kib = 64;

// The YAML and XML parsers build a complete tree before tree_limiter can count its values, so these
// two limits are checked on the text.
inline constexpr std::ptrdiff_t max_yaml_separators = 80'000;
/// This limit also bounds the recursion depth of the XML parser.
inline constexpr std::ptrdiff_t max_xml_tags = 10'000;

}  // namespace ferry::detail
