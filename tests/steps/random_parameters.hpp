#pragma once

#include <vector>

#include "camera/test_cameras.hpp"
#include "reference/reference_check.hpp"
#include "support/devices.hpp"

namespace ferry::test {

inline constexpr std::array all_borders{border::constant, border::replicate, border::reflect,
                                        border::reflect_101};
inline constexpr std::array all_interpolations{interpolation::nearest, interpolation::linear,
                                               interpolation::cubic, interpolation::area};

/// Generates reproducible arguments for steps. None of them changes a kernel's source.
class random_parameters {
public:
    explicit random_parameters(int seed) : random_(seed * 7919 + 1) {}

    [[nodiscard]] cv::RNG& get_generator() { return random_; }

    /// Allows sides below 4 pixels. They are off by default, because they need separate kernels.
    void allow_tiny_sizes() { min_side_ = 1; }

    [[nodiscard]] double make_uniform(double low, double high) {
        return random_.uniform(low, high);
    }

    /// Returns a size whose width is at most one vector, a few vectors or a few CPU tiles, with
    /// equal probability.
    [[nodiscard]] cv::Size make_size() {
        const int max_width =
            std::array{15, select_for_simulator(70, 20), select_for_simulator(400, 20)}[random_(3)];
        return {random_.uniform(min_side_, max_width + 1),
                random_.uniform(min_side_, select_for_simulator(24, 7))};
    }

    [[nodiscard]] cv::Size make_even_size() { return round_up_size(make_size(), {2, 2}); }

    /// Returns an empty pipeline on a noise image of `min_size`, rounded up to the alignment of
    /// `input`.
    [[nodiscard]] reference_pipeline make_reference(const format& input, cv::Size min_size) {
        return {input, make_random_planes(
                           input, round_up_size(min_size, input.get_size_alignment()), random_)};
    }

    [[nodiscard]] cv::Rect make_region(cv::Size image_size) {
        const auto make_side = [&](int max_side_length) {
            return random_.uniform(std::min(min_side_, max_side_length), max_side_length + 1);
        };
        const cv::Size region_size{make_side(image_size.width), make_side(image_size.height)};
        return {cv::Point{random_.uniform(0, image_size.width - region_size.width + 1),
                          random_.uniform(0, image_size.height - region_size.height + 1)},
                region_size};
    }

    /// Returns a color within the value range of the current output of `reference`.
    [[nodiscard]] cv::Scalar make_color(const reference_pipeline& reference) {
        return cv::Scalar{make_uniform(0, 1), make_uniform(0, 1), make_uniform(0, 1),
                          make_uniform(0, 1)} *
               get_max_value(reference.get_output_format().depth);
    }

    /// Returns a camera of any lens model.
    [[nodiscard]] camera make_camera(cv::Size image_size) {
        return cameras_[random_(cameras_.size())].camera.scaled(image_size);
    }

    /// Returns a camera of any lens model except the pinhole.
    [[nodiscard]] camera make_distorted_camera(cv::Size image_size) {
        return cameras_[1 + random_(cameras_.size() - 1)].camera.scaled(image_size);
    }

    /// Returns a rotation that turns the optical axis by about 0.1 rad.
    [[nodiscard]] cv::Matx33d make_rotation() {
        const cv::Vec3d target{make_uniform(-0.1, 0.1), make_uniform(-0.1, 0.1), 1};
        return pose::look_at({}, target, {make_uniform(-0.3, 0.3), -1, 0}).rotation();
    }

    /// Returns a skewed mapping of `input` onto `output` that leaves some border visible.
    /// `max_tilt` bounds the perspective terms.
    [[nodiscard]] cv::Matx33d make_homography(cv::Size input, cv::Size output,
                                              double max_tilt = 0.15) {
        const cv::Matx33d normalized{make_uniform(0.7, 1.3),
                                     make_uniform(-0.2, 0.2),
                                     make_uniform(-0.2, 0.2),
                                     make_uniform(-0.2, 0.2),
                                     make_uniform(0.7, 1.3),
                                     make_uniform(-0.2, 0.2),
                                     make_uniform(-max_tilt, max_tilt),
                                     make_uniform(-max_tilt, max_tilt),
                                     1};
        return cv::Matx33d::diag(cv::Vec3d(output.width, output.height, 1)) * normalized *
               cv::Matx33d::diag({1.0 / input.width, 1.0 / input.height, 1});
    }

    [[nodiscard]] cv::Matx23d make_affine(cv::Size input, cv::Size output) {
        return make_homography(input, output, 0).get_minor<2, 3>(0, 0);
    }

    /// Returns a remap() table of positions inside and around `input`, of which 1 in 30 is invalid.
    [[nodiscard]] cv::Mat2f make_map(cv::Size input) {
        cv::Mat2f positions(make_size());
        for (cv::Vec2f& position : positions) {
            position = cv::Vec2d{(input.width + 1) * make_uniform(-0.3, 1.2),
                                 (input.height + 1) * make_uniform(-0.3, 1.2)};
            if (random_(30) == 0) {
                position[random_.uniform(0, 2)] = NAN;
            }
        }
        return positions;
    }

    [[nodiscard]] cv::Mat1d make_weights(cv::Size window) {
        cv::Mat1d values(window);
        random_.fill(values, cv::RNG::UNIFORM, -2.0 / window.area(), 4.0 / window.area());
        return values;
    }

    [[nodiscard]] cv::Matx33d make_color_matrix() {
        return cv::Matx33d{make_weights({3, 3})[0]} * 3.0;
    }

    [[nodiscard]] cv::Mat make_table(const format& entry_format, int entry_count) {
        return make_random_planes(entry_format, {entry_count, 1}, random_).front();
    }

private:
    static cv::Size round_up_size(cv::Size size, cv::Size alignment) {
        return {cv::roundUp(size.width, alignment.width),
                cv::roundUp(size.height, alignment.height)};
    }

    cv::RNG random_;
    int min_side_ = 4;
    std::vector<test_camera> cameras_ = make_test_cameras();
};

}  // namespace ferry::test
