#pragma once

namespace ferry::detail {

/// If `is_known` is false, throws an error that names
/// `calibration_options::length_units_per_metre`. Callers pass `pose::has_known_length_unit()`
/// before they use a position as metres.
void require_known_length_unit(bool is_known);

}  // namespace ferry::detail
