#pragma once

// Expands the command-line selection into cases. Each case is one row of the report.

#include <string_view>

#include "bench/job.hpp"

namespace ferry::apps::bench {

enum class interface_kind : std::uint8_t {
    frame,
    host,
    stream,
    upload,
    download,
    directory,  ///< ferry-run on a directory of JPEG files.
    startup,
    single_image,
    video_file,
    video_pipe
};

/// How images enter and leave a job.
struct interface {
    std::string_view name;
    interface_kind kind = interface_kind::frame;
    bool is_pinned = false;  ///< ferry's host images come from `host_mat()`.
    int depth = 1;           ///< The number of frames in flight.
    int length_factor = 1;   ///< Multiplies the number of frames in a sample.

    /// Whether the images stay on the device.
    [[nodiscard]] bool is_resident() const { return kind == interface_kind::frame; }
    [[nodiscard]] bool is_transfer() const {
        return kind == interface_kind::upload || kind == interface_kind::download;
    }
    /// Whether ferry-run is compared with another command-line program.
    [[nodiscard]] bool has_command_peers() const { return kind >= interface_kind::single_image; }
};

struct benchmark_case {
    const bench::job* job = nullptr;
    bench::interface interface;
    cv::Size size;

    [[nodiscard]] std::string get_name() const;
    /// Returns the name, followed by the size.
    [[nodiscard]] std::string get_title() const;
    [[nodiscard]] image_spec get_input(std::size_t index = 0) const {
        return {index == 0 ? job->input : job->extra_inputs.at(index - 1), size};
    }
};

/// The values of the command-line options. An empty one selects its default.
struct case_selection {
    std::string filter;
    std::vector<std::string> sizes;
    std::vector<std::string> interfaces;
    bool quick = false;
};

/// Returns the cases in the order in which they must run. Throws if an option is invalid, or if no
/// case is selected.
[[nodiscard]] std::vector<benchmark_case> select_cases(const case_selection& selection);

}  // namespace ferry::apps::bench
