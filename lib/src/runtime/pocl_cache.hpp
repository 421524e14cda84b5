#pragma once

namespace ferry::detail {

/// Throws if PoCL is installed and cannot write to its on-disk kernel cache. PoCL does not report
/// that condition: it lists no device, or fails every build with an empty log.
void require_writable_pocl_cache();

}  // namespace ferry::detail
