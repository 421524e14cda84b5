// The warps that a 3x3 matrix describes: resizes, crops, padding, flips and transforms.

#include <cmath>
#include <numbers>

#include <opencv2/core.hpp>

#include <ferry/warps.hpp>

#include "operations/float_parameters.hpp"
#include "operations/stage_factory.hpp"
#include "runtime/fail.hpp"

namespace ferry {

using detail::fail;
using detail::make_single_stage_step;

namespace {

cv::Point2d apply_homography(const cv::Matx33d& matrix, cv::Point2d position) {
    const cv::Vec3d mapped = matrix * cv::Vec3d{position.x, position.y, 1};
    return {mapped[0] / mapped[2], mapped[1] / mapped[2]};
}

using position_map = std::function<cv::Point2d(cv::Point2d)>;

/// Sets the only parameter of a warp, and its mapping on the host, to `output_to_input`.
void set_matrix(const cv::Matx33d& output_to_input, std::vector<parameter>& parameters,
                position_map& to_input) {
    parameters.resize(1, {"m", {}});
    parameters.front().values =
        detail::to_finite_floats("the output-to-input matrix", output_to_input.val);
    to_input = [output_to_input](cv::Point2d position) {
        return apply_homography(output_to_input, position);
    };
}

/// Returns a warp whose `code` applies `output_to_input`, which it reads as the row-major array
/// `m`.
stage make_matrix_stage(const image_spec& input, cv::Size size, const cv::Matx33d& output_to_input,
                        const sampling& options, border default_border, std::string code) {
    stage warp =
        detail::make_sampling_stage(stage::kind::warp, input, size, options, default_border);
    warp.code = std::move(code);
    warp.map = stage::shape::affine;
    set_matrix(output_to_input, warp.parameters, warp.to_input);
    return warp;
}

stage make_affine_stage(const image_spec& input, cv::Size size, const cv::Matx33d& output_to_input,
                        const sampling& options, border default_border) {
    return make_matrix_stage(input, size, output_to_input, options, default_border, R"(
    x = m[0] * p.x + (m[1] * p.y + m[2]);
    y = m[3] * p.x + (m[4] * p.y + m[5]);)");
}

/// Returns the matrix that maps each axis independently: input = output * `gain` + `offset`.
cv::Matx33d make_axis_matrix(cv::Vec2d gain, cv::Vec2d offset) {
    return {gain[0], 0, offset[0], 0, gain[1], offset[1], 0, 0, 1};
}

/// Returns a warp that applies `output_to_input`, a result of make_axis_matrix().
stage make_axis_aligned_stage(const image_spec& input, cv::Size size,
                              const cv::Matx33d& output_to_input, const sampling& options,
                              border default_border) {
    stage warp = make_matrix_stage(input, size, output_to_input, options, default_border,
                                   "    x = m[0] * x + m[2];\n    y = m[4] * y + m[5];");
    warp.keeps_axes = true;
    return warp;
}

void require_positive_size(std::string_view name, cv::Size size) {
    if (size.empty()) {
        fail("{} must have a positive width and height, got {}x{}", name, size.width, size.height);
    }
}

void require_side(std::string_view name, int length) {
    if (length < 1 || length > max_side) {
        fail("{} must be from 1 to {}, got {}", name, max_side, length);
    }
}

cv::Matx33d make_resize_matrix(cv::Size2d input_size, cv::Size size) {
    const cv::Vec2d gain{input_size.width / size.width, input_size.height / size.height};
    return make_axis_matrix(gain, gain / 2 - cv::Vec2d::all(0.5));
}

stage make_resize_stage(const image_spec& input, cv::Size size, const sampling& options) {
    require_positive_size("size", size);
    stage warp = make_axis_aligned_stage(input, size, make_resize_matrix(input.size, size), options,
                                         border::replicate);
    if (input.camera) {
        warp.output.camera = input.camera->scaled(size);
    }
    return warp;
}

/// Returns a warp that extracts `region`, which may extend beyond the input.
stage make_region_stage(const image_spec& input, cv::Rect region, const sampling& options,
                        border default_border) {
    require_positive_size("region", region.size());
    stage warp = make_axis_aligned_stage(input, region.size(),
                                         make_axis_matrix({1, 1}, cv::Point2d{region.tl()}),
                                         options, default_border);
    warp.map = stage::shape::integer_aligned;
    if (input.camera) {
        warp.output.camera = input.camera->cropped(region);
    }
    return warp;
}

cv::Matx33d invert_matrix(const cv::Matx33d& matrix) {
    static_cast<void>(detail::to_finite_floats("matrix", matrix.val));
    bool is_invertible = false;
    const cv::Matx33d inverse = matrix.inv(cv::DECOMP_LU, &is_invertible);
    if (!is_invertible) {
        fail("matrix has no inverse: its determinant is {}", cv::determinant(matrix));
    }
    return inverse;
}

cv::Vec2d get_center(cv::Size size) {
    return {(size.width - 1) / 2.0, (size.height - 1) / 2.0};
}

}  // namespace

step resize(cv::Size size, const sampling& options) {
    step result = make_single_stage_step(
        "resize", [=](const image_spec& input) { return make_resize_stage(input, size, options); });
    result.refit = [size](cv::Size input_size, auto& parameters, position_map& to_input) {
        set_matrix(make_resize_matrix(input_size, size), parameters, to_input);
    };
    return result;
}

step resize_shorter_side(int length, const sampling& options) {
    require_side("length", length);
    return make_single_stage_step("resize_shorter_side", [=](const image_spec& input) {
        const std::int64_t shorter_side = std::min(input.size.width, input.size.height);
        const auto scale_side = [&](std::int64_t side) {
            return cv::saturate_cast<int>(side * length / shorter_side);
        };
        return make_resize_stage(
            input, {scale_side(input.size.width), scale_side(input.size.height)}, options);
    });
}

step letterbox(cv::Size size, const channel_values& fill, std::optional<interpolation> method,
               bool antialias) {
    return {"letterbox", [=](const image_spec& input) {
                require_positive_size("size", size);
                const cv::Size2d input_size = input.size;
                const double gain =
                    std::min(size.width / input_size.width, size.height / input_size.height);
                const cv::Size resized_size{std::max(cvRound(input_size.width * gain), 1),
                                            std::max(cvRound(input_size.height * gain), 1)};
                const stage resize_stage = make_resize_stage(
                    input, resized_size, {.interpolation = method, .antialias = antialias});
                const cv::Point origin = (resized_size - size) / 2;
                return std::vector{resize_stage,
                                   make_region_stage(resize_stage.output, {origin, size},
                                                     {.fill = fill}, border::constant)};
            }};
}

step crop(cv::Rect region) {
    return make_single_stage_step("crop", [=](const image_spec& input) {
        stage warp = make_region_stage(input, region, {}, border::replicate);
        warp.window = region;
        return warp;
    });
}

step crop_center(cv::Size size, const channel_values& fill) {
    require_positive_size("size", size);
    return make_single_stage_step("crop_center", [=](const image_spec& input) {
        const auto get_offset = [](int excess) {
            return excess < 0 ? excess / 2 : cvRound(excess / 2.0);
        };
        const cv::Size excess = input.size - size;
        const cv::Rect region{{get_offset(excess.width), get_offset(excess.height)}, size};
        return std::min(excess.width, excess.height) >= 0
                   ? crop(region).fit(input).front()
                   : make_region_stage(input, region, {.fill = fill}, border::constant);
    });
}

step pad_to_multiple(int multiple, const channel_values& fill) {
    require_side("multiple", multiple);
    return make_single_stage_step("pad_to_multiple", [=](const image_spec& input) {
        const auto pad_side = [&](int side) { return (side + multiple - 1) / multiple * multiple; };
        return make_region_stage(input,
                                 {0, 0, pad_side(input.size.width), pad_side(input.size.height)},
                                 {.fill = fill}, border::constant);
    });
}

step flip(flip_axis axis) {
    return make_single_stage_step("flip", [=](const image_spec& input) {
        const int axis_index = axis == flip_axis::horizontal ? 0 : 1;
        cv::Vec2d gain{1, 1};
        cv::Vec2d offset;
        gain[axis_index] = -1;
        offset[axis_index] = 2 * get_center(input.size)[axis_index];
        stage warp = make_axis_aligned_stage(input, input.size, make_axis_matrix(gain, offset), {},
                                             border::replicate);
        warp.map = stage::shape::integer_aligned;
        return warp;
    });
}

step rotate(double degrees, const sampling& options) {
    return make_single_stage_step("rotate", [=](const image_spec& input) {
        if (!std::isfinite(degrees)) {
            fail("degrees must be finite, got {}", degrees);
        }
        const bool is_right_angle = std::fmod(degrees, 90) == 0;
        const double angle = std::fmod(degrees, 360) * std::numbers::pi / 180;
        const double cosine = is_right_angle ? std::round(std::cos(angle)) : std::cos(angle);
        const double sine = is_right_angle ? std::round(std::sin(angle)) : std::sin(angle);
        const auto get_extent = [&](int parallel_side, int perpendicular_side) {
            return cvCeil(parallel_side * std::abs(cosine) + perpendicular_side * std::abs(sine) -
                          1e-6);
        };
        const cv::Size size{get_extent(input.size.width, input.size.height),
                            get_extent(input.size.height, input.size.width)};
        const cv::Vec2d offset =
            get_center(input.size) - cv::Matx22d{cosine, sine, -sine, cosine} * get_center(size);
        stage warp = make_affine_stage(input, size,
                                       {cosine, sine, offset[0], -sine, cosine, offset[1], 0, 0, 1},
                                       options, border::constant);
        warp.map = is_right_angle ? stage::shape::integer_aligned : stage::shape::affine;
        return warp;
    });
}

step affine(const cv::Matx23d& matrix, std::optional<cv::Size> size, const sampling& options) {
    return make_single_stage_step("affine", [=](const image_spec& input) {
        cv::Matx33d input_to_output = cv::Matx33d::eye();
        std::ranges::copy(matrix.val, input_to_output.val);
        return make_affine_stage(input, size.value_or(input.size), invert_matrix(input_to_output),
                                 options, border::constant);
    });
}

step perspective(const cv::Matx33d& matrix, std::optional<cv::Size> size, const sampling& options) {
    return make_single_stage_step("perspective", [=](const image_spec& input) {
        // A homography's scale is arbitrary. A last row of norm 1 keeps it in the range of floats.
        cv::Matx33d output_to_input = invert_matrix(matrix);
        output_to_input *= 1 / cv::norm(output_to_input.row(2));
        stage warp = make_matrix_stage(input, size.value_or(input.size), output_to_input, options,
                                       border::constant, R"(
    const real inverse_w = lane_reciprocal(m[6] * p.x + (m[7] * p.y + m[8]));
    x = (m[0] * p.x + (m[1] * p.y + m[2])) * inverse_w;
    y = (m[3] * p.x + (m[4] * p.y + m[5])) * inverse_w;)");
        warp.map = stage::shape::smooth;
        return warp;
    });
}

}  // namespace ferry
