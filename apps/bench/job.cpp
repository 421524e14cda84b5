#include "bench/job.hpp"

#include <algorithm>

#include <ferry/transfer.hpp>

#include "bench/jobs/families.hpp"

namespace ferry::apps::bench {
namespace {

void append_variants(const job& base, std::vector<job>& jobs) {
    job variant{.name = {}, .prepare = base.prepare};
    variant.target = base.target == target_class::primary_warp ? target_class::warp : base.target;
    for (const format& input :
         {format::mono8, format::bgra8, format::mono16, format::mono32f, format::bgr32f}) {
        jobs.push_back(variant);
        jobs.back().name = base.name + '-' + input.name();
        jobs.back().input = input;
    }
    variant.name = base.name + "-region";
    variant.uses_regions = true;
    jobs.push_back(variant);
}

std::vector<job> make_jobs() {
    using enum target_class;
    const std::vector<std::pair<std::vector<job>, target_class>> families{
        {make_warp_jobs(), warp},
        {make_resize_jobs(), standard},
        {make_point_jobs(), standard},
        {make_stencil_jobs(), standard},
        {make_custom_code_jobs(), standard},
        {make_projection_jobs(), standard},
        {make_chain_jobs(), warp},
        {make_model_input_jobs(), warp},
        {make_raw_jobs(), standard},
        {make_reduction_jobs(), analysis},
        {make_merge_jobs(), analysis},
        {make_depth_jobs(), analysis}};
    std::vector<job> jobs;
    for (const auto& [family, default_target] : families) {
        for (job member : family) {
            member.target = member.target == standard ? default_target : member.target;
            jobs.push_back(member);
            if (member.has_variants) {
                append_variants(member, jobs);
            }
        }
    }
    return jobs;
}

}  // namespace

device_operation make_plan_operation(const plan& compiled_plan, const scalar_reader& read_scalars) {
    const auto run = [=, output = cv::Mat{}](operands<frame>& io) mutable {
        if (read_scalars) {
            download(compiled_plan.run(io.inputs[0]), output);
            io.scalars = read_scalars(output);
        } else {
            compiled_plan.run(io.inputs[0], io.output);
        }
    };
    return {compiled_plan.output(), run, bool{read_scalars}};
}

std::size_t get_ring_length(std::size_t set_bytes) {
    constexpr std::size_t working_set_bytes = std::size_t{192} << 20U;
    return std::clamp<std::size_t>(working_set_bytes / set_bytes + 1, 2, 64);
}

std::span<const job> get_jobs() {
    static const std::vector<job> jobs = make_jobs();
    return jobs;
}

}  // namespace ferry::apps::bench
