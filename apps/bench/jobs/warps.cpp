#include <algorithm>
#include <format>
#include <numbers>

#include <opencv2/calib3d.hpp>

#include <ferry/detail/join.hpp>
#include <ferry/view.hpp>

#include "bench/jobs/families.hpp"
#include "bench/jobs/lenses.hpp"
#include "bench/jobs/library_calls.hpp"
#include "common/size.hpp"

namespace ferry::apps::bench {
namespace {

template <camera (*MakeLens)(cv::Size)>
workload prepare_undistort(const image_spec& input) {
    const camera lens = MakeLens(input.size);
    return {.steps = {undistort(lens)},
            .baselines = make_remap_baselines(make_undistortion_map(lens, input.size)),
            .options = {"--undistort", "lens.yml"},
            .files = {{"lens.yml", format_calibration(lens)}}};
}

rectification make_rotated_view(const camera& lens, const cv::Vec3d& rotation_vector) {
    cv::Matx33d rotation;
    cv::Rodrigues(rotation_vector, rotation);
    return {lens.undistorted(), rotation};
}

workload prepare_reproject(const image_spec& input) {
    const camera lens = make_fisheye_lens(input.size);
    const rectification view = make_rotated_view(lens, {0.1, 0.3, 0.05});
    return {{reproject(lens, view.camera, view.rotation)},
            make_remap_baselines(make_rectification_map(lens, view))};
}

workload prepare_panorama(const image_spec& input) {
    const camera lens = make_fisheye_lens(input.size);
    const camera view = fit_view(lens, {.balance = 0, .model = lens_model::equirectangular});
    cv::Mat2f map{view.size()};
    map.forEach([&](cv::Vec2f& position, const int* index) {
        const cv::Point2d pixel =
            lens.project(view.unproject(cv::Point{index[1], index[0]}).value()).value();
        position = cv::Vec2d{pixel.x, pixel.y};
    });
    return {{undistort(lens, view)}, make_remap_baselines(map)};
}

workload prepare_rectify(const image_spec& input) {
    const camera lens = make_strong_lens(input.size);
    const rectification view = make_rotated_view(lens, {0.01, -0.02, 0.01});
    return {{rectify(lens, view)}, make_remap_baselines(make_rectification_map(lens, view))};
}

workload prepare_ground_view(const image_spec& input) {
    const camera lens = make_fisheye_lens(input.size);
    const pose camera_pose = pose::look_at({0, 0, 1.5}, {0, 3, 0}, {0, 0, 1});
    const ground_grid grid{
        input.size, {-4, 6, 0}, {8.0 / input.size.width, 0, 0}, {0, -4.5 / input.size.height, 0}};
    const cv::Vec3d corner = grid.origin - camera_pose.position();
    const cv::Matx33d pixel_to_world{grid.across[0], grid.down[0], corner[0],  //
                                     grid.across[1], grid.down[1], corner[1],  //
                                     grid.across[2], grid.down[2], corner[2]};
    const cv::Mat map = make_lens_map(lens, camera_pose.rotation().t() * pixel_to_world, grid.size);
    return {{ground_view(lens, camera_pose, grid)}, make_remap_baselines(map)};
}

library_call make_warp_call(const cv::Matx33d& matrix, cv::Size size,
                            int flags = cv::INTER_LINEAR) {
    if (matrix(2, 0) != 0 || matrix(2, 1) != 0) {
        return make_call(
            [=](auto& io) { cv::warpPerspective(io.inputs[0], io.output, matrix, size, flags); },
            {"perspective", flatten_matrix(matrix)});
    }
    const cv::Matx23d top_rows = matrix.get_minor<2, 3>(0, 0);
    return make_call(
        [=](auto& io) { cv::warpAffine(io.inputs[0], io.output, top_rows, size, flags); },
        {flags == cv::INTER_LINEAR ? "affine" : "affine-nearest", flatten_matrix(matrix)});
}

/// The baselines use maps precomputed from `matrix`. The last one uses `matrix` itself.
workload prepare_matrix_warp(const step& warp, const cv::Matx33d& matrix, const image_spec& input) {
    const cv::Size size = warp.fit(input).back().output.size;
    auto baselines = make_remap_baselines(make_lens_map({input.size, {1, 1}}, matrix.inv(), size));
    baselines.emplace_back(make_warp_call(matrix, size));
    return {{warp}, baselines, {"--warp", detail::join(matrix.val, ",")}};
}

workload prepare_perspective(const image_spec& input) {
    const double width = input.size.width;
    const double height = input.size.height;
    const cv::Matx33d matrix(1.15, 0.12 * width / height, -0.06 * width,  //
                             0.02, 1.25, -0.05 * height,                  //
                             0.03 / width, 0.16 / height, 1);
    return prepare_matrix_warp(perspective(matrix), matrix, input);
}

/// ferry receives the matrix with each frame, so the peers cannot use a precomputed map.
workload prepare_changing_perspective(const image_spec& input) {
    workload result = prepare_perspective(input);
    const std::array changes{step_change{0, result.steps[0]}};
    result.make_operation = [=](const ferry::device& device) -> device_operation {
        const plan warp{device, {perspective({1, 0, 0, 0, 1, 0, 1e-5, 1e-5, 1})}, input};
        return {input, [=](operands<frame>& io) { warp.run(io.inputs[0], io.output, changes); }};
    };
    result.baselines = {result.baselines.back()};
    return result;
}

workload prepare_affine(const image_spec& input) {
    const cv::Matx33d matrix{1.08, 0.09, -0.06 * input.size.width, -0.05, 1.1, -2.5, 0, 0, 1};
    return prepare_matrix_warp(affine(matrix.get_minor<2, 3>(0, 0)), matrix, input);
}

workload prepare_rotate_45(const image_spec& input) {
    const step rotation = rotate(45);
    const auto get_center = [](cv::Size size) { return cv::Point2d(size - cv::Size{1, 1}) / 2; };
    const cv::Point2d source = get_center(input.size);
    const cv::Point2d target = get_center(rotation.fit(input).back().output.size);
    const double cosine = std::numbers::sqrt2 / 2;
    const cv::Matx33d matrix(cosine, -cosine, target.x - cosine * (source.x - source.y),  //
                             cosine, cosine, target.y - cosine * (source.x + source.y),   //
                             0, 0, 1);
    workload result = prepare_matrix_warp(rotation, matrix, input);
    result.options = {"--rotate", "45"};
    return result;
}

workload prepare_rotate_90(const image_spec& input) {
    const auto run = [](auto& io) { cv::rotate(io.inputs[0], io.output, cv::ROTATE_90_CLOCKWISE); };
    const cv::Matx33d matrix(0, -1, input.size.height - 1, 1, 0, 0, 0, 0, 1);
    return {{rotate(90)},
            {make_call(run, {"rotate-90"}),
             make_warp_call(matrix, {input.size.height, input.size.width}, cv::INTER_NEAREST)},
            {"--rotate", "90"}};
}

workload prepare_flip(flip_axis axis) {
    const int code = axis == flip_axis::horizontal ? 1 : 0;
    return {{flip(axis)},
            {make_call([=](auto& io) { cv::flip(io.inputs[0], io.output, code); },
                       {"flip", {1.0 * code}})},
            {"--flip", code == 1 ? "horizontal" : "vertical"}};
}

workload prepare_crop(const image_spec& input) {
    const cv::Rect area{cv::Point{input.size / 8} + cv::Point{1, 1}, input.size * 3 / 4};
    const auto run = [=](auto& io) { io.inputs[0](area).copyTo(io.output); };
    return {
        .steps = {crop(area)},
        .baselines = {make_call(run, {"crop", {1.0 * area.x, 1.0 * area.y}})},
        .options = {"--crop", std::format("{}+{}+{}", format_size(area.size()), area.x, area.y)},
        .read_fraction = 9.0 / 16};
}

workload prepare_remap(const image_spec& input) {
    const cv::Mat map = make_undistortion_map(make_strong_lens(input.size), input.size);
    return {{remap(map)}, make_remap_baselines(map)};
}

workload prepare_resize(double factor, interpolation method, const image_spec& input) {
    using enum interpolation;
    constexpr std::array names{"nearest", "linear", "cubic", "area"};
    const cv::Size size{cvRound(input.size.width * factor), cvRound(input.size.height * factor)};
    // ferry's area filter is bilinear when it enlarges, whereas `cv::INTER_AREA` is not.
    const bool is_linear = method == linear || (method == area && factor > 1);
    workload result{.steps = {resize(size, {.interpolation = method})},
                    .baselines = {make_resize_call(size, is_linear ? linear : method)},
                    .options = {"--resize", format_size(size), "--interpolation",
                                names.at(static_cast<std::size_t>(method))},
                    .read_fraction = is_linear ? get_sampled_fraction(input.size, size) : 1};
    if (method == nearest) {
        // `cv::resize` samples at a pixel's corner instead of its center, so a warp gives the
        // expected result. The difference is largest in small images.
        result.baselines[0].tolerance = (input.size.width < 256 ? 4 : 2) * loose_tolerance;
        const library_call warp =
            make_warp_call(make_inverse_resize(input.size, size).inv(), size, cv::INTER_NEAREST);
        result.baselines.insert(result.baselines.begin(), library_call{.on_mat = warp.on_mat});
        result.max_error = 255;  // A position between two pixels may round to either.
        result.read_fraction = std::min(factor, 1.0);
    }
    return result;
}

workload prepare_letterbox(const image_spec& input) {
    const cv::Size size{640, 640};
    const cv::Rect area = get_letterbox_area(input.size, size);
    const auto run = [=](auto& io) { cv::resize(io.inputs[0], io.output(area), area.size()); };
    const npp_call npp{"letterbox",
                       {1.0 * area.x, 1.0 * area.y, 1.0 * area.width, 1.0 * area.height}};
    return {.steps = {letterbox(size, 114)},
            .baselines = {make_call(run, npp)},
            .options = {"--letterbox", format_size(size)},
            .padding = cv::Mat(size, CV_8UC3, cv::Scalar::all(114)),
            .read_fraction = get_sampled_fraction(input.size, area.size())};
}

}  // namespace

std::vector<job> make_warp_jobs() {
    return {
        {.name = "undistort",
         .prepare = prepare_undistort<make_strong_lens>,
         .target = target_class::primary_warp,
         .has_variants = true,
         .uses_all_interfaces = true},
        {"undistort-mild", prepare_undistort<make_mild_lens>},
        {"undistort-fisheye", prepare_undistort<make_fisheye_lens>},
        {"reproject", prepare_reproject},
        {"panorama", prepare_panorama},
        {"rectify", prepare_rectify},
        {"ground-view", prepare_ground_view},
        {.name = "perspective",
         .prepare = prepare_perspective,
         .target = target_class::primary_warp},
        {"perspective-changing", prepare_changing_perspective},
        {"affine", prepare_affine},
        {"rotate-45", prepare_rotate_45},
        {"remap", prepare_remap},
    };
}

std::vector<job> make_resize_jobs() {
    using enum interpolation;
    constexpr double down = 0.4;
    constexpr double up = 4.0 / 3;
    const auto bind_resize = [](double factor, interpolation method) {
        return std::bind_front(prepare_resize, factor, method);
    };
    return {
        {"rotate-90", prepare_rotate_90},
        {"flip-horizontal", prepare_flip(flip_axis::horizontal)},
        {"flip-vertical", prepare_flip(flip_axis::vertical)},
        {"crop", prepare_crop},
        {.name = "resize-down", .prepare = bind_resize(down, linear), .has_variants = true},
        {"resize-down-nearest", bind_resize(down, nearest)},
        {"resize-down-cubic", bind_resize(down, cubic)},
        {"resize-down-area", bind_resize(down, area)},
        {"resize-half-area", bind_resize(0.5, area)},
        {"resize-up", bind_resize(up, linear)},
        {"resize-up-nearest", bind_resize(up, nearest)},
        {"resize-up-cubic", bind_resize(up, cubic)},
        {"resize-up-area", bind_resize(up, area)},
        {"letterbox", prepare_letterbox},
    };
}

}  // namespace ferry::apps::bench
