#pragma once

#include <span>

#include <ferry/calibration.hpp>
#include <ferry/step.hpp>
#include <ferry/view.hpp>

#include "common/program.hpp"
#include "run/mask.hpp"
#include "run/orientation.hpp"

namespace ferry::apps {

/// The options that apply to every step.
struct step_context {
    calibration_options calibration;
    ferry::sampling sampling;
    std::optional<view_options> view;  ///< Selects the target of --undistort and --rectify.
    bool has_explicit_fill = false;
    std::optional<double> units_per_metre;
    mask_source mask;
};

/// Declares an option for each step. Any of them may be repeated.
void add_step_options(boost::program_options::options_description_easy_init add);

/// Returns true if a step among `options` is wrong on colors that are premultiplied by alpha.
[[nodiscard]] bool has_nonlinear_step(std::span<const parsed_option> options);

/// Returns true if the last step among `options`, which must be valid, converts to a YUV format.
[[nodiscard]] bool ends_with_yuv_conversion(std::span<const parsed_option> options);

/// Parses the steps in `options`, in command-line order. An error names the option.
[[nodiscard]] pipeline_factory parse_step_options(std::span<const parsed_option> options,
                                                  const step_context& context);

}  // namespace ferry::apps
