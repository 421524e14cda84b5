#include "run/explanation.hpp"

#include <format>

#include <ferry/detail/join.hpp>

#include "common/size.hpp"

namespace ferry::apps {
namespace {

std::string format_image(const image_spec& spec) {
    return std::format("{} {}", format_size(spec.size), spec.format.name());
}

std::string format_heading(std::size_t pass_index, const pass_info& pass) {
    return std::format("pass {}: {} -> {}\n", pass_index + 1, detail::join(pass.steps, ", "),
                       format_image({pass.format, pass.size}));
}

/// Returns an indented line for each property that `pass` has.
std::string format_properties(const pass_info& pass) {
    const auto format_property = [](std::string_view label, std::string_view value) {
        return value.empty() ? "" : std::format("  {}: {}\n", label, value);
    };
    return format_property("element type", pass.element_type) +
           format_property("schedule", pass.schedule) +
           format_property("rationale", pass.rationale) +
           std::format("  bytes: {} read, {} written\n", pass.bytes_read, pass.bytes_written);
}

}  // namespace

std::string format_explanation(const plan& fused_plan, std::span<const std::string> output_names) {
    std::string text = std::format("device: {}\ninput: {}\n", fused_plan.device().name(),
                                   format_image(fused_plan.input()));
    const std::vector<pass_info> passes = fused_plan.passes();
    std::size_t total_bytes = 0;
    for (std::size_t index = 0; index < passes.size(); ++index) {
        text += format_heading(index, passes[index]) + format_properties(passes[index]);
        total_bytes += passes[index].bytes_read + passes[index].bytes_written;
    }
    for (std::size_t index = 0; index < output_names.size(); ++index) {
        text += std::format("output {} ({}): {}\n", index + 1, output_names[index],
                            format_image(fused_plan.output(index)));
    }
    text += std::format("total bytes moved: {}\n", total_bytes);
    for (std::size_t index = 0; index < passes.size(); ++index) {
        text += std::format("\n// ==== {}{}\n", format_heading(index, passes[index]),
                            passes[index].source);
    }
    return text;
}

}  // namespace ferry::apps
