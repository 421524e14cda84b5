#pragma once

#include <opencv2/core/matx.hpp>

namespace ferry::detail {

/// Throws unless `matrix` is orthonormal to about three decimal places and has a positive
/// determinant.
void require_rotation(const cv::Matx33d& matrix);

/// Returns the matrix whose rows are `x`, `y` and `z`.
[[nodiscard]] inline cv::Matx33d make_matrix_from_rows(const cv::Vec3d& x, const cv::Vec3d& y,
                                                       const cv::Vec3d& z) {
    return {x[0], x[1], x[2], y[0], y[1], y[2], z[0], z[1], z[2]};
}

}  // namespace ferry::detail
