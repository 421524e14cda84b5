#pragma once

#include <algorithm>

#include <ferry/copy.hpp>

#include "memory/storage.hpp"

namespace ferry::detail {

/// Returns `source`, or a copy of it if writing to one of `targets` might modify it.
[[nodiscard]] inline frame copy_if_aliased(const frame& source, std::span<const frame> targets) {
    if (std::ranges::none_of(targets,
                             [&](const frame& target) { return may_overlap(source, target); })) {
        return source;
    }
    frame snapshot = allocate_on_same_queue(source, source.format(), source.size());
    copy(source, snapshot);
    return snapshot;
}

}  // namespace ferry::detail
