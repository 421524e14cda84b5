#include "codegen/conditional_directives.hpp"

#include <algorithm>
#include <format>
#include <optional>
#include <ranges>
#include <vector>

namespace ferry::detail {
namespace {

/// Evaluates the forms of directive that the library uses to test the lane count.
std::optional<bool> evaluate_condition(std::string_view directive, int lane_count) {
    const bool is_gpu = lane_count < 8;
    if (is_gpu && directive.contains("_VECTORS")) {  // Only a CPU defines those macros.
        return directive.starts_with("#ifndef") ||
               (lane_count == 4 && directive.starts_with("#if LANES == 4 ||"));
    }
    if (directive == "#if LANES < 8") {
        return is_gpu;
    }
    for (const int count : {1, 4}) {
        const std::string test = std::format("#if LANES == {}", count);
        if (directive == test || (lane_count != count && directive.starts_with(test + " &&"))) {
            return lane_count == count;
        }
    }
    return std::nullopt;
}

}  // namespace

std::string remove_inapplicable_branches(std::string_view source, int lane_count) {
    std::string result;
    // For each enclosing `#if`: whether its current branch applies, if that is known.
    std::vector<std::optional<bool>> branches;
    for (const auto range : std::views::split(source, '\n')) {
        const std::string_view line{range.begin(), range.end()};
        bool is_resolved = false;
        if (line.starts_with("#if")) {
            is_resolved = branches.emplace_back(evaluate_condition(line, lane_count)).has_value();
        } else if (line.starts_with("#else") && branches.back().has_value()) {
            branches.back() = !*branches.back();
            is_resolved = true;
        } else if (line.starts_with("#endif")) {
            is_resolved = branches.back().has_value();
            branches.pop_back();
        }
        if (!is_resolved && std::ranges::count(branches, false) == 0) {
            result += std::format("{}\n", line);
        }
    }
    return result;
}

}  // namespace ferry::detail
