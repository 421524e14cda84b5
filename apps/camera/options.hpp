#pragma once

#include <filesystem>

#include <boost/optional.hpp>

#include <ferry/calibration.hpp>

#include "common/program.hpp"

namespace ferry::apps {

struct camera_options {
    std::string camera_name;
    std::string model;
    std::string size;
    std::string trajectory_file;
    std::string output_path;
    boost::optional<int> frame_count;
    boost::optional<double> length_units_per_metre;
    int point_count = 1'000'000;
    double budget_s = 1.5;
    bool show = false;
    bool fly = false;
    bool json = false;
};

void add_options(boost::program_options::options_description_easy_init add,
                 camera_options& options);

/// Throws if a numeric option is out of range.
void validate_options(const camera_options& options);

/// Reads `files`, or the built-in calibration if there are none, and applies --camera and --size.
/// Without --show, the result has exactly one camera, and its image size is known.
[[nodiscard]] rig load_cameras(const std::vector<std::string>& files,
                               const camera_options& options);

/// Returns the poses to render: those of --path, or else an orbit.
[[nodiscard]] std::vector<pose> load_path(const camera_options& options);

/// Creates the output directory if --output names one, and throws unless the first image can be
/// written. Does nothing without --output.
void prepare_output(const camera_options& options);

[[nodiscard]] std::filesystem::path get_output_file(const camera_options& options,
                                                    std::size_t frame_index);

}  // namespace ferry::apps
