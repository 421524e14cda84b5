#pragma once

#include <string>
#include <string_view>

namespace ferry::detail {

/// Returns `source` without the `#if` branches that cannot apply if LANES is `lane_count`, so that
/// a kernel does not show the code for other devices. The conditions that depend on the driver's
/// compiler remain.
[[nodiscard]] std::string remove_inapplicable_branches(std::string_view source, int lane_count);

}  // namespace ferry::detail
