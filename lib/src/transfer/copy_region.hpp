#pragma once

#include <cstddef>

#include <ferry/frame.hpp>

namespace ferry::detail {

/// The geometry of a pitched 2D copy: `row_count` rows of `row_bytes` bytes, with a byte offset and
/// a row pitch for the source and for the target.
///
/// A region is split between rows, or between bytes if it has only one row. The functions below
/// call that granularity a unit.
struct copy_region {
    std::size_t row_bytes;
    std::size_t row_count;
    plane_placement source;
    plane_placement target;

    [[nodiscard]] std::size_t get_byte_count() const noexcept { return row_bytes * row_count; }

    /// Returns the distance from the first byte to the end of the last row in `layout`, which is
    /// `source` or `target`.
    [[nodiscard]] std::size_t get_extent_bytes(const plane_placement& layout) const noexcept {
        return (row_count - 1) * layout.pitch + row_bytes;
    }
    /// Returns true if `layout` has no padding between rows.
    [[nodiscard]] bool is_packed(const plane_placement& layout) const noexcept {
        return get_extent_bytes(layout) == get_byte_count();
    }
    [[nodiscard]] bool is_continuous() const noexcept {
        return is_packed(source) && is_packed(target);
    }

    /// Returns the same copy as a single row if it is continuous, and unchanged otherwise.
    [[nodiscard]] copy_region flatten_rows() const noexcept;

    [[nodiscard]] std::size_t get_unit_count() const noexcept {
        return row_count == 1 ? row_bytes : row_count;
    }
    /// Returns the number of units that fit in `byte_count` bytes, but at least 1.
    [[nodiscard]] std::size_t count_units_in(std::size_t byte_count) const noexcept;
    /// Returns `unit_count` units starting at `first_unit`, clamped to the end of the region.
    [[nodiscard]] copy_region get_slice(std::size_t first_unit,
                                        std::size_t unit_count) const noexcept;

    /// Returns the copy from `source` into a packed intermediate buffer.
    [[nodiscard]] copy_region with_packed_target() const noexcept {
        return {row_bytes, row_count, source, {0, row_bytes}};
    }
    /// Returns the copy from a packed intermediate buffer into `target`.
    [[nodiscard]] copy_region with_packed_source() const noexcept {
        return {row_bytes, row_count, {0, row_bytes}, target};
    }
};

}  // namespace ferry::detail
