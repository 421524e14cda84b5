#pragma once

#include "bench/job.hpp"

namespace ferry::apps::bench {

[[nodiscard]] std::vector<job> make_warp_jobs();
/// Includes the warps that do not interpolate: flips, crops and the 90-degree rotation.
[[nodiscard]] std::vector<job> make_resize_jobs();
[[nodiscard]] std::vector<job> make_point_jobs();
[[nodiscard]] std::vector<job> make_stencil_jobs();
[[nodiscard]] std::vector<job> make_custom_code_jobs();
[[nodiscard]] std::vector<job> make_projection_jobs();
[[nodiscard]] std::vector<job> make_chain_jobs();
[[nodiscard]] std::vector<job> make_model_input_jobs();
/// Includes the conversions to sRGB, HSV and Lab.
[[nodiscard]] std::vector<job> make_raw_jobs();
[[nodiscard]] std::vector<job> make_reduction_jobs();
[[nodiscard]] std::vector<job> make_merge_jobs();
[[nodiscard]] std::vector<job> make_depth_jobs();

}  // namespace ferry::apps::bench
