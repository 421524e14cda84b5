#pragma once

#include <ferry/device.hpp>

#include "copy/results.hpp"

namespace ferry::apps {

[[nodiscard]] std::string format_device_heading(const ferry::device& device);

/// Formats the tables of every image, the explanations for the primary image, and the summary.
[[nodiscard]] std::string format_text_report(const std::string& device_name,
                                             const std::vector<image_results>& all_results);

/// Compares the automatic route with its baselines at every size, then draws conclusions from
/// `primary`, the results of the primary image.
[[nodiscard]] std::string format_summary(const std::string& device_name,
                                         const std::vector<image_results>& all_results,
                                         const image_results& primary);

[[nodiscard]] std::string format_json_report(const std::string& device_name,
                                             const std::vector<image_results>& all_results);

/// Plots the bandwidth of compute::copy and of the rows in `names` against the image size, with
/// uploads beside downloads. If `names` is empty, it plots a default selection.
[[nodiscard]] cv::Mat draw_bandwidth_plot(const std::string& device_name,
                                          const std::vector<image_results>& all_results,
                                          const std::vector<std::string>& names);

}  // namespace ferry::apps
