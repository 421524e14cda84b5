#include "bench/cases.hpp"

#include <algorithm>
#include <format>
#include <regex>

#include <boost/algorithm/string/case_conv.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/error.hpp>

#include "common/size.hpp"

namespace ferry::apps::bench {
namespace {

constexpr int min_side = 32;
constexpr int max_side = 8192;  // A case holds about 30 images and maps.
constexpr auto quick_filter =
    "^(undistort(-host|-stream-lent|-start)?|detector-nv12|resize-down|from-nv12|gaussian-5|"
    "median-3|histogram|upload|download)$";

constexpr auto interfaces = std::to_array<interface>({
    {"frame"},
    {"host", interface_kind::host},
    {"host-pinned", interface_kind::host, true},
    {"stream", interface_kind::stream, false, 4},
    {"stream-long", interface_kind::stream, false, 4, 10},
    {"stream-lent", interface_kind::stream, true, 4},
    {"latency", interface_kind::stream},
    {"latency-lent", interface_kind::stream, true},
    {"upload", interface_kind::upload},
    {"upload-pinned", interface_kind::upload, true},
    {"download", interface_kind::download},
    {"download-pinned", interface_kind::download, true},
    {"run", interface_kind::directory},
    {"run-long", interface_kind::directory, false, 1, 10},
    {"start", interface_kind::startup},
    {"single-image", interface_kind::single_image},
    {"video", interface_kind::video_file},
    {"video-long", interface_kind::video_file, false, 1, 10},
    {"video-pipe", interface_kind::video_pipe},
});

cv::Size parse_case_size(const std::string& text) {
    const std::map<std::string, cv::Size> named_sizes{{"vga", {640, 480}},
                                                      {"720p", {1280, 720}},
                                                      {"1080p", {1920, 1080}},
                                                      {"4k", {3840, 2160}},
                                                      {"8k", {7680, 4320}}};
    const auto named = named_sizes.find(boost::to_lower_copy(text));
    const cv::Size size = named != named_sizes.end() ? named->second : parse_size(text);
    if (std::min(size.width, size.height) < min_side ||
        std::max(size.width, size.height) > max_side) {
        throw error{std::format("--size {}: each side must be from {} to {} pixels", text, min_side,
                                max_side)};
    }
    return size;
}

std::vector<cv::Size> select_sizes(const case_selection& selection) {
    std::vector<std::string> names = selection.sizes;
    if (names.empty()) {
        names = {"1080p", "4k"};
        names.resize(selection.quick ? 1 : 2);
    }
    if (const auto position = std::ranges::find(names, "all"); position != names.end()) {
        names.insert(names.erase(position), {"64x64", "vga", "1241x376", "1080p", "4k", "8k"});
    }
    std::vector<cv::Size> sizes(names.size());
    std::ranges::transform(names, sizes.begin(), parse_case_size);
    return sizes;
}

void validate_interfaces(const std::vector<std::string>& names) {
    std::vector<std::string_view> valid_names{"all"};
    std::ranges::transform(interfaces, std::back_inserter(valid_names), &interface::name);
    for (const std::string& name : names) {
        if (!std::ranges::contains(valid_names, name)) {
            throw error{std::format("--interfaces is '{}', expected one of {}", name,
                                    detail::join(valid_names, ", "))};
        }
    }
}

bool is_interface_selected(const benchmark_case& candidate, const std::vector<std::string>& names) {
    const auto& [job, interface, size] = candidate;
    if (interface.has_command_peers()) {  // These peers may not be installed, so "all" omits them.
        return std::ranges::contains(names, interface.name);
    }
    if (!names.empty()) {
        return std::ranges::contains(names, "all") || std::ranges::contains(names, interface.name);
    }
    return interface.is_resident() || interface.is_transfer() ||
           (job->uses_all_interfaces && interface.length_factor == 1);
}

bool is_interface_supported(const benchmark_case& candidate) {
    const auto& [job, interface, size] = candidate;
    if (interface.is_resident()) {
        return true;
    }
    if (interface.is_transfer()) {
        return job->name == "copy";
    }
    if (interface.has_command_peers()) {
        return job->name ==
               (interface.kind == interface_kind::single_image ? "resize-down" : "undistort");
    }
    image_spec spec{job->input, {64, 64}};
    const workload sample = job->prepare(spec);
    if (interface.kind != interface_kind::directory) {
        return !sample.make_operation;
    }
    // The input is tested first, because `step::fit` throws for undecoded Bayer or YUYV inputs.
    const std::array jpeg_formats{format::bgr8, format::mono8};
    if (sample.options.empty() || job->uses_regions ||
        !std::ranges::contains(jpeg_formats, job->input)) {
        return false;
    }
    for (const step& next_step : sample.steps) {
        spec = next_step.fit(spec).back().output;
    }
    return std::ranges::contains(jpeg_formats, spec.format);
}

std::regex parse_filter(const std::string& filter) {
    try {
        return std::regex{filter};
    } catch (const std::regex_error&) {
        throw error{std::format("--filter '{}' is not a regular expression", filter)};
    }
}

}  // namespace

std::string benchmark_case::get_name() const {
    if (interface.is_transfer()) {
        return std::string{interface.name};
    }
    return interface.is_resident() ? job->name : std::format("{}-{}", job->name, interface.name);
}

std::string benchmark_case::get_title() const {
    return get_name() + ' ' + format_size(size);
}

std::vector<benchmark_case> select_cases(const case_selection& selection) {
    validate_interfaces(selection.interfaces);
    const std::regex filter =
        parse_filter(selection.quick && selection.filter.empty() ? quick_filter : selection.filter);
    std::vector<benchmark_case> matches;
    for (const bench::job& job : get_jobs()) {
        for (const bench::interface& interface : interfaces) {
            const benchmark_case candidate{&job, interface, {}};
            if (is_interface_selected(candidate, selection.interfaces) &&
                std::regex_search(candidate.get_name(), filter) &&
                is_interface_supported(candidate)) {
                matches.push_back(candidate);
            }
        }
    }
    if (matches.empty()) {
        throw error{std::format("--filter '{}' matches no row: see --list --interfaces all",
                                selection.filter)};
    }
    std::vector<benchmark_case> cases;
    for (const cv::Size size : select_sizes(selection)) {
        for (const auto& [job, interface, unused_size] : matches) {
            const bool needs_even_size = job->needs_even_size || interface.has_command_peers() ||
                                         job->input.get_size_alignment().area() > 1;
            cases.push_back({job, interface, needs_even_size ? size / 2 * 2 : size});
        }
    }
    // The other interfaces may leave additional queues in the context, which slow every launch.
    std::ranges::stable_partition(cases, &interface::is_resident, &benchmark_case::interface);
    return cases;
}

}  // namespace ferry::apps::bench
