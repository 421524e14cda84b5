#pragma once

/// @file
/// The version of the library.

#include <string_view>

namespace ferry {

/// Returns the version of the linked library, as MAJOR.MINOR.PATCH.
[[nodiscard]] std::string_view version() noexcept;

}  // namespace ferry
