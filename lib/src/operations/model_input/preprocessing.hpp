#pragma once

// What a model's configuration prescribes, whichever library has written it.

#include <ferry/step.hpp>

#include "calibration/node.hpp"

namespace ferry::detail {

struct preprocessing {
    pipeline geometry{};      ///< The resize and the crop, on the image's own format.
    double white_level = 1;   ///< The value of white before the normalization.
    cv::Vec3d mean{0, 0, 0};  ///< Of red, green and blue.
    cv::Vec3d deviation{1, 1, 1};
};

/// Returns the side of an image that `value` holds. Throws unless it is from 1 to `max_side`.
[[nodiscard]] int read_side(const document_node& value);

/// Returns the fraction of the image that a crop keeps, which must be from 0.01 to 2.
[[nodiscard]] double read_crop_fraction(const document_node& value);

/// Returns the one or three numbers of `value`. If `is_deviation`, they must be positive.
[[nodiscard]] cv::Vec3d read_color(const document_node& value, bool is_deviation = false);

/// Reads a preprocessor_config.json of transformers.
[[nodiscard]] preprocessing read_transformers_config(const document_node& document);

}  // namespace ferry::detail
