#pragma once

/// @file
/// Merge steps, which combine 2 to 16 input frames of the same format and size into one image.
///
/// The steps before a merge apply to each input, and those after it to the result. A pipeline has
/// at most one merge. Run its plan with ferry::plan::merge(); streams and batches reject it.

#include <ferry/warps.hpp>

namespace ferry {

/// Computes the sum of input `i` times `weights[i]`, plus `offset`, as cv::addWeighted does. Alpha
/// is weighted too. Depth images and colored points are rejected.
[[nodiscard]] step blend(const std::vector<double>& weights, const channel_values& offset = 0.0);

/// Computes the absolute difference of two inputs in every channel. For depth images the result is
/// mono32f in the units of the inputs, with NaN where either reading is missing.
[[nodiscard]] step absolute_difference();

/// Applies `alternatives[i]` to input `i` of a later merge, for example each camera's undistort()
/// or scale(). The alternatives may differ as plan::update() allows, provided that all inputs have
/// the same size when they reach the merge.
[[nodiscard]] step per_frame(std::vector<step> alternatives);

/// One camera of a surround_view().
struct placed_camera {
    ferry::camera camera;  ///< The calibration, for the size of the image that reaches the step.
    ferry::pose pose;      ///< The pose of the camera in the world.
};

/// Computes the ground_view() of input `i` through `cameras[i]`, and blends the views where they
/// overlap. The weight of a sample is its distance from the nearest outermost row or column of its
/// image, which feathers the seams. Pixels that no camera sees are set to `fill`. Depth images and
/// colored points are rejected.
[[nodiscard]] step surround_view(const std::vector<placed_camera>& cameras,
                                 const ground_grid& ground, const channel_values& fill = 0.0);

}  // namespace ferry
