#pragma once

// Type inference: what is known about the values on each edge, whatever the parameters are.

#include <limits>

#include "graph/node.hpp"

namespace ferry::detail {

/// The values that a node produces.
struct value_type {
    double min_value = -std::numeric_limits<double>::infinity();
    double max_value = std::numeric_limits<double>::infinity();
    /// True if all values are integers in the range of an 8-bit or 16-bit format.
    bool is_integral = false;
    /// True if the values are 8-bit levels, and only reach 8-bit outputs, through nodes that do not
    /// amplify an error. An error below 1 level then keeps the outputs within their bound.
    bool tolerates_error = false;
    /// The same for values of any depth, which may be converted, and an error relative to white.
    bool reaches_only_bytes = false;

    /// Returns true if the values are known to lie between 0 and the white level of their format.
    [[nodiscard]] bool is_bounded() const { return min_value >= 0; }
};

/// Returns the type of each node of `graph`.
[[nodiscard]] std::vector<value_type> infer_types(const lowered_graph& graph);

/// The type in which a kernel computes.
enum class element_type : std::uint8_t {
    float32,
    uint8,
    uint16,
    fixed_point,  ///< 16 unsigned bits, of which 8 are the fraction.
};

[[nodiscard]] std::string_view to_string(element_type type);

/// Returns a bound, in levels, on the error that `current` adds if it computes in fixed point.
[[nodiscard]] double get_fixed_point_error(const node& current);

}  // namespace ferry::detail
