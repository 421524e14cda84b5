#pragma once

#include <span>
#include <string>

#include <ferry/plan.hpp>

namespace ferry::apps {

/// Returns the text of --explain: the input, the passes, the outputs, and each pass's source.
/// `output_names` has one name for each output of `fused_plan`.
[[nodiscard]] std::string format_explanation(const plan& fused_plan,
                                             std::span<const std::string> output_names);

}  // namespace ferry::apps
