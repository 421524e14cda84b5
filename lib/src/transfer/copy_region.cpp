#include "transfer/copy_region.hpp"

#include <algorithm>

namespace ferry::detail {

copy_region copy_region::flatten_rows() const noexcept {
    if (!is_continuous()) {
        return *this;
    }
    const std::size_t byte_count = get_byte_count();
    return {byte_count, 1, {source.offset, byte_count}, {target.offset, byte_count}};
}

std::size_t copy_region::count_units_in(std::size_t byte_count) const noexcept {
    return std::max<std::size_t>(row_count == 1 ? byte_count : byte_count / row_bytes, 1);
}

copy_region copy_region::get_slice(std::size_t first_unit, std::size_t unit_count) const noexcept {
    const bool is_single_row = row_count == 1;
    copy_region slice = *this;
    (is_single_row ? slice.row_bytes : slice.row_count) =
        std::min(unit_count, get_unit_count() - first_unit);
    slice.source.offset += first_unit * (is_single_row ? 1 : source.pitch);
    slice.target.offset += first_unit * (is_single_row ? 1 : target.pitch);
    return slice;
}

}  // namespace ferry::detail
