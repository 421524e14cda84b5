#include "run/plan_cache.hpp"

#include <algorithm>
#include <iostream>

#include <ferry/error.hpp>

#include "run/explanation.hpp"

namespace ferry::apps {
namespace {

/// A plan may hold tables and scratch frames as large as its images.
constexpr std::size_t max_cached_plans = 8;

std::vector<std::string> get_output_names(const output_selection& outputs) {
    std::vector<std::string> names;
    if (outputs.has_image) {
        names.emplace_back("image");
    }
    std::ranges::transform(outputs.reductions, std::back_inserter(names), &step::name);
    return names;
}

}  // namespace

plan plan_cache::get_plan(const image_spec& input, const io_adapter& adapter) {
    // The lock is held during compilation, since the other threads usually need the same plan.
    const std::scoped_lock lock{mutex_};
    const auto cached = std::ranges::find_if(entries_, [&](const auto& entry) {
        const image_spec planned_input = entry.first.input();
        return planned_input.format == input.format && planned_input.size == input.size &&
               entry.second == adapter;
    });
    if (cached != entries_.end()) {
        entries_.splice(entries_.begin(), entries_, cached);
        return cached->first;
    }
    const ferry::device device = open_device_();
    const output_selection outputs = select_outputs_(input.format);
    const plan fused_plan{device, make_graph(input, make_steps_, adapter, outputs)};
    inspect_plan_(fused_plan);
    entries_.emplace_front(fused_plan, adapter);
    if (entries_.size() > max_cached_plans) {
        entries_.pop_back();
    }
    if (should_explain_) {
        std::cout << format_explanation(fused_plan, get_output_names(outputs));
    }
    return fused_plan;
}

video::result_description plan_cache::describe_result(const video::frame_description& input) {
    try {
        return apps::describe_result(make_steps_, input);
    } catch (const error&) {
        // A plan's error also names the step and its input.
        std::ignore = get_plan({input.format, input.size}, {input.orientation});
        throw;
    }
}

}  // namespace ferry::apps
