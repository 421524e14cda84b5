#pragma once

// Selects the narrowest types that keep each output within its error bound.

#include "compiler/fused_kernel.hpp"

namespace ferry::detail {

/// The element type of a kernel, and the error of its result in levels.
struct kernel_precision {
    element_type element = element_type::float32;
    double error = 0;
};

/// Selects the element type of `kernel`, whose source has an error of up to `source_error` levels.
[[nodiscard]] kernel_precision select_element_type(const lowered_graph& graph,
                                                   std::span<const value_type> types,
                                                   const fused_kernel& kernel, double source_error,
                                                   const device_traits& device);

/// Returns true if values of `type`, with an error of up to `error` levels, may be rounded to
/// `pixels` before further nodes read them.
[[nodiscard]] bool may_round_to(const format& pixels, const value_type& type, double error);

/// Returns the narrowest storage for values of `type` in the format `pixels`. The image is unset.
[[nodiscard]] image_view select_storage(const format& pixels, const value_type& type, double error);

/// Returns a bound, in levels, on the error that storing values of `type` in `view` adds.
[[nodiscard]] double get_rounding_error(const image_view& view, const value_type& type);

}  // namespace ferry::detail
