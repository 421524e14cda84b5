// Reference formulas of the warp steps.

#include <ferry/warps.hpp>

#include "reference/reference_pipeline.hpp"

namespace ferry::test {
namespace {

const cv::Point2d invalid_position{NAN, NAN};

position_map make_reprojection_map(const camera& source, const camera& target,
                                   const cv::Matx33d& rotation = cv::Matx33d::eye()) {
    return [=](cv::Point2d position) {
        const std::optional<cv::Vec3d> ray = target.unproject(position);
        return ray ? source.project(rotation.t() * *ray).value_or(invalid_position)
                   : invalid_position;
    };
}

position_map make_resize_map(cv::Size input, cv::Size output) {
    return [=](cv::Point2d position) {
        return cv::Point2d{(position.x + 0.5) * input.width / output.width - 0.5,
                           (position.y + 0.5) * input.height / output.height - 0.5};
    };
}

position_map make_inverse_map(const cv::Matx33d& matrix) {
    return [inverse = matrix.inv()](cv::Point2d position) {
        const cv::Vec3d mapped = inverse * cv::Vec3d{position.x, position.y, 1};
        return cv::Point2d{mapped[0], mapped[1]} / mapped[2];
    };
}

cv::Point2d get_center(cv::Size size) {
    return cv::Point2d(size.width - 1, size.height - 1) / 2;
}

/// Interpolates `map` bilinearly at `position`. A NaN entry affects the result only if its weight
/// is positive.
cv::Point2d interpolate_map(const cv::Mat2f& map, cv::Point2d position) {
    cv::Point2d sum;
    for (int index = 0; index < 4; ++index) {
        const cv::Point tap{cvFloor(position.x) + index % 2, cvFloor(position.y) + index / 2};
        const double weight =
            (1 - std::abs(tap.x - position.x)) * (1 - std::abs(tap.y - position.y));
        if (weight > 0) {
            const cv::Vec2f& entry =
                map(std::clamp(tap.y, 0, map.rows - 1), std::clamp(tap.x, 0, map.cols - 1));
            sum += cv::Point2d{entry[0], entry[1]} * weight;
        }
    }
    return sum;
}

}  // namespace

void reference_pipeline::apply_warp(cv::Size output_size, const position_map& to_input,
                                    const sampling& options, border default_border,
                                    stage::shape shape) {
    image_.warp({output_size, to_input, make_border_model(options, default_border),
                 format_.order == layout::depth ? interpolation::nearest : options.interpolation,
                 shape == stage::shape::integer_aligned, shape >= stage::shape::affine,
                 options.antialias});
}

reference_pipeline& reference_pipeline::append_warp(const step& library_step, cv::Size output_size,
                                                    const position_map& to_input,
                                                    const sampling& options,
                                                    border default_border) {
    apply_warp(output_size, to_input, options, default_border);
    return append_step(library_step);
}

reference_pipeline& reference_pipeline::undistort(const camera& source, const sampling& options) {
    return append_warp(ferry::undistort(source, options), get_output_size(),
                       make_reprojection_map(source, source.undistorted()), options);
}

reference_pipeline& reference_pipeline::undistort(const camera& source, const camera& target,
                                                  const sampling& options) {
    return append_warp(ferry::undistort(source, target, options), target.size(),
                       make_reprojection_map(source, target), options);
}

reference_pipeline& reference_pipeline::reproject(const camera& source, const camera& target,
                                                  const cv::Matx33d& rotation,
                                                  const sampling& options) {
    return append_warp(ferry::reproject(source, target, rotation, options), target.size(),
                       make_reprojection_map(source, target, rotation), options);
}

reference_pipeline& reference_pipeline::rectify(const camera& source, const rectification& view,
                                                const sampling& options) {
    return append_warp(ferry::rectify(source, view, options), view.camera.size(),
                       make_reprojection_map(source, view.camera, view.rotation), options);
}

reference_pipeline& reference_pipeline::ground_view(const camera& source, const pose& camera_pose,
                                                    const ground_grid& ground,
                                                    const sampling& options) {
    const auto to_input = [=](cv::Point2d position) {
        const cv::Vec3d point =
            ground.origin + position.x * ground.across + position.y * ground.down;
        return source.project(camera_pose.rotation().t() * (point - camera_pose.position()))
            .value_or(invalid_position);
    };
    return append_warp(ferry::ground_view(source, camera_pose, ground, options), ground.size,
                       to_input, options);
}

reference_pipeline& reference_pipeline::resize(cv::Size output_size, const sampling& options) {
    apply_warp(output_size, make_resize_map(get_output_size(), output_size), options,
               border::replicate, stage::shape::affine);
    return append_step(ferry::resize(output_size, options));
}

reference_pipeline& reference_pipeline::letterbox(cv::Size output_size, const channel_values& fill,
                                                  std::optional<interpolation> method,
                                                  bool antialias) {
    const cv::Size2d input = get_output_size();
    const double factor =
        std::min(output_size.width / input.width, output_size.height / input.height);
    // cvRound() rounds ties to even.
    const auto scale_side = [factor](double side) { return std::max(1, cvRound(side * factor)); };
    const cv::Size scaled_size{scale_side(input.width), scale_side(input.height)};
    const cv::Point2d corner = cv::Point{(output_size.width - scaled_size.width) / 2,
                                         (output_size.height - scaled_size.height) / 2};
    apply_warp(scaled_size, make_resize_map(get_output_size(), scaled_size),
               {.interpolation = method, .antialias = antialias}, border::replicate,
               stage::shape::affine);
    apply_warp(
        output_size, [corner](cv::Point2d position) { return position - corner; }, {.fill = fill},
        border::constant, stage::shape::integer_aligned);
    return append_step(ferry::letterbox(output_size, fill, method, antialias));
}

reference_pipeline& reference_pipeline::crop(cv::Rect area) {
    image_.crop(area);
    return append_step(ferry::crop(area));
}

reference_pipeline& reference_pipeline::flip(flip_axis axis) {
    const auto to_input = [axis,
                           last_pixel = get_center(get_output_size()) * 2](cv::Point2d position) {
        return axis == flip_axis::horizontal ? cv::Point2d{last_pixel.x - position.x, position.y}
                                             : cv::Point2d{position.x, last_pixel.y - position.y};
    };
    apply_warp(get_output_size(), to_input, {}, border::replicate, stage::shape::integer_aligned);
    return append_step(ferry::flip(axis));
}

reference_pipeline& reference_pipeline::rotate(double degrees, const sampling& options) {
    const bool is_quarter_turn = std::fmod(degrees, 90) == 0;
    const auto round_if_quarter_turn = [is_quarter_turn](double value) {
        return is_quarter_turn ? std::round(value) : value;
    };
    const double cosine = round_if_quarter_turn(std::cos(degrees * CV_PI / 180));
    const double sine = round_if_quarter_turn(std::sin(degrees * CV_PI / 180));
    const cv::Size input = get_output_size();
    const cv::Size output_size{
        cvCeil(input.width * std::abs(cosine) + input.height * std::abs(sine)),
        cvCeil(input.width * std::abs(sine) + input.height * std::abs(cosine))};
    const auto to_input = [=](cv::Point2d position) {
        return cv::Matx22d{cosine, sine, -sine, cosine} * (position - get_center(output_size)) +
               get_center(input);
    };
    apply_warp(output_size, to_input, options, border::constant,
               is_quarter_turn ? stage::shape::integer_aligned : stage::shape::affine);
    return append_step(ferry::rotate(degrees, options));
}

reference_pipeline& reference_pipeline::affine(const cv::Matx23d& matrix, cv::Size output_size,
                                               const sampling& options) {
    cv::Matx33d homography = cv::Matx33d::eye();
    std::copy_n(std::begin(matrix.val), 6, std::begin(homography.val));
    apply_warp(output_size, make_inverse_map(homography), options, border::constant,
               stage::shape::affine);
    return append_step(ferry::affine(matrix, output_size, options));
}

reference_pipeline& reference_pipeline::perspective(const cv::Matx33d& matrix, cv::Size output_size,
                                                    const sampling& options) {
    return append_warp(ferry::perspective(matrix, output_size, options), output_size,
                       make_inverse_map(matrix), options);
}

reference_pipeline& reference_pipeline::remap(const cv::Mat2f& map, const sampling& options) {
    return append_warp(
        ferry::remap(map, options), map.size(),
        [map](cv::Point2d position) { return interpolate_map(map, position); }, options);
}

}  // namespace ferry::test
