#pragma once

#include "graph/node.hpp"

namespace ferry::detail {

/// Surrounds each run of warps, stencils and blends on an image with straight alpha by map nodes
/// that multiply its colors by alpha, and divide them again. Transparent pixels then add no color.
void weight_colors_by_alpha(std::vector<node>& chain);

}  // namespace ferry::detail
