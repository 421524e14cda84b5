#pragma once

// Small inputs and helpers that the tests of plans and steps share.

#include <initializer_list>

#include <ferry/ferry.hpp>

#include "camera/test_cameras.hpp"
#include "reference/reference_check.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace ferry::test {

template <class T>
[[nodiscard]] cv::Mat make_row(std::initializer_list<T> values) {
    return cv::Mat(std::vector<T>{values}, true).reshape(0, 1);
}

[[nodiscard]] inline cv::Mat run_on_host(const plan& compiled_plan, const cv::Mat& source) {
    cv::Mat result;
    compiled_plan.run(source, result);
    return result;
}

/// Makes a plan of `steps` for `source`, and runs it from and to host memory.
[[nodiscard]] inline cv::Mat run_on_host(const ferry::device& device, const pipeline& steps,
                                         const format& input, const cv::Mat& source) {
    return run_on_host({device, steps, input, input.image_size(source.size())}, source);
}

[[nodiscard]] inline cv::Mat run_on_host(const ferry::device& device, const pipeline& steps,
                                         const cv::Mat& source) {
    return run_on_host(device, steps, format::of(source.type()), source);
}

/// Returns an image in which each pixel holds its coordinates, so that a warp of it yields the
/// sampling positions.
[[nodiscard]] inline cv::Mat2f make_coordinate_image(cv::Size size) {
    cv::Mat2f positions(size);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            positions(y, x) = cv::Vec2i{x, y};
        }
    }
    return positions;
}

/// Returns the calibration of cam0 of the EuRoC data set.
[[nodiscard]] inline camera make_euroc_camera() {
    return {{752, 480},
            {458.654, 457.296, 367.215, 248.375},
            lens_model::radial_tangential,
            {-0.28340811, 0.07395907, 0.00019359, 1.76187114e-05}};
}

[[nodiscard]] inline cv::Matx33d make_yaw_rotation(double degrees) {
    const double cosine = std::cos(degrees * degree);
    const double sine = std::sin(degrees * degree);
    return {cosine, 0, sine, 0, 1, 0, -sine, 0, cosine};
}

[[nodiscard]] inline cv::Matx23d make_translation(double x, double y = 0) {
    return {1, 0, x, 0, 1, y};
}

/// Appends the preprocessing of a detector's input: a letterboxed, normalized, planar RGB tensor.
[[nodiscard]] inline reference_pipeline& add_detector_steps(reference_pipeline& reference,
                                                            cv::Size size) {
    return reference.letterbox(size, 114).convert(format::rgb32f).normalize_imagenet().planar();
}

}  // namespace ferry::test
