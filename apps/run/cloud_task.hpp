#pragma once

#include <boost/program_options/options_description.hpp>

#include "run/batch.hpp"
#include "run/image_input.hpp"
#include "run/step_options.hpp"

namespace ferry::apps {

struct cloud_options {
    std::optional<std::string> calibration;  ///< The value of --cloud, which enables clouds.
    std::optional<std::string> color;        ///< An image, or a directory with one for each input.
    bool along_ray = false;

    /// Throws if an option that needs --cloud is given without it.
    void validate() const;
};

void add_cloud_options(boost::program_options::options_description_easy_init add,
                       cloud_options& options);

/// Reads the camera that --cloud names.
[[nodiscard]] rig_camera read_cloud_camera(const cloud_options& options,
                                           const step_context& context);

/// Reads the calibration, and returns a runner that applies the steps to a depth image and writes
/// its valid points as a PLY file.
[[nodiscard]] task_runner make_cloud_runner(plan_cache& plans, const cloud_options& options,
                                            const step_context& context, input_options input);

}  // namespace ferry::apps
